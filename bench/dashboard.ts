import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { connect, psql, rows, type TextRow } from "../e2e/testing/client.ts";
import { removeFolder, startCluster, temporaryFolder } from "../e2e/testing/cluster.ts";
import { quoteEngineLiteral } from "../proto/quote.ts";
import { columnsOf, QUERIES } from "./dashboard/work.ts";
import { geometricMean, printMachine, printTimes, printRow, sideBySide, sum } from "./support/measure.ts";
import { agree } from "./support/subjects.ts";

type Flags = Readonly<{ rows: number; runs: number; chdb?: string }>;
type Engine = Readonly<{ name: string; query(sql: string): Promise<TextRow[]>; stop(): Promise<void> | void }>;
type Chdb = Readonly<{
  Session: new (folder: string) => { query(sql: string, format?: string): string; cleanup(): void };
}>;

const CLICKHOUSE_TYPES = {
  int: "Int32",
  bigint: "Int64",
  text: "String",
  date: "Date",
  timestamp: "DateTime('UTC')",
  float8: "Float64",
};

export async function benchmarkDashboard(flags: Flags): Promise<void> {
  const folder = temporaryFolder();
  const csv = join(folder, "orders.csv");
  const engines: Engine[] = [];
  try {
    engines.push(await duckdb(folder, csv, flags.rows));
    engines.unshift(await damson(csv, flags.rows));
    if (flags.chdb) engines.push(clickhouse(flags.chdb, folder, csv, flags.rows));
    printMachine();
    console.log(`${flags.rows} rows, 2 segments. Milliseconds; a query's time is its median of ${flags.runs}.\n`);
    printRow("", ...engines.map(({ name }) => name), ...engines.slice(1).map(({ name }) => `/ ${name}`));
    await measure(engines, flags.runs);
  } finally {
    for (const engine of engines) await engine.stop();
    removeFolder(folder);
  }
}

async function measure(engines: readonly Engine[], runs: number): Promise<void> {
  const [first, warm]: number[][][] = [[], []];
  for (const [at, sql] of QUERIES.entries()) {
    const results: TextRow[][] = [];
    const subjects = engines.map((engine, index) => async () => (results[index] = await engine.query(sql)));
    first.push(await sideBySide(subjects, 1));
    warm.push(await sideBySide(subjects, runs));
    const isAgreed = results.every((found) => agree(results[0], found));
    if (!isAgreed) process.exitCode = 1;
    printTimes(`query ${at + 1}`, warm[at], isAgreed ? "" : "rows differ");
  }
  for (const [label, times] of Object.entries({ "": warm, ", first runs": first })) {
    const byEngine = engines.map((_, at) => times.map((each) => each[at]));
    printTimes(`total${label}`, byEngine.map(sum));
    printTimes(`geometric mean${label}`, byEngine.map(geometricMean));
  }
}

/** Also writes the file that the others load. */
async function duckdb(folder: string, csv: string, size: number): Promise<Engine> {
  const instance = await DuckDBInstance.create(join(folder, "orders.duckdb"));
  const connection = await instance.connect();
  const values = Object.entries(columnsOf(size)).map(([name, [type, sql]]) => `(${sql})::${type} AS ${name}`);
  await connection.run(`CREATE TABLE orders AS SELECT ${values.join(", ")} FROM range(${size}) numbers (n); CHECKPOINT;
    COPY orders TO ${quoteEngineLiteral(csv)} (HEADER false)`);
  return {
    name: "DuckDB",
    query: async (sql) => (await connection.runAndReadAll(sql)).getRows().map((row) => row.map(asText)),
    stop: () => instance.closeSync(),
  };
}

async function damson(csv: string, size: number): Promise<Engine> {
  const cluster = await startCluster({ segments: 2 });
  const columns = Object.entries(columnsOf(size)).map(([name, [type]]) => `${name} ${type} NOT NULL`);
  await psql(
    cluster.url(),
    `CREATE TABLE orders (${columns.join(", ")}) DISTRIBUTED BY (id);
\\copy orders FROM ${quoteEngineLiteral(csv)} CSV
ANALYZE orders`,
  );
  const client = await connect(cluster.url());
  return { name: "Damson", query: (sql) => rows(client, sql), stop: () => client.end().then(cluster.stop) };
}

function clickhouse(prefix: string, folder: string, csv: string, size: number): Engine {
  const { Session } = createRequire(resolve(prefix, "package.json"))("chdb") as Chdb;
  const session = new Session(join(folder, "clickhouse"));
  const columns = Object.entries(columnsOf(size)).map(([name, [type]]) => `${name} ${CLICKHOUSE_TYPES[type]}`);
  session.query(`CREATE TABLE orders (${columns.join(", ")}) ENGINE = MergeTree ORDER BY (placed_on, id)`);
  session.query(
    `INSERT INTO orders SELECT * FROM file(${quoteEngineLiteral(csv)}, CSV, ${quoteEngineLiteral(columns.join(", "))})`,
  );
  session.query("OPTIMIZE TABLE orders FINAL");
  // It would otherwise remember which granules each condition matched.
  session.query("SET use_query_condition_cache = 0");
  return {
    name: "ClickHouse",
    query: async (sql) =>
      (JSON.parse(session.query(sql, "JSONCompact")) as { data: unknown[][] }).data.map((row) => row.map(asText)),
    stop: () => session.cleanup(),
  };
}

function asText(value: unknown): string | null {
  return value === null ? null : String(value);
}
