-- Dates and timestamps against constants of the other types, in a zone that skipped 30 December 2011.
SET TimeZone = 'Pacific/Apia';
CREATE TABLE moments AS SELECT n, at, at::date AS day, at AT TIME ZONE 'UTC' AS instant
FROM generate_series(0, 40) n, LATERAL (SELECT timestamp '2011-12-26' + n * interval '6 hours' AS at) s DISTRIBUTED BY (n);
SELECT n, day >= timestamptz '2011-12-30 10:00Z', day < timestamptz '2011-12-30 10:00Z', day = timestamptz '2011-12-30 10:00Z',
  timestamptz '2011-12-30 09:00Z' < at, timestamptz '2011-12-30 20:00Z' >= at, at = timestamptz '2011-12-31 04:00Z',
  day <> timestamptz '2011-12-30 10:00Z', day > timestamptz 'infinity' FROM moments;
SELECT n, instant >= date '2011-12-30', date '2011-12-31' > instant, instant = timestamp '2011-12-30 08:00',
  day > timestamp '2011-12-28 00:00:01', day <= timestamp '2011-12-28 12:00', timestamp '2011-12-28' = day, at < date '2011-12-29',
  day > timestamp '2011-12-28 BC' FROM moments;
SELECT n FROM moments WHERE NOT (day > timestamptz '2011-12-29 23:00Z') AND instant >= date '2011-12-28';
SET TimeZone = 'Asia/Tokyo';
SELECT n FROM moments WHERE NOT (day > timestamptz '2011-12-29 23:00Z') AND instant >= date '2011-12-28';
