-- compare messages
-- Less usual spellings, and Greenplum's statements in bodies.
CREATE TABLE t (id int, j jsonb, v text, f float8) DISTRIBUTED BY (id);
INSERT INTO t VALUES (1, '{"a":1}', 'é😀', 0.1), (2, NULL, NULL, 'NaN');
-- damson only
CREATE FUNCTION gp() RETURNS void LANGUAGE plpgsql SET optimizer = off AS $$
DECLARE low int := 0;
BEGIN ASSERT (SELECT count(gp_segment_id) FROM t WHERE id > low) = 2; END $$;
-- damson only
SELECT gp();
-- damson only
DO $$ DECLARE n int; BEGIN
 CREATE EXTERNAL WEB TABLE e (a int) EXECUTE 'echo 5' ON MASTER FORMAT 'text';
 SELECT a INTO STRICT n FROM e; ASSERT n = 5;
 CREATE TABLE p (a int, d date) WITH (appendonly=true) DISTRIBUTED BY (a) PARTITION BY RANGE (d) (START (date '2024-01-01') END (date '2024-03-01') EVERY (interval '1 month'));
 ALTER TABLE p ADD PARTITION m3 START (date '2024-03-01') END (date '2024-04-01');
 EXECUTE 'ALTER TABLE p TRUNCATE PARTITION m3';
END $$;
DO $$ DECLARE "é" text := 'ü'; r record; k int := 1; row_count int; BEGIN /* 😀 */ -- ; end
 SELECT '😀' || v || "é" AS w, j INTO r FROM t WHERE id = k LIMIT k; RAISE NOTICE '% %', r, r.j->>'a';
 GET DIAGNOSTICS row_count = ROW_COUNT;
 UPDATE t SET v = "é" FROM (SELECT k) s WHERE id = s.k;
 FOR r IN WITH x AS (SELECT * FROM t) SELECT * FROM x ORDER BY id LOOP RAISE NOTICE '% %', to_jsonb(r), FOUND; END LOOP;
 FOR r IN SELECT c.relname FROM pg_class c WHERE relname = 't' LOOP EXECUTE format('UPDATE %I SET f = f * $1', r.relname) USING 3; END LOOP;
 RAISE NOTICE USING MESSAGE = (SELECT min(f) FROM t);
 RAISE division_by_zero USING MESSAGE = 'x' || (SELECT count(*) FROM t);
END; $$ LANGUAGE plpgsql;
CREATE FUNCTION s(OUT a int) RETURNS SETOF int LANGUAGE plpgsql AS $$ BEGIN FOR a IN SELECT id FROM t LOOP RETURN NEXT; END LOOP; END $$;
SELECT * FROM s();
SELECT x FROM s() x;
SELECT x.a FROM s() x;
COPY (SELECT * FROM s()) TO STDOUT;
SELECT s() UNION ALL SELECT 5;
WITH c AS (SELECT * FROM s()) SELECT count(*) FROM c, t;
BEGIN;
DECLARE cc CURSOR FOR SELECT * FROM s() ORDER BY 1;
FETCH ALL cc;
COMMIT;
CREATE FUNCTION any_rows(q text) RETURNS SETOF record LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN FOR r IN EXECUTE q LOOP RETURN NEXT r; END LOOP; END $$;
SELECT * FROM any_rows('SELECT id, v FROM t') AS x(a int, b text);
SELECT * FROM any_rows('SELECT id, v FROM t WHERE false') AS (a int, b text);
CREATE FUNCTION takes(x t, d int DEFAULT 4) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN x.v || (SELECT count(*) + d FROM t WHERE id = x.id OR id = $1.id); END $$;
SELECT takes(ROW(1, NULL, 'a', 1));
DO $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM t LOOP RAISE NOTICE '%', takes(r) IS NULL OR true; END LOOP; END $$;
DO $$ DECLARE r record; BEGIN SELECT * INTO r FROM t WHERE id = 1; INSERT INTO t VALUES (r.*); INSERT INTO t SELECT r.*; RAISE NOTICE '%', (SELECT count(*) FROM t); END $$;
DO $$ DECLARE r t; BEGIN SELECT * INTO r FROM t WHERE id = 2; INSERT INTO t VALUES (r.*);  EXECUTE 'INSERT INTO t SELECT ($1).*' USING r; RAISE NOTICE '%', (SELECT count(*) FROM t); END $$;
CREATE FUNCTION arr(a anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT a[min(id)] FROM t';
SELECT arr(ARRAY['x','y']), arr(ARRAY[1.5]);
CREATE PROCEDURE noargs() LANGUAGE plpgsql AS $$ BEGIN LOCK TABLE t; IF NOT EXISTS (SELECT 1 FROM t) THEN RETURN; END IF; DROP TABLE IF EXISTS zzz; END $$;
CALL noargs();
CREATE FUNCTION tv() RETURNS TABLE (v varchar, n numeric) LANGUAGE sql AS 'SELECT v, id FROM t';
SELECT * FROM tv();
CREATE FUNCTION fx() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN PERFORM 1 FROM t; RETURN FOUND; END $$;
DO $$ BEGIN IF fx() AND NOT fx() OR fx() THEN RAISE NOTICE 'y'; END IF; PERFORM fx(); END $$;
SELECT fx() INTO TEMP made;
SELECT * FROM made;
DO $$ DECLARE a int; BEGIN BEGIN DECLARE b int := 1/(SELECT 0 FROM t LIMIT 1); BEGIN NULL; EXCEPTION WHEN OTHERS THEN RAISE NOTICE 'no'; END; EXCEPTION WHEN OTHERS THEN RAISE NOTICE 'outer'; END; END $$;
DO $$ BEGIN BEGIN PERFORM FROM t; PERFORM pg_sleep(0); RAISE feature_not_supported; EXCEPTION WHEN OTHERS THEN RAISE NOTICE 'own'; END; END $$;
DO $$ DECLARE n int; BEGIN EXECUTE 'CREATE TEMP TABLE ct AS SELECT * FROM t'; GET DIAGNOSTICS n = ROW_COUNT; RAISE NOTICE '%', n; CREATE TEMP TABLE cu AS SELECT * FROM t; GET DIAGNOSTICS n = ROW_COUNT; RAISE NOTICE '% %', n, FOUND; END $$;
CREATE FUNCTION vo() RETURNS void LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM t; END $$;
SELECT * FROM vo();
SELECT fx(), fx() IS NULL, pg_typeof(fx());
CREATE FUNCTION whole_rows() RETURNS SETOF t LANGUAGE sql AS 'SELECT * FROM t UNION SELECT NULL, NULL, NULL, NULL';
CREATE FUNCTION lists() RETURNS SETOF int[] LANGUAGE sql AS 'SELECT ARRAY[id, id] FROM t';
SELECT w, pg_typeof(w) FROM whole_rows() w;
SELECT max(ordinality), sum(a[1]) FROM lists() WITH ORDINALITY l (a);
SELECT l, t.id FROM lists() l JOIN t ON t.id = l[1];
