-- A numeric with no precision computes as a DECIMAL wherever its values fit. Casts to text compare every digit.
CREATE TABLE money (id int, amount numeric, rate numeric, unset numeric) DISTRIBUTED BY (id);
INSERT INTO money SELECT n, CASE WHEN n % 10 > 0 THEN trim_scale(round((n % 700 - 200) / 8.0, 3)) END, round(1 + n % 9 / 7.0, 4)
FROM generate_series(1, 3000) n;
CREATE VIEW figures AS SELECT id % 3 AS part, sum(amount)::text AS total, avg(amount)::text AS mean, trim_scale(min(amount)) AS least, max(amount * rate) AS most,
  sum((amount - coalesce(unset, 0.5)) * rate)::text AS net, count(DISTINCT amount) AS kinds, round(stddev(amount), 4) AS spread,
  sum(amount / rate)::text AS ratio, count(*) FILTER (WHERE amount > 10.1) AS large FROM money GROUP BY 1;
TABLE figures;
SELECT id, amount::text, (amount + rate)::text, (-amount * amount)::text, (amount % 2)::text, amount::int, scale(amount) FROM money WHERE id % 97 = 0 ORDER BY money.amount, id;
SELECT id, (sum(amount) OVER (ORDER BY id ROWS 2 PRECEDING))::text, min(amount) OVER (ORDER BY id) FROM money WHERE id < 12 ORDER BY id;
SELECT count(*) FROM money a JOIN money b ON a.amount = b.rate;
SELECT id, ln(rate)::text, power(amount, 2)::text, width_bucket(amount, -10, 50.5, 7), to_char(amount, 'FM990.09') FROM money WHERE id % 197 = 0 ORDER BY id;
-- Other stripes and single rows bring other scales.
INSERT INTO money SELECT n, n * 1000.00001, 2 FROM generate_series(3001, 5500) n;
INSERT INTO money VALUES (0, 0.1234567, 3.0, 1);
ALTER TABLE money ADD COLUMN fee numeric DEFAULT 1.250;
UPDATE money SET amount = amount * 1.0, fee = 2 WHERE id < 4;
TABLE figures;
SELECT id, amount::text, fee::text, unset::text FROM money WHERE id < 6 OR amount = 3001000.03001 ORDER BY id;
INSERT INTO money VALUES (-1, 1e40, 1), (-2, 'NaN', 1), (-3, '-Infinity', 1);
SELECT part, total, mean, least, most, net, kinds, large FROM figures;

-- What overflows a DECIMAL runs again.
CREATE TABLE ticks (id int, nanos bigint, side numeric(18, 2), f float8, ends date) DISTRIBUTED BY (id);
INSERT INTO ticks SELECT n, 1700000000000000000 + n * 1000000007::bigint, 100000000000, CASE n WHEN 1 THEN 'NaN' ELSE n / 8.0 END,
  CASE n WHEN 2 THEN date 'infinity' ELSE date '2024-01-01' END FROM generate_series(1, 100) n;
SELECT stddev(nanos), var_pop(nanos), sum(side * side * side)::text FROM ticks;
SELECT id, f::numeric(10, 2)::text, extract(year FROM ends) FROM ticks WHERE id < 4 ORDER BY id;
SELECT id FROM ticks WHERE ends::timestamp - timestamp '2024-01-01' > interval '1 day';
CREATE TABLE extremes AS SELECT id, ('0x' || id)::text AS hex, repeat('7', 40 + id)::numeric AS long FROM ticks WHERE id < 4;
SELECT sum(hex::int), sum(div(long * long, long + 1))::text FROM extremes;
