CREATE TABLE a (id int NOT NULL, k int, x int, s text, span interval, doc jsonb) DISTRIBUTED BY (id);
CREATE TABLE b (id int NOT NULL, k int, y int, s text) DISTRIBUTED BY (y);
CREATE TABLE r (k int, z int) DISTRIBUTED REPLICATED;
CREATE TABLE nothing (k int);
INSERT INTO a VALUES (1, 1, 0, 'num', '1 day', '1.0'), (2, 1, 2, 'num', '24 hours', '1.00'), (3, 2, 5, 'word', NULL, '{}'),
  (4, NULL, 1, NULL, '1 hour', NULL), (5, 9, NULL, 'num', '1 day', '[1]');
INSERT INTO b VALUES (1, 1, 10, '7'), (2, 1, 20, '8'), (3, 2, 30, 'x'), (4, NULL, NULL, 'y'), (5, 3, 0, 'z'), (6, 3, 0, NULL);
INSERT INTO r VALUES (1, 1), (2, 2), (2, 3), (NULL, 4);

-- An aggregate over no rows still gives a row.
SELECT id, (SELECT count(*) FROM b WHERE b.k = a.k), (SELECT count(y) + 1 FROM b WHERE b.y < a.x) FROM a;
SELECT id FROM a WHERE (SELECT count(*) FROM b WHERE b.k = a.k) = 0;
SELECT id, (SELECT count(*) FROM b WHERE b.k = a.k HAVING count(*) < 2) FROM a;
SELECT id, (SELECT count(*) FROM b WHERE b.k = a.k GROUP BY b.k) FROM a;
SELECT id, (SELECT coalesce(sum(y), -1) FROM b WHERE b.k = a.k AND a.x > 0) FROM a;
SELECT id FROM a WHERE EXISTS (SELECT max(y) FROM b WHERE b.k = a.k);
SELECT a.id, g.* FROM a, LATERAL (SELECT y, count(*), grouping(y) FROM b WHERE b.k = a.k GROUP BY ROLLUP (y)) g;
SELECT a.id, g.* FROM a, LATERAL (SELECT count(*) FROM b WHERE b.k = a.k UNION ALL SELECT count(1) FROM r WHERE r.z > a.x) g;

-- More than one row is an error only for a row that asks.
SELECT id, (SELECT y FROM b WHERE b.k = a.k) FROM a;
SELECT id, (SELECT y FROM b WHERE b.k = a.k) FROM a WHERE id > 2;
SELECT id, CASE WHEN k <> 1 THEN (SELECT y FROM b WHERE b.k = a.k) END FROM a;
SELECT id, coalesce(id, (SELECT y FROM b)) FROM a;
SELECT (SELECT y FROM b) FROM a;
SELECT (SELECT y FROM b) FROM nothing;
SELECT id, (SELECT k FROM nothing) FROM a;

-- Nor may a subquery fail on rows that nobody asks for.
SELECT id, CASE WHEN x <> 0 THEN (SELECT sum(y / a.x) FROM b) END FROM a;
SELECT id, CASE WHEN x <> 0 THEN EXISTS (SELECT FROM b WHERE y / a.x > 9) END FROM a;
SELECT id, CASE WHEN s = 'num' THEN (SELECT max(b.s::int) FROM b WHERE b.k = a.k) END FROM a;
SELECT id, (SELECT sum(60 / y) FROM b WHERE b.k = a.k) FROM a;
SELECT id, CASE WHEN (SELECT count(*) FROM nothing) > 0 THEN (SELECT 1 / count(*) FROM nothing) END FROM a;

-- NULLs in IN, ANY and ALL.
SELECT id, k IN (SELECT k FROM b), k NOT IN (SELECT k FROM b WHERE k > 0), k IN (SELECT k FROM nothing) FROM a;
SELECT id FROM a WHERE k NOT IN (SELECT k FROM b);
SELECT id FROM a WHERE k NOT IN (SELECT k FROM nothing);
SELECT id FROM a WHERE x NOT IN (SELECT y FROM b WHERE b.id = a.id);
SELECT id, (k, x) IN (SELECT k, y FROM b), (k, x) NOT IN (SELECT k, z FROM r) FROM a;
SELECT id FROM a WHERE (k, x) NOT IN (SELECT k, z FROM r WHERE z < 4);
SELECT id FROM a WHERE (id, id) NOT IN (SELECT k, z FROM r) AND EXISTS (SELECT FROM b WHERE y = 30);
SELECT id, x > ALL (SELECT z FROM r), x < ANY (SELECT y FROM b), x <> ALL (SELECT y FROM b WHERE b.k = a.k) FROM a;
SELECT id, k NOT IN (SELECT k FROM b ORDER BY id LIMIT 3), k NOT IN (SELECT k FROM b ORDER BY id LIMIT 4) FROM a;
SELECT id FROM a WHERE (SELECT max(z) FROM r WHERE r.k = a.k) IN (SELECT k FROM b);

-- Correlation at a distance, and through every operator.
SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE b.k = a.k AND NOT EXISTS (SELECT FROM r WHERE r.z = a.x AND r.k > b.k));
SELECT id, (SELECT max((SELECT sum(z + a.x) FROM r WHERE r.k = b.k)) FROM b WHERE b.id >= a.id) FROM a;
SELECT a.id, t.* FROM a LEFT JOIN LATERAL (SELECT y FROM b WHERE b.k = a.k ORDER BY y DESC LIMIT 1 OFFSET 1) t ON true;
SELECT a.id, t.* FROM a, LATERAL (SELECT y, rank() OVER (ORDER BY y) FROM b WHERE y > a.x) t;
SELECT a.id, t.* FROM a, LATERAL (SELECT b.id, z FROM b FULL JOIN (SELECT * FROM r WHERE z > a.x) r ON b.k = r.k) t;
SELECT a.id, t.* FROM a, LATERAL (VALUES (x), (k)) t;
SELECT a.id, n FROM a LEFT JOIN LATERAL generate_series(1, x) n ON n <> 2;
SELECT id, (WITH w AS MATERIALIZED (SELECT y FROM b WHERE y > a.x) SELECT count(*) FROM w, w v WHERE w.y <= v.y) FROM a;
SELECT id, (WITH RECURSIVE w (n) AS (SELECT a.id UNION ALL SELECT n + 1 FROM w WHERE n < a.x) SELECT sum(n) FROM w) FROM a;
SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND EXISTS (SELECT FROM r WHERE r.z = a.x AND r.k * 10 = b.y);
SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k AND b.id IN (SELECT z FROM r WHERE z > 1);
SELECT k, (SELECT count(*) FROM b WHERE b.y > sum(a.x)) FROM a GROUP BY k HAVING k IN (SELECT k FROM r);
VALUES ((SELECT max(x) FROM a)), ((SELECT min(y) FROM b));
SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k AND EXISTS (SELECT FROM r WHERE r.z = a.x AND r.k * 20 = b.y);
SELECT a.id, b.id FROM (SELECT * FROM a ORDER BY id LIMIT 4) a FULL JOIN b
  ON a.k = b.k AND b.y > (SELECT 9 * count(*) FROM r WHERE r.z < a.x OR r.k = b.id);

-- A recursive step with subqueries of its own.
WITH RECURSIVE w (n) AS (SELECT 0 UNION ALL SELECT (SELECT min(y) FROM b WHERE y > n) FROM w WHERE n IS NOT NULL) SELECT * FROM w;
WITH RECURSIVE w (n) AS (SELECT id FROM a UNION SELECT n + 2 FROM w WHERE n NOT IN (SELECT z + 5 FROM r)) SELECT * FROM w;
WITH RECURSIVE w (n) AS (SELECT 1 UNION ALL SELECT t.id FROM w, LATERAL (SELECT id FROM b WHERE id > n ORDER BY id LIMIT 2) t) SELECT * FROM w;
WITH RECURSIVE w (n) AS (SELECT 1 UNION (WITH s AS (SELECT n + 1 AS n FROM w WHERE n < 5) SELECT n FROM s UNION SELECT n * 2 FROM s)) SELECT * FROM w;
WITH RECURSIVE w (n, span) AS (SELECT k * 1.0, span FROM a UNION SELECT n + 1.00, span FROM w WHERE n < 4) SELECT count(*) FROM w;

-- Outer values that are equal can still be told apart.
SELECT id, (SELECT max(a.span::text || z) FROM r), (SELECT max(a.doc::text || z) FROM r) FROM a;

-- A volatile subquery runs for each outer row if it is correlated, and once if it is not.
SELECT count(DISTINCT (SELECT random() + a.k * 0)), count(DISTINCT (SELECT random())) FROM a;
SELECT count(DISTINCT t.v) FROM a, LATERAL (SELECT sum(random()) v FROM b WHERE b.k = a.k) t;
WITH w AS (SELECT random() v FROM a) SELECT count(*) FROM w, w u WHERE w.v = u.v;
