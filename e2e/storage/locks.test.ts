import type pg from "pg";
import { beforeAll, beforeEach, describe, expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const db = useDatabase();
let first: pg.Client;
let second: pg.Client;
let secondPid: string | null;

/** Starts a statement in the second session, and returns once it waits for a lock. */
async function blocked(sql: string) {
  const outcome = second.query(sql).then(
    ({ rowCount }) => rowCount,
    ({ code }) => code,
  );
  await expect
    .poll(() => value(db.damson, "SELECT cardinality(pg_blocking_pids($1))", [secondPid]), { timeout: 30_000 })
    .toBe("1");
  return { outcome };
}

beforeAll(async () => {
  [first, second] = [await db.connect(), await db.connect()];
  secondPid = await value(second, "SELECT pg_backend_pid()");
});

beforeEach(async () => {
  for (const client of [first, second]) await client.query("ROLLBACK");
  await db.damson.query(`
    DROP TABLE IF EXISTS keyed, split, split_1_prt_1;
    CREATE TABLE keyed (id int PRIMARY KEY, n int);
    CREATE TABLE split (id int, part int) DISTRIBUTED BY (id) PARTITION BY RANGE (part) (START (1) END (3) EVERY (1));
    INSERT INTO keyed VALUES (1, 0), (2, 0);
    INSERT INTO split VALUES (1, 1), (2, 2)`);
});

describe("concurrent writers", () => {
  it("lose no update under READ COMMITTED", async () => {
    await first.query("BEGIN; UPDATE keyed SET n = n + 1");
    const { outcome } = await blocked("UPDATE keyed SET n = n + 10");
    await first.query("COMMIT");
    expect(await outcome).toBe(2);
    expect(await value(first, "SELECT sum(n) FROM keyed")).toBe("22");
  });

  it("do not keep a table of many stripes from being merged by holding it for a second", async () => {
    await db.damson.query("CREATE TABLE piled AS SELECT generate_series(1, 2000) AS n DISTRIBUTED REPLICATED");
    await first.query("BEGIN; DELETE FROM piled");
    await second.query("INSERT INTO piled SELECT generate_series(1, 1100);".repeat(10));
    await Promise.all([second.query("VACUUM piled"), first.query("SELECT pg_sleep(1); COMMIT")]);
    const sql = "SELECT count(*), sum(rows) FROM pg_damson.stripe_sizes(ARRAY['piled'::regclass::oid])";
    expect(await rows(second, sql)).toEqual([["1", "11000"]]);
  });

  it("get 40001 under REPEATABLE READ, and keep their snapshot until then", async () => {
    await second.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM keyed");
    await first.query("DELETE FROM keyed WHERE id = 1; INSERT INTO split VALUES (3, 1)");
    expect(await rows(second, "SELECT (SELECT count(*) FROM keyed), (SELECT count(*) FROM split)")).toEqual([
      ["2", "2"],
    ]);
    await expect(second.query("UPDATE keyed SET n = 1")).rejects.toMatchObject({ code: "40001" });
  });

  it.each([
    ["COMMIT", "", "23505"],
    ["ROLLBACK", "", 1],
    ["COMMIT", "ON CONFLICT DO NOTHING", 0],
  ])("after %s of the same key, an insert %s gives %s", async (end, clause, expected) => {
    await first.query("BEGIN; INSERT INTO keyed VALUES (3, 0)");
    const { outcome } = await blocked(`INSERT INTO keyed VALUES (3, 1) ${clause}`);
    await first.query(end);
    expect(await outcome).toBe(expected);
    expect(await value(first, "SELECT count(*) FROM keyed WHERE id = 3")).toBe("1");
  });

  it("cannot repeat a key that their snapshot does not show", async () => {
    await second.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM keyed");
    await first.query("INSERT INTO keyed VALUES (3, 0)");
    await expect(second.query("INSERT INTO keyed VALUES (3, 1)")).rejects.toMatchObject({ code: "23505" });
  });

  it("do not hold up readers, plain inserts or other partitions", async () => {
    await first.query(
      "BEGIN; UPDATE split SET id = 10 WHERE part = 1; INSERT INTO split VALUES (5, 2); DELETE FROM keyed",
    );
    await second.query(
      "BEGIN; SET LOCAL lock_timeout = '10s'; INSERT INTO split VALUES (6, 1); DELETE FROM split WHERE part = 2",
    );
    expect(await value(second, "SELECT count(*) FROM keyed")).toBe("2");
    for (const client of [first, second]) await client.query("COMMIT");
    expect(await rows(first, "SELECT id FROM split ORDER BY id")).toEqual([["5"], ["6"], ["10"]]);
  });

  it("do not hold up other partitions of a table with a key", async () => {
    await first.query("ALTER TABLE split ADD PRIMARY KEY (id, part)");
    await first.query("BEGIN; UPDATE split SET id = 10 WHERE part = 1");
    await second.query(`
      SET LOCAL lock_timeout = '10s'; TRUNCATE split_1_prt_2;
      INSERT INTO split VALUES (3, 2); UPDATE split SET id = 4 WHERE part = 2`);
    expect(await rows(first, "SELECT id FROM split ORDER BY id")).toEqual([["4"], ["10"]]);
  });

  it("make FOR UPDATE wait inside CREATE TABLE AS", async () => {
    await first.query("BEGIN; DELETE FROM keyed WHERE id = 1");
    const { outcome } = await blocked("CREATE TEMP TABLE claimed AS SELECT * FROM keyed FOR UPDATE");
    await first.query("COMMIT");
    expect(await outcome).toBe(1);
  });

  it("hear of a deadlock", async () => {
    await first.query("BEGIN; UPDATE keyed SET n = 1");
    await second.query("BEGIN; SET LOCAL deadlock_timeout = '1h'; DELETE FROM split");
    const { outcome } = await blocked("UPDATE keyed SET n = 2");
    await expect(first.query("SET LOCAL deadlock_timeout = '10ms'; DELETE FROM split")).rejects.toMatchObject({
      code: "40P01",
    });
    expect(await outcome).toBe(2);
  });

  it("get 40001 for write skew under SERIALIZABLE", async () => {
    for (const client of [first, second])
      await client.query("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM split");
    await first.query("INSERT INTO split VALUES (7, 1); COMMIT");
    await expect(second.query("INSERT INTO split VALUES (8, 1); COMMIT")).rejects.toMatchObject({ code: "40001" });
  });
});

describe("a change of definition", () => {
  it.each(["ALTER TABLE split SET DISTRIBUTED RANDOMLY", "ALTER TABLE split ADD CHECK (id > 0)", "TRUNCATE split"])(
    "fails with 40001 rather than miss rows that its snapshot does not show: %s",
    async (sql) => {
      await second.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
      await first.query("INSERT INTO split VALUES (-1, 1)");
      await expect(second.query(sql)).rejects.toMatchObject({ code: "40001" });
    },
  );

  it.each([
    ["ALTER TABLE split ALTER id TYPE text", "SELECT * FROM split"],
    ["ALTER TABLE split ADD more int DEFAULT 1", "SELECT * FROM split"],
    ["ALTER TABLE split SET DISTRIBUTED BY (part)", "INSERT INTO split VALUES (9, 1)"],
    ["ALTER TABLE split ADD CHECK (id < 9) NOT VALID", "INSERT INTO split VALUES (9, 1)"],
    ["ALTER TABLE split DETACH PARTITION split_1_prt_1", "INSERT INTO split VALUES (9, 1)"],
  ])("%s gives 40001 to an older snapshot's %s", async (change, statement) => {
    await second.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    await first.query(change);
    await expect(second.query(statement)).rejects.toMatchObject({ code: "40001" });
  });

  it("of a domain waits for those who store its values", async () => {
    await first.query("CREATE DOMAIN amount AS int; ALTER TABLE split ADD paid amount");
    await first.query("BEGIN; INSERT INTO split VALUES (3, 1, -1)");
    const { outcome } = await blocked("ALTER DOMAIN amount ADD CHECK (VALUE > 0)");
    await first.query("COMMIT");
    expect(await outcome).toBe("23514");
  });

  it("of a partition waits for those who write through its parent", async () => {
    await first.query("BEGIN; INSERT INTO split VALUES (-1, 1)");
    const { outcome } = await blocked("ALTER TABLE split_1_prt_1 ADD CHECK (id > 0)");
    await first.query("COMMIT");
    expect(await outcome).toBe("23514");
  });
});
