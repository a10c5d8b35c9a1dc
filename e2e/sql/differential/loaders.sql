-- What change-data loaders and cleaning scripts send.
CREATE TABLE target (id bigint PRIMARY KEY, v text, gone boolean) DISTRIBUTED BY (id);
CREATE TABLE batch (LIKE target);
INSERT INTO target VALUES (1, 'a', false), (2, 'b', false), (4, 'd', false);
INSERT INTO batch VALUES (1, 'a', true), (2, 'B', false), (3, 'c', false);
WITH removed AS (DELETE FROM target t USING batch b WHERE t.id = b.id AND b.gone),
  changed AS (UPDATE target t SET v = b.v FROM batch b WHERE t.id = b.id AND NOT b.gone)
INSERT INTO target SELECT * FROM batch b WHERE NOT gone AND NOT EXISTS (SELECT FROM target t WHERE t.id = b.id);
WITH low AS (UPDATE target SET v = 'low' WHERE id = 2 RETURNING id), high AS (DELETE FROM target WHERE id = 4 RETURNING id)
UPDATE target SET v = (SELECT low.id + high.id FROM low, high) WHERE id = 3 RETURNING *;
-- refused
WITH removed AS (DELETE FROM target WHERE id = 2) UPDATE target SET v = 'x';
SELECT * FROM target;
CREATE TABLE large AS SELECT i AS id, 0 AS v FROM generate_series(1, 9000) i DISTRIBUTED BY (id);
WITH removed AS (DELETE FROM large WHERE id % 3 = 0) UPDATE large SET v = 1 WHERE id % 3 = 1;
SELECT v, count(*), sum(id) FROM large GROUP BY v;

CREATE TABLE numbered (id serial, n int, word text) DISTRIBUTED BY (id);
INSERT INTO numbered (n, word) VALUES (generate_series(3, 5) * 2, unnest(ARRAY['a', 'b'])) RETURNING *;
INSERT INTO numbered (n) VALUES (generate_series(1, (SELECT count(*) FROM target)));
INSERT INTO numbered (n) VALUES (generate_series(1, 0));
SELECT * FROM numbered;

-- Duplicates go by ctid, whether they lie in a stripe or in the buffer.
CREATE TABLE copies AS SELECT i % 700 AS k FROM generate_series(1, 2100) i DISTRIBUTED RANDOMLY;
INSERT INTO copies VALUES (1), (1), (-1), (-1), (-2);
SELECT count(*), count(DISTINCT ctid) FROM copies;
SELECT count(*) FROM copies WHERE ctid::text::tid = ctid;
BEGIN;
DELETE FROM copies a USING copies b WHERE a.k = b.k AND a.ctid < b.ctid;
SELECT count(*), count(DISTINCT k) FROM copies;
ROLLBACK;
BEGIN;
DELETE FROM copies WHERE ctid NOT IN (SELECT min(ctid) FROM copies GROUP BY k);
SELECT count(*), count(DISTINCT k) FROM copies;
ROLLBACK;
DELETE FROM copies WHERE ctid IN (
  SELECT ctid FROM (SELECT ctid, row_number() OVER (PARTITION BY k ORDER BY ctid) FROM copies) s WHERE row_number > 1);
CREATE TABLE marked AS SELECT ctid AS place, k FROM copies WHERE k < 10 DISTRIBUTED BY (k);
DELETE FROM copies WHERE ctid = ANY (ARRAY(SELECT place FROM marked)) RETURNING k;
SELECT count(*), count(DISTINCT k) FROM copies;
