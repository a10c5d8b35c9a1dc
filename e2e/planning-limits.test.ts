import { beforeAll, expect, it } from "vitest";
import { rows, value } from "./testing/client.ts";
import { useDatabase } from "./testing/database.ts";

const database = useDatabase();
beforeAll(() => database.damson.query("CREATE TABLE t (id int, k int) DISTRIBUTED BY (id); INSERT INTO t VALUES (1, 1), (2, NULL)"));

const upTo = (count: number) => Array.from({ length: count }, (_, at) => at);
const chain = (tables: number) =>
  upTo(tables - 1).reduce((sql, at) => `${sql} JOIN t t${at + 1} ON t${at + 1}.id = t${at}.k`, "SELECT t0.id FROM t t0");
const nestedNotIn = (depth: number) =>
  upTo(depth).reduce((inner) => `SELECT k FROM t WHERE k NOT IN (${inner})`, "SELECT k FROM t");

it("joins 30 tables", async () => {
  expect(await rows(database.damson, chain(30))).toEqual([["1"]]);
});

it.each([
  ["a join of 129 tables", chain(129)],
  ["subqueries that double at each level", nestedNotIn(40)],
  ["a long chain of definitions", `WITH w0 AS (SELECT k FROM t), ${upTo(1500).map((at) => `w${at + 1} AS (SELECT max(k) k FROM w${at})`)} TABLE w1500`],
])("refuses %s, and goes on", async (_, sql) => {
  await expect(database.damson.query(`EXPLAIN ${sql}`)).rejects.toMatchObject({ code: "54001" });
  expect(await value(database.damson, "SELECT count(*) FROM t")).toBe("2");
});
