-- Unique keys that are partial, on expressions, or whose NULLs match.
CREATE TABLE accounts (id int, mail text, closed date, n int) DISTRIBUTED BY (id);
INSERT INTO accounts VALUES (1, 'a@example.com', '2020-01-01', 0), (2, 'A@example.com', NULL, 1), (3, NULL, NULL, 2);
CREATE UNIQUE INDEX ON accounts (lower(mail));
CREATE UNIQUE INDEX open_mail ON accounts (lower(mail)) WHERE closed IS NULL;
CREATE UNIQUE INDEX shares ON accounts (id, (10 / n)) WHERE n <> 0;
INSERT INTO accounts VALUES (4, 'a@EXAMPLE.com', NULL, 0);
INSERT INTO accounts VALUES (4, 'a@example.com', '2021-01-01', 0), (5, NULL, NULL, 0), (5, NULL, NULL, 0);
INSERT INTO accounts VALUES (6, 'b@example.com', NULL, 0), (7, 'B@example.com', NULL, 0);
INSERT INTO accounts VALUES (8, NULL, NULL, 6), (8, NULL, NULL, 7);
UPDATE accounts SET closed = NULL WHERE id = 1;
UPDATE accounts SET closed = CASE id WHEN 1 THEN NULL ELSE date '2022-01-01' END WHERE id = 2;
UPDATE accounts SET closed = NULL WHERE id = 1;
INSERT INTO accounts SELECT i, i % 2999 || '@example.com' FROM generate_series(101, 3100) i;
INSERT INTO accounts SELECT i, i || '@example.com' FROM generate_series(101, 3100) i;
INSERT INTO accounts VALUES (9, '200@EXAMPLE.com');

INSERT INTO accounts VALUES (9, 'A@EXAMPLE.COM'), (10, 'new@example.com')
  ON CONFLICT (lower(mail)) WHERE closed IS NULL DO UPDATE SET n = accounts.n + 1 RETURNING id, n;
INSERT INTO accounts VALUES (11, 'a@example.com', '2023-01-01'), (12, 'a@example.com', NULL), (13, 'c@', NULL), (14, 'C@', NULL)
  ON CONFLICT DO NOTHING RETURNING id;
INSERT INTO accounts VALUES (15, 'd@'), (16, 'D@') ON CONFLICT (lower(mail)) WHERE closed IS NULL AND id > 0 DO UPDATE SET n = 0;
INSERT INTO accounts VALUES (15, 'd@') ON CONFLICT (lower(mail)) DO NOTHING;
INSERT INTO accounts VALUES (15, 'd@') ON CONFLICT (mail) WHERE closed IS NULL DO NOTHING;
SELECT * FROM accounts WHERE id < 100;

CREATE TABLE settings (owner int, name text, value int, UNIQUE NULLS NOT DISTINCT (owner, name)) DISTRIBUTED BY (owner);
INSERT INTO settings VALUES (NULL, 'a', 1), (1, NULL, 1);
INSERT INTO settings VALUES (NULL, 'a', 2);
INSERT INTO settings VALUES (NULL, 'a', 3), (NULL, NULL, 3) ON CONFLICT (owner, name) DO UPDATE SET value = excluded.value;
SELECT * FROM settings;

CREATE TABLE visits (day int, code text) PARTITION BY RANGE (day) DISTRIBUTED BY (code);
CREATE TABLE visits_1 PARTITION OF visits FOR VALUES FROM (0) TO (10);
CREATE TABLE visits_2 PARTITION OF visits FOR VALUES FROM (10) TO (20);
CREATE UNIQUE INDEX ON visits (day, upper(code));
CREATE UNIQUE INDEX ON visits_2 (length(code));
INSERT INTO visits VALUES (1, 'a'), (2, 'A'), (11, 'a');
INSERT INTO visits VALUES (1, 'A');
INSERT INTO visits VALUES (12, 'b');
INSERT INTO visits VALUES (1, 'A') ON CONFLICT (day, upper(code)) DO UPDATE SET code = 'z' RETURNING *;
ALTER TABLE settings ALTER name TYPE text USING NULL;
SELECT * FROM visits;
