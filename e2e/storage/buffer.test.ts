// The write buffer: what goes into it, and that everything else sees what is there.
import { expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const db = useDatabase();

const fileCount = (table: string) =>
  value(db.damson, "SELECT count(*) FROM pg_damson.live_stripes(pg_damson.family($1::regclass))", [table]);

async function onBoth(sql: string) {
  const outcome = (client: typeof db.damson) => rows(client, sql).catch(({ code }) => code);
  expect(await outcome(db.damson), sql).toEqual(await outcome(db.oracle));
}

it("takes small writes of every kind without a file, and gives the same values after a flush", async () => {
  await db.damson.query("BEGIN");
  await onBoth(`
    CREATE TYPE mood AS ENUM ('low', 'high');
    CREATE TABLE kinds (k numeric, c char(4), f float8, d numeric(9, 2), t text, b bytea, at timestamptz, i interval,
                        a int[], j jsonb, m mood, ip inet, PRIMARY KEY (k, c));
    INSERT INTO kinds VALUES (1.0, 'a', '-0', 1.5, E'é"\\\\😀', '\\x00ff', '0044-03-15 BC', '1 mon -2 hours', '{1,NULL}', '{"a": 1.50}', 'high', '::1'),
      (2e40, 'b ', 'NaN', NULL, '', '', 'infinity', '0', '{}', 'null', 'low', NULL), (30, '', 1e-300, -7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    INSERT INTO kinds SELECT k + 100, c, f, d, t, b, at, i, a, j, m, ip FROM kinds;
    UPDATE kinds SET d = d * 2, t = t || 'x' WHERE k = 1.000 AND c = 'a  ';
    INSERT INTO kinds (k, c) VALUES (30.00, ' '), (3, '') ON CONFLICT (k, c) DO UPDATE SET m = 'low';
    DELETE FROM kinds WHERE k = 130 RETURNING *`);
  expect(await fileCount("kinds")).toBe("0");
  await db.damson.query("COMMIT");
  for (const step of ["SELECT", "VACUUM kinds"]) {
    await onBoth(step);
    await onBoth("SELECT * FROM kinds ORDER BY k");
    await onBoth("INSERT INTO kinds (k, c) VALUES (1.00, 'a ')");
    await onBoth("UPDATE kinds SET f = f WHERE k = 1 AND c = 'a' RETURNING *");
  }
  expect(await fileCount("kinds")).not.toBe("0");
});

it("refuses at once a value that no stripe could hold, or flushes it", async () => {
  await db.damson.query("CREATE TABLE odd (id int, d numeric(5, 2), i interval, day date, a int[])");
  let stored = 0;
  for (const [column, text] of [
    ["d", "NaN"],
    ["i", "infinity"],
    ["day", "5874897-12-31"],
    ["a", "{{1},{2}}"],
  ]) {
    const outcome = await db.damson
      .query(`INSERT INTO odd (id, ${column}) VALUES (1, '${text}')`)
      .catch((error) => error);
    if (outcome.code === undefined) stored++;
    else expect(outcome.code).toBe("0A000");
  }
  await db.damson.query("VACUUM odd");
  expect(await rows(db.damson, "SELECT * FROM odd")).toHaveLength(stored);
});

it("words a violated constraint as PostgreSQL does", async () => {
  await onBoth("CREATE TABLE checked (n int NOT NULL CHECK (n > 0))");
  for (const given of ["0", "NULL"]) {
    const [actual, expected] = await Promise.all(
      [db.damson, db.oracle].map(async (client) => {
        const failure = await client.query(`INSERT INTO checked VALUES (${given})`).catch((error) => error);
        return ["code", "message", "where", "table", "column", "constraint"].map((field) => failure[field]);
      }),
    );
    expect(actual).toEqual(expected);
  }
});

it("follows changes of definition", async () => {
  await onBoth("CREATE TABLE shaped (a int, b int, c text); INSERT INTO shaped VALUES (1, 1, 'x'), (2, 1, 'y')");
  for (const sql of [
    "ALTER TABLE shaped ADD UNIQUE (a), ADD CHECK (b > 1)",
    "ALTER TABLE shaped DROP b, ADD d int DEFAULT 7",
    "ALTER TABLE shaped ALTER d TYPE text",
    "ALTER TABLE shaped ADD PRIMARY KEY (a)",
    "ALTER TABLE shaped DROP a, ADD a serial",
    "TRUNCATE shaped",
  ]) {
    await onBoth("UPDATE shaped SET c = c || '.' WHERE a = 1");
    await onBoth(sql);
    await onBoth("INSERT INTO shaped (a) SELECT count(*) + 10 FROM shaped; SELECT c FROM shaped ORDER BY c");
  }
});

it("takes a load's scattered rows, and leaves files to the partitions that get many", async () => {
  await db.damson.query(`
    BEGIN;
    CREATE TABLE days (id int, day int, PRIMARY KEY (id, day)) DISTRIBUTED BY (id) PARTITION BY RANGE (day) (START (0) END (40) EVERY (1));
    INSERT INTO days SELECT n, CASE WHEN n <= 2000 THEN n % 40 ELSE 0 END FROM generate_series(1, 5000) n`);
  expect(await fileCount("days")).toBe("3");
  await db.damson.query("DELETE FROM days WHERE id % 2 = 0; ANALYZE days; COMMIT");
  expect(await rows(db.damson, "SELECT count(*), sum(id), count(DISTINCT day) FROM days")).toEqual([
    ["2500", "6250000", "21"],
  ]);
  expect(await value(db.damson, "SELECT reltuples FROM pg_class WHERE oid = 'days'::regclass")).toBe("2500");
  await expect(
    db.damson.query("INSERT INTO days SELECT n, n % 40 FROM generate_series(1999, 4000) n"),
  ).rejects.toMatchObject({ code: "23505" });
});

it("is emptied by a long transaction itself", async () => {
  await db.damson.query("BEGIN; CREATE TABLE long (n int)");
  await db.damson.query("INSERT INTO long SELECT generate_series(1, 1000); DELETE FROM long WHERE n = 1;".repeat(11));
  expect(await value(db.damson, "SELECT count(*) < 2000 FROM pg_damson.buffer WHERE relation = 'long'::regclass")).toBe(
    "t",
  );
  expect(await rows(db.damson, "COMMIT; SELECT count(*), min(n) FROM long")).toEqual([["10989", "2"]]);
});

it("carries any text, whatever the client's encoding", async () => {
  const latin = await db.connect();
  await db.damson.query("CREATE TABLE words (id int PRIMARY KEY, word text); INSERT INTO words VALUES (1, 'слива')");
  await latin.query("SET client_encoding = LATIN1; UPDATE words SET word = word || '!' WHERE id = 1");
  expect(await value(db.damson, "SELECT word FROM words")).toBe("слива!");
});
