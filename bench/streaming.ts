import assert from "node:assert/strict";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { connect, rows } from "../e2e/testing/client.ts";
import { removeFolder, startCluster, temporaryFolder } from "../e2e/testing/cluster.ts";
import { printMachine, printRow, printTimes, sideBySide } from "./support/measure.ts";

type Flags = Readonly<{ rows: number; runs: number }>;

const JOIN = "SELECT s.id, c.name FROM sales s JOIN customers c ON c.id = s.customer";

export async function benchmarkStreaming({ rows: size, runs }: Flags): Promise<void> {
  const customers = Math.ceil(size / 10);
  const tables = {
    sales: `SELECT n AS id, n::bigint * 7919 % ${customers} AS customer, n::bigint * 104729 % 1000003 AS cents FROM generate_series(1, ${size}) t (n)`,
    customers: `SELECT n::bigint AS id, 'customer ' || n AS name FROM generate_series(0, ${customers - 1}) t (n)`,
  };
  const folder = temporaryFolder();
  const instance = await DuckDBInstance.create(join(folder, "sales.duckdb"));
  const cluster = await startCluster({ segments: 2 });
  const [duckdb, client] = await Promise.all([instance.connect(), connect(cluster.url())]);
  try {
    for (const [name, sql] of Object.entries(tables)) {
      await duckdb.run(`CREATE TABLE ${name} AS ${sql}; CHECKPOINT`);
      await client.query(`CREATE TABLE ${name} AS ${sql} DISTRIBUTED BY (id); ANALYZE ${name}`);
    }
    await client.query("SET optimizer_enable_motion_broadcast = off");
    printMachine();
    console.log(`${size} sales and ${customers} customers on 2 segments, joined by redistribution. Milliseconds.\n`);
    printRow("", "Damson", "DuckDB", "/ DuckDB");
    const compare = async (
      label: string,
      sql: string,
      count: number,
      mine = () => rows(client, sql),
    ): Promise<void> => {
      const subjects = [
        async () => assert.equal((await mine()).length, count),
        async () => assert.equal((await duckdb.runAndReadAll(sql)).currentRowCount, count),
      ];
      await sideBySide(subjects, 1);
      printTimes(label, await sideBySide(subjects, runs));
    };
    await compare("LIMIT 10 above the join", `${JOIN} LIMIT 10`, 10);
    await compare("a cursor's first 10 rows", `${JOIN} LIMIT 10`, 10, async () => {
      await client.query(`BEGIN; DECLARE c NO SCROLL CURSOR FOR ${JOIN}`);
      return rows(client, "FETCH 10 FROM c").finally(() => client.query("COMMIT"));
    });
    await compare("all of the join, counted", `SELECT max(name) FROM (${JOIN}) joined`, 1);
    await compare("a median", "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY cents) FROM sales", 1);
    await compare(
      "a rank over all rows",
      "SELECT max(r) FROM (SELECT rank() OVER (ORDER BY cents) AS r FROM sales) ranked",
      1,
    );
  } finally {
    await client.end().finally(cluster.stop);
    instance.closeSync();
    removeFolder(folder);
  }
}
