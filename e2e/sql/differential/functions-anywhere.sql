-- A function that uses distributed tables can be called in every clause.
CREATE TABLE people (id int, name text) DISTRIBUTED BY (id);
CREATE TABLE orders (id int, who int, label text) DISTRIBUTED BY (id);
CREATE TABLE visits (who int) DISTRIBUTED BY (who);
INSERT INTO people VALUES (1, 'ann'), (2, 'bo');
INSERT INTO orders SELECT i, (ARRAY[1, 2, 1, 9, NULL])[i % 5 + 1] FROM generate_series(1, 20000) i;
CREATE FUNCTION name_of(i int, suffix text DEFAULT '') RETURNS text LANGUAGE plpgsql AS $$
DECLARE found_name text;
BEGIN
  IF i > 100 THEN RAISE 'no such person'; END IF;
  SELECT name INTO found_name FROM people WHERE id = i;
  RETURN found_name || suffix;
END $$;
CREATE FUNCTION first_orders(i int, OUT id int, OUT half float8) RETURNS SETOF record LANGUAGE plpgsql STABLE AS
  'BEGIN RETURN QUERY SELECT o.id, o.id / 2.0::float8 FROM orders o WHERE who = i ORDER BY 1 LIMIT 2; END';
CREATE FUNCTION person(i int) RETURNS people LANGUAGE sql STABLE AS 'SELECT * FROM people WHERE id = i';

-- Twenty thousand rows hold four arguments.
SELECT upper(name_of(who)), count(*) FROM orders GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM orders WHERE name_of(suffix => '!', i => who) = 'ann!';
SELECT id, CASE WHEN id < 3 THEN name_of(id) END FROM orders WHERE id % 9999 < 2;
SELECT name_of(id) FROM orders WHERE id = 101;
SELECT o.id, p.id FROM orders o JOIN people p ON p.name = name_of(o.who) WHERE o.id < 4 ORDER BY name_of(p.id) DESC, 1;
SELECT name, f.* FROM people, first_orders(id) WITH ORDINALITY f;
SELECT id, first_orders(id), (person(id)).name FROM people;
SELECT o.id, p.* FROM orders o, person(who) p WHERE o.id < 4;
SELECT * FROM ROWS FROM (generate_series(1, 3), first_orders(1)) WITH ORDINALITY;
CREATE VIEW named AS SELECT id, name_of(who) FROM orders WHERE id < 5;
SELECT * FROM named;
UPDATE orders SET label = name_of(who) WHERE id < 4 RETURNING id, label;

-- A policy's function may read what its caller cannot.
BEGIN;
CREATE ROLE order_reader;
CREATE FUNCTION is_bo(i int) RETURNS bool LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT name = 'bo' FROM people WHERE id = i $$;
GRANT SELECT ON orders TO order_reader;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON orders USING (is_bo(who));
SET ROLE order_reader;
SELECT count(*), min(who), current_user FROM orders;
SELECT name_of(who) FROM orders;
ROLLBACK;

-- One that writes is called for every row, and only for those that reach it.
CREATE FUNCTION visit(i int DEFAULT 0) RETURNS int LANGUAGE plpgsql AS 'BEGIN INSERT INTO visits VALUES (i); RETURN 1; END';
SELECT sum(visit(who)) FROM orders WHERE id < 4;
SELECT sum(CASE WHEN id = 1 THEN visit() END) FROM people;
SELECT count(*) FROM people WHERE visit() = 1;
SELECT * FROM visits;
CREATE FUNCTION next_id() RETURNS int LANGUAGE sql AS 'SELECT max(id) + 1 FROM people';
ALTER TABLE people ALTER id SET DEFAULT next_id();
INSERT INTO people (name) VALUES ('cy') RETURNING *;
-- refused
INSERT INTO people (name) VALUES ('di'), ('ed');
-- refused
SELECT sum(visit(id) + length(name_of(id))) FROM people;

-- One that only might use a table is not slowed down by that.
CREATE FUNCTION checked(n int) RETURNS int LANGUAGE plpgsql AS
  'BEGIN IF n < 0 THEN INSERT INTO visits VALUES (n); END IF; RETURN n; END';
SELECT sum(checked(id)) FROM orders;

CREATE EXTENSION tablefunc;
SELECT * FROM crosstab('SELECT who, id % 2, count(*) FROM orders GROUP BY 1, 2 ORDER BY 1, 2') AS t (who int, even bigint, odd bigint);
CREATE VIEW pivoted AS SELECT * FROM crosstab('SELECT label, who, id FROM orders WHERE id < 4 ORDER BY 1', 'SELECT id FROM people ORDER BY 1')
  AS t (label text, ann int, bo int, cy int);
SELECT * FROM pivoted;
SELECT * FROM crosstab2('SELECT name, name, id::text FROM people ORDER BY 1');
SELECT * FROM crosstab('SELECT id, name FROM people') AS t (id int, name text);

SELECT p.id, j.* FROM people p LEFT JOIN JSON_TABLE(
  jsonb_build_object('items', jsonb_build_array(jsonb_build_object('n', id, 'tags', ARRAY[name, 'x']))), '$.items[*] ? (@.n >= $low)'
  PASSING p.id * 2 - 2 AS low
  COLUMNS (place FOR ORDINALITY, n numeric(4, 1), gone text DEFAULT 'it''s $1' ON EMPTY, has bool EXISTS PATH '$.tags',
    NESTED '$.tags[*]' COLUMNS (tag varchar(5) PATH '$'))) j ON true;
SELECT j.* FROM JSON_TABLE((SELECT jsonb_agg(name) FROM people), '$[*]' COLUMNS (name text PATH '$')) j;
SELECT j.* FROM people, JSON_TABLE(to_jsonb(name), '$' COLUMNS (n int PATH '$' ERROR ON ERROR)) j;
