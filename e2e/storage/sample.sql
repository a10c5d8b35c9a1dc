-- One of everything that is stored. Both the dump test and the fixture of the storage format are made from it.
SET gp_autostats_mode = none;
CREATE TYPE mood AS ENUM ('low', 'glad');
CREATE TABLE typed (
  id bigint PRIMARY KEY, flag boolean, small smallint, ratio float8, price numeric(12, 2), exact numeric, name text,
  code char(3), day date, at timestamptz, span interval, clock time, uid uuid, bytes bytea, doc jsonb, list int[],
  mood mood, place point
) DISTRIBUTED BY (id);
INSERT INTO typed VALUES
  (1, true, -32768, 'NaN', 1234.50, 123456789012345678901234567890123456789012.5, E'é\t😀\\', 'a', '2024-02-29',
   '2024-03-01 12:00:00.000001+02', '1 year -2 days 03:04', '24:00', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\x00ff',
   '{"a": [1.0, null]}', '{1,NULL}', 'glad', '(1,2)'),
  (-9223372036854775808, false, 0, '-0', -0.01, 'NaN', '', '', 'infinity', '-infinity', '0', '00:00', NULL, '', 'null',
   '{}', 'low', NULL);
INSERT INTO typed (id) VALUES (3);

CREATE TABLE altered (gone int, "Odd Key" text, n serial) DISTRIBUTED BY ("Odd Key", n);
INSERT INTO altered SELECT 0, 'key ' || g % 7 FROM generate_series(1, 200) g;
ALTER TABLE altered DROP gone, ADD later int NOT NULL DEFAULT 5;
DELETE FROM altered WHERE n % 10 = 0;
UPDATE altered SET later = 6 WHERE n = 1;
CREATE INDEX altered_n ON altered (n);
ALTER TABLE altered CLUSTER ON altered_n;

CREATE TABLE everywhere AS SELECT g AS n FROM generate_series(1, 5) g DISTRIBUTED REPLICATED;
CREATE TABLE scattered WITH (fillfactor = 70) AS SELECT g AS n FROM generate_series(1, 50) g DISTRIBUTED RANDOMLY;

CREATE TABLE sales (id int, year int, region text, UNIQUE (id, year, region)) DISTRIBUTED BY (id)
PARTITION BY RANGE (year)
SUBPARTITION BY LIST (region) SUBPARTITION TEMPLATE (SUBPARTITION north VALUES ('se'), DEFAULT SUBPARTITION rest)
(START (2023) END (2025) EVERY (1));
INSERT INTO sales VALUES (1, 2023, 'se'), (2, 2023, 'it'), (3, 2024, 'se');

CREATE VIEW recent AS SELECT * FROM sales WHERE year > 2023;
CREATE MATERIALIZED VIEW yearly AS SELECT year, count(*) FROM sales GROUP BY year DISTRIBUTED BY (year);
CREATE UNIQUE INDEX ON yearly (year);
CREATE MATERIALIZED VIEW busiest AS SELECT max(count) FROM yearly DISTRIBUTED RANDOMLY;
ANALYZE altered;
