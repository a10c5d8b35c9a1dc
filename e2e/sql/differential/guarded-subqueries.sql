-- A subquery, a lateral join or a view's column that may fail runs only for the rows that reach it.
CREATE TABLE notes (id int, kind text, body jsonb, val text, x int) DISTRIBUTED BY (id);
CREATE TABLE sorts (kind text, is_number bool, n int) DISTRIBUTED BY (kind);
INSERT INTO notes VALUES (1, 'num', '[1, 2]', '1', 5), (2, 'word', '{"a": 1}', 'x', 0), (3, 'num', '[]', '20', 2),
  (4, 'word', '7', 'y', 2147483647);
INSERT INTO sorts VALUES ('num', true, 1), ('word', false, 20);
CREATE VIEW totals AS SELECT id, kind, (SELECT sum(e::int) FROM jsonb_array_elements(body) e) AS total FROM notes;
CREATE VIEW numbers AS SELECT id, kind, val::int AS number, 10 / x AS share FROM notes;

SELECT id, e FROM notes LEFT JOIN LATERAL jsonb_array_elements(body) e ON true WHERE jsonb_typeof(body) = 'array';
SELECT id, n FROM notes, LATERAL (SELECT count(*) AS n FROM jsonb_array_elements(body)) c WHERE id = 1;
SELECT id, e FROM notes, LATERAL (SELECT e FROM jsonb_array_elements(body) e ORDER BY e LIMIT 1) c WHERE kind = 'num';
SELECT id, n FROM notes JOIN LATERAL (SELECT max(e::int) AS n FROM jsonb_array_elements(body) e) c ON kind = 'num';
SELECT id, e FROM notes LEFT JOIN LATERAL jsonb_array_elements(body) e ON true WHERE id = (SELECT min(n) FROM sorts);
SELECT id, e, s.n FROM notes LEFT JOIN LATERAL jsonb_array_elements(body) e ON true JOIN sorts s USING (kind) WHERE id IN (1, 3);
SELECT * FROM totals WHERE kind = 'num';
SELECT * FROM (SELECT * FROM totals UNION ALL SELECT n, kind, 0 FROM sorts) u WHERE kind = 'num';
SELECT * FROM (SELECT kind, max(total) FROM totals GROUP BY kind) g WHERE kind = 'num';
WITH t AS (SELECT * FROM totals) SELECT * FROM t WHERE id = 1;
SELECT * FROM totals;

SELECT id, CASE WHEN jsonb_typeof(body) = 'array' THEN (SELECT sum(e::int) FROM jsonb_array_elements(body) e) END FROM notes;
SELECT id, CASE WHEN kind <> 'num' THEN -1 WHEN jsonb_array_length(body) = 0 THEN 0 ELSE (SELECT 2 / count(*) FROM jsonb_array_elements(body)) END FROM notes;
SELECT id, CASE WHEN kind = 'num' THEN ARRAY(SELECT jsonb_array_elements_text(body) ORDER BY 1) END FROM notes;
SELECT id, CASE WHEN kind = 'num' THEN (SELECT jsonb_array_elements(body) ORDER BY 1 LIMIT 1) END FROM notes;
SELECT id, CASE WHEN x < 9 THEN (SELECT count(*) FROM generate_series(1, x)) END FROM notes;
SELECT id, CASE WHEN x < 9 THEN (SELECT count(*) FROM sorts WHERE n = x + 15) END FROM notes;
SELECT id, CASE WHEN id > 5 THEN (SELECT sum(10 / x) FROM notes) ELSE 0 END FROM notes;
SELECT id, CASE WHEN id > 3 THEN (SELECT sum(10 / x) FROM notes) ELSE 0 END FROM notes;
SELECT id, CASE WHEN id > 2 THEN (SELECT sum(10 / n) FROM sorts) ELSE 0 END FROM notes;
SELECT id, CASE WHEN id > 5 THEN EXISTS (SELECT FROM notes WHERE val::int > 100) END FROM notes;
SELECT id, CASE WHEN id > 5 THEN id IN (SELECT val::int FROM notes) END FROM notes;
SELECT id, CASE WHEN id > 2 THEN id NOT IN (SELECT 4 / n FROM sorts) END FROM notes;
SELECT id, CASE WHEN id > 5 THEN (SELECT count(*) FROM notes a JOIN sorts ON n = a.val::int) END FROM notes;
SELECT id, CASE WHEN id > 5 THEN (SELECT count(*) FROM notes a, jsonb_array_elements(a.body)) END FROM notes;
SELECT id, CASE WHEN id > 5 THEN (SELECT count(*) FROM notes a WHERE a.kind = o.kind AND a.val::int > 0) END FROM notes o;
SELECT id, CASE WHEN id > 5 THEN (WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r) END FROM notes;
SELECT id, coalesce(x, (SELECT max(val::int) FROM notes)), coalesce(x, (SELECT n FROM sorts)) FROM notes;
SELECT id, coalesce(CASE WHEN kind = 'word' THEN 0 END, (SELECT count(*) FROM jsonb_array_elements(body))) FROM notes;
SELECT id, coalesce(x, 10 / x), coalesce(id, 10 / x), coalesce(id, val::int) - coalesce(x, val::int) FROM notes;
SELECT id, kind = 'word' OR EXISTS (SELECT FROM jsonb_array_elements(body) e WHERE e::int > 1) FROM notes;
SELECT id FROM notes WHERE jsonb_typeof(body) = 'array' AND EXISTS (SELECT FROM jsonb_array_elements(body) e WHERE e::int > 1);
SELECT id FROM notes WHERE jsonb_typeof(body) <> 'array' OR (SELECT count(*) FROM jsonb_array_elements(body)) > 1;
SELECT sum((SELECT count(*) FROM jsonb_array_elements(body))) FILTER (WHERE kind = 'num') FROM notes;
SELECT (SELECT sum(10 / x) FROM notes) FROM notes WHERE id > 5;
SELECT id FROM notes WHERE id > 5 AND x > (SELECT sum(10 / x) FROM notes);
SELECT id FROM notes WHERE id > 1 AND x > (SELECT sum(1 / n) FROM sorts);
SELECT CASE WHEN (SELECT count(*) FROM sorts) > 5 THEN (SELECT sum(10 / x) FROM notes) END;
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + (SELECT sum(1 / n)::int FROM sorts) FROM r WHERE n < 3) TABLE r;
CREATE SEQUENCE tickets;
SELECT id, CASE WHEN id > 5 THEN (SELECT nextval('tickets') FROM sorts WHERE is_number) END FROM notes;
SELECT id, CASE WHEN id > 1 THEN (SELECT nextval('tickets') FROM sorts WHERE is_number) END FROM notes;

-- Conditions beside each other.
SELECT id FROM notes WHERE 10 / x > 1 AND x <> 0;
SELECT id FROM notes WHERE val::int > 1 AND kind LIKE 'n%';
SELECT id FROM notes WHERE val::int > 1 AND kind = (SELECT kind FROM sorts WHERE is_number);
SELECT kind, (SELECT count(*) FROM notes WHERE notes.kind = s.kind AND val::int > 1) FROM sorts s WHERE is_number;
SELECT kind, (SELECT count(*) FROM notes WHERE notes.kind = s.kind AND val::int = s.n) FROM sorts s WHERE is_number;
SELECT kind, c.* FROM sorts s, LATERAL (SELECT id FROM notes WHERE notes.kind = s.kind AND val::int > 1 LIMIT 5) c WHERE is_number;

-- A view's columns are computed after the joins.
SELECT id, number, share FROM numbers JOIN sorts USING (kind) WHERE is_number;
SELECT sum(number + 1) FROM numbers WHERE kind IN (SELECT kind FROM sorts WHERE is_number);
SELECT s.kind, number FROM sorts s LEFT JOIN numbers v ON v.kind = s.kind AND s.is_number;
SELECT id, total FROM totals JOIN sorts USING (kind) WHERE is_number;

-- No rewriting hides an overflow.
SELECT sum(x + 1) FROM notes;
SELECT avg(x + 1) FROM notes;
SELECT count(x * 2) FROM notes;
SELECT id FROM notes WHERE x + 1 > 3;
SELECT id, x * 2 = 10 FROM notes;
SELECT id, -2 - x < 0 FROM notes;
SELECT id FROM notes ORDER BY x + 1;
SELECT x FROM notes GROUP BY x, x + 1;
SELECT id FROM notes WHERE x::int2 = 5;
SELECT sum(x - 1), sum(x::int8 + 1) FROM notes;
