import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startTestCluster, task, type TestCluster } from "../../coordinator/data/cluster/testing/test-cluster.ts";
import { RAISED_ERROR_PREFIX } from "../../proto/errors.ts";
import { quoteEngineLiteral } from "../../proto/quote.ts";
import { COORDINATOR, type Task } from "../../proto/task.ts";
import { translateError } from "./errors.ts";

let cluster: TestCluster;
beforeAll(
  async () => void (cluster = await startTestCluster(1, { scratchLimit: 20e6, memoryLimit: 100e6, threads: 2 })),
);
afterAll(() => cluster.stop());

const run = (given: Task) => cluster.query((query) => query.on(0).run(given));
const evaluate = (sql: string) => run(task(`SELECT ${sql} AS v FROM range(1)`, { v: "" }));

test.each([
  ["1 // range", "22012", "division by zero"],
  ["1 % range", "22012", "division by zero"],
  ["(range + 32767)::SMALLINT + 1::SMALLINT", "22003", "smallint out of range"],
  ["(range + 2147483647)::INTEGER * 2", "22003", "integer out of range"],
  ["range - 9223372036854775807 - 2", "22003", "bigint out of range"],
  ["abs((range - 2147483648)::INTEGER)", "22003", "integer out of range"],
  ["-((range - 2147483648)::INTEGER)", "22003", "integer out of range"],
  ["(range + 70000)::SMALLINT", "22003", "smallint out of range"],
  ["(range + 1e30)::BIGINT", "22003", "bigint out of range"],
  ["(range + 99999999999.5)::INTEGER", "22003", "integer out of range"],
  [
    "('No space left on device' || range)::INTEGER",
    "22P02",
    'invalid input syntax for type integer: "No space left on device0"',
  ],
  ["TIMESTAMP '294246-01-01' + to_years(range::INTEGER + 5)", "22008", "timestamp out of range"],
  ["(SELECT * FROM range(2))", "21000", "more than one row returned by a subquery used as an expression"],
])("%s fails as in PostgreSQL", (sql, code, message) => expect(evaluate(sql)).rejects.toMatchObject({ code, message }));

// Generated SQL checks a user's precision itself, so this is a value that PostgreSQL could have held.
test.each(["1234.5", "1234", "1e30"])("%s is refused where it outgrows its decimal", (number) =>
  expect(evaluate(`(range + ${number})::DECIMAL(3,1)`)).rejects.toMatchObject({ code: "0A000" }),
);

test("an error that the SQL raises keeps all its fields, however long", async () => {
  const data = { code: "23502", message: "null value\n\nLINE 1: é", detail: "x".repeat(100_000), column: "a" };
  const failure = await evaluate(`error(${quoteEngineLiteral(RAISED_ERROR_PREFIX + JSON.stringify(data))})`).catch(
    (error) => error,
  );
  expect(failure.toData()).toEqual(data);
});

test("a full disk is 53100, whoever meets it", () => {
  for (const text of [
    'IO Error: Could not write file "f": No space left on device',
    "ENOSPC: no space left on device, write",
  ]) {
    expect(translateError(new Error(text), "segment 1")).toMatchObject({
      code: "53100",
      fields: { detail: `On segment 1: ${text}` },
    });
  }
});

test("a query that outgrows memory or scratch space fails alone", async () => {
  await expect(evaluate("(SELECT len(list(range)) FROM range(100000000))")).rejects.toMatchObject({ code: "53200" });
  const endless = task(
    "SELECT hash(range) AS a FROM range(1000000000000)",
    { a: "UBIGINT" },
    { kind: "spool", spool: "s", targets: [0], routed: false },
  );
  await expect(run(endless)).rejects.toMatchObject({ code: "53100", message: "out of scratch space" });
  expect((await evaluate("42")).rows).toEqual([["42"]]);
  await expect.poll(cluster.scratchFiles).toEqual([]);
});

test("SQL cannot reach files outside scratch space and stripes", async () => {
  const stamp = quoteEngineLiteral(join(cluster.segments[0].dataDirectory, "segment.json"));
  await expect(evaluate(`(SELECT content FROM read_text(${stamp}))`)).rejects.toMatchObject({ code: "42501" });
});

test("a task's time zone does not outlast it", async () => {
  const hour = task("SELECT hour(TIMESTAMPTZ '2024-01-01 00:00:00+00') AS v", { v: "" });
  expect((await run({ ...hour, timeZone: "Asia/Tokyo" })).rows).toEqual([["9"]]);
  expect((await run(hour)).rows).toEqual([["0"]]);
});

test("a profile counts the rows that pass each LIMIT", async () => {
  const { profile } = await run({
    ...task("FROM (SELECT range AS v FROM range(100) WHERE range % 10 = 0 LIMIT 50)", { v: "" }),
    profile: true,
  });
  expect(profile).toMatchObject([{ limit: 50, rows: 10 }]);
  expect((await evaluate("1")).profile).toEqual([]);
});

test.each([0, COORDINATOR].flatMap((node) => [0, 3, 400_000].map((rows) => [node, rows])))(
  "node %i streams %i rows of bytes in order",
  (node, rows) =>
    cluster.query(async (query) => {
      const inputs = { t: { kind: "query", sql: `SELECT range AS n FROM range(${rows})` } as const };
      const writing = query
        .on(node)
        .run(task("SELECT n AS b FROM t ORDER BY n DESC", { b: "BLOB" }, { kind: "bytes", file: "out" }, inputs));
      const chunks = [];
      for await (const chunk of query.on(node).readFile("out")) chunks.push(chunk);
      const expected = Array.from({ length: rows }, (_, index) => `"${rows - 1 - index}"\n`).join("");
      expect(Buffer.concat(chunks).toString() === expected).toBe(true);
      expect((await writing).rowCount).toBe(rows);
    }),
);

test("a reader gets bytes before the task ends, and then its error", () =>
  cluster.query(async (query) => {
    const sql = "SELECT encode((1 // (3000000 - range))::VARCHAR) AS b FROM range(4000000)";
    query
      .on(0)
      .run(task(sql, { b: "BLOB" }, { kind: "bytes", file: "out" }))
      .catch(() => undefined);
    let bytes = 0;
    const reading = async () => {
      for await (const chunk of query.on(0).readFile("out")) bytes += chunk.length;
    };
    await expect(reading()).rejects.toMatchObject({ code: "22012" });
    expect(bytes).toBeGreaterThan(0);
  }));

test("a written file can be read by SQL", () =>
  cluster.query(async (query) => {
    const path = await query.on(0).writeFile("rows.json", Buffer.from("hello"));
    const { rows } = await query
      .on(0)
      .run(task(`SELECT content AS v FROM read_text(${quoteEngineLiteral(path)})`, { v: "" }));
    expect(rows).toEqual([["hello"]]);
  }));
