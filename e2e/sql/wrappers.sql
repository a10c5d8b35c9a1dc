CREATE EXTENSION postgres_fdw;
CREATE EXTENSION file_fdw;
CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '@port', dbname '@database');
CREATE USER MAPPING FOR CURRENT_USER SERVER remote;
CREATE FOREIGN TABLE growers (id int, name text, region int, since date) SERVER remote OPTIONS (schema_name 'far');
CREATE FOREIGN TABLE regions (id int, name text) SERVER remote OPTIONS (schema_name 'far');
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE prices (grower int, price numeric(5, 2)) SERVER files OPTIONS (filename '@file', format 'csv');
CREATE TABLE harvests (grower int, kilos int) DISTRIBUTED BY (grower);
INSERT INTO harvests SELECT n % 5, n FROM generate_series(1, 40) n;

SELECT g.name, r.name, sum(kilos) FROM harvests JOIN growers g ON g.id = grower JOIN regions r ON r.id = g.region GROUP BY 1, 2;
SELECT grower, sum(kilos * price) FROM harvests LEFT JOIN prices USING (grower) GROUP BY 1;
SELECT name, (SELECT max(kilos) FROM harvests WHERE grower = id) FROM growers WHERE id < 7 AND since > '2020-01-02';
SELECT DISTINCT grower FROM harvests WHERE NOT EXISTS (SELECT FROM growers WHERE id = grower AND name LIKE 'g%');
SELECT count(*), count(grower), max(name) FROM growers LEFT JOIN harvests ON grower = id;
CREATE TABLE kept AS SELECT * FROM prices;
INSERT INTO kept SELECT id, region FROM growers WHERE id = 9 RETURNING *;
UPDATE harvests SET kilos = kilos * price FROM prices WHERE prices.grower = harvests.grower;

