import { once } from "node:events";
import { beforeAll, expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { withNotices } from "../testing/notices.ts";

const database = useDatabase();
beforeAll(() =>
  database.damson.query("CREATE TABLE t (id int, k int) DISTRIBUTED BY (id); INSERT INTO t VALUES (1, 1), (2, NULL)"),
);

const upTo = (count: number) => Array.from({ length: count }, (_, at) => at);
const chain = (tables: number) =>
  upTo(tables - 1).reduce(
    (sql, at) => `${sql} JOIN t t${at + 1} ON t${at + 1}.id = t${at}.k`,
    "SELECT t0.id FROM t t0",
  );
const nestedNotIn = (innermost: string) =>
  upTo(20).reduce((inner) => `SELECT k FROM t WHERE k NOT IN (${inner})`, innermost);

it("joins 30 tables", async () => {
  expect(await rows(database.damson, chain(30))).toEqual([["1"]]);
});

it("computes each level of a nested NOT IN once", async () => {
  const plan = await rows(database.damson, `EXPLAIN ${nestedNotIn("SELECT k FROM t")}`);
  expect(plan.join().match(/Seq Scan/g)!.length).toBeLessThan(25);
});

it("serves others while it plans, and stops when it is canceled", async () => {
  const planner = await database.connect();
  const pid = await value(planner, "SELECT pg_backend_pid()");
  await planner.query("SET optimizer_minidump = always; SET optimizer_enumerate_plans = on");
  // The minidump is written just before planning starts.
  const started = once(planner, "notice");
  const outcome = planner.query(`EXPLAIN ${Array(20).fill(chain(100)).join(" UNION ALL ")}`).catch((error) => error);
  await started;
  const notices = await withNotices(planner, async () => {
    await database.damson.query(`SELECT pg_cancel_backend(${pid})`);
    expect(await outcome).toMatchObject({ code: "57014" });
  });
  // A plan that was finished would have told its number of alternatives.
  expect(notices).toEqual([]);
});

it.each([
  ["a join of 129 tables", chain(129)],
  ["subqueries that double at each level", `SELECT (${nestedNotIn("SELECT k FROM t WHERE id = o.id")}) FROM t o`],
  [
    "a long chain of definitions",
    `WITH w0 AS (SELECT k FROM t), ${upTo(1500).map((at) => `w${at + 1} AS (SELECT max(k) k FROM w${at})`)} TABLE w1500`,
  ],
])("refuses %s, and goes on", async (_, sql) => {
  await expect(database.damson.query(`EXPLAIN ${sql}`)).rejects.toMatchObject({ code: "54001" });
  expect(await value(database.damson, "SELECT count(*) FROM t")).toBe("2");
});
