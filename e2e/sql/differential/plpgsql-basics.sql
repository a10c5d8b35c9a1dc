-- compare messages
CREATE TABLE items (id int PRIMARY KEY, name varchar(10), price numeric(8, 2), tags text[], added date) DISTRIBUTED BY (id);
CREATE TABLE log (n int, note text) DISTRIBUTED BY (n);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);

DO $$
BEGIN
  INSERT INTO items SELECT g, 'item ' || g, g * 1.5, ARRAY['a', 'b' || g], date '2024-01-01' + g FROM generate_series(1, 6) g;
  RAISE NOTICE 'found %', FOUND;
END $$;

-- Variables, their types and their scopes.
DO $$
<<top>>
DECLARE
  total CONSTANT bigint := (SELECT count(*) FROM items);
  cost items.price%TYPE := 1.005;
  same cost%TYPE NOT NULL DEFAULT 2;
  costs items.price%TYPE[];
  whole items%ROWTYPE;
  r record;
  "Odd ""name""" text = E'it''s \\ "quoted", (ünï)\n';
  other ALIAS FOR cost;
  third float8 := 1 / 3::float8;
  span interval := '-1 day 2 hours';
BEGIN
  SELECT * INTO whole FROM items WHERE id = total - 1;
  whole.price := whole.price + other;
  whole.tags[3] := "Odd ""name""";
  SELECT id AS key, name, price * third AS part, "Odd ""name""", span INTO r FROM items WHERE id = whole.id;
  r.key := r.key + 1;
  costs[2] := (SELECT max(price) FROM items);
  RAISE NOTICE '% % % % % %', total, cost, same, whole, r, costs;
  DECLARE
    cost int := 3;
  BEGIN
    SELECT sum(price) + cost + top.cost INTO top.same FROM items WHERE id <= cost AND price <> costs[2];
    INSERT INTO log VALUES (r.key, whole.tags[3]), (cost, row_to_json(r)::text);
  END;
  whole.id := 7;
  INSERT INTO items SELECT whole.*;
  DELETE FROM items WHERE id = (whole).id RETURNING price INTO other;
  RAISE NOTICE '% %', same, cost;
END $$;
SELECT * FROM log;

-- Conditions and loops.
DO $$
DECLARE
  r record; a int; b text; pair int[]; steps int := 0;
BEGIN
  IF EXISTS (SELECT FROM items WHERE id > 100) THEN RAISE NOTICE 'wrong';
  ELSIF (SELECT count(*) FROM items) = 6 THEN RAISE NOTICE 'six';
  ELSE RAISE NOTICE 'wrong';
  END IF;
  CASE (SELECT min(id) FROM items) WHEN 0, 2 THEN RAISE NOTICE 'wrong'; WHEN 3, 1 THEN RAISE NOTICE 'one'; END CASE;
  CASE WHEN steps > 0 THEN DELETE FROM log; ELSE RAISE NOTICE 'else'; END CASE;
  <<outside>>
  FOR i IN REVERSE (SELECT max(id) FROM items)..1 BY 2 LOOP
    FOR r IN SELECT id, name FROM items WHERE id <= i ORDER BY id DESC LOOP
      CONTINUE WHEN r.id = 5;
      CONTINUE outside WHEN r.id = 3;
      EXIT outside WHEN i = 2;
      RAISE NOTICE '% %', i, r;
    END LOOP;
  END LOOP outside;
  FOR a, b IN UPDATE items SET name = upper(name) WHERE id = 2 RETURNING id, name LOOP
    INSERT INTO log VALUES (a, b);
  END LOOP;
  FOR r IN SELECT * FROM items WHERE false LOOP NULL; END LOOP;
  RAISE NOTICE '% % % %', a, b, r, FOUND;
  WHILE (SELECT count(*) FROM log) < 4 LOOP
    INSERT INTO log VALUES (0, 'while');
  END LOOP;
  LOOP
    steps := steps + 1;
    EXIT WHEN NOT EXISTS (SELECT FROM items WHERE id = steps + 4);
  END LOOP;
  FOREACH a IN ARRAY ARRAY[2, NULL, 4] LOOP
    RAISE NOTICE '% is %', a, (SELECT name FROM items WHERE id = a);
  END LOOP;
  FOREACH pair SLICE 1 IN ARRAY ARRAY[[1, 2], [3, 4]] LOOP
    RAISE NOTICE '%', (SELECT sum(price) FROM items WHERE id = ANY (pair));
  END LOOP;
  FOREACH b IN ARRAY (SELECT tags FROM items WHERE id = 1) LOOP RAISE NOTICE '%', b; END LOOP;
  FOR i IN 1..(SELECT count(*) FROM items) LOOP steps := steps + i; END LOOP;
  FOR r IN SELECT g FROM items, generate_series(1, 2500) g WHERE id = 1 ORDER BY g LOOP
    steps := steps + r.g;
    EXIT WHEN r.g = 2100;
  END LOOP;
  <<inner_block>>
  BEGIN
    PERFORM FROM items;
    IF FOUND THEN EXIT inner_block; END IF;
    RAISE NOTICE 'wrong';
  END;
  RAISE NOTICE '%', steps;
  RETURN;
  DELETE FROM log;
END $$;
SELECT * FROM log;

-- FOUND, ROW_COUNT and EXECUTE.
DO $$
DECLARE
  n bigint; r record; a int := 5; b text;
BEGIN
  UPDATE items SET price = price + 1 WHERE id > 4;
  GET DIAGNOSTICS n = ROW_COUNT;
  RAISE NOTICE '% %', n, FOUND;
  PERFORM generate_series(1, 3);
  GET DIAGNOSTICS n := ROW_COUNT, b := PG_CONTEXT;
  RAISE NOTICE '% %', n, b;
  SELECT id INTO a FROM items WHERE id < 0;
  RAISE NOTICE '% %', a, FOUND;
  EXECUTE format('SELECT count(*), max(%I) FROM items WHERE id > $1 AND name <> $2', 'name') INTO STRICT a, b USING 1 + 1, 'x';
  RAISE NOTICE '% % %', a, b, FOUND;
  EXECUTE 'DELETE FROM log WHERE n = 0; UPDATE log SET note = NULL';
  GET DIAGNOSTICS n = ROW_COUNT;
  FOR r IN EXECUTE 'SELECT id FROM items WHERE id < $1 ORDER BY 1' USING n LOOP RAISE INFO '%', r.id; END LOOP;
  MERGE INTO log USING items ON log.n = id WHEN NOT MATCHED AND id < a THEN INSERT VALUES (id, b);
EXCEPTION WHEN division_by_zero THEN NULL;
END $$;
SELECT * FROM log;

-- Tables that the code makes.
DO $$
DECLARE
  bound int := 3; r record;
BEGIN
  CREATE TEMP TABLE cheap ON COMMIT DROP AS SELECT id, bound, bound::text AS shown FROM items WHERE id <= bound DISTRIBUTED BY (id);
  CREATE TABLE kept (id int, bound int) DISTRIBUTED REPLICATED;
  INSERT INTO kept SELECT c.id, c.bound FROM cheap c;
  ANALYZE kept;
  EXECUTE 'CREATE TABLE dynamic AS SELECT * FROM kept DISTRIBUTED RANDOMLY';
  TRUNCATE kept;
END $$;
SELECT (SELECT count(*) FROM kept), * FROM dynamic;

-- Names that are both variables and columns.
DO $$ DECLARE id int := 1; BEGIN PERFORM FROM items WHERE id = 2; END $$;
DO $$ DECLARE id int := 1; BEGIN RAISE NOTICE '%', (SELECT count(*) FROM items WHERE items.id > 2); END $$;
DO $$ DECLARE top int; BEGIN SELECT id AS top INTO top FROM items ORDER BY top DESC; RAISE NOTICE '%', top; END $$;
DO $$ #variable_conflict use_column
DECLARE id int := 1; low int := 2; BEGIN RAISE NOTICE '%', (SELECT sum(id) FROM items WHERE id > low); END $$;
DO $$ #variable_conflict use_variable
DECLARE id int := 1; BEGIN RAISE NOTICE '%', (SELECT sum(id) FROM items); END $$;

-- Cursors.
DO $$
DECLARE
  above SCROLL CURSOR (low int, skipped int) FOR SELECT id, name FROM items WHERE id > low AND id <> skipped ORDER BY id;
  loose refcursor; r record; a int; b text;
BEGIN
  OPEN above(skipped := 4, low := 1);
  FETCH above INTO a, b;
  FETCH LAST FROM above INTO r;
  RAISE NOTICE '% % %', a, b, r;
  MOVE BACKWARD a FROM above;
  FETCH RELATIVE 0 FROM above INTO r;
  RAISE NOTICE '% %', r, FOUND;
  CLOSE above;
  FOR each IN above(3, 5) LOOP INSERT INTO log VALUES (-each.id, each.name); END LOOP;
  OPEN loose FOR EXECUTE 'SELECT n FROM log WHERE n < $1 ORDER BY n' USING 0;
  LOOP
    FETCH NEXT FROM loose INTO a;
    EXIT WHEN NOT FOUND;
    DELETE FROM log WHERE n = a;
    RAISE NOTICE '%', a;
  END LOOP;
  CLOSE loose;
END $$;
CREATE FUNCTION open_items(c refcursor) RETURNS refcursor LANGUAGE plpgsql AS $$
BEGIN OPEN c FOR SELECT id FROM items ORDER BY id; RETURN c; END $$;
BEGIN;
SELECT open_items('mine');
FETCH 2 FROM mine;
COMMIT;

-- Values keep their meaning when the settings change.
SET DateStyle = 'SQL, DMY';
DO $$
DECLARE d date := (SELECT added FROM items WHERE id = 2); p positive := 1;
BEGIN
  SET LOCAL DateStyle = 'SQL, MDY';
  RAISE NOTICE '% %', d, (SELECT id + p FROM items WHERE added = d);
END $$;
RESET DateStyle;
