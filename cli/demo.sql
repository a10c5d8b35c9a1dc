-- An orchard shop's sales, made up on the spot, in the schema damson_demo.
SET client_min_messages = warning;
DROP SCHEMA IF EXISTS damson_demo CASCADE;
CREATE SCHEMA damson_demo;
SET search_path = damson_demo;

\echo '\n== A small table is copied to every segment. Large ones are spread by a key.\n'
CREATE TABLE fruits (fruit_id int, fruit text, price numeric(6, 2)) DISTRIBUTED REPLICATED;
INSERT INTO fruits VALUES (0, 'damson', 4.20), (1, 'greengage', 5.10), (2, 'quince', 2.75), (3, 'medlar', 6.00);

CREATE TABLE customers AS
SELECT n AS customer_id, CASE n % 7 WHEN 0 THEN 'north' WHEN 1 THEN 'east' WHEN 2 THEN 'west' ELSE 'south' END AS region
FROM generate_series(1, 50000) AS n
DISTRIBUTED BY (customer_id);

CREATE TABLE sales AS
SELECT n AS sale_id, (n::bigint * 7919 % 50000 + 1)::int AS customer_id, n % 11 % 4 AS fruit_id,
       date '2025-01-01' + n % 365 AS sold_on, n % 9 + 1 AS kilos
FROM generate_series(1, 1000000) AS n
DISTRIBUTED BY (sale_id);

ANALYZE fruits, customers, sales;

\echo '\n== Where the rows are.\n'
SELECT gp_segment_id, count(*) FROM sales GROUP BY 1 ORDER BY 1;

\echo '\n== A query over all three tables.\n'
CREATE VIEW takings AS
SELECT region, fruit, sum(kilos * price) AS total
FROM sales JOIN customers USING (customer_id) JOIN fruits USING (fruit_id)
WHERE sold_on >= date '2025-09-01'
GROUP BY region, fruit;

SELECT * FROM takings ORDER BY total DESC LIMIT 5;

\echo '\n== How it ran. Each Motion moves rows between processes.\n'
EXPLAIN (ANALYZE, COSTS OFF) SELECT * FROM takings ORDER BY total DESC LIMIT 5;

\echo 'The tables stay for you to query. DROP SCHEMA damson_demo CASCADE removes them.'
