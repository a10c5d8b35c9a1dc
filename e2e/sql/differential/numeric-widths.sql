-- Arithmetic runs in 64 bits only while the stored values prove that it fits.
CREATE TABLE amounts (id int, price numeric(15,2), rate numeric(15,2), whole numeric(18,0)) DISTRIBUTED BY (id);
INSERT INTO amounts VALUES (1, 104949.50, 0.10, 5), (2, -3.25, 0.00, -7), (3, NULL, 0.07, NULL);
SELECT id, price * (1 - rate) * (1 + rate), price * price - whole, whole + whole FROM amounts ORDER BY id;
INSERT INTO amounts VALUES (4, -9999999999999.99, 9999999999999.99, 999999999999999999);
SELECT id, price * (1 - rate), price * price - whole, whole + whole, whole + rate FROM amounts ORDER BY id;
ALTER TABLE amounts ADD COLUMN fee numeric(15,2) DEFAULT 9999999999999.99;
SELECT sum(fee * fee), sum(fee * price) FROM amounts WHERE id < 3;

-- Quotients of quotients, compared with numbers that are far from them, a last digit away, and equal.
CREATE TABLE deviations (id int, kind int, amount numeric(9, 2)) DISTRIBUTED BY (id);
INSERT INTO deviations SELECT n, n % 7, CASE WHEN n % 7 = 0 THEN 0 WHEN n % 11 > 0 THEN n % 5 * 1.1 - n % 7 / 6 * 9 END FROM generate_series(1, 210) n;
CREATE VIEW beside_mean AS SELECT *, avg(amount) OVER (PARTITION BY kind) AS mean FROM deviations;
SELECT id, CASE WHEN mean <> 0 THEN abs(amount - mean) / mean END > 0.5 FROM beside_mean ORDER BY id;
SELECT id, amount / mean <= 1, mean / mean = 1, mean / mean < 1.00000000000000000001, 0.99999999999999999999 >= mean / mean FROM beside_mean WHERE kind > 0 ORDER BY id;
SELECT id, amount / mean <> 2 * amount / (2 * mean), amount / mean > kind / mean FROM beside_mean WHERE kind > 0 ORDER BY id;
SELECT count(*) FILTER (WHERE amount / mean > 1) FROM beside_mean;
