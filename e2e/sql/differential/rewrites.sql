CREATE TABLE t (id int PRIMARY KEY, k int, x int, c char(3), v varchar(3)) DISTRIBUTED BY (id);
CREATE TABLE u (k bigint, y int) DISTRIBUTED BY (k);
INSERT INTO t VALUES (1, 1, 0, 'a', 'a '), (2, 1, 2, 'b', 'b'), (3, 2, 5, NULL, NULL), (4, NULL, 1, 'a ', 'a');
INSERT INTO u VALUES (1, 10), (1, NULL), (3, 0), (NULL, 4);

-- Conditions that must stay above an operator.
SELECT * FROM (SELECT id, sum(x) OVER (PARTITION BY k) FROM t) s WHERE id = 2;
SELECT * FROM (SELECT id FROM t ORDER BY id LIMIT 2) s WHERE id > 1;
SELECT * FROM (SELECT k, count(*) FROM t GROUP BY ROLLUP (k)) s WHERE k IS NULL;
SELECT * FROM (SELECT count(*) FROM t) s WHERE false;
SELECT count(*) FROM t WHERE x = 1 AND x = 2;
SELECT * FROM (SELECT k AS p, k AS q FROM t) s GROUP BY ROLLUP (p, q);
SELECT * FROM t LEFT JOIN (SELECT k, 7 AS seven FROM u) s USING (k) WHERE seven IS NULL;
SELECT * FROM t LEFT JOIN u USING (k) WHERE y IS NULL;
SELECT * FROM t LEFT JOIN u USING (k) WHERE coalesce(y, 0) = 0;
SELECT * FROM t LEFT JOIN u ON t.k = u.k AND t.x = 2;
SELECT * FROM t FULL JOIN u ON t.k = u.k WHERE t.x > 0 OR u.y > 0;
SELECT * FROM t FULL JOIN u ON false;
SELECT id FROM t WHERE v::bpchar = 'a' AND v = 'a ';
SELECT id FROM t WHERE CASE WHEN x <> 0 THEN 10 / x > 2 END OR CASE WHEN x > 1 THEN 10 / x > 2 END;

-- Joins and groups that look unused.
SELECT u.* FROM u LEFT JOIN t ON t.id = u.k;
SELECT t.id FROM t LEFT JOIN u ON t.k = u.k;
CREATE TABLE nullable (k int UNIQUE) DISTRIBUTED BY (k);
INSERT INTO nullable VALUES (NULL), (NULL), (1);
SELECT DISTINCT k FROM nullable;

-- Partitions are skipped only where no row can match.
CREATE TABLE p (d date, region text, n int) PARTITION BY RANGE (d) DISTRIBUTED BY (n);
CREATE TABLE p_old PARTITION OF p FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
CREATE TABLE p_2020 PARTITION OF p FOR VALUES FROM ('2020-01-01') TO ('2021-01-01') PARTITION BY LIST (region);
CREATE TABLE p_2020_north PARTITION OF p_2020 FOR VALUES IN ('north', NULL);
CREATE TABLE p_2020_rest PARTITION OF p_2020 DEFAULT;
CREATE TABLE p_rest PARTITION OF p DEFAULT;
INSERT INTO p VALUES ('2019-12-31', 'north', 1), ('2020-01-01', 'north', 2), ('2020-12-31', 'south', 3),
  ('2020-06-01', NULL, 4), ('2021-01-01', 'south', 5), (NULL, 'north', 6), ('infinity', NULL, 7), ('0044-03-15 BC', 'west', 8);
SELECT n FROM p WHERE d < '2020-01-01';
SELECT n FROM p WHERE d <= '2020-01-01';
SELECT n FROM p WHERE '2020-12-31' <= d;
SELECT n FROM p WHERE d IS NULL OR d = '2020-06-01';
SELECT n FROM p WHERE d <> '2020-01-01' AND region IS NULL;
SELECT n FROM p WHERE d IN ('2020-12-31', 'infinity', NULL) AND region <> 'north';
SELECT n FROM p WHERE d < timestamp '2020-01-01 00:00:01';
SELECT n FROM p WHERE d >= timestamp '2020-12-31 00:00:01';
SELECT n FROM p WHERE d = timestamp '2020-01-01 00:00:00' OR d = timestamp '2020-12-31 12:00:00';
SELECT n FROM p WHERE NOT (d > '2020-01-01' AND region = 'south');
CREATE TABLE pair (a int, b int) PARTITION BY RANGE (a, b) DISTRIBUTED BY (b);
CREATE TABLE pair_low PARTITION OF pair FOR VALUES FROM (0, 0) TO (5, 5);
CREATE TABLE pair_high PARTITION OF pair FOR VALUES FROM (5, 5) TO (9, MAXVALUE);
CREATE TABLE pair_rest PARTITION OF pair DEFAULT;
INSERT INTO pair VALUES (5, 4), (5, 5), (9, 100), (0, -1), (5, NULL);
SELECT * FROM pair WHERE a = 5;
SELECT * FROM pair WHERE a IN (0, 9);
