-- Valid statements whose shape is rare.
CREATE TABLE seeds (n int PRIMARY KEY, back int, place point) DISTRIBUTED BY (n);
INSERT INTO seeds VALUES (1, 1, '(1,2)');

-- A LIMIT ends a recursion inside another.
WITH RECURSIVE a AS (SELECT n FROM seeds UNION ALL (WITH RECURSIVE b AS (TABLE a UNION ALL TABLE b) TABLE b))
SELECT n + 1 FROM a LIMIT 3 OFFSET 2;
WITH RECURSIVE a AS ((WITH RECURSIVE b AS (SELECT n FROM seeds UNION ALL TABLE b) TABLE b) UNION ALL TABLE a)
SELECT n FROM a LIMIT 3;
WITH RECURSIVE a (t) AS (SELECT n::text FROM seeds WHERE n = 1 UNION ALL SELECT to_char(length(t) + 1, 'FM9.9') FROM a)
SELECT t FROM a LIMIT 3;

SELECT s FROM (SELECT to_char(lag(n, back) OVER (ORDER BY n), '99.9') AS s FROM seeds) q ORDER BY s;

CREATE TABLE bare ();
INSERT INTO bare DEFAULT VALUES;
SELECT * FROM bare b, LATERAL (VALUES (b.*)) v;

CREATE VIEW all_seeds AS SELECT * FROM seeds WITH CASCADED CHECK OPTION;
INSERT INTO all_seeds VALUES (1, 2), (2, 1), (3, 2) ON CONFLICT (n) DO UPDATE SET back = excluded.back RETURNING n, back;

SET timezone = 'Europe/Paris';
SET extra_float_digits = 0;
ANALYZE seeds;
RESET ALL;

-- A variable may have any name.
DO $$
DECLARE result int; signal int := 1; rows int := 2; "damson result" int := 3; "damson input" int := 4; "damson end" int;
BEGIN
  SELECT count(*) INTO result FROM seeds;
  "damson end" := result + signal + rows + "damson result" + "damson input";
  INSERT INTO seeds VALUES ("damson end");
END $$;
CREATE FUNCTION plant() RETURNS void LANGUAGE plpgsql AS $$
DECLARE result int := 20;
BEGIN
  result := result + (SELECT count(*) FROM seeds);
  INSERT INTO seeds VALUES (result);
END $$;
SELECT plant();
SELECT n FROM seeds;

CREATE TABLE parts (a int, b int) PARTITION BY RANGE (a);
CREATE TABLE parts_1 PARTITION OF parts FOR VALUES FROM (0) TO (5);
CREATE TABLE parts_2 PARTITION OF parts FOR VALUES FROM (5) TO (10);
INSERT INTO parts SELECT i, i FROM generate_series(0, 9) i;
SELECT x.a, y.b FROM parts x, parts y WHERE x::text = y::text AND x.a = y.b ORDER BY x.a;
ALTER TABLE parts DETACH PARTITION parts_2 CONCURRENTLY;
INSERT INTO parts_2 VALUES (1, 1);
SELECT count(*) FROM parts;
CREATE TABLE parts_rest PARTITION OF parts DEFAULT;
ALTER TABLE parts DETACH PARTITION parts_1 CONCURRENTLY;

CREATE FUNCTION own_hash(n int, seed bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN n + seed;
CREATE OPERATOR CLASS own_ops FOR TYPE int USING hash AS OPERATOR 1 =, FUNCTION 2 own_hash(int, bigint);
CREATE TABLE dealt (n int) PARTITION BY HASH (n own_ops);
CREATE TABLE dealt_0 PARTITION OF dealt FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE dealt_1 PARTITION OF dealt FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO dealt SELECT generate_series(1, 8);
SELECT tableoid::regclass, n FROM dealt WHERE n = 1 UNION ALL SELECT tableoid::regclass, n FROM dealt WHERE n = 2
UNION ALL SELECT tableoid::regclass, n FROM dealt WHERE n = 3 UNION ALL SELECT tableoid::regclass, n FROM dealt WHERE n = 4;

ALTER TABLE seeds ADD later int NOT NULL, ALTER later ADD GENERATED ALWAYS AS IDENTITY;
ALTER TABLE seeds ADD twice int GENERATED ALWAYS AS (n * 2) STORED, ALTER twice SET EXPRESSION AS (n * 3);
SELECT n, twice FROM seeds;

-- A partition computes a stored column in its own way, also for rows that come through its parent.
CREATE TABLE fares (zone int, base int, total numeric(6, 1) GENERATED ALWAYS AS (100 / base) STORED) PARTITION BY LIST (zone);
CREATE TABLE fares_1 PARTITION OF fares FOR VALUES IN (1);
CREATE TABLE fares_2 (total numeric(6, 1) GENERATED ALWAYS AS (base * 1.55) STORED CHECK (total < 50), base int, zone int);
ALTER TABLE fares ATTACH PARTITION fares_2 FOR VALUES IN (2);
INSERT INTO fares VALUES (1, 10), (2, 0), (2, 3) RETURNING *;
INSERT INTO fares SELECT 1 + i % 2, i FROM generate_series(20, 23) i;
INSERT INTO fares VALUES (2, 40);
UPDATE fares SET zone = 3 - zone WHERE base > 0 RETURNING old.total, new.total;
SELECT * FROM fares;
CREATE TABLE tolls (zone int, twice int GENERATED ALWAYS AS (zone * 2) VIRTUAL) PARTITION BY LIST (zone);
CREATE TABLE tolls_1 PARTITION OF tolls (twice GENERATED ALWAYS AS (zone * 3) VIRTUAL) FOR VALUES IN (1);
-- refused
INSERT INTO tolls VALUES (1);

-- Views keep their columns when a row type that they use gains one.
CREATE TABLE crates (id int, gone int, label text);
INSERT INTO crates VALUES (1, 0, 'a'), (2, 0, 'b');
ALTER TABLE crates DROP gone;
CREATE FUNCTION all_crates() RETURNS SETOF crates LANGUAGE sql AS 'SELECT * FROM crates ORDER BY id';
CREATE FUNCTION no_crate(n int) RETURNS crates LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE VIEW beside AS SELECT * FROM ROWS FROM (all_crates(), generate_series(7, 9)) WITH ORDINALITY;
CREATE VIEW counted AS SELECT c.id, ordinality FROM crates c, no_crate(c.id) WITH ORDINALITY;
CREATE VIEW whole AS SELECT to_json(c)::text FROM all_crates() c;
CREATE VIEW built AS SELECT ROW(id + 1, label)::crates::text FROM crates;
ALTER TABLE crates ADD weight int DEFAULT 40;
SELECT * FROM beside;
SELECT * FROM counted;
SELECT * FROM whole;
SELECT * FROM built;

-- The row of a function's OUT parameters is printed in the session's time zone.
SET TimeZone = 'Asia/Kolkata';
CREATE FUNCTION due(n int, OUT days int, OUT timestamptz) STABLE LANGUAGE sql
AS $$ SELECT n, timestamptz '2024-01-01 00:00Z' + n * interval '1 day' $$;
SELECT due(id), jsonb_each(jsonb_build_object(label, id)) FROM crates;
SELECT to_json(d), (d).days, (e).* FROM (SELECT due(id) AS d, json_each_text(to_json(crates)) AS e FROM crates) q;
SELECT (due(id)).*, (jsonb_each(jsonb_build_object(label, NULL))).* FROM crates;

-- A product that would take minutes is refused at once.
CREATE TABLE vast (id int, n numeric);
INSERT INTO vast VALUES (1, 7e300 + 3), (2, 7e30000 + 3);
SELECT md5((n * n)::text) FROM vast WHERE id = 1;
-- refused
SELECT variance(n) FROM vast;
