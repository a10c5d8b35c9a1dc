CREATE TABLE sales (id int NOT NULL, customer int, product int, shop int, amount numeric(8, 2)) DISTRIBUTED BY (id);
CREATE TABLE customers (id int PRIMARY KEY, region int, name text) DISTRIBUTED BY (id);
CREATE TABLE products (id int NOT NULL, kind int) DISTRIBUTED BY (id);
CREATE TABLE regions (id int, name text) DISTRIBUTED REPLICATED;
-- Most clicks have the same visitor.
CREATE TABLE clicks (id int, visitor int, page text) DISTRIBUTED BY (id);
CREATE INDEX ON clicks (id);
CREATE TABLE events (day date, customer int) PARTITION BY RANGE (day) DISTRIBUTED BY (customer);
CREATE TABLE events_2023 PARTITION OF events FOR VALUES FROM ('2023-01-01') TO ('2024-01-01');
CREATE TABLE events_2024 PARTITION OF events FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
CREATE TABLE events_other PARTITION OF events DEFAULT;
CREATE VIEW northern WITH (security_barrier) AS SELECT * FROM customers WHERE region = 1;

INSERT INTO sales SELECT n, n % 20000, n % 100, n % 7, n % 1000 / 4.0 FROM generate_series(1, 300000) n;
INSERT INTO customers SELECT n, n % 5, 'customer ' || n FROM generate_series(0, 19999) n;
INSERT INTO products SELECT n, n % 10 FROM generate_series(0, 99) n;
INSERT INTO regions SELECT n, 'region ' || n FROM generate_series(0, 4) n;
INSERT INTO clicks SELECT n, CASE WHEN n % 10 = 0 THEN n ELSE 1 END, repeat('page ', 20) || n % 3 FROM generate_series(1, 400000) n;
INSERT INTO events SELECT date '2023-01-01' + n, n FROM generate_series(0, 999) n;
ANALYZE sales, customers, products, regions, clicks, events;
