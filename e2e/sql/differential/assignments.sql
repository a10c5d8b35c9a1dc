-- Assignments to parts of values, and the coercions that storing applies.
CREATE TYPE spot AS (x int, tags varchar(3)[]);
CREATE TYPE card AS (name text, phones text[], home spot, visits spot[], doc jsonb);
CREATE TABLE cards (id int PRIMARY KEY, c card, spots spot[]) DISTRIBUTED BY (id);
INSERT INTO cards (id, c.phones[1], c.phones[2], c.home.x, c.home.tags[2], c.home.tags[1]) VALUES (1, 'a', 'b', 7, 'q', 'p');
INSERT INTO cards (id, spots[1].x, spots[1].tags[1], spots[2].x) VALUES (2, 1, 'u', 2), (3, 3, 'v', 4);
INSERT INTO cards (id, c.visits[1].x, c.visits[2].x, c.name) SELECT id + 10, id, -id, 'n' FROM cards;
UPDATE cards SET c.phones[1] = 'x', c.phones[3] = (c).phones[1], c.doc['a'] = '1', c.doc['b']['c'] = to_jsonb(id);
UPDATE cards SET c.visits[1].tags[1] = 'k', c.visits[1].tags[2] = 'l', c.visits[1].x = (SELECT max(id) FROM cards);
UPDATE cards SET (c.home.x, c.home.tags[1]) = (SELECT 5, 'w') WHERE id = 2;
UPDATE cards SET spots[1].x = 1, spots[2].x = 2, spots[3].x = 3, spots[4].x = 4, spots[5].x = 5, spots[6].x = 6,
  spots[7].x = 7, spots[8].x = 8, spots[9].x = 9, spots[10].x = 10, spots[11].x = 11, spots[12].x = 12 WHERE id = 3;
UPDATE cards SET c.home.tags[1] = 'long';
UPDATE cards SET c.home = ROW(1, ARRAY['long' || id]);
INSERT INTO cards (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET c.phones[4] = 'four', c.phones[5] = 'five';
MERGE INTO cards USING (VALUES (2), (4)) s (id) ON cards.id = s.id
  WHEN MATCHED THEN UPDATE SET c.home.tags[2] = 'm', c.home.tags[3] = 'n'
  WHEN NOT MATCHED THEN INSERT (id, c.home.tags[1], c.home.tags[2]) VALUES (s.id, 'i', 'j');
SELECT * FROM cards;

CREATE TABLE grids (id int, a int[], deep int[], p point, doc jsonb) DISTRIBUTED BY (id);
INSERT INTO grids (id, a[1:2][1:2], deep[1][1][1][2], p, doc['a']['b']['c']['d']['e']) VALUES (1, '{{1,2},{3,4}}', 9, '(1,2)', '1');
UPDATE grids SET a[2:][:] = '{{5,6}}', a[:1][2] = '{{7,8}}', p[1] = id, deep[1][1][1][2] = 8 RETURNING *;
UPDATE grids SET a[1:2] = NULL RETURNING a;
UPDATE grids SET a[1:3][1:2] = '{{1,2}}';
UPDATE grids SET a[NULL:1] = '{{1,2}}';
UPDATE grids SET a[NULL][1] = 1;
INSERT INTO grids (id, a[2:]) VALUES (2, '{1}');
INSERT INTO grids (id, p[0]) VALUES (2, 1);
SELECT * FROM grids;

CREATE DOMAIN code AS varchar(3) CHECK (VALUE <> 'bad');
CREATE DOMAIN inner_code AS code;
CREATE DOMAIN flags AS bit(2);
CREATE DOMAIN price AS numeric(4, 1);
CREATE DOMAIN code_list AS varchar(3)[];
CREATE DOMAIN rising AS int[] CHECK (VALUE[1] < VALUE[2]);
CREATE TYPE coded AS (c code, list code[]);
CREATE DOMAIN sound AS coded CHECK ((VALUE).c <> 'no');
CREATE TABLE words (w text, list text[], bits varbit[], n numeric[]) DISTRIBUTED BY (w);
INSERT INTO words VALUES ('abcdef', '[0:1]={ab,abcdef}', '{101}', '{1.26}'), ('ab  ', '[0:1]={ab,"abc  "}', '{10}', '{1.24}');
CREATE TABLE coded_rows (a code[], b inner_code[], f flags[], p price[], l code_list, ll code_list[], r rising, s sound)
  DISTRIBUTED RANDOMLY;
INSERT INTO coded_rows (a) VALUES (ARRAY['abcdef']);
INSERT INTO coded_rows (a) VALUES (ARRAY['bad']);
INSERT INTO coded_rows (a) SELECT list FROM words;
INSERT INTO coded_rows (a) SELECT list::code[] FROM words;
INSERT INTO coded_rows (b) SELECT ARRAY[w] FROM words;
INSERT INTO coded_rows (f) SELECT bits FROM words;
INSERT INTO coded_rows (l) SELECT list FROM words;
INSERT INTO coded_rows (ll[1]) SELECT list FROM words;
INSERT INTO coded_rows (a[1]) SELECT w FROM words;
INSERT INTO coded_rows (a[1:2]) SELECT list FROM words;
INSERT INTO coded_rows (s) SELECT ROW('a', list) FROM words;
INSERT INTO coded_rows (s) SELECT ROW(w, NULL)::coded FROM words;
INSERT INTO coded_rows (s.list[1]) SELECT w FROM words;
INSERT INTO coded_rows (a, b, f, p, l, ll[1], r[1], r[2], s.c, s.list[1], s.list[2])
  SELECT list, list, bits, n, list, list, 1, 2, w, w, 'z' FROM words WHERE w < 'abc';
UPDATE coded_rows SET r[1] = 5, r[2] = 6 WHERE r IS NOT NULL;
UPDATE coded_rows SET r[1] = 9 WHERE r IS NOT NULL;
UPDATE coded_rows SET s.c = 'no';
UPDATE coded_rows SET a[1] = 'bad';
UPDATE coded_rows SET l[1] = 'long';
UPDATE coded_rows SET a = a::text[] || 'long'::text;
SELECT * FROM coded_rows;
CREATE TABLE retyped AS SELECT list FROM words DISTRIBUTED RANDOMLY;
ALTER TABLE retyped ALTER list TYPE code[];
SELECT * FROM retyped;
INSERT INTO coded_rows (ll) SELECT ARRAY[list::code_list, '{x}'] FROM words RETURNING ll, ll[2];
INSERT INTO grids (id) VALUES (3);
UPDATE grids SET doc[1] = '1' WHERE id = 3 RETURNING doc;
