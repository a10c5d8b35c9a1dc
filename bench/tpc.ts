import { readFileSync, writeFileSync } from "node:fs";
import { psql, type TextRow } from "../e2e/testing/client.ts";
import { queriesOf, schemaOf, tablesOf, type Benchmark } from "../e2e/testing/tpc.ts";
import { barChart } from "./support/chart.ts";
import { geometricMean, printMachine, printRow, printTimes, sideBySide, sum } from "./support/measure.ts";
import { enterOwnNetwork, isShaped, type Link } from "./support/network.ts";
import {
  agree,
  damsonSubject,
  duckdbSubject,
  pinnedSubject,
  postgresSubject,
  spreadSubject,
  type Subject,
} from "./support/subjects.ts";
import { tpcData } from "./support/tpc-data.ts";

type Flags = Link &
  Readonly<{
    scale: string;
    segments: number;
    memoryLimit?: string;
    runs: number;
    queries?: string;
    postgres: boolean;
    pinned?: boolean;
    chart?: string;
  }>;

/** A query on which the subjects disagree, with the rows of each that is Damson. */
type Dispute = Readonly<{ name: string; sql: string; answers: readonly TextRow[][] }>;

const LARGEST_TABLE = { tpch: "lineitem", tpcds: "store_sales" };

export async function benchmarkTpc(benchmark: Benchmark, flags: Flags): Promise<void> {
  const folder = tpcData(benchmark, flags.scale);
  const network = isShaped(flags) ? enterOwnNetwork() : undefined;
  const subjects: Subject[] = [];
  try {
    const limit = flags.memoryLimit ? ["--memory-limit", flags.memoryLimit] : [];
    if (network) {
      for (const wire of [flags, {}])
        subjects.push(await spreadSubject(schemaOf(benchmark), flags.segments, network, wire));
    } else if (flags.pinned) {
      for (const segments of [1, 2]) subjects.push(await pinnedSubject(schemaOf(benchmark), segments, limit));
    } else {
      subjects.push(await damsonSubject(schemaOf(benchmark), { segments: flags.segments, flags: limit }));
      subjects.push(await duckdbSubject(schemaOf(benchmark)));
      if (flags.postgres && benchmark === "tpch") subjects.push(await indexedPostgres(benchmark));
    }
    printMachine();
    console.log(
      `Scale ${flags.scale}, ${flags.segments} segments. Milliseconds; a query's time is its median of ${flags.runs}.\n`,
    );
    printRow("", ...subjects.map(({ name }) => name), ...subjects.slice(1).map(({ name }) => `/ ${name}`));
    await measureTransfer(benchmark, folder, subjects, flags);
    const disputes = await measureQueries(benchmark, subjects, flags);
    console.log("\nPeak resident memory, MB");
    for (const { name, peakMemory } of subjects) {
      for (const [part, megabytes] of Object.entries(peakMemory())) printRow(`${name} ${part}`, megabytes);
    }
    if (disputes.length > 0) await askPostgres(benchmark, folder, disputes);
  } finally {
    for (const subject of subjects) await subject.stop();
    network?.close();
  }
}

function indexedPostgres(benchmark: Benchmark): Promise<Subject> {
  const keys = new URL("support/tpch-keys.sql", import.meta.url);
  return postgresSubject(schemaOf(benchmark), benchmark === "tpch" ? readFileSync(keys, "utf8") : undefined);
}

/** DuckDB loads Parquet and has no client, so it has no comparable times here. */
async function measureTransfer(
  benchmark: Benchmark,
  folder: string,
  subjects: readonly Subject[],
  flags: Flags,
): Promise<void> {
  const timeEach = async (work: (subject: Subject) => Promise<unknown>): Promise<number[]> => {
    const times = await sideBySide(
      subjects.map((subject) => () => work(subject)),
      1,
    );
    return times.map((time, at) => (subjects[at].url ? time : NaN));
  };
  const largest = LARGEST_TABLE[benchmark];
  printTimes(`\\copy ${largest}`, await timeEach(({ load }) => load(folder, [largest])));
  printTimes(
    "\\copy the other tables",
    await timeEach(({ load }) =>
      load(
        folder,
        tablesOf(benchmark).filter((table) => table !== largest),
      ),
    ),
  );
  for (const { settle } of subjects) await settle();
  if (flags.queries) return;
  const fetch = `SELECT * FROM ${largest} LIMIT 7000000`;
  printTimes(
    `return ${largest} to psql`,
    await timeEach(async ({ url }) => url && psql(url, fetch, "-Ato", "/dev/null", "-v", "FETCH_COUNT=10000")),
  );
}

async function measureQueries(benchmark: Benchmark, subjects: readonly Subject[], flags: Flags): Promise<Dispute[]> {
  const disputes: Dispute[] = [];
  const wanted = flags.queries?.split(",").map(Number);
  const [measured, firstRuns]: number[][][] = [[], []];
  const queries = queriesOf(benchmark).filter(({ name }) => wanted?.includes(Number(name)) ?? true);
  for (const { name, sql } of queries) {
    const results: TextRow[][] = [];
    const keeping = subjects.map(
      ({ query }, at) =>
        async () =>
          (results[at] = await query(sql)),
    );
    firstRuns.push(await sideBySide(keeping, 1));
    const isAgreed = results.every((rows) => agree(results[0], rows));
    if (!isAgreed) disputes.push({ name, sql, answers: flags.pinned || isShaped(flags) ? results : [results[0]] });
    measured.push(
      await sideBySide(
        subjects.map(
          ({ query }) =>
            () =>
              query(sql),
        ),
        flags.runs,
      ),
    );
    printTimes(`query ${name}`, measured.at(-1)!, isAgreed ? "" : "rows differ");
  }
  const bySubject = subjects.map((_, at) => measured.map((times) => times[at]));
  printTimes("total", bySubject.map(sum));
  printTimes("geometric mean", bySubject.map(geometricMean));
  const firstBySubject = subjects.map((_, at) => firstRuns.map((times) => times[at]));
  printTimes("total, first runs", firstBySubject.map(sum));
  printTimes("geometric mean, first runs", firstBySubject.map(geometricMean));
  if (flags.chart) {
    const labels = queries.map(({ name }) => String(Number(name)));
    const series = subjects.map(({ name }, at) => ({ name, values: bySubject[at] }));
    writeFileSync(flags.chart, barChart(`Milliseconds for each query at scale ${flags.scale}`, labels, series));
  }
  return disputes;
}

/** DuckDB divides decimals as floats and never pads `char(n)`, so PostgreSQL decides who is right. */
async function askPostgres(benchmark: Benchmark, folder: string, disputes: readonly Dispute[]): Promise<void> {
  console.log("\nWhere rows differ, PostgreSQL decides");
  const postgres = await indexedPostgres(benchmark);
  try {
    await postgres.load(folder, tablesOf(benchmark));
    await postgres.settle();
    for (const { name, sql, answers } of disputes) {
      const expected = await postgres.query(sql);
      const isRight = answers.every((rows) => agree(rows, expected));
      if (!isRight) process.exitCode = 1;
      console.log(`query ${name}: ${isRight ? `Damson has PostgreSQL's ${expected.length} rows` : "DAMSON IS WRONG"}`);
    }
  } finally {
    await postgres.stop();
  }
}
