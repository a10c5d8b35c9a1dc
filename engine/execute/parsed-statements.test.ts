import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import {
  columnsOf,
  startTestCluster,
  task,
  type TestCluster,
} from "../../coordinator/data/cluster/testing/test-cluster.ts";
import type { Task } from "../../proto/task.ts";
import { ParsedStatements } from "./parsed-statements.ts";

describe("what is kept", () => {
  /** Has room for three short statements. */
  function keeper() {
    const made: { close: ReturnType<typeof vi.fn<() => void>> }[] = [];
    const parsed = new ParsedStatements(32 * 70_000, async () => made[made.push({ close: vi.fn() }) - 1]);
    const run = (text: string, work: () => Promise<unknown> = async () => undefined) =>
      parsed.ifRepeated({ text, values: ["path"] }, async (connection) => (await work(), made.indexOf(connection)));
    return { parsed, run, closed: () => made.map(({ close }) => close.mock.calls.length) };
  }

  test("a statement gets a connection when it comes again, and keeps it", async () => {
    const { parsed, run, closed } = keeper();
    expect([await run("a"), await run("a"), await run("b"), await run("b"), await run("a")]).toEqual([
      undefined,
      0,
      undefined,
      1,
      0,
    ]);
    parsed.clear();
    expect(closed()).toEqual([1, 1]);
  });

  test("more statements than fit get none", async () => {
    const { run } = keeper();
    for (const text of "abcdabcdabcd") expect(run(text)).toBeUndefined();
  });

  test("a busy connection is not lent again, nor closed until its run ends", async () => {
    const { run, closed } = keeper();
    await run("a");
    await run("a", async () => {
      for (const text of "abcd") expect(run(text)).toBeUndefined();
      expect(closed()).toEqual([0]);
    });
    expect(closed()).toEqual([1]);
  });

  test("a failure closes the connection", async () => {
    const { run, closed } = keeper();
    await run("a");
    await expect(run("a", () => Promise.reject(new Error("lost")))).rejects.toThrow("lost");
    expect([await run("a"), closed()]).toEqual([1, [1, 0]]);
  });
});

describe.each([undefined, { group: "reports", cpuPercent: 50 }])("a repeated task with the share %j", (share) => {
  let cluster: TestCluster;
  beforeAll(async () => void (cluster = await startTestCluster(1)));
  afterAll(() => cluster.stop());

  const types = { n: "BIGINT" };
  const inputs = { m: { kind: "spool", spool: "m", columns: columnsOf(types) } } as const;
  const over = (rows: number, sql: string, more: Partial<Task> = {}, abort?: AbortSignal) =>
    cluster.query(async (query, controller) => {
      const sink = { kind: "spool", spool: "m", targets: [0], routed: false } as const;
      await query.on(0).run(task(`SELECT range AS n FROM range(${rows})`, types, sink));
      abort?.addEventListener("abort", () => controller.abort(new Error("stopped")));
      return query.on(0).run({ ...task(sql, { v: "" }, undefined, inputs), share, ...more });
    });

  test("reads each run's own frames, in its own time zone", async () => {
    const sql = "SELECT count(*) * 100 + hour(TIMESTAMPTZ '2024-01-01 00:00:00+00') AS v FROM m";
    const found = [];
    for (const [at, timeZone] of ["UTC", "Asia/Tokyo", "UTC", "Asia/Dubai"].entries()) {
      found.push((await over(at + 1, sql, { timeZone })).rows![0][0]);
    }
    expect(found).toEqual(["100", "209", "300", "404"]);
  });

  test("is profiled, fails and runs again", async () => {
    const sql = "FROM (SELECT 6 // (3 - n) AS v FROM m LIMIT 50)";
    for (const rows of [1, 2, 3]) {
      expect((await over(rows, sql, { profile: true })).profile).toMatchObject([{ limit: 50, rows }]);
    }
    await expect(over(4, sql)).rejects.toMatchObject({ code: "22012" });
    expect((await over(1, sql)).rows).toEqual([["2"]]);
  });

  test("is interrupted", async () => {
    const sql = "SELECT max(hash(a.n, b.n, c.n)) > 0 AS v FROM m a, m b, m c";
    for (const rows of [1, 2]) await over(rows, sql);
    await expect(over(100_000, sql, {}, AbortSignal.timeout(1000))).rejects.toThrow("stopped");
    expect((await over(2, sql)).rows).toEqual([["true"]]);
  });
});
