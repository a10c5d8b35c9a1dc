CREATE TABLE t (id int, label varchar(10), amount text, day date) DISTRIBUTED BY (id);
INSERT INTO t SELECT g, 'row ' || g, (g * 1.5)::text, date '2024-01-01' + g FROM generate_series(1, 12) g;

-- New columns have their default in old rows, whatever happens to the default later.
ALTER TABLE t ADD plain int, ADD fixed text NOT NULL DEFAULT 'it''s', ADD list int[] DEFAULT '{1,2}';
ALTER TABLE t ADD at timestamptz DEFAULT '2024-05-06 07:08+02', ADD shape box DEFAULT '(1,1),(0,0)';
ALTER TABLE t ADD span interval DEFAULT '1 day', ADD exact numeric DEFAULT 1.50, ADD padded char(3) DEFAULT 'a';
ALTER TABLE t ADD thrice int GENERATED ALWAYS AS (id * 3) VIRTUAL;
SELECT span, exact, padded, thrice FROM t WHERE id = 2;
ALTER TABLE t DROP span, DROP exact, DROP padded, DROP thrice;
ALTER TABLE t ALTER fixed SET DEFAULT 'later';
INSERT INTO t (id, label, amount) VALUES (13, 'new', '0');
ALTER TABLE t ADD twice int GENERATED ALWAYS AS (id * 2) STORED;
ALTER TABLE t ADD number serial, ADD chance float8 DEFAULT random();
SELECT count(DISTINCT number), min(number), max(number), count(DISTINCT chance) FROM t;
ALTER TABLE t DROP number, DROP chance;
ALTER TABLE t ADD required int NOT NULL;
ALTER TABLE t ADD positive int DEFAULT -1 CHECK (positive > 0);
ALTER TABLE t ADD same int DEFAULT 1, ADD UNIQUE (id, same);
ALTER TABLE t ALTER twice SET EXPRESSION AS (id * 20);
SELECT * FROM t;
ALTER TABLE t DROP plain, DROP twice, DROP shape, DROP same;
ALTER TABLE t ADD plain text;
ALTER TABLE t RENAME label TO title;
ALTER TABLE t RENAME TO items;
SELECT * FROM items;

-- Types.
ALTER TABLE items ALTER title TYPE text;
ALTER TABLE items ALTER title TYPE varchar(5);
ALTER TABLE items ALTER amount TYPE numeric(6, 2);
ALTER TABLE items ALTER amount TYPE int USING amount::int;
ALTER TABLE items ALTER amount TYPE numeric(6, 2) USING amount::numeric, ALTER day TYPE timestamp, ADD mark int DEFAULT 3;
ALTER TABLE items ALTER id TYPE bigint USING -id * 1000000000000;
SELECT * FROM items WHERE id = -3000000000000;
ALTER TABLE items ALTER id TYPE text;
SELECT * FROM items WHERE id = '-4000000000000';
ALTER TABLE items ALTER fixed TYPE text USING NULL;
SELECT * FROM items;

-- Constraints hold for the rows that exist.
ALTER TABLE items ADD CHECK (amount > 1);
ALTER TABLE items ADD CONSTRAINT large CHECK (amount > 1) NOT VALID;
ALTER TABLE items VALIDATE CONSTRAINT large;
INSERT INTO items (id, amount) VALUES ('small', 0);
ALTER TABLE items ALTER day SET NOT NULL;
-- damson only
ALTER TABLE items SET DISTRIBUTED BY (title);
DELETE FROM items WHERE day IS NULL;
ALTER TABLE items VALIDATE CONSTRAINT large, ALTER day SET NOT NULL;
ALTER TABLE items ALTER amount TYPE int USING amount - 5;
INSERT INTO items SELECT * FROM items WHERE title = 'row 2';
ALTER TABLE items ADD PRIMARY KEY (title);
CREATE UNIQUE INDEX ON items (title, day);
DELETE FROM items WHERE title = 'row 2';
ALTER TABLE items ADD PRIMARY KEY (title);
INSERT INTO items SELECT * FROM items WHERE title = 'row 3';
ALTER TABLE items ALTER title TYPE text USING left(title, 5);
-- damson only
ALTER TABLE items SET DISTRIBUTED REPLICATED;
INSERT INTO items SELECT * FROM items WHERE title = 'row 3';
SELECT * FROM items;
-- damson only
ALTER TABLE items SET WITH (reorganize = true) DISTRIBUTED BY (title);
ALTER TABLE items DROP title;
ALTER TABLE items SET (fillfactor = 70);
SELECT * FROM items a JOIN items b USING (id);
BEGIN;
ALTER TABLE items ALTER amount TYPE float8, DROP day;
ROLLBACK;
SELECT * FROM items;
ALTER TABLE IF EXISTS absent ADD a int;

-- Without a DISTRIBUTED clause a table may have any keys.
CREATE TABLE people (id int PRIMARY KEY, email text UNIQUE, team int, rank numeric, UNIQUE (team, rank));
INSERT INTO people VALUES (1, 'a', 1, 1.0), (2, NULL, 1, NULL), (3, NULL, 1, NULL);
INSERT INTO people VALUES (4, 'a', 2, 1);
INSERT INTO people VALUES (4, 'b', 1, 1.00);
INSERT INTO people VALUES (5, 'c', 3, 1), (5, 'd', 4, 1);
UPDATE people SET id = 1 WHERE id = 2;
UPDATE people SET email = email || '!', id = id + 10;
DELETE FROM people WHERE id = 11;
INSERT INTO people VALUES (11, 'a!', 1, 1);
CREATE TABLE pets (name text, owner int);
ALTER TABLE pets ADD FOREIGN KEY (owner) REFERENCES people;
SELECT * FROM people;

-- A type whose values are stored cannot change under them.
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN score AS int;
CREATE TABLE moods (moods mood[], score score);
ALTER TYPE mood RENAME VALUE 'sad' TO 'low';
INSERT INTO moods VALUES ('{low}', -1);
ALTER TYPE mood ADD VALUE 'wild';
-- refused
ALTER TYPE mood RENAME VALUE 'low' TO 'blue';
ALTER DOMAIN score ADD CHECK (VALUE > 0);
SELECT * FROM moods;

-- NOT VALID holds for new rows alone.
CREATE TABLE gaps (id int, v text);
INSERT INTO gaps VALUES (1, NULL);
ALTER TABLE gaps ADD CONSTRAINT filled NOT NULL v NOT VALID;
SELECT id FROM gaps WHERE v IS NULL;
INSERT INTO gaps VALUES (2, NULL);
ALTER TABLE gaps VALIDATE CONSTRAINT filled;
ALTER TABLE gaps ALTER v SET NOT NULL;

-- Stored values outlive changes to their types, and to what they name.
CREATE DOMAIN rating AS int;
CREATE TABLE holder (id int, points rating, named regclass, several regclass[], whole gaps);
INSERT INTO holder SELECT id, 5, 'gaps', ARRAY[tableoid], gaps FROM gaps;
INSERT INTO holder (id) VALUES (2);
ALTER DOMAIN rating ADD CHECK (VALUE > 1);
ALTER DOMAIN rating ADD CHECK (VALUE > 5);
ALTER DOMAIN rating SET NOT NULL;
ALTER TABLE gaps RENAME TO holes;
SELECT *, named::text, named = 'holes'::regclass FROM holder;
-- refused
ALTER TABLE holes ADD more int;
-- refused
ALTER TABLE holes DROP v;
-- refused
ALTER TABLE holder ADD endless interval DEFAULT 'infinity';
-- refused
CREATE UNIQUE INDEX ON holes (v bpchar_ops);
CREATE UNIQUE INDEX ON holes (v text_pattern_ops);
