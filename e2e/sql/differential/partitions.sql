CREATE TABLE sales (id int, day date, region text, amount int) PARTITION BY RANGE (day) DISTRIBUTED BY (id);
CREATE TABLE sales_old PARTITION OF sales FOR VALUES FROM (MINVALUE) TO ('2024-01-01');
CREATE TABLE sales_q1 PARTITION OF sales FOR VALUES FROM ('2024-01-01') TO ('2024-04-01') PARTITION BY LIST (region);
CREATE TABLE sales_q1_west PARTITION OF sales_q1 FOR VALUES IN ('west', NULL);
CREATE TABLE sales_q1_rest PARTITION OF sales_q1 DEFAULT PARTITION BY HASH (id);
CREATE TABLE sales_q1_rest_0 PARTITION OF sales_q1_rest FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE sales_q1_rest_1 PARTITION OF sales_q1_rest FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO sales VALUES (0, '2030-01-01', 'west', 0);
CREATE TABLE sales_other PARTITION OF sales DEFAULT;
INSERT INTO sales SELECT g, date '2023-12-01' + g * 7, (ARRAY['west', 'east', NULL])[1 + g % 3], g FROM generate_series(1, 24) g;
INSERT INTO sales_old VALUES (99, '2024-06-01', 'west', 0);
SELECT tableoid::regclass, * FROM sales;
SELECT * FROM sales_q1;
SELECT count(*) FROM ONLY sales;
UPDATE sales SET day = day + 30, region = 'west' WHERE id % 5 = 0;
DELETE FROM sales_q1_rest WHERE id < 8;
SELECT tableoid::regclass, * FROM sales;

-- A new partition may not take over rows that the default one holds.
CREATE TABLE sales_q2 PARTITION OF sales FOR VALUES FROM ('2024-04-01') TO ('2024-07-01');

-- An attached table may order its columns otherwise, be distributed otherwise, and have younger columns.
CREATE TABLE loaded (gone int, region text, day date, id int) DISTRIBUTED BY (region);
INSERT INTO loaded SELECT 0, 'north', date '2025-01-01' + g * 40, 100 + g FROM generate_series(0, 9) g;
ALTER TABLE loaded DROP gone, ADD amount int DEFAULT 5;
ALTER TABLE sales ATTACH PARTITION loaded FOR VALUES FROM ('2025-01-01') TO ('2025-06-01');
ALTER TABLE sales ATTACH PARTITION loaded FOR VALUES FROM ('2024-05-01') TO ('2026-01-01');
ALTER TABLE sales ATTACH PARTITION loaded FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
INSERT INTO sales VALUES (200, '2025-02-02', 'south', 1);
INSERT INTO loaded (id, day, region) VALUES (201, '2025-03-03', 'south');
SELECT * FROM sales WHERE id = 103;
SELECT * FROM sales WHERE day >= '2025-01-01';
SELECT * FROM loaded WHERE id >= 200;

-- Changes to the parent reach every partition.
ALTER TABLE sales ADD note text DEFAULT 'none';
ALTER TABLE sales ALTER amount TYPE numeric USING amount / 2.0;
ALTER TABLE sales ADD CHECK (id < 200);
ALTER TABLE sales_old ADD CHECK (id < 200);
ALTER TABLE sales ALTER region SET NOT NULL;
CREATE UNIQUE INDEX ON loaded (id);
INSERT INTO sales VALUES (200, '2025-09-09', 'south', 1);
DROP INDEX loaded_id_idx;
ALTER TABLE sales ADD UNIQUE (id, day, region);
INSERT INTO sales VALUES (200, '2025-02-02', 'south', 2);
-- damson only
ALTER TABLE sales SET DISTRIBUTED BY (day);
SELECT tableoid::regclass, id, day, region, amount::float8, note FROM sales;

ALTER TABLE sales DETACH PARTITION loaded;
TRUNCATE sales_q1_west;
DROP TABLE sales_old;
SELECT id, note FROM loaded;
SELECT tableoid::regclass, id FROM sales;
INSERT INTO loaded SELECT * FROM loaded WHERE id = 100;
CREATE TABLE twins (LIKE sales);
INSERT INTO twins VALUES (1, '2031-01-01', 'west', 1), (1, '2031-01-01', 'west', 2);
ALTER TABLE sales ATTACH PARTITION twins FOR VALUES FROM ('2031-01-01') TO ('2032-01-01');
TRUNCATE sales;
SELECT (SELECT count(*) FROM sales), (SELECT count(*) FROM sales_other), (SELECT count(*) FROM loaded);

CREATE TABLE words (word text, flag boolean) PARTITION BY LIST (lower(left(word, 1)));
CREATE TABLE words_a PARTITION OF words FOR VALUES IN ('a', '''') PARTITION BY LIST (flag);
CREATE TABLE words_a_yes PARTITION OF words_a FOR VALUES IN (true);
CREATE TABLE words_a_no PARTITION OF words_a FOR VALUES IN (false);
INSERT INTO words VALUES ('Ant', true), ('''tis', false);
INSERT INTO words VALUES ('bee', true);
SELECT tableoid::regclass, * FROM words WHERE NOT flag;

-- Long runs of adjoining ranges, lone ones and gaps, with keys on and beside every bound.
CREATE TABLE steps (id int, n int) PARTITION BY RANGE (n) DISTRIBUTED BY (id);
DO $$ BEGIN
  FOR at IN 0 .. 44 LOOP
    CONTINUE WHEN at >= 20 AND at % 2 = 0 AND at <> 30;
    EXECUTE format('CREATE TABLE steps_%s PARTITION OF steps FOR VALUES FROM (%s) TO (%s)', at, at * 3 - 9, at * 3 - 6);
  END LOOP;
END $$;
INSERT INTO steps SELECT g, g FROM generate_series(-10, 0) g;
INSERT INTO steps SELECT g, g FROM generate_series(50, 51) g;
INSERT INTO steps SELECT g, nullif(g, 2) FROM generate_series(1, 3) g;
CREATE TABLE steps_rest PARTITION OF steps DEFAULT;
INSERT INTO steps SELECT g, nullif(g, 135) FROM generate_series(-12, 135) g;
SELECT tableoid::regclass, * FROM steps;
TRUNCATE steps;
CREATE TABLE steps_low PARTITION OF steps FOR VALUES FROM (MINVALUE) TO (-9);
CREATE TABLE steps_high PARTITION OF steps FOR VALUES FROM (123) TO (MAXVALUE);
INSERT INTO steps SELECT g, nullif(g, 135) FROM generate_series(-12, 135) g;
INSERT INTO steps VALUES (200, -10), (201, -9), (202, 50), (203, 51), (204, 123), (205, NULL);
SELECT tableoid::regclass, * FROM steps;
CREATE TABLE everything (word text) PARTITION BY RANGE (word);
CREATE TABLE everything_low PARTITION OF everything FOR VALUES FROM (MINVALUE) TO ('m');
CREATE TABLE everything_high PARTITION OF everything FOR VALUES FROM ('m') TO (MAXVALUE);
INSERT INTO everything VALUES (NULL);
INSERT INTO everything VALUES (''), ('l'), ('m'), ('z');
SELECT tableoid::regclass, * FROM everything;

-- Many adjoining ranges, with a gap, for few rows and for many.
CREATE TABLE decades (id int, at timestamptz) PARTITION BY RANGE (at) DISTRIBUTED BY (id);
CREATE TABLE decades_rest PARTITION OF decades DEFAULT;
DO $$ BEGIN FOR n IN 0..40 LOOP
  CONTINUE WHEN n = 37;
  EXECUTE format('CREATE TABLE decades_%s PARTITION OF decades FOR VALUES FROM (%L) TO (%L)', n,
    timestamptz '0044-03-15 00:00+00 BC' + n * interval '10 years', timestamptz '0044-03-15 00:00+00 BC' + (n + 1) * interval '10 years');
END LOOP; END $$;
INSERT INTO decades SELECT n, timestamptz '0054-03-15 00:00+00 BC' + n / 2 * interval '5 years' - n % 2 * interval '1 microsecond'
FROM generate_series(0, 180) n;
INSERT INTO decades VALUES (-1, '0044-03-15 00:00+00 BC'), (-2, '0007-03-15 00:00+00'), (-3, '0326-01-01 00:00+00'), (-4, NULL);
UPDATE decades SET at = at + interval '10 years' WHERE id % 3 = 0;
-- damson only
SET evaluators = always;
INSERT INTO decades SELECT id + 1000, at + interval '20 years' FROM decades WHERE id % 7 = 0;
-- damson only
RESET evaluators;
SELECT id, tableoid::regclass::text FROM decades;
