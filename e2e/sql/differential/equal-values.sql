-- Things that are equal, and still not the same.
CREATE TABLE scores (id int, level int, bonus int) DISTRIBUTED BY (id);
INSERT INTO scores VALUES (1, 1, 5), (2, 1, 6), (3, 2, NULL);

-- Keys that repeat an expression are omitted separately.
SELECT level AS a, level AS b, count(*) FROM scores GROUP BY ROLLUP (a, b);
SELECT level AS a, level AS b, level + 1, sum(level) FROM scores GROUP BY ROLLUP (b, a);
SELECT level + 1 AS a, level + 1 AS b, bonus, GROUPING(bonus) FROM scores GROUP BY CUBE (1, 2, 3);
SELECT level AS a, level AS b, level AS c FROM scores GROUP BY GROUPING SETS ((a), (b), (a, c), ());
SELECT 7 AS a, 7 AS b, count(*) FROM scores GROUP BY GROUPING SETS (a, b);
SELECT level AS a, level AS b FROM scores GROUP BY DISTINCT ROLLUP (a, b), ROLLUP (a);
SELECT a, b, count(*) FROM (SELECT level AS a, level AS b FROM scores) s GROUP BY ROLLUP (a, b);
SELECT level, count(*) FROM scores GROUP BY ROLLUP (level, level), level;
SELECT level AS a, level AS b FROM scores GROUP BY a, b;

-- A subquery sees each outer row's own value.
CREATE TABLE readings (id int, amount numeric, wide float8, narrow float4, span interval, code bpchar, doc jsonb)
  DISTRIBUTED BY (id);
INSERT INTO readings VALUES
  (1, 2.5, '0', '-0', '1 day', 'a', '1.0'), (2, 2.500, '-0', '0', '24 hours', 'a  ', '1.00'),
  (3, 'NaN', 'NaN', 0.1, NULL, NULL, NULL), (4, NULL, 1e-300, '-Infinity', '1 day', 'a', '1.0');
SELECT r.id, x.* FROM readings r, LATERAL (SELECT r.amount::text, scale(r.amount) FROM scores ORDER BY id LIMIT 1) x;
SELECT r.id, x.* FROM readings r, LATERAL (SELECT r.amount, r.wide, r.narrow FROM scores ORDER BY id LIMIT 1) x;
SELECT DISTINCT ON (id % 2) id, wide, narrow FROM readings ORDER BY id % 2, id;
SELECT r.id, x.* FROM readings r, LATERAL (SELECT r.wide::text FROM scores ORDER BY id LIMIT 1) x;
SELECT r.id, x.* FROM readings r, LATERAL (SELECT r.narrow::text FROM scores ORDER BY id LIMIT 1) x;
SELECT id, (SELECT max(concat(r.span, octet_length(r.code), r.doc, level)) FROM scores) FROM readings r;
SELECT id, (SELECT count(*) FROM scores WHERE level < scale(r.amount)) FROM readings r;
SELECT id, (SELECT string_agg(r.wide::text || level, ',' ORDER BY id) FROM scores) FROM readings r;
SET extra_float_digits = -14;
SELECT id, (SELECT count(*) FROM scores WHERE level::float8 / 7 < r.part AND level::float8 / 7 < r.parts[1])
  FROM (SELECT id, id::float8 / 7 AS part, ARRAY[id::float8 / 7] AS parts FROM scores OFFSET 0) r;
RESET extra_float_digits;

-- A condition that tells equal values apart is not tested before they are grouped.
SELECT n FROM (SELECT amount, count(*) AS n FROM readings WHERE id < 3 GROUP BY 1) s WHERE scale(amount) > 0;
SELECT id, n FROM (SELECT id, amount, count(*) OVER (PARTITION BY amount) AS n FROM readings) s WHERE scale(amount) = 3;
SELECT id, n FROM (SELECT id, wide, count(*) OVER (PARTITION BY wide) AS n FROM readings) s WHERE wide = 0;
SELECT a.id, b.id, b.amount::text, b.wide::text FROM readings a JOIN readings b USING (amount, wide) WHERE scale(a.amount) = 1;
SELECT id, amount::text, wide::text FROM readings WHERE amount = 2.50 AND wide = 0;
SELECT id, amount::text, wide::text FROM readings WHERE (amount, wide) IN (SELECT amount, wide FROM readings WHERE id = 1);
