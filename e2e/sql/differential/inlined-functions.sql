-- A SQL function's body takes the place of its call, and means the same there.
CREATE TABLE owners (id int PRIMARY KEY, name text, code varchar(3), since date) DISTRIBUTED BY (id);
CREATE TABLE pets (id int, owner int, kilos numeric, kind text) DISTRIBUTED BY (id);
INSERT INTO owners VALUES (1, 'ann', 'a', '2020-01-01'), (2, 'bo', 'bb', NULL), (3, NULL, NULL, '2021-06-01');
INSERT INTO pets VALUES (1, 1, 4.50, 'cat'), (2, 1, 0, 'ant'), (3, 2, 30, 'dog'), (4, 9, NULL, NULL), (5, NULL, 4.5, 'cat');

CREATE FUNCTION twice(n numeric) RETURNS numeric LANGUAGE sql IMMUTABLE AS 'SELECT n + twice.n; -- $2';
CREATE FUNCTION filled(text, text DEFAULT '$1;') RETURNS text LANGUAGE sql STRICT AS $$ SELECT coalesce($1, '?') || $2 || '$2' $$;
CREATE FUNCTION either(a anycompatible, b anycompatible) RETURNS anycompatible LANGUAGE sql AS 'SELECT coalesce(a, b)';
CREATE FUNCTION rounded(x numeric) RETURNS int LANGUAGE sql RETURN x;
CREATE FUNCTION first_of(VARIADIC list int[]) RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT list[1]; END;
CREATE FUNCTION per(a numeric, b numeric) RETURNS numeric LANGUAGE sql IMMUTABLE RETURN CASE WHEN b <> 0 THEN a / b END;
CREATE FUNCTION positive(n int) RETURNS int LANGUAGE sql AS 'SELECT n WHERE n > 2';
CREATE FUNCTION factorial_of(n int) RETURNS int LANGUAGE sql AS 'SELECT CASE WHEN n < 2 THEN 1 ELSE n * factorial_of(n - 1) END';
CREATE FUNCTION same(a float8) RETURNS bool LANGUAGE sql RETURN a = a;
CREATE FUNCTION before_b(t text) RETURNS bool LANGUAGE sql IMMUTABLE RETURN t < 'B';
CREATE FUNCTION zone_of(int) RETURNS text LANGUAGE sql SET timezone = 'Asia/Tokyo' RETURN current_setting('timezone') || $1;
CREATE FUNCTION summed(n int) RETURNS bigint LANGUAGE sql AS 'SELECT sum(n)';
CREATE DOMAIN brief AS varchar(2);
CREATE FUNCTION cut(t text) RETURNS brief LANGUAGE sql AS 'SELECT t';
CREATE OPERATOR /// (LEFTARG = numeric, RIGHTARG = numeric, FUNCTION = per);
SELECT id, twice(kilos), twice(twice(id)), filled(kind), filled(kind, NULL), either(owner, 0.5), either(kind, 'none') FROM pets;
SELECT id, rounded(kilos), first_of(owner, id), round(per(b => kilos, a => 9), 3), round(9 /// kilos, 3), positive(id) FROM pets;
SELECT id, factorial_of(id), same(random()), twice((SELECT max(id) FROM owners)), zone_of(id), summed(id) FROM pets;
SELECT id, before_b(kind), before_b(kind COLLATE "unicode") FROM pets;
SELECT cut(kind) FROM pets;
SELECT twice(sum(kilos)), sum(twice(kilos)) FROM pets GROUP BY filled(kind) HAVING rounded(count(*)) > 0;
CREATE SEQUENCE turns;
SELECT sum(twice(nextval('turns'))) FROM pets;

-- A function that is one query becomes a subquery.
CREATE FUNCTION name_of(id int) RETURNS text LANGUAGE sql STABLE AS 'SELECT name FROM owners WHERE owners.id = name_of.id';
CREATE FUNCTION hidden(id int) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM owners WHERE id = id';
CREATE FUNCTION heaviest(who int) RETURNS text LANGUAGE sql AS 'SELECT kind FROM pets WHERE owner = who ORDER BY kilos DESC';
CREATE FUNCTION pet_count(int) RETURNS int LANGUAGE sql STABLE STRICT AS 'SELECT count(*) FROM pets WHERE owner = $1';
CREATE FUNCTION has_pets(int) RETURNS bool LANGUAGE sql STABLE RETURN EXISTS (SELECT FROM pets WHERE owner = $1);
CREATE FUNCTION share_of(p pets) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM pets o WHERE o.kind = p.kind';
CREATE FUNCTION lightest(who int) RETURNS numeric LANGUAGE sql STABLE AS 'SELECT max(1 / kilos) FROM pets WHERE owner = who';
SELECT id, upper(name_of(owner)), hidden(id), heaviest(owner), pet_count(owner), has_pets(id), share_of(pets) FROM pets;
SELECT name_of(pet_count(owner)), count(*) FROM pets WHERE has_pets(owner) GROUP BY 1 ORDER BY 1;
SELECT p.id, o.id FROM pets p LEFT JOIN owners o ON name_of(p.owner) = o.name AND pet_count(o.id) > 1;
SELECT id, rank() OVER (PARTITION BY name_of(owner) ORDER BY id), max(heaviest(owner)) OVER () FROM pets;
SELECT id, round(lightest(id), 3) FROM owners WHERE id > 1;
SELECT id, round(lightest(id), 3) FROM owners;
SELECT n, name_of(n) FROM generate_series(0, 2) n;
SELECT count(DISTINCT name_of(1 + (random() < 0.5)::int)) FROM generate_series(1, 200);
CREATE VIEW named AS SELECT id, name_of(owner), name_of(1) AS first FROM pets;
CREATE VIEW only_ann AS SELECT name_of(1);
SELECT * FROM named, only_ann WHERE id < 4;
TABLE only_ann;
UPDATE pets SET kind = name_of(owner) WHERE pet_count(owner) = 1 RETURNING id, kind, name_of(id);
CREATE TABLE counted (id int CHECK (has_pets(id)), pets int) DISTRIBUTED BY (id);
INSERT INTO counted SELECT id, pet_count(id) FROM owners;
INSERT INTO counted SELECT id, pet_count(id) FROM owners WHERE id < 3 RETURNING *;
COPY counted FROM STDIN;
9	1
3	0
\.

CREATE FUNCTION pets_of(who int) RETURNS SETOF pets LANGUAGE sql STABLE AS 'SELECT * FROM pets WHERE owner = who ORDER BY id DESC';
CREATE FUNCTION codes(low int) RETURNS TABLE (id bigint, code text) LANGUAGE sql STRICT AS 'SELECT id, code FROM owners WHERE id >= coalesce(low, 0) ORDER BY id';
CREATE FUNCTION ids_of(who int) RETURNS SETOF int LANGUAGE sql STABLE AS 'SELECT id FROM pets WHERE owner = who ORDER BY id';
CREATE FUNCTION loose() RETURNS SETOF record LANGUAGE sql STABLE AS 'SELECT id, code FROM owners';
CREATE FUNCTION whole() RETURNS SETOF owners LANGUAGE sql STABLE AS 'SELECT o FROM owners o';
SELECT o.id, p.*, p FROM owners o LEFT JOIN pets_of(o.id) p ON true;
SELECT o.id, p.id, p.ordinality FROM owners o, pets_of(o.id) WITH ORDINALITY p;
SELECT p.id, c.* FROM pets p, codes(p.owner) c;
SELECT * FROM codes(2) WHERE code IS NULL;
SELECT * FROM codes((SELECT min(owner) FROM pets));
SELECT * FROM loose() AS l (id int, code varchar(3)), whole() w WHERE l.id = w.id;
SELECT * FROM loose() AS l (id int, code varchar(1));
SELECT id, ids_of(id), generate_series(7, 6 + id) FROM owners;
SELECT * FROM ROWS FROM (generate_series(1, 3), pets_of(1), codes(3), name_of(1)) WITH ORDINALITY;
SELECT id, z.* FROM owners, ROWS FROM (ids_of(id), generate_series(2, id)) z;
ALTER TABLE owners DROP code;
SELECT w.since, w.name, w FROM pets, whole() w WHERE w.id = pets.id;

-- The body reads as the caller, under row security, and the function needs its privilege.
BEGIN;
CREATE ROLE inlining_reader;
GRANT SELECT ON pets, named TO inlining_reader;
ALTER TABLE pets ENABLE ROW LEVEL SECURITY;
CREATE POLICY known ON pets USING (name_of(owner) = 'ann');
REVOKE EXECUTE ON FUNCTION twice FROM PUBLIC;
SET ROLE inlining_reader;
SAVEPOINT s;
SELECT * FROM named;
ROLLBACK TO s;
SELECT id FROM pets;
ROLLBACK TO s;
RESET ROLE;
GRANT SELECT ON owners TO inlining_reader;
SET ROLE inlining_reader;
SELECT id, pet_count(id) FROM owners;
SELECT twice(kilos) FROM pets;
ROLLBACK;
