CREATE ROLE @owner;
CREATE ROLE @clerk;
GRANT CREATE ON SCHEMA public TO @owner, @clerk;
SET ROLE @owner;
CREATE TABLE notes (id int PRIMARY KEY, author name, body text, secret text, origin inet) DISTRIBUTED BY (id);
CREATE TABLE counters (id serial, own int GENERATED ALWAYS AS IDENTITY, n int) DISTRIBUTED BY (n);
INSERT INTO notes VALUES (1, '@clerk', '1', 'a', '10.0.0.1'), (2, '@owner', 'hidden', 'b', '10.0.0.2'), (3, '@clerk', '3', 'c', '10.0.0.3');
CREATE FUNCTION guarded(n int) RETURNS int LANGUAGE sql IMMUTABLE RETURN n;
REVOKE ALL ON FUNCTION guarded FROM PUBLIC;

-- Tables, columns and functions
SET ROLE @clerk;
SELECT count(*) FROM notes;
SELECT 1 WHERE EXISTS (SELECT FROM notes);
INSERT INTO notes (id) VALUES (9);
DELETE FROM notes;
EXPLAIN SELECT * FROM notes;
COPY notes TO STDOUT;
CREATE TABLE copied AS SELECT * FROM notes;
SET ROLE @owner;
GRANT SELECT (id, body), INSERT (id), UPDATE (body) ON notes TO @clerk;
GRANT INSERT ON counters TO @clerk;
SET ROLE @clerk;
SELECT id, body FROM notes;
SELECT count(*) FROM notes;
SELECT id FROM notes ORDER BY secret;
SELECT notes FROM notes;
SELECT guarded(id) FROM notes;
SELECT id FROM notes FOR UPDATE;
INSERT INTO notes (id, body) VALUES (9, '');
INSERT INTO notes (id) VALUES (9) RETURNING secret;
INSERT INTO notes (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET secret = '';
UPDATE notes SET body = body WHERE id = 1;
UPDATE notes SET body = secret;
MERGE INTO notes USING (VALUES (1)) v (n) ON id = n WHEN MATCHED THEN DELETE;
WITH gone AS (DELETE FROM notes) SELECT 1;
INSERT INTO counters (n) VALUES (1);
INSERT INTO counters (id, n) VALUES (1, 1);
SELECT lastval();

-- A prepared statement is checked at each execution.
PREPARE bodies AS SELECT body FROM notes;
EXECUTE bodies;
SET ROLE @owner;
REVOKE ALL ON notes FROM @clerk;
SET ROLE @clerk;
EXECUTE bodies;

-- Views
SET ROLE @owner;
CREATE VIEW numbers WITH (security_barrier) AS SELECT id, body FROM notes WHERE guarded(id) <> 2 OR origin IS NULL;
CREATE VIEW as_caller WITH (security_invoker) AS SELECT id FROM notes;
GRANT ALL ON numbers, as_caller TO @clerk;
GRANT EXECUTE ON FUNCTION guarded TO @clerk;
SET ROLE @clerk;
CREATE FUNCTION peek(body text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE COST 0.001 AS $$
BEGIN IF body = 'hidden' THEN RAISE 'saw a hidden row'; END IF; RETURN true; END $$;
SELECT * FROM as_caller;
SELECT * FROM numbers WHERE body::int > 0 AND peek(body);
UPDATE numbers SET body = body WHERE body::int = 3;

-- Row security
SET ROLE @owner;
GRANT ALL ON notes TO @clerk;
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
SET ROLE @clerk;
EXECUTE bodies;
SET ROLE @owner;
CREATE POLICY own ON notes USING (author = current_user);
EXECUTE bodies;
SET ROLE @clerk;
EXECUTE bodies;
SELECT id FROM notes WHERE body::int > 0;
SELECT id FROM notes WHERE 1 / (id - 2) <> 0 AND peek(body);
SELECT a.id FROM notes a JOIN notes b ON a.body::int = b.id WHERE EXISTS (SELECT FROM notes c WHERE c.body::int = a.id);
COPY notes (id) TO STDOUT;
CREATE TABLE copied AS SELECT id FROM notes;
SELECT * FROM copied;
INSERT INTO notes VALUES (4, '@owner');
INSERT INTO notes VALUES (2, '@clerk') ON CONFLICT (id) DO UPDATE SET author = '@clerk';
INSERT INTO notes VALUES (2, '@clerk'), (4, '@clerk') ON CONFLICT DO NOTHING RETURNING id;
UPDATE notes SET author = '@owner';
UPDATE notes SET secret = 'z' WHERE peek(body) RETURNING id;
MERGE INTO notes USING (VALUES (1), (2)) v (n) ON id = n WHEN MATCHED THEN UPDATE SET secret = 'm' WHEN NOT MATCHED BY SOURCE AND id <> 3 THEN DELETE;
SET row_security = off;
SELECT * FROM notes;
RESET row_security;

-- A policy's operators cannot be replaced through search_path.
SET ROLE @owner;
CREATE POLICY near ON notes AS RESTRICTIVE USING (
  origin = '10.0.0.1' OR origin IN ('::1', '::2') OR origin IS NOT DISTINCT FROM '::3' OR id IN (SELECT n + 100 FROM counters)
);
GRANT SELECT ON counters TO @clerk;
SET ROLE @clerk;
CREATE FUNCTION agree(inet, inet) RETURNS boolean LANGUAGE sql RETURN true;
CREATE OPERATOR = (LEFTARG = inet, RIGHTARG = inet, FUNCTION = agree);
SET search_path = public, pg_catalog;
SELECT id FROM notes;
DELETE FROM notes;
RESET search_path;
SET ROLE @owner;
SELECT * FROM notes;
ALTER TABLE notes FORCE ROW LEVEL SECURITY;
SELECT * FROM notes;

-- A foreign key's action reaches the rows that the child's owner is forced not to see, and leaves the force on.
CREATE TABLE shelves (id int PRIMARY KEY);
CREATE TABLE books (shelf int REFERENCES shelves ON DELETE CASCADE ON UPDATE CASCADE, is_shown boolean);
INSERT INTO shelves VALUES (1), (2);
INSERT INTO books VALUES (1, true), (1, false), (2, true), (2, false);
CREATE POLICY shown ON books USING (is_shown);
ALTER TABLE books ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
GRANT ALL ON shelves TO @clerk;
BEGIN;
UPDATE shelves SET id = 3 WHERE id = 2;
SELECT * FROM books;
COMMIT;
SET ROLE @clerk;
DELETE FROM shelves WHERE id = 1;
RESET ROLE;
SELECT *, (SELECT relforcerowsecurity FROM pg_class WHERE oid = 'books'::regclass) FROM books;

-- MAINTAIN allows CLUSTER.
CREATE INDEX by_shelf ON books (shelf);
SET ROLE @clerk;
CLUSTER books USING by_shelf;
RESET ROLE;
GRANT MAINTAIN ON books TO @clerk;
SET ROLE @clerk;
CLUSTER books USING by_shelf;
SELECT * FROM books;
RESET ROLE;
SELECT * FROM books;
DROP OWNED BY @owner, @clerk CASCADE;
DROP ROLE @owner, @clerk;
