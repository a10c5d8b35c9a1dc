-- A window keeps the order of a sorted subquery among the rows that its own order leaves tied.
CREATE TABLE runs (id int, club int, secs int) DISTRIBUTED BY (id);
INSERT INTO runs SELECT i, i % 3, (i * 11) % 31 FROM generate_series(1, 30) i;
CREATE VIEW sorted_runs AS SELECT * FROM runs ORDER BY club, secs DESC;

SELECT DISTINCT club, first_value(secs) OVER (PARTITION BY club) FROM sorted_runs;
SELECT id, last_value(secs) OVER w, nth_value(secs, 2) OVER w, array_agg(secs) OVER w, sum(secs) OVER w, rank() OVER w
  FROM sorted_runs WINDOW w AS (PARTITION BY club);
SELECT id, lag(secs) OVER (), lead(secs, 2) OVER (), ntile(4) OVER (), string_agg(id::text, ',') OVER () FROM sorted_runs;
SELECT id, sum(secs) OVER (PARTITION BY club ROWS 2 PRECEDING) FROM sorted_runs;
SELECT id, row_number() OVER w, lag(id) OVER w, rank() OVER w, sum(secs) OVER w FROM sorted_runs WINDOW w AS (ORDER BY club);
SELECT id, first_value(secs) OVER (PARTITION BY club RANGE CURRENT ROW EXCLUDE CURRENT ROW) FROM sorted_runs;
SELECT id, array_agg(secs) OVER (PARTITION BY club ROWS 1 PRECEDING EXCLUDE TIES) FROM sorted_runs;
