-- Arithmetic runs in 64 bits only while the stored values prove that it fits.
CREATE TABLE amounts (id int, price numeric(15,2), rate numeric(15,2), whole numeric(18,0)) DISTRIBUTED BY (id);
INSERT INTO amounts VALUES (1, 104949.50, 0.10, 5), (2, -3.25, 0.00, -7), (3, NULL, 0.07, NULL);
SELECT id, price * (1 - rate) * (1 + rate), price * price - whole, whole + whole FROM amounts ORDER BY id;
INSERT INTO amounts VALUES (4, -9999999999999.99, 9999999999999.99, 999999999999999999);
SELECT id, price * (1 - rate), price * price - whole, whole + whole, whole + rate FROM amounts ORDER BY id;
ALTER TABLE amounts ADD COLUMN fee numeric(15,2) DEFAULT 9999999999999.99;
SELECT sum(fee * fee), sum(fee * price) FROM amounts WHERE id < 3;
