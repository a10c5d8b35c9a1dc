import assert from "node:assert/strict";
import type pg from "pg";
import { value, withClient } from "../e2e/testing/client.ts";
import { startCluster } from "../e2e/testing/cluster.ts";
import { printMachine, printRow, printTimes, sideBySide } from "./support/measure.ts";

type Flags = Readonly<{ partitions: number; runs: number }>;
type Statement = (table: string, run: number) => Promise<unknown>;

const DAY_ROWS = 2_000;
/** Each is a stripe on each of the two segments, and compaction leaves so few alone. */
const LOADS = 5;
const DAY = "date '2000-01-01'";

export async function benchmarkGrowth({ partitions, runs }: Flags): Promise<void> {
  const cluster = await startCluster({ segments: 2 });
  const sizes = { large: partitions, small: Math.ceil(partitions / 10) };
  await withClient(cluster.url(), async (client) => {
    for (const [table, days] of Object.entries(sizes)) await create(client, table, days);
    printMachine();
    console.log(
      `Milliseconds for the same work on a table and on one a tenth its size, of ${2 * LOADS} stripes a partition.\n`,
    );
    printRow("partitions", String(sizes.large), String(sizes.small), "ratio");
    const expect = async (sql: string, expected: number): Promise<void> =>
      assert.equal(await value(client, sql), String(expected));
    const statements: Readonly<Record<string, Statement>> = {
      "one day's query": (table, run) =>
        expect(`SELECT count(*) FROM ${table} WHERE day = ${DAY} + ${1 + (run % 5)}`, LOADS * 200),
      "a lookup in one day": (table, run) =>
        expect(`SELECT id FROM ${table} WHERE day = ${DAY} + 1 AND id = ${200 + (run % 200)}`, 200 + (run % 200)),
      "a lookup in all stripes": (table, run) =>
        expect(`SELECT id FROM ${table} WHERE id = ${200 + (run % 200)}`, 200 + (run % 200)),
      "one day's insert and query": async (table, run) => {
        await client.query(`INSERT INTO ${table} SELECT -n, ${DAY} FROM generate_series(1, ${DAY_ROWS}) n`);
        await expect(`SELECT count(*) FROM ${table} WHERE day = ${DAY} AND id < 0`, (run + 1) * DAY_ROWS);
      },
    };
    for (const [label, statement] of Object.entries(statements)) {
      const subjects = Object.keys(sizes).map((table) => {
        let run = 0;
        return () => statement(table, run++);
      });
      await sideBySide(subjects, 3);
      printTimes(label, await sideBySide(subjects, runs));
    }
  }).finally(cluster.stop);
}

async function create(client: pg.Client, table: string, days: number): Promise<void> {
  await client.query(`CREATE TABLE ${table} (id bigint, day date) DISTRIBUTED BY (id) PARTITION BY RANGE (day)
    (START (${DAY}) END (${DAY} + ${days}) EVERY (interval '1 day'))`);
  for (let load = 0; load < LOADS; load++) {
    await client.query(
      `INSERT INTO ${table} SELECT n + ${load * 200 * days}, ${DAY} + n / 200 FROM generate_series(0, ${200 * days - 1}) n`,
    );
  }
  await client.query(`ANALYZE ${table}`);
}
