// `damson load` beside psql's \copy into the same table, and its memory on a file and on a quarter of it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { psql, value, withClient } from "../e2e/testing/client.ts";
import { DAMSON, removeFolder, startCluster, temporaryFolder } from "../e2e/testing/cluster.ts";
import { quoteEngineLiteral } from "../proto/quote.ts";
import { peakMemory, printMachine, printRow, ratio, sideBySide } from "./support/measure.ts";

type Flags = Readonly<{ rows: number; segments: number; runs: number }>;

const SAMPLE_MS = 50;

export async function benchmarkLoadFile({ rows, segments, runs }: Flags): Promise<void> {
  printMachine();
  const folder = temporaryFolder();
  const cluster = await startCluster({ segments });
  try {
    const [url, whole, quarter] = [cluster.url(), join(folder, "whole.csv"), join(folder, "quarter.csv")];
    await Promise.all([writeCsv(whole, rows), writeCsv(quarter, Math.ceil(rows / 4))]);
    const small = await load(url, quarter, "model");
    let [large, tables] = [0, 0];
    const copy = (table: string): Promise<string> =>
      psql(
        url,
        `CREATE TABLE ${table} (LIKE model);\n\\copy ${table} from ${quoteEngineLiteral(whole)} (format csv, header)`,
      );
    const [mine, theirs] = await sideBySide(
      [async () => (large = await load(url, whole, `item${tables++}`)), () => copy(`item${tables++}`)],
      runs,
    );
    const digest = (table: string): string =>
      `SELECT (count(*), sum(id), sum(price), max(sold_on), max(note))::text FROM ${table}`;
    await withClient(url, async (client) => {
      if ((await value(client, digest("item0"))) !== (await value(client, digest("item1"))))
        throw new Error("the rows differ");
    });
    console.log(`${rows} rows of 5 columns into a new table on ${segments} segments. The rows agree.\n`);
    printRow("", "damson load", "\\copy", "ratio");
    printRow(`milliseconds, median of ${runs}`, mine, theirs, ratio(mine, theirs));
    console.log();
    printRow("", "whole file", "a quarter", "ratio");
    printRow("the command's peak MB", large, small, ratio(large, small));
  } finally {
    await cluster.stop();
    removeFolder(folder);
  }
}

async function writeCsv(path: string, rows: number): Promise<void> {
  const connection = await (await DuckDBInstance.create()).connect();
  await connection.run(`COPY (SELECT n AS id, n % 50 AS quantity, n % 100000 * 0.01 AS price,
      date '2020-01-01' + CAST(n % 2000 AS INTEGER) AS sold_on, 'sold at stall ' || n % 9973 AS note
    FROM range(${rows}) AS numbers(n)) TO ${quoteEngineLiteral(path)}`);
}

/** Gives the command's peak memory. */
async function load(url: string, file: string, table: string): Promise<number> {
  const child = spawn(process.execPath, [DAMSON, "load", file, "--table", table, "--url", url], { stdio: "ignore" });
  let peak = 0;
  const sampler = setInterval(() => (peak = Math.max(peak, peakMemory(child.pid!) || 0)), SAMPLE_MS);
  const [status] = await once(child, "exit").finally(() => clearInterval(sampler));
  if (status !== 0) throw new Error(`damson load ended with status ${status}`);
  return peak;
}
