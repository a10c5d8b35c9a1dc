-- Quotients are tried as DECIMALs, and the query runs again on text when one does not fit. Casts to text compare every digit.
CREATE TABLE ratios (id int, a numeric(18,2), b numeric(18,4), n bigint) DISTRIBUTED BY (id);
INSERT INTO ratios VALUES (1, 1, 3, 3), (2, 2, 3, 7), (3, 0, 12345, 1), (4, 9999.99, 0.0003, 10000), (5, -10000, 10000, -9),
  (6, 0.01, 999, 40000), (7, NULL, 0, 5), (8, 5, NULL, NULL), (9, 0.03, 0.0300, 1000), (10, -123456.78, -7.5, 2), (11, 100000000, 3, 3);
SELECT id, (a / b)::text, (a / n)::text, (n / 2.0)::text, (a / 2)::text FROM ratios ORDER BY id;
SELECT id, round(a / b, 2), (a / b * 1.2 - a)::text, abs(a / b) > 0.1, a / b = 1, (a / b)::int, (a / b)::float8 FROM ratios ORDER BY a / b, id;
SELECT avg(a)::text, avg(n)::text, sum(a / 2)::text, max(a / b)::text, count(DISTINCT a / b), (avg(a) / avg(b))::text FROM ratios;
SELECT id, (avg(a) OVER (ORDER BY id))::text FROM ratios WHERE a > (SELECT avg(b) FROM ratios) - 5000 ORDER BY id;
SELECT x.id, y.id FROM ratios x JOIN ratios y ON x.a / x.b = y.n / 1000.0 ORDER BY 1, 2;
SELECT a / (b - 3) FROM ratios;
-- Zero shows more decimals the larger its divisor is, and passes them on.
CREATE TABLE shares AS SELECT id, 0::numeric(9,2) AS part, (3 * 10::numeric ^ id)::numeric(30,0) AS whole FROM generate_series(0, 28, 2) id;
SELECT id, (part / whole)::text, (part / whole + 1.5)::text, (100.0 * -(part / whole))::text, scale(part / whole),
  (part / whole + 1.000000000000000000000001)::text, (part / whole / 3)::text, round(part / whole, 26)::text FROM shares;
SELECT id / 10, sum(part / whole)::text, avg(part / whole + id)::text, stddev(part / whole + id)::text FROM shares GROUP BY 1;
-- A divisor with an exact reciprocal, on both sides of the sizes at which the scale changes.
CREATE TABLE sizes AS SELECT id, (v * s)::numeric(12,4) AS v FROM unnest('{0,0.0003,0.0099,0.0101,2.9999,3,100.9999,101,29999.9999,30000,1009999,1010000,NULL}'::numeric[]) WITH ORDINALITY u (v, id), (VALUES (1), (-1)) signs (s);
SELECT v, (v / 2)::text, (v / 100)::text, (v / 1)::text, (v / 625)::text, (coalesce(v, 7) / 8)::text FROM sizes ORDER BY v;
SELECT v, (v / 10000)::text, (v::numeric(9,0) / 2000000)::text FROM sizes WHERE abs(v) NOT BETWEEN 0.0001 AND 1000 ORDER BY v;
SELECT v, (v / 10000)::text, (v / 3)::text FROM sizes ORDER BY v;
-- Deviations, and their quotients.
SELECT id % 4, stddev(v), stddev_pop(id), stddev(v) / nullif(avg(abs(v)), 0), 5 / stddev(id), stddev(v) * 1.000 / avg(id), scale(stddev(id)), stddev(id * 0)::text FROM sizes WHERE id < 11 GROUP BY 1 ORDER BY 1;
SELECT id, stddev(v), stddev(id)::text, stddev_pop(v) = max(v), stddev_pop(v) / 1 = max(v) FROM sizes WHERE id IN (1, 6, 13) GROUP BY 1 ORDER BY 1;
SELECT stddev(v * 1000000), scale(stddev(v * 1000000)), stddev(v) FILTER (WHERE v = 3), stddev(coalesce(v, 1)) FROM sizes;
SELECT 1 / stddev(id) FROM sizes WHERE id = 1;
-- Too large, too small, and too large only once it is multiplied or compared.
INSERT INTO ratios VALUES (12, 9999999999999999.99, 0.0001, 1), (13, 0.01, 99999999999999, 9223372036854775807);
SELECT id, (a / b)::text, (a / n)::text FROM ratios ORDER BY id;
SELECT id, (a / 3 * a)::text FROM ratios WHERE id = 11;
SELECT id, n / 7.0 < (SELECT sum(a) FROM ratios) FROM ratios WHERE id < 6 ORDER BY id;
CREATE TABLE kept (id int, q numeric) DISTRIBUTED BY (id);
INSERT INTO kept SELECT id, a / b FROM ratios;
UPDATE kept SET q = a / n FROM ratios WHERE ratios.id = kept.id AND kept.id > 10;
SELECT id, q::text FROM kept ORDER BY id;

-- A deviation has every digit, whatever its size.
CREATE TABLE spread AS SELECT n % 300 AS g, (n * n * 7919 % 10007)::int AS whole, (n * n * 104729 % 99991 / 100.0)::numeric(9,2) AS cents,
  n * n * 15485863 % 1000003 * 10::numeric ^ (n % 300 / 2 - 60) AS free FROM generate_series(1::bigint, 1200) n DISTRIBUTED BY (whole);
SELECT g, stddev(whole)::text, stddev_pop(cents)::text, stddev(whole % 3)::text, stddev(cents * 0.01)::text, stddev(whole * 100)::text FROM spread GROUP BY 1;
SELECT g, stddev(free)::text, stddev_pop(whole * 123456789012345)::text, (stddev(whole) / avg(whole))::text FROM spread GROUP BY 1;
-- A tie goes away from zero.
SELECT whole, (whole / 131072.0)::text, (-cents / 524288)::text, ((whole + 131072) / (131072 + cents * 0))::text FROM spread WHERE whole > 100 AND cents > 100;
-- A divisor of any length gives every digit, also one that is itself a quotient.
SELECT whole, (whole / (cents + 1.0000000000000000000000000000000000000000007))::text, (free / (free * free + 1e-50))::text,
  (cents / (whole / 7.0 * 100000000000 / 3 + 1))::text, (cents / (whole / 1e-8 / 7 + 1))::text, mod(free * 1e40, whole + 1e-40)::text FROM spread WHERE g % 10 = 0;
SELECT whole, (cents / ((whole + 1) / 700000007.0 + 99999999999999))::text FROM spread WHERE g % 10 = 0;

-- An operand that is one unit short of a round number has the smaller number's first digit.
CREATE TABLE nines (a numeric(18, 2), b numeric(18, 2), fine numeric(20, 8), plain numeric) DISTRIBUTED BY (a);
INSERT INTO nines VALUES (999999999999.99, 9999.70, 199999.99999999, 199999.99999999), (0, 999999999999.99, 0, 0);
SELECT a / b, fine / 19.7, plain / 19.7 FROM nines;
SELECT count(*) FROM nines WHERE a / b = 999999999999.99 / 9999.70;
SELECT avg(a) FROM nines GROUP BY b;
