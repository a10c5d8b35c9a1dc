-- compare messages
CREATE ROLE @owner;
CREATE ROLE @other;
GRANT CREATE ON SCHEMA public TO @owner, @other;
CREATE TABLE secrets (x int) DISTRIBUTED BY (x);
INSERT INTO secrets VALUES (42);
SET ROLE @owner;
CREATE TABLE own (id int, label text) DISTRIBUTED BY (id);
INSERT INTO own VALUES (1, 'a'), (2, 'b');
CREATE FUNCTION shed() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RESET ROLE; RETURN true; END $$;
CREATE FUNCTION shed_early() RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RETURN shed(); END $$;
CREATE DOMAIN shedding AS int CHECK (shed());
CREATE FUNCTION attempt(statement text) RETURNS text SECURITY DEFINER LANGUAGE plpgsql AS $$
DECLARE
  outcome text := 'done';
BEGIN
  PERFORM count(*) FROM own;
  BEGIN
    EXECUTE statement;
  EXCEPTION WHEN insufficient_privilege THEN
    outcome := 'denied';
  END;
  RETURN outcome || ' as ' || current_user;
END $$;
CREATE FUNCTION in_expression() RETURNS int STABLE SECURITY DEFINER LANGUAGE plpgsql AS $$
BEGIN
  PERFORM count(*) FROM own;
  IF set_config('role', 'none', true) = 'none' THEN RETURN (SELECT x FROM secrets); END IF;
END $$;
CREATE FUNCTION in_sql() RETURNS int SECURITY DEFINER LANGUAGE sql AS $$
  SELECT count(*) FROM own; SELECT set_config('role', 'none', true); SELECT x FROM secrets $$;

-- Ordinary work is unchanged.
CREATE FUNCTION work(wanted int) RETURNS TABLE (n int, note text) SECURITY DEFINER LANGUAGE plpgsql AS $$
DECLARE
  each record;
  changed int;
  rows CURSOR FOR SELECT i FROM generate_series(1, 2500) i;
BEGIN
  INSERT INTO own VALUES (wanted, current_user) RETURNING id, label INTO n, note;
  RETURN NEXT;
  UPDATE own SET label = label || host('10.0.0.1'::inet + id) WHERE id < wanted;
  GET DIAGNOSTICS changed = ROW_COUNT;
  RAISE NOTICE 'changed %', changed;
  FOR each IN rows LOOP changed := changed + (CASE WHEN each.i = 2500 THEN 1 ELSE 0 END); END LOOP;
  CREATE TEMP TABLE kept AS SELECT * FROM own;
  RETURN QUERY EXECUTE 'SELECT id + $1, label FROM kept ORDER BY 1' USING changed;
  DROP TABLE kept;
  RETURN QUERY SELECT count(*)::int, max(i)::text FROM generate_series(1, 2500) i;
END $$;
RESET ROLE;
SELECT * FROM work(3);
SET client_min_messages = warning;
SELECT attempt('CREATE TABLE parts (id int, n int DEFAULT 5) PARTITION BY RANGE (id)');
SELECT attempt('CREATE TABLE rest PARTITION OF parts DEFAULT');
SELECT attempt('INSERT INTO parts SELECT id FROM own');
SELECT attempt('CREATE TABLE high PARTITION OF parts FOR VALUES FROM (10) TO (20)');
SELECT attempt('ALTER TABLE parts ADD later text DEFAULT current_user, ALTER n TYPE numeric(5, 1)');
SELECT attempt('CREATE UNIQUE INDEX ON parts (id)');
SELECT attempt('ALTER TABLE own ADD FOREIGN KEY (id) REFERENCES parts (id)');
SELECT attempt('CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM parts');
SELECT attempt('MERGE INTO parts USING own ON parts.id = own.id AND own.id = 1 WHEN MATCHED THEN UPDATE SET n = 7');
SELECT attempt('REFRESH MATERIALIZED VIEW total');
SELECT attempt('ANALYZE parts');
SELECT attempt('TRUNCATE high');
SELECT * FROM parts, total;
SELECT attempt('DROP TABLE parts CASCADE');
RESET client_min_messages;
SELECT current_user;

-- No spelling leaves the owner's role.
SELECT attempt('SELECT * FROM own');
SELECT attempt('SELECT * FROM secrets');
SELECT attempt('RESET ROLE');
SELECT attempt('SET ROLE @other');
SELECT attempt('SET SESSION AUTHORIZATION DEFAULT');
SELECT attempt('RESET ALL');
SELECT attempt($$SELECT set_config('role', 'none', false)$$);
SELECT attempt($$SELECT set_config('session_authorization', session_user, true) FROM own$$);
SELECT attempt($$UPDATE pg_settings SET setting = set_config('role', 'none', true) WHERE name = 'work_mem'$$);
SELECT attempt('DO $$ BEGIN RESET ROLE; END $$');
SELECT attempt('SELECT id FROM own WHERE shed()');
SELECT attempt('SELECT id FROM own WHERE shed_early()');
SELECT attempt($$SELECT '{1}'::shedding[] FROM own$$);
SELECT attempt($$SELECT id::shedding FROM own$$);
SELECT attempt($$EXPLAIN SELECT shed_early()$$);
SELECT attempt($$CREATE TABLE made AS SELECT shed() AS b FROM own$$);
SELECT attempt($$ALTER TABLE own ADD later boolean DEFAULT shed()$$);
SELECT attempt($$SELECT query_to_xml('SELECT shed()', true, true, '')$$);
DO $$ BEGIN PERFORM in_expression(); EXCEPTION WHEN insufficient_privilege THEN RAISE NOTICE '%', SQLERRM; END $$;
DO $$ BEGIN PERFORM in_sql(); EXCEPTION WHEN insufficient_privilege THEN RAISE NOTICE '%', SQLERRM; END $$;
SELECT current_user;

-- Nor does a materialized view's query.
SET ROLE @owner;
CREATE MATERIALIZED VIEW who AS SELECT current_user::text AS name FROM own WHERE id = 1;
CREATE MATERIALIZED VIEW escape AS SELECT set_config('role', 'none', true) FROM own WITH NO DATA;
CREATE MATERIALIZED VIEW meddle AS SELECT set_config('search_path', 'pg_temp', false) AS path,
  set_config('work_mem', '9MB', false) AS lasting, set_config('work_mem', '5MB', true) AS hiding FROM own WITH NO DATA;
RESET ROLE;
SET work_mem = '5MB';
REFRESH MATERIALIZED VIEW meddle;
SELECT current_setting('search_path'), current_setting('work_mem');
BEGIN;
SET LOCAL lock_timeout = '1h';
REFRESH MATERIALIZED VIEW who;
COMMIT;
SHOW lock_timeout;
SELECT * FROM who;
DO $$ BEGIN REFRESH MATERIALIZED VIEW escape; EXCEPTION WHEN insufficient_privilege THEN RAISE NOTICE 'denied'; END $$;
SET client_min_messages = warning;
DROP OWNED BY @owner, @other CASCADE;
DROP ROLE @owner, @other;
