import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { beforeAll, beforeEach, describe, expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { DAMSON } from "../testing/cluster.ts";
import { useDatabase } from "../testing/database.ts";
import { withNotices } from "../testing/notices.ts";

const database = useDatabase();
const run = (sql: string, values?: unknown[]) => rows(database.damson, sql, values);
const lines = async (sql: string, values?: unknown[]) => (await run(sql, values)).flat().join("\n");
const notices = (sql: string) => withNotices(database.damson, () => run(sql));
const JOIN = "SELECT a.k, count(*) FROM t a JOIN t b ON a.k = b.id WHERE a.id <= 40 GROUP BY a.k";

beforeAll(() =>
  run(`CREATE TABLE t (id int, k int) DISTRIBUTED BY (id);
       INSERT INTO t SELECT n, n % 10 FROM generate_series(1, 1000) n; ANALYZE t`),
);
beforeEach(() => run("RESET ALL"));

describe("EXPLAIN", () => {
  it("shows motions, slices, costs and rows", async () => {
    expect(await lines("EXPLAIN SELECT id FROM t WHERE k = 1")).toMatch(
      /^Gather Motion 3:1 {2}\(slice1; segments: 3\) {2}\(cost=0\.00\.\.[\d.]+ rows=100 width=4\)\n {2}-> {2}Seq Scan on t .*\n {8}Filter: \(k = 1\)\nOptimizer: Damson/,
    );
  });

  it("measures rows under ANALYZE", async () => {
    expect(
      (await run("EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF) SELECT id FROM t WHERE k % 2 = 1"))
        .flat()
        .slice(0, -1),
    ).toEqual([
      "Gather Motion 3:1  (slice1; segments: 3)  (actual rows=500 loops=1)",
      "  ->  Seq Scan on t  (actual rows=500 loops=1)",
      "        Filter: ((k % 2) = 1)",
      "        Rows Removed by Filter: 500",
    ]);
    expect(await lines(`/* é */ explain analyze verbose ${JOIN}`)).toMatch(
      /Output: a\.k[^]*Planning Time: .*\nExecution Time: /,
    );
  });

  it("writes only under ANALYZE", async () => {
    await run("CREATE TABLE written (id int); EXPLAIN INSERT INTO written SELECT id FROM t");
    expect(await value(database.damson, "SELECT count(*) FROM written")).toBe("0");
    await run("EXPLAIN ANALYZE INSERT INTO written SELECT id FROM t");
    expect(await value(database.damson, "SELECT count(*) FROM written")).toBe("1000");
  });

  it("gives JSON as one value of type json", async () => {
    const result = await database.damson.query("EXPLAIN (FORMAT JSON, ANALYZE) (SELECT id FROM t)");
    expect(result.fields[0].dataTypeID).toBe(114);
    expect(JSON.parse(result.rows[0]["QUERY PLAN"])).toMatchObject([
      {
        Plan: {
          "Node Type": "Gather Motion",
          Senders: 3,
          "Actual Rows": 1000,
          Plans: [{ "Relation Name": "t", "Plan Rows": 1000 }],
        },
      },
    ]);
  });

  it("plans for the values of parameters", async () => {
    expect(await lines("EXPLAIN SELECT k FROM t WHERE id = $1", [7])).toMatch(/^Gather Motion 1:1[^]*\(id = 7\)/);
    await run("PREPARE lookup (int) AS SELECT k FROM t WHERE id = $1");
    expect(await lines("EXPLAIN EXECUTE lookup(4 + 4)")).toMatch(/^Gather Motion 1:1[^]*\(id = 8\)/);
    expect(await lines("EXPLAIN DECLARE c CURSOR FOR SELECT k FROM t")).toMatch(/^Gather Motion 3:1/);
  });

  it("says why a step runs on the evaluators", async () => {
    await run("CREATE FUNCTION twice(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 2 * n; END'");
    expect(await lines("EXPLAIN SELECT twice(k) FROM t")).toMatch(/On Evaluator: .*twice/);
  });

  it("leaves other queries to the host", async () => {
    expect(await lines("EXPLAIN (COSTS OFF) SELECT 1")).toBe("Result");
  });

  it.each([
    ["EXPLAIN (SPEED) SELECT * FROM t", { code: "42601" }],
    ["EXPLAIN (COSTS maybe) SELECT * FROM t", { code: "42601" }],
    ["EXPLAIN (FORMAT html) SELECT * FROM t", { code: "22023" }],
    ["EXPLAIN (FORMAT xml) SELECT * FROM t", { code: "0A000" }],
    ["EXPLAIN ANALYZE CREATE TABLE copied AS SELECT * FROM t", { code: "0A000" }],
    ["EXPLAIN /* é */ SELECT nope FROM t", { code: "42703", position: "24" }],
  ])("rejects %s", (sql, error) => expect(run(sql)).rejects.toMatchObject(error));
});

describe("seeing inside the optimizer", () => {
  it("names its version", async () => {
    const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
    expect(await lines("SELECT gp_opt_version()")).toBe(`Damson Cascades ${version}`);
  });

  it("switches rules off and on", async () => {
    const plan = () => lines("EXPLAIN SELECT count(*) FROM t WHERE k = 1 AND k = 2");
    expect(await lines("SELECT disable_xform('DetectContradiction')")).toBe("DetectContradiction is disabled");
    expect(await lines("SELECT name FROM gp_optimizer_rules WHERE NOT enabled")).toBe("DetectContradiction");
    expect(await plan()).toContain("Seq Scan");
    await run("SELECT enable_xform('DetectContradiction')");
    expect(await plan()).not.toContain("Seq Scan");
    await expect(run("SELECT disable_xform('Nope')")).rejects.toMatchObject({ code: "42704" });
    await expect(run("SELECT disable_xform('ImplementScan')")).rejects.toMatchObject({ code: "22023" });
  });

  it.each([
    ["query", /^Query:\n[^]*Join inner/],
    ["plan", /^Plan:\n[^]*Gather Motion/],
    ["xform", /^ImplementScan$/m],
    ["optimization_stats", /Groups: \d+/],
    ["memo_after_exploration", /Hash Join \[\d+ \d+\] by CommuteJoin/],
    ["memo_after_implementation", /Hash Join \[\d+ \d+\] by ColocateJoin/],
    ["memo_after_optimization", /singleton: Gather Motion.*cost=/],
  ])("prints the %s", async (subject, pattern) => {
    await run(`SET optimizer_print_${subject} = on`);
    expect((await notices(JOIN))[0]).toMatch(pattern);
  });

  it("enumerates different plans", async () => {
    await run("SET optimizer_enumerate_plans = on");
    const count = Number(/\d+/.exec((await notices(JOIN))[0]));
    const plans = new Set();
    for (const id of [1, 2, 3, count])
      plans.add((await run(`SET optimizer_plan_id = ${id}`), await lines(`EXPLAIN ${JOIN}`)));
    expect(plans.size).toBe(4);
    await expect(run(`SET optimizer_plan_id = ${count + 1}; ${JOIN}`)).rejects.toMatchObject({ code: "22023" });
  });

  it("replays a minidump with no cluster", async () => {
    const replay = (...args: string[]) => promisify(execFile)(process.execPath, [DAMSON, "replay", ...args]);
    // Under this style only the host can print a date.
    const sql = `${JOIN}, (date '2000-01-01' + a.k)::text`;
    await run("SET DateStyle = German");
    const plan = (await run(`EXPLAIN ${sql}`)).flat().slice(0, -1).join("\n");
    expect(plan).toMatch(/On (Evaluator|Coordinator)/);
    await run("SET optimizer_minidump = always");
    const file = (await notices(sql))[0].replace("minidump written to ", "");
    expect((await replay(file)).stdout).toBe(`${plan}\n`);
    expect((await replay(file, "--set", "optimizer_enable_hashjoin=false")).stdout).toContain("Nested Loop");
    await expect(replay(file, "--set", "optimiser=off")).rejects.toMatchObject({
      stderr: expect.stringContaining("optimiser"),
    });
    writeFileSync(file, readFileSync(file).subarray(0, 100));
    await expect(replay(file)).rejects.toMatchObject({ stderr: expect.stringContaining("not a Damson minidump") });
  });
});
