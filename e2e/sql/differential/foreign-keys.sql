CREATE TABLE shop (id bigint PRIMARY KEY, name text);
CREATE TABLE shelf (id int PRIMARY KEY, shop int REFERENCES shop ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE jar (id int, shelf int DEFAULT 1 REFERENCES shelf ON DELETE SET DEFAULT ON UPDATE SET NULL, note text);
CREATE TABLE lease (shop bigint REFERENCES shop ON DELETE RESTRICT);
INSERT INTO shop SELECT n, 'shop ' || n FROM generate_series(1, 3000) n;
INSERT INTO shelf SELECT n, n FROM generate_series(1, 3000) n;
INSERT INTO jar SELECT n, n FROM generate_series(1, 3000) n;

-- A child needs its parent, in small writes and in large ones.
INSERT INTO shelf VALUES (0, 9999);
INSERT INTO shelf VALUES (0, NULL);
INSERT INTO jar SELECT n, n FROM generate_series(1, 3001) n;
UPDATE jar SET shelf = 9999 WHERE id = 1;
UPDATE jar SET shelf = shelf + 1;
UPDATE jar SET note = 'unchanged key';
COPY lease FROM STDIN;
5
9999
\.
INSERT INTO lease VALUES (5);

-- Actions, through two levels.
DELETE FROM shop WHERE id = 5;
DELETE FROM shop WHERE id IN (6, 7);
UPDATE shop SET id = id + 5000 WHERE id IN (8, 9);
UPDATE shop SET id = 5005 WHERE id = 5;
UPDATE shelf SET id = -id WHERE id = 10;
DELETE FROM shelf WHERE id = 1;
SELECT * FROM shelf WHERE id < 12;
SELECT id, shelf FROM jar WHERE id < 12;
DELETE FROM shop WHERE id > 1000;
SELECT count(*), sum(shop) FROM shelf;
SELECT count(*), sum(shelf) FROM jar;
MERGE INTO shop USING (VALUES (20), (21), (7000)) s (key) ON id = key
WHEN MATCHED AND id = 20 THEN DELETE WHEN MATCHED THEN UPDATE SET id = 6000 WHEN NOT MATCHED THEN INSERT VALUES (key);
SELECT * FROM shelf WHERE id IN (20, 21);
WITH made AS (INSERT INTO shop VALUES (8000) RETURNING id) INSERT INTO lease SELECT id FROM made;
TRUNCATE shop;
INSERT INTO shop SELECT generate_series(10000, 12000);
-- refused
UPDATE shop SET id = id + 100000;
-- refused
WITH gone AS (DELETE FROM shop WHERE id >= 10000 RETURNING id) INSERT INTO shop SELECT id FROM gone;
ALTER TABLE shop ALTER id TYPE bigint USING id + 1000000;

-- A table that refers to itself, and two ways to one row.
CREATE TABLE node (id int PRIMARY KEY, up int REFERENCES node ON DELETE CASCADE, link int REFERENCES node);
INSERT INTO node VALUES (3, 2, 2), (2, 1, NULL), (1, NULL, NULL), (4, 4, 3);
DELETE FROM node WHERE id = 1;
UPDATE node SET link = NULL WHERE id = 4;
DELETE FROM node WHERE id = 1;
SELECT * FROM node;

-- Several columns, MATCH FULL, and partitions at both ends.
CREATE TABLE price (day date, item varchar(5), PRIMARY KEY (day, item)) PARTITION BY RANGE (day);
CREATE TABLE price_old PARTITION OF price FOR VALUES FROM (MINVALUE) TO ('2024-01-01');
CREATE TABLE price_new PARTITION OF price DEFAULT;
CREATE TABLE sale (n int, item text, day date, FOREIGN KEY (day, item) REFERENCES price MATCH FULL ON UPDATE CASCADE) PARTITION BY LIST (n);
CREATE TABLE sale_1 PARTITION OF sale FOR VALUES IN (1);
INSERT INTO price VALUES ('2023-05-05', 'a'), ('2024-05-05', 'b');
INSERT INTO sale VALUES (1, 'a', '2023-05-05'), (1, NULL, NULL);
INSERT INTO sale VALUES (1, 'a', NULL);
INSERT INTO sale_1 VALUES (1, 'b', '2023-05-05');
DELETE FROM price_old;
ALTER TABLE price DETACH PARTITION price_old;
UPDATE price SET day = '2025-01-01' WHERE item = 'a';
SELECT * FROM sale;
CREATE TABLE sale_2 (n int, item text, day date);
INSERT INTO sale_2 VALUES (2, 'z', '2020-01-01');
ALTER TABLE sale ATTACH PARTITION sale_2 FOR VALUES IN (2);

-- Adding and validating. Rows that were there before are left alone.
CREATE TABLE team (id int PRIMARY KEY);
CREATE TABLE player (team int, name text);
INSERT INTO team SELECT generate_series(1, 2000);
INSERT INTO player VALUES (1), (1500), (-1);
ALTER TABLE player ADD CONSTRAINT plays FOREIGN KEY (team) REFERENCES team ON DELETE CASCADE;
ALTER TABLE player ADD CONSTRAINT plays FOREIGN KEY (team) REFERENCES team ON DELETE CASCADE NOT VALID;
UPDATE player SET name = 'kept';
DELETE FROM team WHERE id > 10;
SELECT * FROM player;
ALTER TABLE player VALIDATE CONSTRAINT plays;
ALTER TABLE player ALTER CONSTRAINT plays NOT ENFORCED;
INSERT INTO player VALUES (-2);
DELETE FROM team WHERE id = 1;
ALTER TABLE player ALTER CONSTRAINT plays ENFORCED;
ALTER TABLE player ADD other int DEFAULT 99 REFERENCES team;
SELECT * FROM player;

-- Deferral.
CREATE TABLE pass (team int CONSTRAINT later REFERENCES team DEFERRABLE INITIALLY DEFERRED);
INSERT INTO pass VALUES (50);
BEGIN;
INSERT INTO pass VALUES (50);
INSERT INTO team VALUES (50);
SAVEPOINT s;
INSERT INTO pass VALUES (51);
ROLLBACK TO s;
COMMIT;
BEGIN;
DELETE FROM team WHERE id = 50;
COMMIT;
BEGIN;
INSERT INTO pass VALUES (52);
SET CONSTRAINTS later IMMEDIATE;
ROLLBACK;
BEGIN;
SET CONSTRAINTS ALL IMMEDIATE;
INSERT INTO pass VALUES (52);
ROLLBACK;
SELECT * FROM pass;

SET session_replication_role = replica;
INSERT INTO pass VALUES (53);
RESET session_replication_role;

-- A rollback to a savepoint takes SET CONSTRAINTS back, unless a later savepoint that held it was released.
BEGIN;
SAVEPOINT s;
SET CONSTRAINTS later IMMEDIATE;
ROLLBACK TO s;
INSERT INTO pass VALUES (54);
ROLLBACK;
BEGIN;
SET CONSTRAINTS ALL IMMEDIATE;
SAVEPOINT s;
SAVEPOINT t;
SET CONSTRAINTS ALL DEFERRED;
RELEASE t;
ROLLBACK TO s;
INSERT INTO pass VALUES (54);
ROLLBACK;
BEGIN;
SET CONSTRAINTS ALL IMMEDIATE;
SAVEPOINT s;
SET CONSTRAINTS ALL DEFERRED;
ROLLBACK TO s;
INSERT INTO pass VALUES (54);
ROLLBACK;

-- Assigning a key the value that it has is no change.
CREATE TABLE larder (id int PRIMARY KEY, n int);
CREATE TABLE crock (id int PRIMARY KEY, larder int, n int);
INSERT INTO larder SELECT n, 0 FROM generate_series(1, 1500) n;
INSERT INTO crock VALUES (1, 1, 0), (2, -1, 0);
ALTER TABLE crock ADD FOREIGN KEY (larder) REFERENCES larder ON UPDATE CASCADE NOT VALID;
UPDATE crock SET larder = -1, n = 1 WHERE id = 2;
UPDATE crock SET larder = larder + 0, n = n + 1;
UPDATE crock SET larder = -1;
UPDATE larder SET id = id, n = 1;
INSERT INTO larder SELECT n, 2 FROM generate_series(1, 1600) n ON CONFLICT (id) DO UPDATE SET id = excluded.id, n = excluded.n;
INSERT INTO larder VALUES (1, 3) ON CONFLICT (id) DO UPDATE SET id = excluded.id + 2000;
SELECT * FROM crock ORDER BY id;
SELECT count(*), sum(id), sum(n) FROM larder;

-- A child's integers may be wider than its parent's.
CREATE TABLE lid (larder bigint REFERENCES larder);
INSERT INTO lid VALUES (2), (3);
INSERT INTO lid VALUES (2), (4294967298);
INSERT INTO lid VALUES (-2);
