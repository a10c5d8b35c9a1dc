-- compare messages
CREATE TABLE accounts (id int PRIMARY KEY, balance int CHECK (balance >= 0)) DISTRIBUTED BY (id);
CREATE TABLE failures (code text, message text) DISTRIBUTED RANDOMLY;
INSERT INTO accounts VALUES (1, 10), (2, 0), (3, 5);

-- A handler finds the writes undone, and the variables as they were.
DO $$
DECLARE
  stage text := 'start'; detail text; hint text; place text; name text;
BEGIN
  BEGIN
    UPDATE accounts SET balance = balance + 1;
    stage := 'updated';
    RAISE EXCEPTION 'stop at %', stage USING ERRCODE = 'U0001', DETAIL = (SELECT sum(balance) FROM accounts), HINT = 'none';
  EXCEPTION
    WHEN unique_violation OR division_by_zero THEN RAISE NOTICE 'wrong';
    WHEN SQLSTATE 'U0001' THEN
      GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, place = PG_EXCEPTION_CONTEXT;
      INSERT INTO failures VALUES (SQLSTATE, concat_ws('|', SQLERRM, stage, detail, hint, place));
  END;
  BEGIN
    INSERT INTO accounts VALUES (4, 1);
    stage := 'inserted';
    stage := 1 / (length(stage) - 8);
  EXCEPTION WHEN data_exception THEN RAISE NOTICE '% %', stage, SQLERRM;
  END;
  FOR i IN 3..4 LOOP
    BEGIN
      INSERT INTO accounts VALUES (i, i);
    EXCEPTION WHEN integrity_constraint_violation THEN
      GET STACKED DIAGNOSTICS name = CONSTRAINT_NAME;
      RAISE WARNING '% %', SQLSTATE, name;
      CONTINUE;
    END;
    RAISE NOTICE 'added %', i;
  END LOOP;
  BEGIN
    BEGIN
      PERFORM 1 / balance FROM accounts;
    EXCEPTION WHEN OTHERS THEN
      INSERT INTO failures VALUES ('lost', NULL);
      RAISE;
    END;
  EXCEPTION WHEN OTHERS THEN INSERT INTO failures VALUES (SQLSTATE, SQLERRM);
  END;
  BEGIN
    CREATE TABLE undone (a int) DISTRIBUTED BY (a);
    DELETE FROM missing;
  EXCEPTION WHEN undefined_table THEN RAISE NOTICE '% %', SQLERRM, to_regclass('undone');
  END;
END $$;
SELECT * FROM accounts;
SELECT * FROM failures;

-- An error that nothing catches undoes everything, and says where it arose.
DO $$
BEGIN
  DELETE FROM accounts;
  IF FOUND THEN
    RAISE 'gone: %', 1;
  END IF;
END $$;
DO $$ BEGIN UPDATE accounts SET balance = -1 WHERE id = 1; EXCEPTION WHEN no_data_found THEN NULL; END $$;
DO $$ DECLARE a int; BEGIN SELECT id INTO STRICT a FROM accounts; END $$;
DO $$ DECLARE a int; BEGIN SELECT id INTO STRICT a FROM accounts WHERE id = 0; END $$;
DO $$ DECLARE a int; BEGIN DELETE FROM accounts RETURNING id INTO a; END $$;
DO $$ DECLARE a int; BEGIN SELECT 1 / balance INTO a FROM accounts WHERE id = 2; END $$;
DO $$ DECLARE a int2; BEGIN SELECT balance * 100000 INTO a FROM accounts WHERE id = 1; END $$;
DO $$ DECLARE a int NOT NULL := 1; BEGIN a := (SELECT id FROM accounts WHERE false); END $$;
DO $$ DECLARE a int; BEGIN a := id FROM accounts; END $$;
DO $$ DECLARE a int := (SELECT id FROM accounts); BEGIN NULL; END $$;
DO $$ DECLARE a CONSTANT int := 1; BEGIN DELETE FROM accounts; a := 2; END $$;
DO $$ DECLARE r record; BEGIN DELETE FROM accounts WHERE id = r.id; END $$;
DO $$ BEGIN ASSERT (SELECT count(*) FROM accounts) = 0, 'not empty'; END $$;
DO $$ BEGIN CASE (SELECT max(id) FROM accounts) WHEN 0 THEN NULL; END CASE; END $$;
DO $$ BEGIN FOR i IN 1..(SELECT NULL::int FROM accounts LIMIT 1) LOOP END LOOP; END $$;
DO $$ BEGIN EXECUTE NULL; END $$;
DO $$ BEGIN EXECUTE 'SELECT 1 / balance FROM accounts'; END $$;
DO $$ BEGIN EXECUTE 'COMMIT'; END $$;
DO $$ BEGIN SAVEPOINT s; END $$;
DO $$ BEGIN PERFORM FROM accounts; RAISE; END $$;
DO $$ DECLARE c refcursor; BEGIN CLOSE c; END $$;
DO $$ BEGIN VACUUM accounts; EXCEPTION WHEN OTHERS THEN RAISE NOTICE '%', SQLSTATE; END $$;
-- fails
DO $$ BEGIN SELECT id FROM accounts; END $$;
-- fails
DO $$ BEGIN DELETE FROM accounts WHERE nothing = 1; END $$;
-- fails
DO $$ BEGIN DELETE FROM accounts; IF true THEN END; END $$;
SELECT * FROM accounts;

CREATE FUNCTION inner_step(n int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE stack text;
BEGIN
  DELETE FROM failures;
  GET DIAGNOSTICS stack = PG_CONTEXT;
  RAISE NOTICE '%', split_part(stack, E'\n', 1);
  IF n > 0 THEN RETURN 1 / (n - 1); END IF;
END $$;
CREATE FUNCTION middle_step(n int) RETURNS int LANGUAGE sql AS 'SELECT 1; SELECT inner_step(n)';
CREATE PROCEDURE outer_step(n int) LANGUAGE plpgsql AS $$
BEGIN
  PERFORM middle_step(n);
END $$;
CALL outer_step(2);
CALL outer_step(0);
DO $$ BEGIN CALL outer_step(0); END $$;

-- COMMIT and ROLLBACK.
CREATE PROCEDURE load(upto int) LANGUAGE plpgsql AS $$
DECLARE r record;
BEGIN
  FOR r IN SELECT id FROM accounts WHERE id <= upto ORDER BY id LOOP
    INSERT INTO failures VALUES (r.id, 'load');
    IF r.id = 2 THEN ROLLBACK; ELSE COMMIT; END IF;
  END LOOP;
  INSERT INTO failures VALUES ('last', 'load');
  IF upto > 2 THEN RAISE 'late'; END IF;
END $$;
CALL load(3);
DO $$ BEGIN CALL load(1); END $$;
DO $$
BEGIN
  COMMIT;
  SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
  COMMIT AND CHAIN;
  INSERT INTO failures VALUES ('level', current_setting('transaction_isolation'));
END $$;
BEGIN;
CALL load(1);
ROLLBACK;
DO $$ BEGIN BEGIN DELETE FROM failures; COMMIT; EXCEPTION WHEN no_data_found THEN NULL; END; END $$;
DO $$ BEGIN EXECUTE 'CALL load(1)'; END $$;
CREATE FUNCTION commits() RETURNS void LANGUAGE plpgsql AS $$ BEGIN DELETE FROM failures; COMMIT; END $$;
SELECT commits();
BEGIN;
SAVEPOINT before;
DO $$ BEGIN DELETE FROM failures; END $$;
ROLLBACK TO before;
COMMIT;
SELECT * FROM failures;
