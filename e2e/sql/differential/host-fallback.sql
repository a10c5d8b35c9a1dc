CREATE TYPE mood AS ENUM ('low', 'fine', 'high');
CREATE TYPE pair AS (n int, label text);
CREATE DOMAIN short AS text CHECK (length(VALUE) < 4);
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE sites (
  id int, name text, address inet, spot point, span int4range, words tsvector, price money, flags bit(3), feel mood,
  both_ pair, grid int[], at timetz, born timestamptz, title text COLLATE "en-x-icu", nick text COLLATE caseless
) DISTRIBUTED BY (id);
INSERT INTO sites VALUES
  (1, 'it''s', '10.0.0.9', '(1,2)', '[1,5)', 'a fat cat', 1.5, '101', 'low', (1, 'a "b"'), '{{1,2},{3,4}}', '10:00+02', '2020-01-01 10:00Z', 'b', 'Ann'),
  (2, 'b\c', '10.0.0.10', '(0.1,-4)', '[4,9]', 'rat', -20, '001', 'high', (2, NULL), '[0:1]={5,6}', '09:00+01', '2021-06-01 00:00Z', 'A', 'ANN'),
  (3, 'Émile', '10.0.0.0/24', '(3,4)', 'empty', '', 1000, '111', 'fine', (NULL, NULL), '{}', '23:59:59.5-11', 'infinity', 'a', 'bob'),
  (4, NULL, '10.0.0.9', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'B', NULL);
SELECT * FROM sites;

-- Types that only the host computes with
SELECT id, host(address), spot <-> '(0,0)', upper(span), words @@ 'cat', price * 2, flags & B'011', (both_).label, grid[1], grid[1][2], grid[:1] FROM sites;
SELECT id FROM sites ORDER BY address DESC, at LIMIT 3;
SELECT address, count(*), sum(price), range_agg(span), max(feel) FROM sites GROUP BY address ORDER BY address;
SELECT DISTINCT address FROM sites UNION SELECT '10.0.0.9/32';
SELECT address FROM sites EXCEPT ALL SELECT '10.0.0.9';
SELECT a.id, b.id FROM sites a LEFT JOIN sites b ON a.address << b.address OR a.span && b.span;
SELECT a.id, b.id FROM sites a FULL JOIN sites b ON a.address = b.address AND a.id < b.id;
SELECT id FROM sites a WHERE address NOT IN (SELECT address FROM sites WHERE id > a.id);
SELECT id, rank() OVER (ORDER BY address), sum(price) OVER (PARTITION BY address ORDER BY id) FROM sites;
SELECT id, both_ IS NULL, both_ IS NOT NULL, both_ IS DISTINCT FROM NULL, both_ = (2, NULL)::pair, coalesce(both_, (0, '')::pair) FROM sites;
SELECT id, address IN ('10.0.0.9', '::1'), address << ANY ('{10.0.0.0/8}'::inet[]), nullif(address, '10.0.0.9'), greatest(price, 2::money) FROM sites;
SELECT feel, feel > 'low', feel::text AS label, enum_range(feel, NULL) FROM sites ORDER BY feel;
SELECT name::short FROM sites WHERE id = 2;
SELECT name::short FROM sites;
SELECT pg_typeof(name::short), pg_typeof(id + 1.0), pg_collation_for(title) FROM sites WHERE id = 2;

-- Rows
SELECT ROW(id, name), (id, name) < (2, 'c'), row_to_json(ROW(id, feel)), to_json(sites) FROM sites;
SELECT json_agg(s ORDER BY id) FROM (SELECT id, name AS "the name" FROM sites) s;
SELECT array_agg(ROW(id, name) ORDER BY id) FROM sites;
SELECT (address, id > 1) AS key, count(*) FROM sites GROUP BY 1 ORDER BY 1;
SELECT (s.r).f1, to_json(r) FROM (SELECT ROW(id, name) AS r FROM sites ORDER BY id LIMIT 2) s;
SELECT s FROM (SELECT name, id FROM sites) s ORDER BY s;
SELECT min((address, id)), max((title, -id)), max(s), cardinality(array_agg(s)) FROM (SELECT id, address, title FROM sites) s;
SELECT address, to_json(max((born, both_))), min((id, name)) < max((id, name)) FROM sites GROUP BY address ORDER BY max((id, 0));
SELECT to_json(max(s) FILTER (WHERE id > 9)), to_json(array_agg(s ORDER BY id)) FROM (SELECT id, name FROM sites) s;
SELECT id, to_json(lag(s) OVER w), first_value(s) OVER w = s FROM (SELECT id, name FROM sites) s WINDOW w AS (ORDER BY id);

-- Collations
SELECT title FROM sites ORDER BY title;
SELECT title FROM sites ORDER BY title COLLATE "C" LIMIT 2;
SELECT min(title), max(name COLLATE "en-x-icu"), string_agg(title, '' ORDER BY title), count(DISTINCT nick) FROM sites;
SELECT id, title < 'B', title = 'a', nick = 'ann', nick LIKE 'a%', upper(name COLLATE "C"), lower(name), name ILIKE 'é%' FROM sites;
SELECT lower(min(nick)), count(*) FROM sites GROUP BY nick;
SELECT title, count(DISTINCT title), count(*) OVER (PARTITION BY title) FROM sites GROUP BY ROLLUP (title) ORDER BY title;
SELECT title FROM sites UNION SELECT upper(title) FROM sites ORDER BY 1;
SELECT a.id, b.id FROM sites a JOIN sites b USING (nick);
SELECT id FROM sites WHERE nick IN ('BOB', 'x');
SELECT id FROM sites WHERE title < nick;

-- Syntax with no function behind it
SELECT xmlelement(NAME site, xmlattributes(id AS id), name), JSON_OBJECT('id': id, 'name': name ABSENT ON NULL), name IS JSON,
  JSON_VALUE(to_jsonb(both_), '$.n + $x' PASSING id AS x RETURNING int), born < CURRENT_TIMESTAMP, CURRENT_USER || id FROM sites;
SELECT JSON_ARRAYAGG(name ORDER BY id), JSON_OBJECTAGG(id: feel RETURNING jsonb), xmlagg(xmlelement(NAME n, id) ORDER BY id) FROM sites;
SELECT JSON_ARRAY(SELECT id FROM sites ORDER BY id);

-- Users' functions
CREATE FUNCTION twice(n int, plus int DEFAULT 0) RETURNS int LANGUAGE sql IMMUTABLE RETURN n * 2 + plus;
CREATE FUNCTION checked(n int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN IF n > 3 THEN RAISE 'too big' USING ERRCODE = 'P0099'; END IF; RETURN n; END $$;
CREATE FUNCTION halves(n int, OUT low int, OUT high int) RETURNS SETOF record LANGUAGE sql AS 'SELECT i, n - i FROM generate_series(1, n / 2) i';
CREATE FUNCTION joined(VARIADIC parts text[]) RETURNS text LANGUAGE sql RETURN array_to_string(parts, '+');
CREATE FUNCTION wrap(v anyelement, OUT same anyelement, OUT list anyarray) LANGUAGE sql AS 'SELECT v, ARRAY[v]';
CREATE FUNCTION caption(sites) RETURNS text LANGUAGE sql STABLE RETURN $1.id || $1.name;
CREATE FUNCTION lower(int) RETURNS int LANGUAGE sql RETURN $1 - 1;
CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, FUNCTION = twice);
CREATE AGGREGATE product(numeric) (SFUNC = numeric_mul, STYPE = numeric, INITCOND = 1);
SELECT twice(id), twice(plus => id, n => 1), id ### 1, joined(name, 'x'), sites.caption, lower(id) FROM sites;
CREATE FUNCTION small(text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN lower($1); END';
SELECT small(name), small(name COLLATE "C") FROM sites;
SELECT checked(id) FROM sites;
SELECT checked(id) FROM sites WHERE id < 4;
SELECT CASE WHEN id < 4 THEN checked(id) END FROM sites;
SELECT checked(id) FROM sites ORDER BY id LIMIT 2;
SELECT sum(checked(id)) FILTER (WHERE id < 4), product(id), product(DISTINCT id / 2 + 1) FROM sites;
SELECT id, product(id) OVER (ORDER BY id ROWS 1 PRECEDING) FROM sites;
SELECT id, h.*, halves(id) FROM sites LEFT JOIN halves(id) h ON low > 1;
SELECT (wrap(name)).* FROM sites;
SELECT w.* FROM sites, wrap(id) w;
SELECT a.id, b.id FROM sites a JOIN sites b ON twice(a.id) = b.id;
SELECT id, (SELECT product(twice(b.id + a.id)) FROM sites b WHERE b.address = a.address) FROM sites a;
WITH RECURSIVE hops (address, n) AS (
  SELECT address, 0 FROM sites WHERE id = 1 UNION SELECT s.address, twice(n) FROM hops h JOIN sites s ON s.address >>= h.address
)
SELECT * FROM hops;
UPDATE sites SET id = twice(id), address = address + 1 WHERE masklen(address) = 32 RETURNING id, abbrev(address);
DELETE FROM sites WHERE spot <@ circle '((0,0),3)';

-- A volatile function runs once for each row.
CREATE SEQUENCE ticket;
SELECT count(DISTINCT n), max(n) FROM (SELECT nextval('ticket') AS n FROM sites) numbered WHERE n > 0;
SELECT id, nextval('ticket') FROM sites ORDER BY id DESC LIMIT 2;
SELECT nextval('ticket');

SELECT pg_sleep(0), random() < 2 FROM sites;

-- A branch that no row takes does not fail.
SELECT CASE WHEN id > 99 THEN current_setting('no.such') END, coalesce(id, current_setting('no.such')::int) FROM sites;
SELECT CASE WHEN id > 1 THEN current_setting('no.such') END FROM sites;

-- The session's settings apply.
SET DateStyle = 'SQL, DMY';
SET TimeZone = 'Asia/Kolkata';
SET IntervalStyle = sql_standard;
SELECT born, born::text, format('%s', born), tstzrange(born, NULL), ROW(born), ARRAY[born], make_interval(1, id) - '1 day', timetz '1:00' FROM sites;
SELECT id FROM sites WHERE born::date = '01/06/2021';
RESET ALL;

-- The host's own tables
SELECT id, typname FROM sites JOIN pg_type ON oid::int = id + 20;
SELECT attname FROM pg_attribute WHERE attrelid = 'sites'::regclass AND attnum IN (SELECT id FROM sites);
SELECT id, column_name FROM sites JOIN information_schema.columns ON ordinal_position = id AND table_name = 'sites';
CREATE TABLE type_names AS SELECT oid, typname, typlen FROM pg_type WHERE oid < 22;
SELECT * FROM type_names WHERE typname > 'c' ORDER BY oid;

-- Ranges that DuckDB would measure otherwise: a day of 23 hours, and numbers beyond its decimals.
SET TimeZone = 'Europe/Lisbon';
CREATE TABLE marks (id int, at timestamptz, size numeric) DISTRIBUTED BY (id);
INSERT INTO marks VALUES (1, '2024-03-30 11:30', 'NaN'), (2, '2024-03-30 12:00', 1e40), (3, '2024-03-31 12:00', 1e40 + 1),
  (4, '2024-04-30 12:00', '-Infinity'), (5, NULL, 1e-30), (6, 'infinity', 1);
SELECT id, count(*) OVER (ORDER BY at RANGE '1 day' PRECEDING), count(*) OVER (ORDER BY at RANGE '24 hours' PRECEDING) FROM marks;
SELECT id, sum(id) OVER (PARTITION BY id > 1 ORDER BY at DESC RANGE BETWEEN CURRENT ROW AND '1 month' FOLLOWING) FROM marks;
SELECT id, sum(id) OVER (ORDER BY size RANGE BETWEEN 1 PRECEDING AND 0.5 FOLLOWING) FROM marks;
