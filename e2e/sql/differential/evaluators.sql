CREATE EXTENSION citext;
CREATE EXTENSION hstore;
CREATE EXTENSION pg_trgm;
CREATE EXTENSION pgcrypto;
CREATE TABLE visits (
  id int, day date, at timestamptz, ip inet, name text COLLATE "en-US-x-icu", mail citext, tags hstore, score float8,
  span interval, amount numeric
) DISTRIBUTED BY (id);
INSERT INTO visits
SELECT i, date '2024-01-01' + i % 40, timestamptz '2024-03-09 12:00+00' + i * interval '7 minutes',
  CASE WHEN i % 17 > 0 THEN ('10.' || i % 5 || '.0.' || i % 23)::inet END,
  (ARRAY['émile', 'Zoë', 'adam', 'Émile', 'a"b\c', E'two\nlines', '{"1', 'NULL', '', '},{"7', NULL])[1 + i % 11],
  (ARRAY['Ann@x.org', 'ann@X.org', 'bob@x.org'])[1 + i % 3], hstore('k' || i % 4, i::text),
  (ARRAY['0', '-0', '1.5', 'NaN'])[1 + i % 4]::float8, (ARRAY['1 day', '24 hours'])[1 + i % 2]::interval,
  (ARRAY['1.0', '1.00', '2'])[1 + i % 3]::numeric
FROM generate_series(1, 600) i;
-- damson only
SET evaluators = always;

CREATE FUNCTION quarter_of(d date) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN RETURN extract(year FROM d) || '-' || extract(week FROM d); END $$;
CREATE FUNCTION spelled(anyelement) RETURNS text LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN '<' || $1::text || '>'; END $$;
CREATE FUNCTION halves(n int) RETURNS SETOF int LANGUAGE plpgsql AS $$
BEGIN WHILE n > 100 LOOP n := n / 2; RETURN NEXT n; END LOOP; END $$;
CREATE FUNCTION longer(a text, b text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN RETURN CASE WHEN (length(a), a COLLATE "C") > (length(b), b COLLATE "C") THEN a ELSE b END; END $$;
CREATE AGGREGATE longest(text) (SFUNC = longer, STYPE = text);
-- damson only
RESET evaluators;

SELECT quarter_of(day), count(*) FROM visits GROUP BY 1;
SELECT id, quarter_of(at::date) || '!', length(spelled(name)) + id FROM visits;
SELECT id, spelled(name) FROM visits;
-- Equal values that are not the same each get their own result.
SELECT id, spelled(score), spelled(span), spelled(amount), spelled(mail) FROM visits;
SELECT count(*) FROM visits WHERE ip << '10.2.0.0/16' AND 1 / (masklen(ip) - 31) = 1;
SELECT id, CASE WHEN id % 2 = 0 THEN spelled(10 / (id % 2 - 1)) END FROM visits;
SELECT spelled(10 / (id - 300)) FROM visits;
SELECT id, half FROM visits, halves(id) half;
SELECT id, each.* FROM visits, each(tags);
SELECT id, half, n FROM visits LEFT JOIN halves(id) WITH ORDINALITY h (half, n) ON true;

SELECT day, longest(name) FROM visits GROUP BY day;
SELECT longest(name) FROM visits;
SELECT longest(name), min(name), count(*) FROM visits WHERE id < 0;
SELECT min(name), max(name), max(ip), count(*), avg(id), sum(amount) FROM visits;
SELECT min(name), count(ip), avg(id) FROM visits WHERE id < 0;
SELECT name, min(ip), count(*) FROM visits GROUP BY name;
SELECT ip, count(*), sum(id) FROM visits GROUP BY ip;
SELECT ip, min(name) FROM visits GROUP BY ip;
SELECT lower(mail::text), n FROM (SELECT mail, count(*) FROM visits GROUP BY mail) g (mail, n);
SELECT count(DISTINCT mail), count(DISTINCT ip) FROM visits;
SELECT ip, day, count(*) FROM visits GROUP BY ROLLUP (day, ip);
SELECT day, string_agg(name, '|' ORDER BY name DESC, id) FROM visits GROUP BY day;
SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY name) FROM visits;

SELECT id, rank() OVER (PARTITION BY day ORDER BY name) FROM visits;
SELECT id, rank() OVER (ORDER BY name DESC), count(*) OVER (PARTITION BY mail) FROM visits;
SELECT id, longest(name) OVER (ORDER BY id ROWS 2 PRECEDING) FROM visits;
SELECT name, id FROM visits ORDER BY name NULLS FIRST, id;
SELECT name, ip, id FROM visits ORDER BY name DESC NULLS LAST, ip, id LIMIT 7 OFFSET 3;
SELECT DISTINCT ON (name) name, id FROM visits ORDER BY name, id;
SELECT id FROM visits WHERE name < 'f' AND name ILIKE '%É%';

SELECT count(*), count(DISTINCT a.ip) FROM visits a JOIN visits b USING (ip) WHERE a.ip <> '10.0.0.5/32';
SELECT ARRAY[day], daterange(day, day + id % 2, '[]'), count(*) FROM visits GROUP BY 1, 2;
SELECT DISTINCT set_masklen(ip, 16)::cidr FROM visits;

CREATE TABLE networks (net cidr, label text) DISTRIBUTED RANDOMLY;
INSERT INTO networks VALUES ('10.1.0.0/16', 'one'), ('10.0.0.0/14', 'wide'), ('192.168.0.0/16', 'none');
SELECT label, count(*) FROM visits JOIN networks ON ip << net GROUP BY label;
SELECT label, count(id) FROM networks LEFT JOIN visits ON ip << net GROUP BY label;
SELECT id, label FROM visits LEFT JOIN networks ON ip << net;
SELECT count(*) FROM visits WHERE NOT EXISTS (SELECT FROM networks WHERE ip << net);
SELECT count(*) FROM visits a FULL JOIN visits b ON a.mail = b.mail AND a.id = b.id + 1;

SELECT id, tags -> 'k1', encode(digest(name, 'sha1'), 'hex'), similarity(name, 'emile') FROM visits;
SELECT count(*) FROM visits WHERE mail = 'ANN@X.ORG';
SELECT count(*) FROM visits WHERE pgp_sym_decrypt(pgp_sym_encrypt(name, 'key'), 'key') = name AND id < 20;

CREATE TABLE numbered (n serial, name text) DISTRIBUTED RANDOMLY;
INSERT INTO numbered (name) SELECT spelled(id + 1) FROM visits ORDER BY name, id;
TABLE numbered;

SET TimeZone = 'America/New_York';
SET DateStyle = 'German';
SET pg_trgm.similarity_threshold = 0.1;
SELECT id, spelled(at), date_bin('1 hour', at, '2000-01-01'), name % 'mile' FROM visits;
RESET DateStyle;
SELECT id, spelled(at), date_bin('1 hour', at, '2000-01-01') FROM visits;
SET array_nulls = off;
SELECT id, spelled(name) FROM visits;
RESET array_nulls;

-- A transaction sees its own definitions, and the next sees that they are gone.
BEGIN;
CREATE OR REPLACE FUNCTION quarter_of(d date) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RETURN 'new'; END $$;
RESET ALL;
SELECT DISTINCT quarter_of(day) FROM visits;
ROLLBACK;
SELECT DISTINCT quarter_of(day) FROM visits;

-- Values that DuckDB's own forms decline.
CREATE TABLE odd (d date, t text) DISTRIBUTED RANDOMLY;
INSERT INTO odd VALUES ('infinity', '0x1F'), ('2024-01-01', '12');
SELECT extract(year FROM d), t::int FROM odd;
SELECT isfinite(d - timestamp '2000-01-01') FROM odd;

-- Patterns stand for networks and for the words of an array, and a collation that is deterministic matches by bytes.
CREATE TABLE tagged (id int, ip inet, words text[], numbers int[], name text COLLATE "en-US-x-icu") DISTRIBUTED BY (id);
INSERT INTO tagged
SELECT i, ('{10.16.0.1,10.16.0.0/12,10.32.0.0,10.17.2.3/11,::ffff:10.16.0.1,NULL}'::inet[])[i % 6 + 1],
  (ARRAY['{a,b}', '{"x,a,y",NULL}', '{}', '{{é,c},{d,a}}', '[0:1]={b,aNULL}', NULL, '{"NULL","\",a,\"",ab}'])[i % 7 + 1]::text[],
  (ARRAY['{1,-1}', '{11,NULL}', '[1:1][0:0]={{1}}', '{-1}'])[i % 4 + 1]::int[],
  ('{Ärger-b,arg-Z,Zoë-ä,zoe-A,İi-É,NULL,"a b-"}'::text[])[i / 3 % 7 + 1]
FROM generate_series(1, 210) i;
SELECT DISTINCT ip::text, ip << '10.16.0.0/12', ip <<= cidr '10.16.0.0/12', '10.0.0.0/8' >> ip, host(ip), family(ip) FROM tagged;
SELECT id, 'a' = ANY (words), 'é' <> ALL (words), 'NULL' = ANY (words), words @> '{a,b}', words && '{é,ab}', '{a}' <@ words,
  1 = ANY (numbers), -1 = ANY (numbers), numbers @> '{1}', cardinality(words) FROM tagged WHERE id <= 28;
SELECT DISTINCT name LIKE 'Ä%', name NOT LIKE '_o_-%', strpos(name, 'ä'), starts_with(name, 'a'), upper(replace(name, 'r', 'ß')),
  split_part(name, '-', 2) < 'b', lower(split_part(name, '-', 1)) FROM tagged;
SELECT min(split_part(name, '-', 2)), max(replace(name, 'Z', 'Ä')) FROM tagged;
SELECT id FROM tagged ORDER BY split_part(name, '-', 2) DESC NULLS LAST, id LIMIT 40 OFFSET 3;
SELECT id FROM tagged ORDER BY name, id DESC LIMIT 4;
SELECT id FROM tagged ORDER BY id % 2, name DESC, id LIMIT 20;
SELECT id FROM tagged ORDER BY name, id LIMIT 0;
