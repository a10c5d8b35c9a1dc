import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  columnsOf,
  metricValue,
  startTestCluster,
  task,
  type TestCluster,
} from "../../coordinator/data/cluster/testing/test-cluster.ts";
import { COORDINATOR } from "../../proto/task.ts";
import { measureFolder } from "./scratch.ts";

let test3: TestCluster;
beforeAll(async () => void (test3 = await startTestCluster(3)));
afterAll(() => test3.stop());

const spool = (targets: number[], routed = false) => ({ kind: "spool", spool: "m", targets, routed }) as const;
const from = (types: Record<string, string>) => ({
  m: { kind: "spool", spool: "m", columns: columnsOf(types) } as const,
});
const motionBytes = async () => metricValue(test3.segments[0].metrics, "damson_motion_bytes_total");

test("a redistribution brings each row to its target, in frames of many parts", () =>
  test3.query(async (query) => {
    const types = { a: "BIGINT", p: "VARCHAR" };
    const sql = "SELECT range AS a, md5(range::VARCHAR) AS p, (range % 3)::INTEGER AS target FROM range(150000)";
    const sent = await Promise.all(
      [0, 1, 2].map((node) => query.on(node).run(task(sql, types, spool([0, 1, 2], true)))),
    );
    expect(sent.map((result) => result.rowCount)).toEqual([150000, 150000, 150000]);
    const check = "SELECT count(*) AS n, bit_or(1 << (a % 3)) AS owners, bool_and(p = md5(a::VARCHAR)) AS ok FROM m";
    for (const node of [0, 1, 2]) {
      const { rows } = await query.on(node).run(task(check, { n: "", owners: "", ok: "" }, undefined, from(types)));
      expect(rows).toEqual([["150000", String(1 << node), "true"]]);
    }
  }));

test.each([
  ["gathered", spool([1])],
  ["redistributed", spool([0, 1], true)],
])("%s rows leave while their slice runs", async (_, sink) => {
  const arrived = async () => (await measureFolder(join(test3.segments[1].dataDirectory, "scratch"))).bytes;
  await test3.query(async (query) => {
    // After its first rows, the slice reads on without end.
    const sql = `SELECT range AS a, (range % 2)::INTEGER AS target FROM range(1e15::BIGINT)
      WHERE range < 2000000 OR hash(range) = 0`;
    query
      .on(0)
      .run(task(sql, { a: "BIGINT" }, sink))
      .catch(() => undefined);
    await expect.poll(arrived, { timeout: 30_000 }).toBeGreaterThan(2 ** 22);
  });
  await expect.poll(arrived, { timeout: 30_000 }).toBe(0);
});

test("a slice that fails after rows have left gives its own error, and no frame", () =>
  test3.query(async (query) => {
    const sql = "SELECT CASE WHEN range < 9000000 THEN range ELSE error('late') END AS a FROM range(10000000)";
    await expect(query.on(0).run(task(sql, { a: "BIGINT" }, spool([1])))).rejects.toThrow("late");
    const count = task("SELECT count(*) AS n FROM m", { n: "" }, undefined, from({ a: "BIGINT" }));
    expect((await query.on(1).run(count)).rows).toEqual([["0"]]);
  }));

test("a broadcast counts only the frames that leave, and rows without columns keep their number", () =>
  test3.query(async (query) => {
    const before = await motionBytes();
    const own = await query.on(0).run(task("FROM range(5)", {}, spool([0])));
    const none = await query.on(0).run(task("FROM range(0)", {}, spool([0, 1, 2])));
    const noneRouted = await query.on(0).run(task("SELECT 1 AS target WHERE false", {}, spool([0, 1, 2], true)));
    expect([own.bytesSent, none.bytesSent, noneRouted.bytesSent, await motionBytes()]).toEqual([0, 0, 0, before]);
    const { bytesSent } = await query.on(0).run(task("FROM range(7)", {}, spool([0, 1, COORDINATOR])));
    expect(bytesSent).toBeGreaterThan(0);
    expect(await motionBytes()).toBe(before + bytesSent);
    const count = task("SELECT count(*) AS n FROM m", { n: "" }, undefined, from({}));
    const counts = await Promise.all([0, 1, 2, COORDINATOR].map((node) => query.on(node).run(count)));
    expect(counts.map(({ rows }) => rows![0][0])).toEqual(["12", "7", "0", "7"]);
  }));

test("rows routed to a node that is no target fail the query instead of vanishing", () =>
  test3.query(async (query) => {
    for (const target of ["2", "NULL::INTEGER"]) {
      const sending = query.on(0).run(task(`SELECT ${target} AS target`, {}, spool([0, 1], true)));
      await expect(sending).rejects.toThrow("not among its targets");
    }
  }));

const LONGEST = "to_months(-2147483648) + to_days(2147483647) + to_microseconds(-9223372036854775807)";

test.each([
  [
    "HUGEINT",
    ["170141183460469231731687303715884105727", "-170141183460469231731687303715884105727", "9007199254740995"],
  ],
  ["UHUGEINT", ["'340282366920938463463374607431768211455'"]],
  ["UBIGINT", ["18446744073709551615"]],
  ["BIGNUM", ["'-123456789012345678901234567890123456789012345678901234567890'"]],
  ["DECIMAL(38,10)", ["'-9999999999999999999999999999.9999999999'"]],
  ["DOUBLE", ["'nan'", "0", "'-0.0'", "0", "'-0.0'", "'inf'", "'-inf'", "5e-324"]],
  ["FLOAT", ["'-0.0'", "0", "'nan'", "0"]],
  [
    "INTERVAL",
    [LONGEST, "'2000 hours'", "'-1 microsecond'", "'1 month -1 day'", "to_microseconds(9223372036854775807)"],
  ],
  ["TIME WITH TIME ZONE", ["'24:00:00-15:59:59'", "'01:02:03.000004+05:30'"]],
  ["TIME", ["'24:00:00'", "'00:00:00.000001'"]],
  ["DATE", ["'infinity'", "'-infinity'", "'4713-01-01 (BC)'", "'5874897-12-31'"]],
  ["TIMESTAMP", ["'infinity'", "'-infinity'", "'294246-12-31 23:59:59.999999'"]],
  ["TIMESTAMP WITH TIME ZONE", ["'infinity'", "'0001-01-01 00:00:00.000001+03'"]],
  ["VARCHAR", ["''", "'é' || chr(0) || '😀'"]],
  ["BLOB", ["'\\x00\\xFF'", "''"]],
  ["UUID", ["'ffffffff-0000-0000-0000-000000000001'", "'00000000-0000-0000-0000-000000000000'"]],
  ["BIT", ["'00101'"]],
  ["JSON", [`'{"b": 1,  "a": 1.50}'`]],
  ["ENUM('b,', 'a)')", ["'a)'", "'b,'"]],
  ["INTEGER[2]", ["[1, NULL]"]],
  ["INTERVAL[][]", [`[[${LONGEST}, NULL], NULL, []]`, "[]"]],
  ["MAP(HUGEINT, INTERVAL)", ["MAP {9007199254740995: INTERVAL '-1 day'}", "MAP {}"]],
  [
    'STRUCT("a, ""b" HUGEINT, i INTERVAL[], d DECIMAL(4,1))[]',
    ["[row(9007199254740995, [INTERVAL '-3 hours'], 1.5), row(NULL, NULL, NULL), NULL]"],
  ],
])("a frame keeps %s exactly", (type, values) =>
  test3.query(async (query) => {
    const rows = [...values, "NULL"].map((value, index) => `(${index}, CAST(${value} AS ${type}))`);
    const source = `SELECT * FROM (VALUES ${rows.join(", ")}) AS t(i, v)`;
    const types = { i: "INTEGER", v: type };
    await query.on(0).run(task(source, types, spool([1])));
    const show = (relation: string) => `SELECT v, typeof(v) AS t FROM (${relation}) ORDER BY i`;
    const received = await query.on(1).run(task(show("FROM m"), { v: "", t: "" }, undefined, from(types)));
    const original = await query.on(1).run(task(show(source), { v: "", t: "" }));
    expect(received.rows).toEqual(original.rows);
    expect(received.rowCount).toBe(rows.length);
  }),
);

test("a filter on a frame sees NaN", () =>
  test3.query(async (query) => {
    await query.on(0).run(task("SELECT unnest([1, 2, 'nan'::DOUBLE]) AS v", { v: "DOUBLE" }, spool([0])));
    const { rows } = await query
      .on(0)
      .run(task("SELECT v FROM m WHERE v > 5", { v: "" }, undefined, from({ v: "DOUBLE" })));
    expect(rows).toEqual([["nan"]]);
  }));
