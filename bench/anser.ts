import type pg from "pg";
import { connect, rows, type TextRow } from "../e2e/testing/client.ts";
import { metric, startCluster } from "../e2e/testing/cluster.ts";
import { queriesOf, schemaOf, tablesOf, type Benchmark } from "../e2e/testing/tpc.ts";
import { isBehindLink } from "./support/link.ts";
import { geometricMean, printMachine, printRow, ratio, sideBySide, sum } from "./support/measure.ts";
import { agree, damsonSubject } from "./support/subjects.ts";
import { tpcData } from "./support/tpc-data.ts";

type Flags = Readonly<{ rows: number; runs: number; segments: number; tpc?: Benchmark; scale: string; link?: number }>;

const LOOKUP = "SELECT w.id, f.* FROM wanted w LEFT JOIN wide f ON f.code = w.code ORDER BY w.id";

export async function benchmarkAnser(flags: Flags): Promise<void> {
  if (flags.link && !(await isBehindLink(flags.link))) return;
  printMachine();
  console.log(`${flags.segments} segments. Milliseconds, the median of ${flags.runs}.\n`);
  printRow("", "filters on", "filters off", "off / on", "filters");
  await (flags.tpc ? measureTpc(flags.tpc, flags) : measureLookup(flags));
}

/** Runs `work` with a session that has filters on, and one that has them off. */
async function withSessions(
  url: string,
  link: number | undefined,
  work: (sessions: readonly pg.Client[]) => Promise<void>,
): Promise<void> {
  const sessions = [await connect(url), await connect(url)];
  try {
    for (const session of link ? sessions : []) await session.query(`SET gp_interconnect_mbit = ${link}`);
    await sessions[1].query("SET gp_anser_runtime_filter = off");
    await work(sessions);
  } finally {
    await Promise.all(sessions.map((session) => session.end()));
  }
}

async function measure(label: string, sql: string, sessions: readonly pg.Client[], runs: number): Promise<number[]> {
  const results: TextRow[][] = [];
  for (const session of sessions) results.push(await rows(session, sql));
  const isAgreed = agree(results[0], results[1]);
  if (!isAgreed) process.exitCode = 1;
  const [on, off] = await sideBySide(
    sessions.map((session) => () => rows(session, sql)),
    runs,
  );
  // The ratios of the plans without a filter show how large the noise is.
  const plan = await rows(sessions[0], `EXPLAIN ${sql}`);
  const filters = plan.filter(([line]) => line?.includes("Anser Bloom Producer")).length;
  printRow(label, on, off, ratio(off, on), String(filters), isAgreed ? "" : "ROWS DIFFER");
  return [on, off];
}

async function measureLookup({ rows: count, runs, segments, link }: Flags): Promise<void> {
  const cluster = await startCluster({ segments });
  const notes = [1, 2, 3, 4, 5, 6].map((at) => `md5((n + ${at})::text) AS note${at}`);
  await withSessions(cluster.url(), link, async (sessions) => {
    await sessions[0].query(`
      CREATE TABLE wide AS SELECT n AS id, n * 7 AS code, ${notes} FROM generate_series(1, ${count}) n DISTRIBUTED BY (id);
      CREATE TABLE wanted AS SELECT n AS id, n * 7 * (${count} / 1000) AS code FROM generate_series(1, 1000) n DISTRIBUTED BY (id);
      ANALYZE`);
    await measure(`1,000 rows to ${count.toLocaleString("en")}`, LOOKUP, sessions, runs);
    const kilobytes: number[] = [];
    for (const session of sessions) {
      const before = await metric(cluster, "damson_motion_bytes_total");
      await rows(session, LOOKUP);
      kilobytes.push(((await metric(cluster, "damson_motion_bytes_total")) - before) / 1024);
    }
    printRow("KB moved", ...kilobytes, ratio(kilobytes[1], kilobytes[0]));
  }).finally(cluster.stop);
}

async function measureTpc(benchmark: Benchmark, { scale, runs, segments, link }: Flags): Promise<void> {
  const folder = tpcData(benchmark, scale);
  const damson = await damsonSubject(schemaOf(benchmark), { segments });
  await withSessions(damson.url!, link, async (sessions) => {
    await damson.load(folder, tablesOf(benchmark));
    await damson.settle();
    const measured: number[][] = [];
    for (const { name, sql } of queriesOf(benchmark))
      measured.push(await measure(`query ${name}`, sql, sessions, runs));
    for (const [label, combine] of Object.entries({ total: sum, "geometric mean": geometricMean })) {
      const [on, off] = [0, 1].map((at) => combine(measured.map((times) => times[at])));
      printRow(label, on, off, ratio(off, on));
    }
  }).finally(damson.stop);
}
