-- An expression that may fail is not computed for the rows that the query keeps from it.
CREATE TABLE cells (id int, kind text, val text, x int) DISTRIBUTED BY (id);
CREATE TABLE kinds (kind text, is_number bool, n int) DISTRIBUTED BY (kind);
INSERT INTO cells VALUES (1, 'num', '1', 0), (2, 'num', '20', 2), (3, 'word', 'x', 0), (4, 'num', '1', 1), (5, NULL, NULL, NULL);
INSERT INTO kinds VALUES ('num', true, 1), ('word', false, 20), ('none', NULL, NULL);

SELECT id, x <> 0 AND 10 / x > 6, x = 0 OR 10 / x > 6, val ~ '^\d+$' AND (x = 0 OR val::int / x > 6) FROM cells;
SELECT bool_or(x <> 0 AND 10 / x > 6) FROM cells;
SELECT sum(val::int) FILTER (WHERE kind = 'num'), count(DISTINCT val::int) FILTER (WHERE kind = 'num'),
  sum(10 / x) FILTER (WHERE x <> 0), array_agg(10 / x ORDER BY id) FILTER (WHERE x <> 0) FROM cells;
SELECT id, sum(10 / x) FILTER (WHERE x <> 0) OVER (ORDER BY id) FROM cells;
SELECT id FROM cells WHERE val ~ '^\d+$' AND val::int > 1;
SELECT id FROM cells WHERE pg_input_is_valid(val, 'int') AND val::int > 1;
SELECT id FROM (SELECT id, val FROM cells JOIN kinds USING (kind) WHERE is_number OFFSET 0) s WHERE val::int > 1;
SELECT id, CASE WHEN kind = 'num' THEN (SELECT count(*) FROM kinds WHERE n = val::int) END FROM cells;
SELECT id, CASE WHEN kind = 'num' THEN val::int IN (SELECT n FROM kinds) END FROM cells;
SELECT id FROM cells WHERE kind = 'word' OR val::int IN (SELECT n FROM kinds);
SELECT id, CASE WHEN kind = 'num' THEN (val::int, x) IN (SELECT n, 2 FROM kinds) END FROM cells;

-- The range of a column leaves only a CASE's NULL.
CREATE TABLE narrow_range (n int, word text, code char(3), bytes bytea, amount numeric) DISTRIBUTED BY (n);
INSERT INTO narrow_range SELECT n, 'a', 'a', 'a', n FROM generate_series(1, 20) AS n;
SELECT n FROM narrow_range WHERE CASE WHEN n > 500 THEN 'a' END = 'e';
SELECT n, CASE WHEN n < 500 THEN NULL ELSE word END <> 'e', CASE WHEN n > 500 THEN code END = 'e' FROM narrow_range;
SELECT n, CASE WHEN n > 500 THEN bytes END = 'e', CASE WHEN n > 500 THEN amount END = 7 FROM narrow_range;
SELECT n, nullif(word, 'a') = 'e', coalesce(CASE WHEN n > 500 THEN 'a' END, NULL) BETWEEN 'e' AND 'f' FROM narrow_range;
SELECT n, (CASE WHEN n > 500 THEN n END)::text = 'e', (CASE WHEN n > 500 THEN word END) || 'x' = 'e' FROM narrow_range;
SELECT n, (CASE WHEN n > 500 THEN true END)::text = 'e', CASE WHEN n > 500 THEN ARRAY[n] END = '{1}' FROM narrow_range;
SELECT n, CASE WHEN n > 500 THEN word ELSE upper(NULL) END = 'e', CASE WHEN n > 500 THEN 1.5 END = 7 FROM narrow_range;
SELECT n FROM (SELECT n, CASE WHEN n > 500 THEN 'a' END AS label FROM narrow_range OFFSET 0) labelled WHERE label = 'e';

-- AND, OR and COALESCE guard their operands inside a condition's values too.
CREATE TABLE divisors (d int, n int);
INSERT INTO divisors VALUES (0, 1), (2, 0), (6, 1), (NULL, 0);
SELECT d FROM divisors WHERE (d <> 0 AND 60 / d > 20)::int <> n;
SELECT d FROM divisors WHERE n > 5 OR (d = 0 OR 60 / d > 20) IS TRUE;
SELECT d FROM divisors WHERE COALESCE(CASE WHEN d = 0 THEN -1 END, 60 / d) < 20;
SELECT a.d, b.d FROM divisors a JOIN divisors b ON (a.d <> 0 AND 60 / a.d > 20)::int = b.n;

-- Arithmetic overflows even where it is only asked whether its result is NULL.
CREATE TABLE counted AS SELECT generate_series(1, 30000) AS d DISTRIBUTED BY (d);
SELECT count(*) FROM counted WHERE d * 1000000000 IS NULL;
SELECT DISTINCT coalesce(d + 2147483647, 1) IS NOT NULL FROM counted;
SELECT count(*) FROM counted WHERE d * 1000000000 IS DISTINCT FROM NULL;
SELECT count(d * 1000000000) FROM counted;
SELECT count(x) FROM (SELECT d * 1000000000 AS x FROM counted) s;
SELECT count(*) FROM (SELECT d * 1000000000 AS x FROM counted GROUP BY 1) s WHERE x IS NULL;
SELECT count(nullif(d, 3) * 2), count(*) FILTER (WHERE nullif(d, 3) + 1 IS NULL) FROM counted;
