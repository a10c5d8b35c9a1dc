// Concurrent schedules, which must give PostgreSQL's waits, rows and errors.
import { beforeAll, describe, expect, it } from "vitest";
import { useDatabase } from "../testing/database.ts";
import { openSessions, runSchedule, type Sessions } from "./schedule.ts";

const db = useDatabase();
let servers: Sessions[];

const TABLES = `
  CREATE TABLE t (id int PRIMARY KEY, n int);
  CREATE TABLE u (id text PRIMARY KEY, n int);
  CREATE TABLE p (id int, n int) PARTITION BY LIST (n);
  CREATE TABLE p0 PARTITION OF p FOR VALUES IN (0);
  CREATE TABLE p1 PARTITION OF p DEFAULT;
  CREATE TABLE parent (id int PRIMARY KEY, n int);
  CREATE TABLE child (id int REFERENCES parent ON DELETE CASCADE);
  CREATE TABLE holder (id int REFERENCES parent, strictly int REFERENCES parent ON DELETE RESTRICT);
  CREATE VIEW v AS SELECT n, id FROM t WHERE n >= 0`;
const SETUP = `
  TRUNCATE t, u, p, parent, child, holder;
  INSERT INTO parent VALUES (1, 0), (2, 0), (3, 0), (4, 0);
  INSERT INTO holder VALUES (3, 4);
  INSERT INTO t VALUES (1, 0), (2, 0), (3, 0);
  INSERT INTO u VALUES ('a', 0), ('b', 0);
  INSERT INTO p VALUES (1, 0), (2, 0)`;
const RESULT =
  "SELECT 't', id::text, n FROM t UNION ALL SELECT 'u', * FROM u UNION ALL SELECT 'p', id::text, n FROM p UNION ALL SELECT 'c', id::text, 0 FROM child ORDER BY 1, 2, 3";

const RC = ["READ COMMITTED"];
const BOTH = [...RC, "REPEATABLE READ"];
const ALL = [...BOTH, "SERIALIZABLE"];
const upsert = (id: number) =>
  `INSERT INTO t VALUES (${id}, 1) ON CONFLICT (id) DO UPDATE SET n = t.n + 10 RETURNING n`;
const merge = (id: number) =>
  `MERGE INTO t USING (VALUES (${id})) s (key) ON id = key WHEN MATCHED THEN UPDATE SET n = n + 10 WHEN NOT MATCHED THEN INSERT VALUES (key, 1)`;
const claim = (state: number) =>
  `UPDATE t SET n = ${state} WHERE id = (SELECT id FROM t WHERE n = 0 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id`;

/** Sessions 1 and 2 begin with a snapshot and commit at the end. `ID` is the key, as it is or hidden in a sum. */
const SCHEDULES: [name: string, levels: string[], steps: string][] = [
  [
    "a child, and then its parent's removal",
    BOTH,
    "1 INSERT INTO child VALUES (1) | 2 UPDATE parent SET n = 1 | 2 DELETE FROM parent WHERE ID = 1",
  ],
  [
    "a parent's removal, and then a child",
    BOTH,
    "1 DELETE FROM parent WHERE ID = 1 | 2 INSERT INTO child VALUES (2) | 2 INSERT INTO child VALUES (1)",
  ],
  ["a child's removal, and then its parent's", BOTH, "1 DELETE FROM holder | 2 DELETE FROM parent WHERE ID = 3"],
  ["the same under RESTRICT", RC, "1 DELETE FROM holder | 2 DELETE FROM parent WHERE ID = 4"],
  [
    "a child's removal that is rolled back",
    RC,
    "1 DELETE FROM holder | 2 DELETE FROM parent WHERE ID = 3 | 1 ROLLBACK",
  ],
  [
    "different rows",
    BOTH,
    `1 UPDATE t SET n = 1 WHERE ID = 1 | 2 DELETE FROM t WHERE ID = 2 | 1 ${upsert(3)} | 2 ${upsert(4)} | 1 ${merge(5)} | 2 INSERT INTO t VALUES (6, 0) | 1 INSERT INTO t VALUES (7, 0)`,
  ],
  [
    "one row",
    ALL,
    "1 UPDATE t SET n = n + 1 WHERE ID = 1 | 2 UPDATE t SET n = n + 10 WHERE ID = 1 RETURNING n | 1 COMMIT",
  ],
  [
    "one row, rolled back",
    ALL,
    "1 UPDATE t SET n = n + 1 WHERE ID = 1 | 2 UPDATE t SET n = n + 10 WHERE ID = 1 | 1 ROLLBACK",
  ],
  [
    "a row changed and flushed",
    BOTH,
    "3 UPDATE t SET n = 5 WHERE ID = 1 | 3 VACUUM t | 2 UPDATE t SET n = n + 1 WHERE ID = 2 | 1 UPDATE t SET n = n + 1 WHERE ID = 1",
  ],
  [
    "a deleted row",
    BOTH,
    "1 DELETE FROM t WHERE ID = 1; INSERT INTO t VALUES (1, 7) | 2 UPDATE t SET n = 10 WHERE ID = 1 | 1 COMMIT",
  ],
  [
    "only the rows first found",
    RC,
    "1 UPDATE t SET n = 1 - id WHERE ID < 3 | 1 COMMIT; BEGIN; UPDATE t SET n = n + 1 WHERE ID < 3 | 2 DELETE FROM t WHERE n = 0 RETURNING id | 1 COMMIT",
  ],
  ["a row with a new key", RC, "1 UPDATE t SET id = 40 WHERE ID = 1 | 2 UPDATE t SET n = n + 1 WHERE n = 0 | 1 COMMIT"],
  [
    "subqueries as they were",
    RC,
    "1 UPDATE t SET n = 5; UPDATE u SET n = 3 | 2 UPDATE t SET n = n + (SELECT sum(n) FROM u) WHERE ID = 1 | 1 COMMIT",
  ],
  ["a row in another partition", RC, "1 UPDATE p SET n = 1 WHERE ID = 1 | 2 DELETE FROM p WHERE ID = 1 | 1 COMMIT"],
  [
    "a savepoint",
    RC,
    "1 SAVEPOINT s; DELETE FROM t WHERE ID = 1 | 2 UPDATE t SET n = 2 WHERE ID = 1 | 1 ROLLBACK TO s",
  ],
  [
    "one key",
    BOTH,
    "1 INSERT INTO u VALUES ('c', 1) | 2 INSERT INTO u VALUES ('d', 2) | 2 INSERT INTO u VALUES ('c', 2) | 1 COMMIT",
  ],
  ["one key, freed", RC, "1 DELETE FROM t WHERE ID = 1 | 2 INSERT INTO t VALUES (1, 2) | 1 COMMIT"],
  ["one key, kept", RC, "1 DELETE FROM t WHERE ID = 1 | 2 INSERT INTO t VALUES (1, 2) | 1 ROLLBACK"],
  ["upserts of a new key", ALL, `1 ${upsert(4)} | 2 ${upsert(4)} | 1 COMMIT`],
  ["an upsert of a deleted row", RC, `1 DELETE FROM t WHERE ID = 1 | 2 ${upsert(1)} | 1 COMMIT`],
  [
    "DO NOTHING",
    BOTH,
    "1 INSERT INTO t VALUES (4, 1) | 2 INSERT INTO t VALUES (4, 2), (5, 2) ON CONFLICT DO NOTHING | 1 COMMIT",
  ],
  ["MERGE of a new key", ["REPEATABLE READ"], `1 INSERT INTO t VALUES (4, 0) | 2 ${merge(4)} | 1 COMMIT`],
  [
    "DO NOTHING beside a delete",
    RC,
    "1 DELETE FROM t WHERE ID = 1 | 2 INSERT INTO t VALUES (1, 2), (2, 2) ON CONFLICT DO NOTHING | 1 COMMIT | 3 DELETE FROM t WHERE ID = 2",
  ],
  [
    "DO UPDATE of no row",
    RC,
    "1 UPDATE t SET n = 1 WHERE ID = 1 | 2 INSERT INTO t VALUES (1, 2), (2, 2) ON CONFLICT (id) DO UPDATE SET n = 5 WHERE t.n = 1 | 1 COMMIT | 3 DELETE FROM t WHERE ID = 2 | 2 COMMIT",
  ],
  [
    "a volatile condition",
    RC,
    "1 SELECT * FROM t WHERE ID = 1 AND random() >= 0 FOR UPDATE | 2 DELETE FROM t WHERE ID = 2 | 1 UPDATE t SET n = 5 WHERE ID = 1 | 2 SELECT * FROM t WHERE n < 1 + random() FOR SHARE | 1 COMMIT",
  ],
  ["MERGE", BOTH, `1 UPDATE t SET n = 1 WHERE ID = 1 | 2 ${merge(1)} | 1 COMMIT`],
  [
    "FOR UPDATE",
    BOTH,
    "1 UPDATE t SET n = 1 WHERE ID = 1 | 2 SELECT * FROM t WHERE ID = 2 FOR UPDATE | 2 SELECT * FROM t WHERE ID = 1 FOR UPDATE | 1 COMMIT",
  ],
  [
    "FOR UPDATE over an outer join",
    RC,
    "1 SELECT t.id, p.id FROM t LEFT JOIN p USING (id) ORDER BY 1 OFFSET 1 FOR UPDATE OF t | 2 DELETE FROM p | 2 DELETE FROM t WHERE ID = 1 | 1 COMMIT",
  ],
  [
    "FOR UPDATE with a limit",
    RC,
    "1 UPDATE t SET n = 1 WHERE ID = 1 | 2 SELECT * FROM t WHERE n = 0 ORDER BY id LIMIT 1 FOR UPDATE | 1 COMMIT | 3 DELETE FROM t WHERE ID = 3",
  ],
  [
    "a lock alone",
    BOTH,
    "1 SELECT * FROM v WHERE ID = 1 FOR UPDATE | 2 DELETE FROM t WHERE ID = 2 | 2 DELETE FROM t WHERE ID = 1 | 1 COMMIT",
  ],
  [
    "shared locks",
    BOTH,
    "1 SELECT * FROM t WHERE ID = 1 FOR SHARE | 2 SELECT * FROM t WHERE ID = 1 FOR SHARE | 2 UPDATE t SET n = 1 WHERE ID = 1 | 1 COMMIT",
  ],
  [
    "a key's lock",
    BOTH,
    "1 UPDATE t SET n = 1 WHERE ID = 1 | 2 SELECT * FROM t WHERE ID = 1 FOR KEY SHARE | 1 UPDATE t SET id = 9 WHERE ID = 1 | 2 COMMIT",
  ],
  [
    "NOWAIT",
    RC,
    "1 SELECT FROM t JOIN u ON u.id = 'a' WHERE t.id = 1 FOR UPDATE OF u | 2 SELECT * FROM t ORDER BY id FOR UPDATE NOWAIT | 2 SELECT * FROM u FOR SHARE NOWAIT",
  ],
  [
    "a queue",
    BOTH,
    `1 ${claim(1)} | 2 ${claim(2)} | 3 SELECT * FROM t FOR UPDATE SKIP LOCKED | 1 ${claim(1)} | 2 ${claim(2)}`,
  ],
  [
    "a deadlock",
    RC,
    "1 SET LOCAL deadlock_timeout = '1h'; DELETE FROM t WHERE ID = 1 | 2 DELETE FROM t WHERE ID = 2 | 1 DELETE FROM t WHERE ID = 2 | 2 SET LOCAL deadlock_timeout = '10ms'; DELETE FROM t WHERE ID = 1",
  ],
  [
    "a large write first",
    BOTH,
    "3 INSERT INTO t SELECT generate_series(10, 1500), 0 | 1 COMMIT; BEGIN; UPDATE t SET n = n + 1 | 2 UPDATE t SET n = n + 10 WHERE ID = 1 | 1 COMMIT | 3 DELETE FROM t WHERE n = 1",
  ],
  [
    "a large write second",
    BOTH,
    "1 COMMIT; INSERT INTO t SELECT generate_series(10, 1500), 0 | 1 BEGIN; UPDATE t SET n = 10 WHERE ID = 1 | 2 UPDATE t SET n = n + 1 | 1 COMMIT | 2 COMMIT | 3 DELETE FROM t WHERE id > 3",
  ],
  [
    "few rows and then many",
    BOTH,
    "1 DELETE FROM t WHERE ID = 1 | 2 DELETE FROM t WHERE ID = 2 | 1 INSERT INTO t SELECT generate_series(10, 1200), 1 | 2 INSERT INTO t SELECT generate_series(2000, 3200), 2 | 1 DELETE FROM t WHERE n = 1 AND id > 10 | 2 UPDATE t SET n = 3 WHERE n = 2 | 2 DELETE FROM t WHERE id > 2000",
  ],
  [
    "write skew",
    ALL,
    "1 SELECT sum(n) FROM t | 2 SELECT sum(n) FROM t | 1 UPDATE t SET n = 1 WHERE ID = 1 | 2 UPDATE t SET n = 1 WHERE ID = 2",
  ],
  [
    "write skew by absent keys",
    ALL,
    "1 SELECT * FROM t WHERE ID = 8 | 2 SELECT * FROM t WHERE ID = 9 | 1 INSERT INTO t VALUES (9, 0) | 2 INSERT INTO t VALUES (8, 0)",
  ],
  [
    "no table in common",
    ALL,
    "1 SELECT sum(n) FROM t | 2 SELECT sum(n) FROM u | 1 UPDATE t SET n = 1 WHERE ID = 1 | 2 UPDATE u SET n = 1 | 3 VACUUM t, u | 1 SELECT sum(n) FROM t | 2 INSERT INTO u VALUES ('c', 1)",
  ],
  [
    "no table in common, with large writes",
    ["SERIALIZABLE"],
    "1 SELECT sum(n) FROM t | 2 SELECT sum(n) FROM p | 1 INSERT INTO t SELECT generate_series(10, 1500), 0 | 2 INSERT INTO p SELECT generate_series(10, 1500), 0 | 1 DELETE FROM t WHERE id > 1 | 2 DELETE FROM p WHERE id > 1",
  ],
];

beforeAll(async () => {
  for (const client of [db.damson, db.oracle]) await client.query(TABLES);
  servers = await Promise.all([db.url, db.oracleUrl].map((url) => openSessions(() => db.connect(url), 3)));
});

describe.each([
  ["buffered rows, by key", "", "id"],
  ["flushed rows, by a scan", "VACUUM t, u, p", "id + 0"],
])("%s", (_, flush, key) => {
  it.each(SCHEDULES.flatMap(([name, levels, steps]) => levels.map((level) => [name, level, steps])))(
    "%s, under %s",
    async (_, level, steps) => {
      const begin = `BEGIN ISOLATION LEVEL ${level}; SELECT 1`;
      const all = `1 ${begin} | 2 ${begin} | ${steps} | 1 COMMIT | 2 COMMIT | 3 ${RESULT}`.replaceAll(/\bID\b/g, key);
      const schedule = all.split(" | ").map((step) => [Number(step[0]), step.slice(2)] as const);
      const [actual, expected] = await Promise.all(
        servers.map(async (sessions) => {
          for (const sql of [SETUP, flush]) await sessions.watcher.query(sql);
          return runSchedule(sessions, schedule);
        }),
      );
      expect(actual).toEqual(expected);
    },
  );
});
