-- Ways to make a table.
CREATE TABLE hashed (id int, name text, price numeric(8, 2)) DISTRIBUTED BY (id);
CREATE TABLE scattered (id int, name text) DISTRIBUTED RANDOMLY;
CREATE TABLE everywhere (id int, name text) DISTRIBUTED REPLICATED;
CREATE TABLE unhashable (place point, doc jsonb) DISTRIBUTED BY (doc);
INSERT INTO hashed SELECT g, 'name ' || g, g * 1.25 FROM generate_series(1, 40) g;
INSERT INTO scattered SELECT id, name FROM hashed;
INSERT INTO everywhere SELECT id, name FROM hashed WHERE id < 5;
INSERT INTO unhashable VALUES ('(1,2)', '{"a": 1}'), ('(3,4)', '{"a": 1.0}');
SELECT count(*) FROM unhashable GROUP BY doc;
CREATE TABLE IF NOT EXISTS hashed (other int) DISTRIBUTED REPLICATED;
CREATE TABLE hashed (other int);
CREATE TABLE copied AS SELECT id, price FROM hashed WHERE id % 2 = 0;
CREATE TABLE IF NOT EXISTS copied AS SELECT 1;
CREATE TABLE named (a, b) AS VALUES (1, 'x'), (2, NULL) DISTRIBUTED BY (b);
CREATE TABLE series AS SELECT g, g::varchar(5) AS label FROM generate_series(1, 9) g ORDER BY g DESC LIMIT 4;
CREATE TABLE hollow AS SELECT * FROM hashed WITH NO DATA;
CREATE TABLE filled AS WITH few AS (SELECT * FROM everywhere) SELECT * FROM few WITH DATA DISTRIBUTED REPLICATED;
CREATE TABLE from_catalog AS SELECT relname::text FROM pg_class WHERE relname = 'pg_class';
SELECT id, upper(name) AS loud INTO selected FROM scattered WHERE id > 37;
SELECT 1 AS n INTO TEMP TABLE united UNION ALL SELECT id FROM everywhere;
CREATE TABLE alike (LIKE hashed INCLUDING ALL, extra int DEFAULT 7);
INSERT INTO alike SELECT * FROM hashed WHERE id < 3;
SELECT * FROM copied;
SELECT * FROM named;
SELECT * FROM series;
SELECT * FROM hollow;
SELECT * FROM filled;
SELECT * FROM from_catalog;
SELECT * FROM selected;
SELECT * FROM united;
SELECT * FROM alike;
CREATE TABLE failed AS SELECT 1 / (id - 20) AS ratio FROM hashed;
SELECT to_regclass('failed');

-- A temporary table may hide the table that fills it.
CREATE TEMP TABLE scattered AS SELECT * FROM scattered WHERE id < 4;
SELECT * FROM scattered;
DROP TABLE scattered;
SELECT count(*) FROM scattered;
CREATE TEMP TABLE fleeting (a int) ON COMMIT DELETE ROWS;
BEGIN;
INSERT INTO fleeting VALUES (1), (2);
CREATE TEMP TABLE brief ON COMMIT DROP AS SELECT * FROM fleeting;
SELECT * FROM fleeting JOIN brief USING (a);
COMMIT;
SELECT * FROM fleeting;
SELECT to_regclass('brief');

-- TRUNCATE and DROP are transactional.
BEGIN;
TRUNCATE hashed, everywhere;
INSERT INTO hashed VALUES (100, 'new', 1);
SAVEPOINT before_drop;
DROP TABLE hashed;
ROLLBACK TO before_drop;
SELECT * FROM hashed;
ROLLBACK;
SELECT (SELECT count(*) FROM hashed), (SELECT count(*) FROM everywhere);
DO $$ BEGIN TRUNCATE copied; CREATE TABLE made_inside (a int, b text); END $$;
INSERT INTO made_inside VALUES (1, 'one');
SELECT * FROM copied;
SELECT * FROM made_inside;
CREATE SCHEMA annex CREATE TABLE inner_table (a serial, b int);
INSERT INTO annex.inner_table (b) VALUES (5), (6);
TRUNCATE annex.inner_table RESTART IDENTITY;
INSERT INTO annex.inner_table (b) VALUES (7);
SELECT * FROM annex.inner_table;
DROP SCHEMA annex CASCADE;

-- Materialized views.
CREATE MATERIALIZED VIEW totals AS SELECT id % 3 AS bucket, sum(price) AS total FROM hashed GROUP BY 1;
CREATE UNIQUE INDEX ON totals (bucket);
INSERT INTO hashed VALUES (300, 'late', 1000);
SELECT * FROM totals;
REFRESH MATERIALIZED VIEW totals;
SELECT * FROM totals;
DELETE FROM hashed WHERE id > 10;
REFRESH MATERIALIZED VIEW CONCURRENTLY totals;
SELECT * FROM totals JOIN everywhere ON bucket = id;
INSERT INTO totals VALUES (9, 9);
REFRESH MATERIALIZED VIEW totals WITH NO DATA;
SELECT * FROM totals;
REFRESH MATERIALIZED VIEW CONCURRENTLY totals;
CREATE MATERIALIZED VIEW names AS SELECT left(name, 6) AS name FROM hashed WITH NO DATA;
CREATE UNIQUE INDEX ON names (name);
CREATE MATERIALIZED VIEW first_name AS SELECT min(name) FROM names WITH NO DATA;
ANALYZE names;
REFRESH MATERIALIZED VIEW first_name;
REFRESH MATERIALIZED VIEW names;
SELECT matviewname, ispopulated FROM pg_matviews;
REFRESH MATERIALIZED VIEW hashed;

-- Order and upkeep change no rows.
CREATE INDEX hashed_price ON hashed (price DESC);
CLUSTER hashed;
CLUSTER hashed USING hashed_price;
CLUSTER hashed;
VACUUM (ANALYZE, FULL) hashed;
SELECT * FROM hashed;
BEGIN;
VACUUM hashed;
ROLLBACK;

-- refused
CREATE TABLE heir (extra int) INHERITS (hashed);
CREATE TABLE second_parent (more int);
-- refused
CREATE TABLE heir () INHERITS (hashed, second_parent);
-- refused
CREATE TRIGGER quiet BEFORE UPDATE ON hashed FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
-- refused
CREATE RULE silent AS ON INSERT TO hashed DO INSTEAD NOTHING;
