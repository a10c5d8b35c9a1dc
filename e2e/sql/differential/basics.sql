CREATE TABLE trees (id int, kind text, height numeric(5, 2), planted date) DISTRIBUTED BY (id);
CREATE TABLE kinds (kind text, stone boolean) DISTRIBUTED REPLICATED;
CREATE TABLE picks (tree int, kilos bigint) DISTRIBUTED RANDOMLY;

SELECT * FROM trees;
SELECT count(*), sum(height), max(kind) FROM trees;

INSERT INTO kinds VALUES ('plum', true), ('pear', false), (NULL, NULL);
COPY trees FROM STDIN;
1	plum	3.50	2019-03-01
2	pear	4.25	2018-11-20
3	plum	\N	\N
4	\N	0.75	2024-02-29
\.
INSERT INTO picks SELECT n % 6, n FROM generate_series(1, 1000) AS n;

SELECT * FROM trees ORDER BY id;
SELECT id FROM trees WHERE id = 3;
SELECT kind, count(*), avg(height) FROM trees GROUP BY kind;
SELECT t.id, k.stone, sum(p.kilos)
FROM trees t LEFT JOIN kinds k USING (kind) JOIN picks p ON p.tree = t.id
GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 3;
SELECT tree FROM picks WHERE NOT EXISTS (SELECT FROM trees WHERE id = tree) GROUP BY tree;
SELECT kilos FROM picks ORDER BY kilos DESC OFFSET 990;
SELECT FROM trees;
SELECT 1 / (id - 3) FROM trees;

CREATE TABLE totals AS SELECT tree, sum(kilos) AS kilos FROM picks GROUP BY tree;
CREATE VIEW heavy AS SELECT * FROM totals WHERE kilos > 83400;
SELECT * FROM heavy;

BEGIN;
TRUNCATE picks;
SELECT count(*) FROM picks;
ROLLBACK;
SELECT count(*) FROM picks;

-- refused
COPY (SELECT query_to_xml('SELECT * FROM trees', true, true, '')) TO STDOUT;

DROP TABLE totals CASCADE;
-- fails
SELECT * FROM heavy;
