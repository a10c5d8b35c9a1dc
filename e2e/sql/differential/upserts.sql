CREATE TABLE tally (word text PRIMARY KEY, seen int NOT NULL DEFAULT 1 CHECK (seen < 100), note text) DISTRIBUTED BY (word);
CREATE TABLE heard (word text, times int) DISTRIBUTED RANDOMLY;
INSERT INTO heard VALUES ('a', 1), ('b', 2), ('b', 3), ('c', 4), ('d', 5), ('e', NULL);

-- Unique keys
INSERT INTO tally VALUES ('a', 1), ('b', 1);
INSERT INTO tally VALUES ('a', 1);
INSERT INTO tally VALUES ('x', 1), ('x', 2);
INSERT INTO tally VALUES (NULL, 1);
UPDATE tally SET word = 'a';
UPDATE tally SET word = 'b' WHERE word = 'a';
UPDATE tally SET seen = seen + 1;

-- ON CONFLICT
INSERT INTO tally VALUES ('a', 9), ('c', 9), ('c', 8) ON CONFLICT DO NOTHING RETURNING *;
INSERT INTO tally (word) SELECT word FROM heard WHERE word < 'e' ON CONFLICT (word) DO NOTHING;
INSERT INTO tally AS t VALUES ('a', 5), ('f', 6) ON CONFLICT (word) DO UPDATE SET seen = t.seen + excluded.seen
RETURNING word, old.seen, new.seen, old IS NULL;
INSERT INTO tally SELECT word, sum(times) FROM heard WHERE times > 0 GROUP BY word
ON CONFLICT ON CONSTRAINT tally_pkey DO UPDATE SET seen = excluded.seen, note = excluded::text WHERE tally.seen < excluded.seen;
INSERT INTO tally SELECT word, 1 FROM heard ON CONFLICT (word) DO UPDATE SET seen = 0;
INSERT INTO tally VALUES ('new', 1), ('new', 2) ON CONFLICT (word) DO UPDATE SET seen = 0;
INSERT INTO tally VALUES ('new', 1), ('new', 2) ON CONFLICT (word) DO UPDATE SET seen = 0 WHERE false;
INSERT INTO tally VALUES ('a', 1) ON CONFLICT (word) DO UPDATE SET seen = 100;
INSERT INTO tally VALUES ('a', 100) ON CONFLICT DO NOTHING;
INSERT INTO tally VALUES ('a', 1) ON CONFLICT (word) DO UPDATE SET word = 'b';
INSERT INTO tally VALUES ('a', 1) ON CONFLICT (word) DO UPDATE SET word = 'moved';
INSERT INTO tally VALUES ('b', 1) ON CONFLICT (word) DO UPDATE SET (seen, note) = (SELECT count(*), max(word) FROM heard WHERE word = excluded.word);
INSERT INTO tally VALUES ('a', 1) ON CONFLICT (seen) DO NOTHING;
INSERT INTO heard VALUES ('z', 1) ON CONFLICT DO NOTHING;
SELECT * FROM tally;
SELECT seen FROM tally WHERE word = 'moved';

CREATE TABLE codes (id int PRIMARY KEY, code text UNIQUE, zone int UNIQUE) DISTRIBUTED REPLICATED;
INSERT INTO codes VALUES (1, NULL, NULL), (2, NULL, 2), (3, 'c', 3);
INSERT INTO codes VALUES (4, 'd', 2);
INSERT INTO codes VALUES (4, 'c', 4), (5, 'e', NULL), (6, NULL, 6), (7, 'g', 6), (1, 'h', 8) ON CONFLICT DO NOTHING RETURNING id;
INSERT INTO codes VALUES (9, 'c', 9), (10, NULL, 10), (11, NULL, 11) ON CONFLICT (code) DO UPDATE SET id = excluded.id;
INSERT INTO codes VALUES (1, 'z', 20) ON CONFLICT (code) DO NOTHING;
SELECT * FROM codes;

CREATE TABLE readings (meter int, day int, level int, PRIMARY KEY (meter, day)) PARTITION BY LIST (day) DISTRIBUTED BY (meter);
CREATE TABLE readings_1 PARTITION OF readings FOR VALUES IN (1);
CREATE TABLE readings_rest PARTITION OF readings DEFAULT;
INSERT INTO readings VALUES (1, 1, 10), (1, 2, 20);
INSERT INTO readings VALUES (1, 1, 11), (1, 2, 21), (2, 1, 5) ON CONFLICT (day, meter) DO UPDATE SET level = excluded.level;
INSERT INTO readings_1 VALUES (2, 1, 0);
SELECT tableoid::regclass, * FROM readings;

-- MERGE
MERGE INTO tally t USING (SELECT word, sum(times) AS times FROM heard GROUP BY word) h ON t.word = h.word
WHEN MATCHED AND times = 4 THEN DELETE
WHEN MATCHED AND t.word = 'd' THEN DO NOTHING
WHEN MATCHED THEN UPDATE SET seen = seen + times
WHEN NOT MATCHED AND times IS NOT NULL THEN INSERT VALUES (h.word, times)
WHEN NOT MATCHED THEN INSERT (word) VALUES (h.word)
WHEN NOT MATCHED BY SOURCE AND t.word = 'f' THEN UPDATE SET note = 'unheard', word = 'ff'
RETURNING merge_action(), h.*, old.seen, new.seen, t.word;
MERGE INTO tally t USING heard h ON t.word = h.word WHEN MATCHED THEN UPDATE SET seen = 0;
MERGE INTO tally t USING heard h ON t.word = h.word WHEN MATCHED AND times = 3 THEN UPDATE SET seen = 0;
MERGE INTO tally t USING heard h ON false WHEN NOT MATCHED THEN INSERT VALUES (h.word);
MERGE INTO tally t USING heard h ON t.word = h.word WHEN MATCHED THEN DO NOTHING;
MERGE INTO tally t USING (VALUES ('g', 100)) h (word, times) ON t.word = h.word WHEN NOT MATCHED THEN INSERT VALUES (word, times);
MERGE INTO tally t USING heard h ON t.word = h.word WHEN NOT MATCHED BY SOURCE AND seen > 5 THEN DELETE;
MERGE INTO tally t USING heard h JOIN codes c ON c.id = h.times ON t.word = h.word
WHEN MATCHED AND EXISTS (SELECT FROM readings WHERE meter = c.id) THEN UPDATE SET note = (SELECT max(level) FROM readings WHERE meter = c.id);
WITH merged AS (
  MERGE INTO codes USING generate_series(1, 4) n ON id = n
  WHEN MATCHED THEN UPDATE SET code = 'n' || n WHEN NOT MATCHED THEN INSERT VALUES (n, NULL, 100 + n)
  RETURNING merge_action() AS action
)
SELECT action, count(*) FROM merged GROUP BY 1;
MERGE INTO readings r USING codes c ON meter = c.id AND day = 1
WHEN MATCHED THEN UPDATE SET day = 7 WHEN NOT MATCHED AND c.id < 5 THEN INSERT VALUES (c.id, 1, 0);
CREATE VIEW rare AS SELECT word, seen FROM tally WHERE seen < 2;
MERGE INTO rare USING (VALUES ('a'), ('q')) v (word) ON v.word = rare.word
WHEN MATCHED THEN UPDATE SET seen = 50 WHEN NOT MATCHED THEN INSERT VALUES (v.word, 0);
SELECT * FROM tally;
SELECT * FROM codes;
SELECT tableoid::regclass, * FROM readings;

-- A key of an extension's type is compared by that type's own operator.
CREATE EXTENSION citext;
CREATE TABLE mailboxes (address citext PRIMARY KEY, seen int);
INSERT INTO mailboxes VALUES ('Ab', 1);
INSERT INTO mailboxes VALUES ('aB', 2);
INSERT INTO mailboxes VALUES ('AB', 3) ON CONFLICT (address) DO UPDATE SET seen = excluded.seen RETURNING *;
