CREATE TABLE staff (id int PRIMARY KEY, boss int, name text, team varchar(8), pay numeric(7, 2), hired date) DISTRIBUTED BY (id);
CREATE TABLE teams (team char(8), floor smallint, budget bigint, tags text[]) DISTRIBUTED REPLICATED;
CREATE TABLE shifts (worker bigint, hours float8, day int) DISTRIBUTED RANDOMLY;
INSERT INTO staff SELECT n, nullif(n / 3, 0), 'n' || n % 7, (ARRAY['red', 'blue', 'green', NULL])[n % 4 + 1],
  nullif(n % 5, 4) * 10.5, date '2020-01-01' + n * 40 FROM generate_series(1, 16) n;
INSERT INTO teams VALUES ('red', 1, 50, '{a,b}'), ('blue', 2, 20, '{}'), ('grey', 2, NULL, NULL), (NULL, 3, 5, '{c,NULL}');
INSERT INTO shifts SELECT nullif(n % 19, 2), n % 8 * 0.5, n % 5 FROM generate_series(1, 30) n;

-- Joins
SELECT team, id, floor FROM staff FULL JOIN teams USING (team);
SELECT * FROM teams NATURAL RIGHT JOIN staff;
SELECT j FROM (staff JOIN shifts ON worker = id AND day = 1) j;
SELECT id, budget FROM staff LEFT JOIN teams ON pay > budget AND floor < 3;
SELECT id, hours FROM staff JOIN shifts ON pay / 10.5 = hours AND worker::text LIKE id || '%';
SELECT id, t, t IS NULL FROM staff LEFT JOIN teams t ON t.team = staff.team;
SELECT id, s.* FROM staff, LATERAL (SELECT hours FROM shifts WHERE worker = id ORDER BY hours DESC LIMIT 1) s;
SELECT id, s.* FROM staff LEFT JOIN LATERAL (SELECT id + day AS x, count(*) FROM shifts WHERE worker > id + 10 GROUP BY day) s ON x > 4;
SELECT id, v.* FROM staff, LATERAL (VALUES ('pay', pay), ('boss', boss)) v (what, amount) WHERE id < 4;
SELECT a.id, b.id FROM staff a FULL JOIN staff b ON a.id = b.boss AND a.pay < b.pay;
SELECT count(*), count(t.*) FROM staff LEFT JOIN teams t ON t.team IS NOT DISTINCT FROM staff.team;

-- Subqueries
SELECT id, pay > ALL (SELECT budget FROM teams WHERE floor > id), pay < ANY (SELECT budget FROM teams) FROM staff;
SELECT id FROM staff WHERE (id, boss) NOT IN (SELECT worker, day FROM shifts);
SELECT id FROM staff WHERE (boss, id) > (SELECT floor, budget FROM teams WHERE floor = 3);
SELECT id, ARRAY(SELECT day FROM shifts WHERE worker = id ORDER BY day DESC) FROM staff;
SELECT team, (SELECT sum(pay) + max(floor) FROM teams) FROM staff GROUP BY team;
SELECT team FROM staff GROUP BY team HAVING EXISTS (SELECT FROM teams WHERE budget < max(pay) AND teams.team = staff.team);
SELECT sum((SELECT max(hours) FROM shifts WHERE worker = id)) FILTER (WHERE id IN (SELECT boss FROM staff)) FROM staff;
SELECT id, CASE WHEN id > 100 THEN (SELECT day FROM shifts) END FROM staff;
SELECT id FROM staff ORDER BY (SELECT count(*) FROM shifts WHERE worker = id), id LIMIT (SELECT max(floor) FROM teams) OFFSET 2;
SELECT (SELECT name FROM staff WHERE id = 3), EXISTS (SELECT FROM shifts WHERE day = 9);

-- Set operations
SELECT boss FROM staff UNION SELECT hours FROM shifts UNION ALL SELECT NULL ORDER BY 1;
SELECT boss FROM staff INTERSECT ALL SELECT day FROM shifts;
SELECT day FROM shifts EXCEPT ALL SELECT boss FROM staff;
SELECT team FROM staff EXCEPT SELECT team FROM teams;
SELECT team, 1 FROM teams INTERSECT SELECT team, 1.0 FROM staff;
(SELECT pay FROM staff ORDER BY pay LIMIT 3) UNION ALL (SELECT '7.125') ORDER BY 1 DESC;
SELECT FROM staff UNION SELECT FROM teams;

-- WITH
WITH totals AS (SELECT team, sum(pay) AS pay FROM staff GROUP BY 1) SELECT a.team, b.team FROM totals a JOIN totals b ON a.pay < b.pay;
WITH once AS MATERIALIZED (SELECT id, random() AS r FROM staff) SELECT count(*) FROM once a JOIN once b USING (id, r);
SELECT id, (WITH own AS (SELECT hours FROM shifts WHERE worker = id) SELECT max(a.hours - b.hours) FROM own a, own b) FROM staff;
WITH RECURSIVE chain AS (
  SELECT id, 0 AS depth, ARRAY[id] AS path FROM staff WHERE boss IS NULL
  UNION ALL SELECT s.id, depth + 1, path || s.id FROM chain c JOIN staff s ON s.boss = c.id
)
SELECT * FROM chain ORDER BY path;
WITH RECURSIVE reach (n) AS (SELECT 1 UNION SELECT day FROM reach JOIN shifts ON worker = n + 1) SELECT * FROM reach;
WITH RECURSIVE chain AS (SELECT id FROM staff WHERE id = 1 UNION ALL SELECT s.id FROM chain c JOIN staff s ON s.boss = c.id)
SEARCH DEPTH FIRST BY id SET place SELECT id FROM chain ORDER BY place;
WITH RECURSIVE chain AS (SELECT id FROM staff WHERE id = 1 UNION ALL SELECT s.id FROM chain c JOIN staff s ON s.boss = c.id)
SEARCH BREADTH FIRST BY id SET place SELECT id, place FROM chain ORDER BY place;
WITH RECURSIVE walk (n) AS (SELECT 3 UNION ALL SELECT day FROM walk JOIN shifts ON worker = n)
CYCLE n SET looped USING trail SELECT * FROM walk;
WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < (SELECT max(floor) FROM teams)) SELECT * FROM up;
WITH RECURSIVE names (n, label) AS (
  SELECT id, name FROM staff WHERE id = 16 UNION ALL SELECT boss, format('%s<%L', label, name) FROM names JOIN staff ON id = n
)
SELECT * FROM names;
SELECT id, (WITH RECURSIVE up AS (SELECT s.boss UNION ALL SELECT t.boss FROM up JOIN staff t ON t.id = up.boss) SELECT count(*) FROM up) FROM staff s;

-- Groups
SELECT id, name, count(hours) FROM staff LEFT JOIN shifts ON worker = id GROUP BY id;
SELECT team, boss % 2, grouping(team, boss % 2), sum(pay), count(team) FROM staff GROUP BY CUBE (team, boss % 2);
SELECT team, name, count(*) FROM staff GROUP BY DISTINCT ROLLUP (team), ROLLUP (team, name) HAVING team IS NULL OR name = 'n1';
SELECT count(*) FROM staff WHERE false GROUP BY GROUPING SETS ((), (), (team));
SELECT 1 FROM staff HAVING true;
SELECT team, count(DISTINCT name), count(DISTINCT boss), sum(DISTINCT pay) FILTER (WHERE id > 3), avg(pay) FROM staff GROUP BY ROLLUP (1);
SELECT string_agg(name, ',' ORDER BY pay DESC NULLS LAST, id), array_agg(DISTINCT boss), jsonb_agg(team ORDER BY id) FROM staff;
SELECT array_agg(id) FROM (SELECT id FROM staff ORDER BY pay, id) sorted;
SELECT team, percentile_cont(0.3) WITHIN GROUP (ORDER BY pay), percentile_disc(ARRAY[0.2, 0.9]) WITHIN GROUP (ORDER BY hired DESC),
  mode() WITHIN GROUP (ORDER BY boss) FROM staff GROUP BY team;
SELECT rank(21, 5) WITHIN GROUP (ORDER BY pay, id), cume_dist('n3') WITHIN GROUP (ORDER BY name) FROM staff;
SELECT count(DISTINCT (team, boss)), sum(10 / (id - 3)) FILTER (WHERE id <> 3) FROM staff;
SELECT DISTINCT ON (team) team, id FROM staff ORDER BY team DESC, pay NULLS FIRST, id;
SELECT DISTINCT boss % 2, team FROM staff ORDER BY 2 USING >, 1 LIMIT 4;
SELECT pay FROM staff ORDER BY pay OFFSET 1 FETCH FIRST 3 ROWS WITH TIES;
SELECT id FROM staff LIMIT -1;

-- Windows
SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w, sum(pay) OVER w FROM staff
WINDOW w AS (PARTITION BY team ORDER BY pay);
SELECT id, lag(pay, 2, 0) OVER w, lead(name, boss) OVER w, ntile(5) OVER w, nth_value(id, 2) OVER w, last_value(team) OVER w FROM staff
WINDOW w AS (ORDER BY id);
SELECT id,
  sum(id) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW),
  count(*) OVER (ORDER BY boss GROUPS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING),
  avg(id) OVER (ORDER BY pay DESC RANGE BETWEEN 11 PRECEDING AND CURRENT ROW EXCLUDE TIES),
  max(id) OVER (ORDER BY hired RANGE BETWEEN interval '3 months' PRECEDING AND interval '1 day' PRECEDING),
  min(id) FILTER (WHERE pay > 0) OVER (ORDER BY boss ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE GROUP)
FROM staff;
SELECT team, sum(sum(pay)) OVER (ORDER BY team), row_number() OVER (ORDER BY grouping(team), team) FROM staff GROUP BY ROLLUP (team);
SELECT id, row_number() OVER () FROM (SELECT id FROM staff ORDER BY hired DESC) sorted;

-- Functions that return sets
SELECT floor, unnest(tags), generate_series(1, floor) FROM teams;
SELECT unnest(tags), count(*), generate_series(1, 2) FROM teams GROUP BY 1;
SELECT floor, u.* FROM teams LEFT JOIN unnest(tags) WITH ORDINALITY u ON true;
SELECT floor, u.* FROM teams, ROWS FROM (unnest(tags), generate_series(2, floor)) WITH ORDINALITY u;
SELECT generate_series(1, generate_series(1, floor)) AS n FROM teams ORDER BY n DESC LIMIT 4;
SELECT month::date, count(id) FROM generate_series(date '2020-01-01', '2020-05-01', '1 month') month
LEFT JOIN staff ON date_trunc('month', hired) = month GROUP BY 1;
SELECT name, k, v FROM staff JOIN unnest(ARRAY[1, 2], ARRAY['x']) u (k, v) ON k = id;
SELECT id, e.* FROM staff, jsonb_each_text(to_jsonb(staff)) e WHERE id = 2;
SELECT (jsonb_each(to_jsonb(teams))).* FROM teams WHERE floor = 1;
SELECT id, r.* FROM staff, jsonb_to_record(jsonb_build_object('a', id, 'b', name)) r (a numeric(4, 1), b text) WHERE id < 3;
SELECT id, j.* FROM staff, JSON_TABLE(jsonb_build_array(id, name), '$[*]' COLUMNS (n FOR ORDINALITY, v text PATH '$')) j WHERE id < 3;

SELECT count(*) FROM staff TABLESAMPLE BERNOULLI (100);
SELECT count(*) FROM staff TABLESAMPLE SYSTEM (0) REPEATABLE (1);
SELECT count(*) FROM staff TABLESAMPLE SYSTEM (101);
SELECT count(*) FROM (
  SELECT id FROM staff TABLESAMPLE BERNOULLI (50) REPEATABLE (7) EXCEPT SELECT id FROM staff TABLESAMPLE BERNOULLI (50) REPEATABLE (7)
) differing;
