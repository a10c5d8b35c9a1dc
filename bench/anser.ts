import type pg from "pg";
import { connect, rows, type TextRow } from "../e2e/testing/client.ts";
import { queriesOf, schemaOf, tablesOf, type Benchmark } from "../e2e/testing/tpc.ts";
import { geometricMean, printMachine, printRow, ratio, sideBySide, sum } from "./support/measure.ts";
import { enterOwnNetwork, isShaped, type Link } from "./support/network.ts";
import { agree, damsonSubject, spreadSubject } from "./support/subjects.ts";
import { tpcData } from "./support/tpc-data.ts";

type Flags = Link & Readonly<{ rows: number; runs: number; segments: number; tpc?: Benchmark; scale: string }>;
/** One that has filters on, and one that has them off. */
type Sessions = readonly pg.Client[];
/** Each for filters on, and off. */
type Measured = Readonly<{ times: readonly number[]; megabytes: readonly number[] }>;

const LOOKUP = "SELECT w.id, f.* FROM wanted w LEFT JOIN wide f ON f.code = w.code ORDER BY w.id";

export async function benchmarkAnser(flags: Flags): Promise<void> {
  const { tpc, segments } = flags;
  const folder = tpc && tpcData(tpc, flags.scale);
  const network = isShaped(flags) ? enterOwnNetwork() : undefined;
  const schema = tpc ? schemaOf(tpc) : lookupTables(flags.rows);
  const damson = await (network
    ? spreadSubject(schema, segments, network, flags)
    : damsonSubject(schema, { segments }));
  const sessions = [await connect(damson.url!), await connect(damson.url!)];
  try {
    if (folder) await damson.load(folder, tablesOf(tpc));
    await damson.settle();
    await sessions[1].query("SET gp_anser_runtime_filter = off");
    printMachine();
    console.log(`${segments} segments. Milliseconds, the median of ${flags.runs}.\n`);
    printRow("", "filters on", "filters off", "off / on", "MB moved, on", "MB moved, off", "filters");
    if (tpc) await measureTpc(tpc, sessions, flags.runs);
    else await measure(`1,000 rows to ${flags.rows.toLocaleString("en")}`, LOOKUP, sessions, flags.runs);
  } finally {
    await Promise.all(sessions.map((session) => session.end()));
    await damson.stop();
    network?.close();
  }
}

function lookupTables(count: number): string {
  const notes = [1, 2, 3, 4, 5, 6].map((at) => `md5((n + ${at})::text) AS note${at}`);
  return `
    CREATE TABLE wide AS SELECT n AS id, n * 7 AS code, ${notes} FROM generate_series(1, ${count}) n DISTRIBUTED BY (id);
    CREATE TABLE wanted AS SELECT n AS id, n * 7 * (${count} / 1000) AS code FROM generate_series(1, 1000) n DISTRIBUTED BY (id);`;
}

async function measure(label: string, sql: string, sessions: Sessions, runs: number): Promise<Measured> {
  const results: TextRow[][] = [];
  const plans: string[] = [];
  for (const session of sessions) {
    results.push(await rows(session, sql));
    plans.push((await rows(session, `EXPLAIN ANALYZE ${sql}`)).join("\n"));
  }
  const isAgreed = agree(results[0], results[1]);
  if (!isAgreed) process.exitCode = 1;
  const times = await sideBySide(
    sessions.map((session) => () => rows(session, sql)),
    runs,
  );
  const megabytes = plans.map((plan) =>
    sum([...plan.matchAll(/Bytes Sent: (\d+)/g)].map(([, bytes]) => Number(bytes) / 1e6)),
  );
  // The ratios of the plans without a filter show how large the noise is.
  const filters = plans[0].split("Anser Bloom Producer").length - 1;
  printRow(label, ...times, ratio(times[1], times[0]), ...megabytes, String(filters), isAgreed ? "" : "ROWS DIFFER");
  return { times, megabytes };
}

async function measureTpc(benchmark: Benchmark, sessions: Sessions, runs: number): Promise<void> {
  const measured: Measured[] = [];
  for (const { name, sql } of queriesOf(benchmark)) measured.push(await measure(`query ${name}`, sql, sessions, runs));
  const combined = (part: keyof Measured, combine: typeof sum): number[] =>
    [0, 1].map((at) => combine(measured.map((each) => each[part][at])));
  const [total, mean] = [combined("times", sum), combined("times", geometricMean)];
  printRow("total", ...total, ratio(total[1], total[0]), ...combined("megabytes", sum));
  printRow("geometric mean", ...mean, ratio(mean[1], mean[0]));
}
