// The three databases that benchmarks compare, each with its tables created.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { connect, psql, rows, type TextRow } from "../../e2e/testing/client.ts";
import {
  hostProcessId,
  processIds,
  removeFolder,
  startCluster,
  temporaryFolder,
  type StartOptions,
  type TestCluster,
} from "../../e2e/testing/cluster.ts";
import { startOracle } from "../../e2e/testing/oracle.ts";
import { quoteEngineLiteral } from "../../proto/quote.ts";
import { peakMemory } from "./measure.ts";
import { isShaped, type Link, type Network } from "./network.ts";
import { startSpreadCluster } from "./spread-cluster.ts";
import { copyTables } from "./tpc-data.ts";

export type Subject = Readonly<{
  name: string;
  /** For the subjects that psql can reach. */
  url?: string;
  load(folder: string, tables: readonly string[]): Promise<void>;
  /** Untimed work after the load: statistics, keys and indexes. */
  settle(): Promise<unknown>;
  query(sql: string): Promise<TextRow[]>;
  /** In MB, by process. */
  peakMemory(): Record<string, number>;
  stop(): Promise<void>;
}>;

type Running = Readonly<{ url: string; processes(): Record<string, number>; stop(): Promise<void> }>;

const POSTGRES_SETTINGS = {
  shared_buffers: "4GB",
  work_mem: "256MB",
  max_wal_size: "8GB",
  maintenance_work_mem: "1GB",
  random_page_cost: "1.1",
  jit: "off",
};

function plainSchema(schema: string): string {
  return schema.replace(/\) DISTRIBUTED .*;/g, ");");
}

export async function damsonSubject(schema: string, options: StartOptions): Promise<Subject> {
  return localSubject(await startCluster(options), schema);
}

/** Each segment has one thread, on a core of its own. Only Linux has `taskset`. */
export async function pinnedSubject(schema: string, segments: number, flags: readonly string[]): Promise<Subject> {
  const cluster = await startCluster({ segments, flags: ["--threads", "1", ...flags] });
  for (let segment = 0; segment < segments; segment++) {
    execFileSync("taskset", ["-apc", String(segment), String(processIds(cluster)[`segment-${segment}`])]);
  }
  return { ...(await localSubject(cluster, schema)), name: `${segments} pinned` };
}

/** Each process has a network namespace, and each segment has such a wire. */
export async function spreadSubject(schema: string, segments: number, network: Network, wire: Link): Promise<Subject> {
  const { url, stop, coordinators, segments: nodes } = await startSpreadCluster({ segments, wire }, network);
  const processes = (): Record<string, number> =>
    Object.fromEntries([...coordinators, ...nodes].map(({ name, pid }) => [name, pid!]));
  return { ...(await subjectOn({ url, processes, stop }, schema)), name: isShaped(wire) ? "linked" : "unlimited" };
}

function localSubject(cluster: TestCluster, schema: string): Promise<Subject> {
  const processes = (): Record<string, number> => ({ ...processIds(cluster), host: hostProcessId(cluster) });
  return subjectOn({ url: cluster.url(), processes, stop: cluster.stop }, schema);
}

async function subjectOn({ url, processes, stop }: Running, schema: string): Promise<Subject> {
  await psql(url, schema);
  const client = await connect(url);
  return {
    name: "Damson",
    url,
    load: (folder, tables) => copyTables(url, folder, tables),
    settle: () => client.query("ANALYZE"),
    query: (sql) => rows(client, sql),
    peakMemory: () => Object.fromEntries(Object.entries(processes()).map(([name, pid]) => [name, peakMemory(pid)])),
    stop: () => client.end().then(stop),
  };
}

export async function postgresSubject(schema: string, settle = "ANALYZE"): Promise<Subject> {
  const server = await startOracle(POSTGRES_SETTINGS);
  const url = server.url();
  await psql(url, plainSchema(schema));
  const client = await connect(url);
  const [[backend]] = await rows(client, "SELECT pg_backend_pid()");
  return {
    name: "PostgreSQL",
    url,
    load: (folder, tables) => copyTables(url, folder, tables),
    settle: () => psql(url, settle),
    query: (sql) => rows(client, sql),
    peakMemory: () => ({ backend: peakMemory(Number(backend)) }),
    stop: () => client.end().then(server.stop),
  };
}

/** One database file with DuckDB's own optimizer, in this process, loaded from Parquet. */
export async function duckdbSubject(schema: string): Promise<Subject> {
  const home = temporaryFolder();
  const instance = await DuckDBInstance.create(join(home, "tpc.duckdb"));
  const connection = await instance.connect();
  await connection.run(`SET integer_division = true; SET default_null_order = 'postgres'; ${plainSchema(schema)}`);
  return {
    name: "DuckDB",
    async load(folder, tables) {
      for (const table of tables)
        await connection.run(`INSERT INTO ${table} FROM ${quoteEngineLiteral(join(folder, `${table}.parquet`))}`);
    },
    settle: () => connection.run("CHECKPOINT"),
    query: async (sql) =>
      (await connection.runAndReadAll(sql))
        .getRows()
        .map((row) => row.map((value) => (value === null ? null : String(value)))),
    peakMemory: () => ({ process: peakMemory(process.pid) }),
    async stop() {
      instance.closeSync();
      removeFolder(home);
    },
  };
}

/** DuckDB neither pads `char(n)` nor keeps PostgreSQL's digits, and rows that tie may come in any order. */
export function agree(mine: readonly TextRow[], theirs: readonly TextRow[]): boolean {
  const isNumber = (text: string | null): boolean => /^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text ?? "");
  const rough = (row: TextRow): string =>
    JSON.stringify(row.map((text) => (isNumber(text) ? Number(text).toPrecision(5) : text?.trimEnd())));
  const [left, right] = [mine, theirs].map((rows) => rows.toSorted((a, b) => (rough(a) < rough(b) ? -1 : 1)));
  const isClose = (a: string | null, b: string | null): boolean =>
    isNumber(a) && isNumber(b)
      ? Math.abs(Number(a) - Number(b)) <= 1e-9 * Math.abs(Number(b))
      : a?.trimEnd() === b?.trimEnd();
  const match = (a: readonly TextRow[], b: readonly TextRow[]): boolean =>
    a.every((row, line) => row.every((text, at) => isClose(text, b[line][at])));
  return mine.length === theirs.length && (match(mine, theirs) || match(left, right));
}
