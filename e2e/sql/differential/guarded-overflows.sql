-- An overflow, or an aggregate's own error, on rows that PostgreSQL never computes it for.
CREATE TABLE nums (id int, n int, big bigint, f float8, k text, day date, span interval, list int[]) DISTRIBUTED BY (id);
INSERT INTO nums VALUES (1, 2, 2, 1.5, 'a', '2024-01-01', '1 day', '{1}'), (2, 3, 3, 2.5, 'b', '2024-01-02', '2 days', '{2}'),
  (9, 2000000000, 9000000000000000000, 1.7e308, NULL, '5874897-12-31', '178000000 years', NULL),
  (9, 2000000000, 9000000000000000000, 1.7e308, NULL, '5874897-12-31', '178000000 years', NULL);
CREATE TABLE asked (id int, note text) DISTRIBUTED BY (note);
INSERT INTO asked VALUES (1, 'one'), (2, 'two'), (3, 'three');
CREATE TABLE copied (id int, n int) DISTRIBUTED REPLICATED;
INSERT INTO copied SELECT id, n FROM nums;
CREATE TABLE kept (id int, total bigint) DISTRIBUTED BY (id);
ANALYZE nums, asked, copied;

-- Subqueries in branches that no row takes.
SELECT CASE WHEN id < 0 THEN (SELECT sum(n * n) FROM nums) END FROM asked;
SELECT CASE WHEN id < 0 THEN (SELECT max(n * n) FROM copied) END FROM asked;
SELECT CASE WHEN id < 0 THEN (SELECT n * n FROM nums WHERE id = 9 LIMIT 1) END FROM asked;
SELECT CASE WHEN id < 0 THEN (SELECT max(day + n) FROM nums) END FROM asked;
SELECT CASE WHEN id < 0 THEN (SELECT sum(span) FROM nums) END FROM asked;
SELECT CASE WHEN id < 0 THEN (SELECT sum(f) FROM nums) END FROM asked;
SELECT CASE WHEN id < 0 THEN (SELECT stddev(f) FROM nums) END FROM asked;
SELECT CASE WHEN id < 0 THEN (SELECT array_agg(list) FROM nums) END FROM asked;
SELECT CASE WHEN id < 0 THEN (SELECT percentile_cont(2) WITHIN GROUP (ORDER BY n) FROM nums) END FROM asked;
SELECT CASE WHEN id < 0 THEN (SELECT max(total) FROM (SELECT sum(span) OVER () AS total FROM nums) s) END FROM asked;
SELECT CASE WHEN id < 0 THEN (SELECT max(substr('abc', 1, -n)) FROM nums) END FROM asked;
SELECT CASE WHEN id < 0 THEN (SELECT percentile_disc('NaN'::float8) WITHIN GROUP (ORDER BY n) FROM nums) END FROM asked;
SELECT coalesce(note, (SELECT jsonb_object_agg(k, n)::text FROM nums)) FROM asked;
SELECT id > 0 OR EXISTS (SELECT FROM nums WHERE big + big < 0) FROM asked;
SELECT id FROM asked WHERE id > 0 OR id IN (SELECT n * n FROM nums);
SELECT (SELECT sum(n * n) FROM nums) FROM asked WHERE id < 0;
SELECT CASE WHEN id < 0 THEN (SELECT sum(n * n) FROM nums) + (SELECT sum(n * n) FROM nums) END FROM asked;

-- Rows that belong to no outer row.
SELECT id, (SELECT sum(n * n) FROM nums WHERE nums.id = asked.id) FROM asked;
SELECT id, (SELECT sum(span) FROM nums WHERE nums.id = asked.id) FROM asked;
SELECT id, (SELECT jsonb_object_agg(k, n) FROM nums WHERE nums.id = asked.id) FROM asked;
SELECT id, (SELECT count(*) FROM nums WHERE nums.id = asked.id AND n * n > 5) FROM asked;
SELECT id FROM nums a WHERE n < 10 AND span <= (SELECT sum(span) FROM nums b WHERE b.id = a.id);
SELECT id, square FROM asked JOIN (SELECT id, n * n AS square FROM nums) s USING (id);
SELECT id, square FROM asked, LATERAL (SELECT max(n * n) AS square FROM nums WHERE nums.id = asked.id) s;
SELECT note, sum(span) FROM asked JOIN nums USING (id) GROUP BY note;
SELECT id, (SELECT max(n::numeric(5, 2)) FROM nums WHERE nums.id = asked.id) FROM asked;
SELECT asked.id FROM asked JOIN nums ON asked.id = nums.id AND n * n > asked.id;
SELECT asked.id FROM asked JOIN nums ON asked.id = nums.id AND n / (9 - nums.id) < asked.id;
SELECT asked.id, n FROM asked LEFT JOIN copied ON asked.id = copied.id AND NOT n / (9 - copied.id) > asked.id;
SELECT id FROM asked WHERE NOT EXISTS (SELECT FROM copied WHERE asked.id = copied.id AND n / (9 - copied.id) <> asked.id);

-- Rows past a LIMIT.
SELECT id, (SELECT sum(n * n) FROM nums b WHERE b.id = a.id) FROM nums a ORDER BY id LIMIT 2;
SELECT id, (SELECT sum(n / (9 - id)) FROM nums b WHERE b.id = a.id) FROM nums a ORDER BY id LIMIT 1 OFFSET 1;
SELECT (SELECT max(10 / n) FROM nums b WHERE b.id = a.id) AS key, (SELECT min(10 / n) FROM nums b WHERE b.id <= a.id)
FROM nums a ORDER BY key DESC LIMIT 2;
SELECT array_agg(x) FROM (SELECT (SELECT max(10 / n) FROM nums b WHERE b.id = a.id) AS x FROM nums a ORDER BY id DESC LIMIT 3) s;
CREATE TABLE numbered (place serial, a int, b int) DISTRIBUTED BY (a);
INSERT INTO numbered (a, b) WITH RECURSIVE t (a) AS (SELECT 1 UNION ALL SELECT a + 1 FROM t)
SELECT a, (SELECT max(n + 1) FROM nums WHERE id = a) FROM t LIMIT 2;
INSERT INTO numbered (a, b) SELECT id, (SELECT max(n * n) FROM nums b WHERE b.id = a.id) FROM nums a WHERE id < 5 ORDER BY id DESC LIMIT 2;
SELECT * FROM numbered;
WITH RECURSIVE t (a) AS (SELECT 1 UNION ALL SELECT a + 1 FROM t)
SELECT a, (SELECT jsonb_object_agg(k, n) FROM nums WHERE id = a), (SELECT sum(n / (9 - id)) FROM nums WHERE id = a) FROM t LIMIT 2;

-- Operands that an earlier one makes needless.
SELECT id, n < 10 AND n * n > 5, n > 10 OR n * n > 5 FROM nums;
SELECT id, coalesce(nullif(n, 2), n * n), coalesce(nullif(n, 3), n * n + 1) FROM nums;
SELECT id, n < 1000 AND n::numeric(5, 2) > 2 FROM nums;
SELECT sum(f::numeric(5, 2)) FILTER (WHERE n < 1000) FROM nums;
SELECT id FROM nums WHERE n < 10 AND n * n > 5;
SELECT id FROM nums WHERE n * n > 5 AND n < 10;
SELECT id FROM nums WHERE n > 10 OR n * n > 5;
SELECT sum(n * n) FILTER (WHERE n < 10), count(*) FROM nums;
SELECT id, sum(big + big) FILTER (WHERE n < 10) OVER () FROM nums;

-- The same in writes, cursors and prepared statements.
INSERT INTO kept SELECT id, (SELECT sum(n * n) FROM nums WHERE nums.id = asked.id) FROM asked RETURNING *;
UPDATE kept SET total = coalesce(id, (SELECT sum(n * n) FROM nums));
SELECT * FROM kept;
BEGIN;
DECLARE later CURSOR FOR SELECT id, CASE WHEN id < 0 THEN (SELECT max(n * n) FROM copied) END FROM asked ORDER BY id;
SELECT 1;
FETCH 2 FROM later;
FETCH ALL FROM later;
COMMIT;
PREPARE squares (int) AS SELECT CASE WHEN id < $1 THEN (SELECT sum(n * n) FROM nums) END FROM asked;
EXECUTE squares(0);
EXECUTE squares(2);
EXECUTE squares(0);

-- Where PostgreSQL does compute it, the error stands.
SELECT n * n FROM nums;
SELECT CASE WHEN id = 2 THEN (SELECT sum(span) FROM nums) END FROM asked;
SELECT id, (SELECT jsonb_object_agg(k, n) FROM nums WHERE nums.id = asked.id * 3) FROM asked;
SELECT sum(n * n) FILTER (WHERE id > 1) FROM nums;
INSERT INTO kept SELECT id, (SELECT sum(n * n) FROM nums WHERE nums.id = asked.id * 3) FROM asked;
SELECT * FROM kept;
BEGIN;
SELECT CASE WHEN id = 2 THEN (SELECT array_agg(list) FROM nums) END, (SELECT max(n + id) FROM nums) FROM asked;
SELECT 1;
COMMIT;
