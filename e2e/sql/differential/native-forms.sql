-- Each query runs on usual values, which DuckDB computes, and then on some that it declines.
CREATE TABLE raw (id int, day text, zone text, at timestamptz, amount numeric(12, 3), stay daterange) DISTRIBUTED BY (id);
INSERT INTO raw VALUES (1, '2024-03-10 02:30:00', 'America/New_York', '2024-03-10 07:00+00', -1234.565, '[2024-01-01,2024-02-01)'),
  (2, '2024-11-03 01:30:00', 'UTC', '2024-11-03 05:30+00', 0.004, '(,2024-01-15]'), (3, NULL, NULL, NULL, NULL, 'empty');
CREATE VIEW cooked AS SELECT id, day::date, day::timestamp AS moment, day::timestamptz AS instant, to_date(left(day, 10), 'YYYY-MM-DD'),
  at AT TIME ZONE zone AS local, day::timestamp AT TIME ZONE zone AS back, to_char(amount, '$9,999.99'), stay @> date '2024-01-15' AS stays,
  upper(stay), encode(sha256(convert_to(zone, 'UTF8')), 'hex') AS digest, zone::bytea AS bytes FROM raw;
SELECT * FROM cooked ORDER BY id;
SET timezone = 'America/New_York';
SELECT *, to_timestamp(moment::text, 'YYYY-MM-DD HH24:MI:SS') FROM cooked ORDER BY id;
INSERT INTO raw VALUES (4, '0044-03-15 BC', 'PST', '2024-07-01 12:00+00', 123456, '[-infinity,infinity]');
SELECT * FROM cooked ORDER BY id;
INSERT INTO raw (id, zone, at) VALUES (5, 'Europe/Nowhere', now());
SELECT at AT TIME ZONE zone FROM raw WHERE id = 5;
INSERT INTO raw (id, day) VALUES (6, '2023-02-29');
SELECT day::date FROM raw;
SELECT to_date(day, 'YYYY-MM-DD') FROM raw WHERE id = 6;
SELECT zone::int FROM raw WHERE id = 1;
