// TPC-H over Iceberg tables in a local S3 store, beside one DuckDB that reads the same files from disk.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { request as forward } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DuckDBInstance } from "@duckdb/node-api";
import pLimit from "p-limit";
import type pg from "pg";
import { globSync } from "tinyglobby";
import { serve } from "../e2e/foreign/http-server.ts";
import { rows, withClient, type TextRow } from "../e2e/testing/client.ts";
import { removeFolder, startCluster, temporaryFolder } from "../e2e/testing/cluster.ts";
import { startS3, type S3Store } from "../e2e/testing/s3.ts";
import { queriesOf, tablesOf } from "../e2e/testing/tpc.ts";
import { quoteEngineLiteral } from "../proto/quote.ts";
import { milliseconds, printMachine, printRow, ratio, sideBySide, sum } from "./support/measure.ts";
import { agree } from "./support/subjects.ts";
import { tpcData } from "./support/tpc-data.ts";

type Flags = Readonly<{ scale: string; segments: number; runs: number }>;

const UPLOADS_AT_ONCE = 8;
const PYTHON = fileURLToPath(new URL("../node_modules/.cache/iceberg/bin/python", import.meta.url));
const WRITER = fileURLToPath(new URL("support/write-iceberg.py", import.meta.url));

export async function benchmarkIceberg({ scale, segments, runs }: Flags): Promise<void> {
  const [source, folder, tables] = [tpcData("tpch", scale), temporaryFolder(), tablesOf("tpch")];
  const [s3, cluster] = await Promise.all([startS3(), startCluster({ segments })]);
  try {
    execFileSync(PYTHON, [WRITER, folder, ...tables.map((table) => join(source, `${table}.parquet`))], { env: s3.env });
    await pLimit(UPLOADS_AT_ONCE).map(globSync("**", { cwd: folder }), (file) =>
      s3.put(file, readFileSync(join(folder, file))),
    );
    const duckdb = await (await DuckDBInstance.create()).connect();
    await duckdb.run("SET integer_division = true; SET default_null_order = 'postgres'");
    for (const table of tables)
      await duckdb.run(
        `CREATE VIEW ${table} AS FROM ${quoteEngineLiteral(join(folder, "lake", table, "data/*.parquet"))}`,
      );
    const askDuckdb = async (sql: string): Promise<TextRow[]> =>
      (await duckdb.runAndReadAll(sql))
        .getRows()
        .map((row) => row.map((value) => (value === null ? null : String(value))));
    printMachine();
    await withClient(cluster.url(), async (client) => {
      await client.query(`CREATE SERVER lake FOREIGN DATA WRAPPER gp_exttable_fdw OPTIONS (encryption 'false');
        CREATE USER MAPPING FOR PUBLIC SERVER lake
          OPTIONS (accessid '${s3.credentials.accessKeyId}', secret '${s3.credentials.secretAccessKey}')`);
      for (const table of tables) await importTable(client, table, `${s3.endpoint}/${s3.bucket}`);
      console.log(
        `Scale ${scale}, ${segments} segments, no ANALYZE. Milliseconds: the first run, then medians of ${runs}.\n`,
      );
      await compareQueries((sql) => rows(client, sql), askDuckdb, runs);
      await countFilesOpened(client, s3);
    });
  } finally {
    await Promise.all([cluster.stop(), s3.stop()]);
    removeFolder(folder);
  }
}

function importTable(client: pg.Client, table: string, bucket: string): Promise<unknown> {
  return client.query(`IMPORT FOREIGN SCHEMA ${table} FROM SERVER lake INTO public
    OPTIONS (format 'iceberg', location_uris 's3://${bucket}/lake/${table}')`);
}

async function compareQueries(
  damson: (sql: string) => Promise<TextRow[]>,
  duckdb: typeof damson,
  runs: number,
): Promise<void> {
  printRow("", "first", "Damson", "DuckDB", "ratio");
  const times: number[][] = [];
  for (const { name, sql } of queriesOf("tpch")) {
    const expected = await duckdb(sql);
    const first = await milliseconds(async () => {
      if (!agree(await damson(sql), expected)) throw new Error(`Damson and DuckDB disagree on ${name}`);
    });
    const [mine, theirs] = await sideBySide([() => damson(sql), () => duckdb(sql)], runs);
    times.push([first, mine, theirs]);
    printRow(name, first, mine, theirs, ratio(mine, theirs));
  }
  const totals = [0, 1, 2].map((at) => sum(times.map((row) => row[at])));
  printRow("total", ...totals, ratio(totals[1], totals[2]));
}

async function countFilesOpened(client: pg.Client, s3: S3Store): Promise<void> {
  const opened = new Set<string>();
  const proxy = await serve(({ url, method, headers }, response) => {
    if (url!.includes(".parquet")) opened.add(url!);
    forward(`http://${s3.endpoint}${url}`, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    ).end();
  });
  try {
    await importTable(client, "parts", `127.0.0.1:${proxy.port}/${s3.bucket}`);
    const [[count]] = await rows(client, "SELECT count(id) FROM parts WHERE part = 617");
    if (count !== "100") throw new Error(`the partition gave ${count} of its 100 rows`);
    console.log(`\nA query on one of 1,000 partitions, which have a file each, opened ${opened.size}.`);
  } finally {
    proxy.stop();
  }
}
