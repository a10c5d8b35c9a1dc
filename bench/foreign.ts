import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DuckDBInstance, type DuckDBConnection } from "@duckdb/node-api";
import type pg from "pg";
import { startPxf } from "../e2e/foreign/pxf-server.ts";
import { connect, rows, type TextRow } from "../e2e/testing/client.ts";
import { processIds, removeFolder, startCluster, temporaryFolder } from "../e2e/testing/cluster.ts";
import { quoteEngineLiteral, quoteHostLiteral } from "../proto/quote.ts";
import { peakMemory, printMachine, printRow, ratio, sideBySide } from "./support/measure.ts";
import { agree } from "./support/subjects.ts";

type Flags = Readonly<{ rows: number; runs: number }>;
type Subject = () => Promise<TextRow[]>;
type Bench = Readonly<{ folder: string; runs: number; damson: pg.Client; duckdb: DuckDBConnection }>;

const COLUMNS = { id: "bigint", shop: "int", price: "numeric(9, 2)", day: "date", note: "text" };
const DECLARED = Object.entries(COLUMNS)
  .map(([name, type]) => `${name} ${type}`)
  .join(", ");
const FRAGMENTS = 40;
const FRAGMENT_MILLISECONDS = 100;
const TINY_RUNS = 51;

const aggregate = (from: string): string => `SELECT count(*), sum(price), max(day) FROM ${from}`;
const grouping = (from: string): string => `SELECT shop, count(*), sum(price) FROM ${from} GROUP BY shop ORDER BY shop`;

export async function benchmarkForeign({ rows: count, runs }: Flags): Promise<void> {
  printMachine();
  console.log(`One segment with two threads, ${count.toLocaleString("en")} rows. Milliseconds, the median of ${runs}.`);
  const folder = temporaryFolder();
  const cluster = await startCluster({ segments: 1, flags: ["--threads", "2"] });
  const damson = await connect(cluster.url());
  const duckdb = await (await DuckDBInstance.create(":memory:", { threads: "2" })).connect();
  try {
    const bench = { folder, runs, damson, duckdb };
    await createTables(bench, count);
    await measureWorkers(bench);
    await measureBesideDuckDb(bench);
    console.log(`\nThe segment's peak memory: ${peakMemory(processIds(cluster)["segment-0"]).toFixed(0)} MB`);
  } finally {
    await damson.end();
    await cluster.stop();
    removeFolder(folder);
  }
}

async function createTables({ folder, damson, duckdb }: Bench, count: number): Promise<void> {
  const generated = (size: number): string => `SELECT range AS id, (hash(range) % 1000)::INT AS shop,
    (hash(range + 1) % 100000 / 100)::DECIMAL(9, 2) AS price, DATE '2020-01-01' + (range % 1500)::INT AS day,
    'line one' || chr(10) || 'note, ' || range AS note FROM range(${size})`;
  const files = { "large.csv": count, "tiny.csv": 10, "large.parquet": count };
  for (const [name, size] of Object.entries(files))
    await duckdb.run(`COPY (${generated(size)}) TO ${quoteEngineLiteral(join(folder, name))}`);
  const csv = "FORMAT 'CSV' (HEADER) OPTIONS (enable_parallel 'true')";
  for (const [table, file, clauses] of [
    ["large_csv", "large.csv", csv],
    ["tolerant_csv", "large.csv", `${csv} LOG ERRORS SEGMENT REJECT LIMIT 10`],
    ["tiny_csv", "tiny.csv", csv],
    ["large_parquet", "large.parquet", "FORMAT 'PARQUET'"],
  ]) {
    const location = quoteHostLiteral(`file://localhost${join(folder, file)}`);
    await damson.query(`CREATE EXTERNAL TABLE ${table} (${DECLARED}) LOCATION (${location}) ${clauses}`);
  }
}

function withWorkers({ damson }: Bench, workers: number, sql: string): Subject {
  return () => rows(damson, `SET max_parallel_workers_per_gather = ${workers}; ${sql}`);
}

/** Times both, and checks that their rows agree. */
async function compare(label: string, subjects: readonly Subject[], runs: number, summary = ratio): Promise<void> {
  const results: TextRow[][] = [];
  const [first, second] = await sideBySide(
    subjects.map((subject, at) => async () => (results[at] = await subject())),
    runs,
  );
  const isAgreed = agree(results[0], results[1]);
  if (!isAgreed) process.exitCode = 1;
  printRow(label, first, second, summary(first, second), isAgreed ? "" : "ROWS DIFFER");
}

async function measureWorkers(bench: Bench): Promise<void> {
  const against = (workers: number, sql: string): Subject[] =>
    [1, workers].map((count) => withWorkers(bench, count, sql));
  await withWorkers(bench, 2, aggregate("large_csv"))();
  console.log();
  printRow("", "1 worker", "workers", "speed-up");
  await compare("CSV aggregate, 2", against(2, aggregate("large_csv")), bench.runs);
  await compare("CSV GROUP BY, 2", against(2, grouping("large_csv")), bench.runs);
  await compare("CSV with reject limit, 2", against(2, aggregate("tolerant_csv")), bench.runs);
  await compare(
    "tiny table, 2",
    against(2, aggregate("tiny_csv")),
    TINY_RUNS,
    (one, two) => `${(two - one).toFixed(1)} ms more`,
  );

  const pxf = await startPxf(() => sleep(FRAGMENT_MILLISECONDS));
  pxf.resources.set(
    "slow",
    Array.from({ length: FRAGMENTS }, (_, at) => `${at},1,1.50,2024-01-01,note\n`.repeat(500)),
  );
  await bench.damson
    .query(`CREATE EXTERNAL TABLE throttled (${DECLARED}) LOCATION ('pxf://slow?PROFILE=hdfs:csv') FORMAT 'CSV'
    OPTIONS (enable_parallel 'true', pxf_host '127.0.0.1', pxf_port '${pxf.port}')`);
  await compare("throttled source, 4", against(4, aggregate("throttled")), bench.runs).finally(pxf.stop);
}

async function measureBesideDuckDb(bench: Bench): Promise<void> {
  const path = (name: string): string => quoteEngineLiteral(join(bench.folder, name));
  const types = Object.entries(COLUMNS).map(([name, type]) => `${name}: '${type}'`);
  const inDuckDb =
    (sql: string): Subject =>
    async () =>
      (await bench.duckdb.runAndReadAll(sql)).getRows().map((row) => row.map(String));
  // DuckDB's parallel reader miscounts quoted newlines, so CSV is compared on one thread each.
  const csv = `read_csv(${path("large.csv")}, columns = {${types.join(", ")}}, header = true, parallel = false)`;
  console.log();
  printRow("", "Damson", "DuckDB", "ratio");
  await compare(
    "CSV aggregate, 1 thread",
    [withWorkers(bench, 1, aggregate("large_csv")), inDuckDb(aggregate(csv))],
    bench.runs,
  );
  for (const [label, query] of Object.entries({ aggregate, "GROUP BY": grouping })) {
    const subjects = [withWorkers(bench, 2, query("large_parquet")), inDuckDb(query(path("large.parquet")))];
    await compare(`Parquet ${label}, 2 threads`, subjects, Math.max(bench.runs, 5));
  }
}
