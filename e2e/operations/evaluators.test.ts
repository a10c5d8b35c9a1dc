// An evaluator's life: starting, stopping, and being lost.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { connect, value } from "../testing/client.ts";
import { isAlive, metric, processIds, startCluster, type TestCluster } from "../testing/cluster.ts";
import { useDatabase } from "../testing/database.ts";
import { expectSame, withoutGreenplum } from "../testing/differential.ts";
import { differencesOf } from "../testing/generator/check.ts";
import { schemaScript } from "../testing/generator/tables.ts";

const SCHEMA = `
  CREATE TABLE numbers AS SELECT n FROM generate_series(1, 300) n DISTRIBUTED BY (n);
  CREATE FUNCTION twice(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 2 * n; END';
  CREATE FUNCTION spin(n int) RETURNS int LANGUAGE plpgsql AS $$
  BEGIN LOOP BEGIN LOOP n := n; END LOOP; EXCEPTION WHEN query_canceled THEN END; END LOOP; END $$`;

describe("evaluators", () => {
  const reference = useDatabase();
  let cluster: TestCluster;
  let client: Awaited<ReturnType<typeof connect>>;
  const folderOf = (segment: number) => join(cluster.dataDirectory, `segment-${segment}`, "evaluator");
  const evaluatorId = (segment: number) => parseInt(readFileSync(join(folderOf(segment), "postmaster.pid"), "utf8"));
  const sum = () => value(client, "SELECT sum(twice(n)) FROM numbers");
  const childrenOf = (pid: number) => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  const isComputing = (pid: number) =>
    childrenOf(pid).some((child) => /damson damson .*SELECT/.test(readFileSync(`/proc/${child}/cmdline`, "utf8")));
  const eventually = <T>(look: () => T) => expect.poll(look, { timeout: 60_000 });
  const connectForced = () => connect(`${cluster.url()}?options=-c%20evaluators%3Dalways`);
  beforeAll(async () => {
    cluster = await startCluster({ segments: 2 });
    client = await connectForced();
    await client.query(`SET evaluators = on; ${SCHEMA}; RESET evaluators`);
  });
  afterAll(async () => {
    await client?.end();
    await cluster?.stop();
  });

  it("starts no evaluator until one is needed, and counts its rows", async () => {
    expect(await metric(cluster, "damson_evaluator_up")).toBe(0);
    await client.query("SELECT twice(n) FROM numbers");
    expect(await metric(cluster, "damson_evaluator_up")).toBe(2);
    expect(await metric(cluster, "damson_evaluated_rows_total", { on: "evaluator" })).toBe(300);
    expect(() => readFileSync(join(folderOf(0), "damson", "pgsql_tmp", "key"))).toThrow(/ENOENT/);
  });

  it("keeps a tablespace out of the folder that it names", async () => {
    await client.query("CREATE TABLESPACE elsewhere LOCATION '/nowhere'");
    await client.query("CREATE DATABASE placed TABLESPACE elsewhere");
    const before = evaluatorId(0);
    expect([await sum(), evaluatorId(0)]).toEqual(["90300", before]);
  });

  it.runIf(process.platform === "linux")("stops a function that swallows its cancellation", async () => {
    const [pid, other] = [await value(client, "SELECT pg_backend_pid()"), await connect(cluster.url())];
    const spinning = client.query("SELECT spin(n) FROM numbers").catch((error) => error.code);
    await eventually(() => isComputing(evaluatorId(0))).toBe(true);
    await other.query(`SELECT pg_cancel_backend(${pid})`).finally(() => other.end());
    expect(await spinning).toBe("57014");
    await eventually(() => isComputing(evaluatorId(0))).toBe(false);
  });

  it("answers when an evaluator is killed, and copies it anew", async () => {
    const before = evaluatorId(0);
    process.kill(before, "SIGKILL");
    expect(await sum()).toBe("90300");
    await eventually(async () => [await sum(), await metric(cluster, "damson_evaluator_up")]).toEqual(["90300", 2]);
    expect(evaluatorId(0)).not.toBe(before);
  });

  it("agree with PostgreSQL on every expression, while definitions change, the host vacuums and they are killed", async () => {
    const pair = { damson: client, oracle: reference.oracle };
    const other = await connect(cluster.url());
    let isOver = false;
    const disturbing = (async () => {
      for (let round = 0; !isOver; round++) {
        await other.query(`BEGIN; CREATE OR REPLACE FUNCTION twice(n int) RETURNS int LANGUAGE sql RETURN 0; ROLLBACK`);
        await other.query("CREATE FUNCTION passing() RETURNS int RETURN 1; DROP FUNCTION passing");
        await other.query("VACUUM pg_proc");
        await sleep(200);
      }
    })();
    try {
      await expectSame(pair, readFileSync(new URL("../sql/differential/queries.sql", import.meta.url), "utf8"));
      await Promise.all([client.query(schemaScript()), pair.oracle.query(withoutGreenplum(schemaScript()))]);
      for (let seed = 1; seed <= 20; seed++) {
        const victim = seed % 10 === 5 && evaluatorId(seed > 10 ? 0 : 1);
        const [differences] = await Promise.all([
          differencesOf(pair, seed),
          victim && sleep(20).then(() => process.kill(victim, "SIGKILL")),
        ]);
        for (const { actual, expected, sql } of differences ?? [])
          expect.soft(actual, sql).toEqual({ ...expected, code: undefined });
        await client.query("RESET ALL");
        expect(await sum()).toBe("90300");
      }
    } finally {
      isOver = true;
      await disturbing.finally(() => other.end());
    }
  }, 600_000);

  it("leaves no evaluator behind when its segment or the coordinator is killed", async () => {
    for (const [segment, name] of ["segment-0", "coordinator"].entries()) {
      const pid = evaluatorId(segment);
      process.kill(processIds(cluster)[name], "SIGKILL");
      await eventually(() => isAlive(pid)).toBe(false);
    }
    await eventually(async () => (client = await connectForced())).toBeDefined();
    await eventually(async () => [await sum(), await metric(cluster, "damson_evaluator_up")]).toEqual(["90300", 2]);
  });
});
