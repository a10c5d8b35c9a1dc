import assert from "node:assert/strict";
import type pg from "pg";
import { value, withClient } from "../e2e/testing/client.ts";
import { startCluster } from "../e2e/testing/cluster.ts";
import { printMachine, printRow, printTimes, sideBySide } from "./support/measure.ts";

type Flags = Readonly<{ partitions: number; stripes: number; runs: number }>;
type Statement = (table: string, run: number) => Promise<unknown>;

/** Enough for a stripe on each of the two segments. Fewer would wait in the write buffer. */
const LOADED_ROWS = 600;
const INSERTED_ROWS = 2_000;
/** On each segment a stripe that compaction leaves alone. */
const FULL_ROWS = 2_100_000;
const DAY = "date '2000-01-01'";

export async function benchmarkGrowth({ partitions, stripes, runs }: Flags): Promise<void> {
  const cluster = await startCluster({ segments: 2 });
  await withClient(cluster.url(), async (client) => {
    const expect = async (sql: string, expected: number): Promise<void> =>
      assert.equal(await value(client, sql), String(expected));
    const compare = async (
      unit: string,
      size: number,
      create: (client: pg.Client, table: string, size: number) => Promise<void>,
      statements: Readonly<Record<string, Statement>>,
    ): Promise<void> => {
      const sizes = { [`many_${unit}`]: size, [`few_${unit}`]: Math.ceil(size / 10) };
      for (const [table, own] of Object.entries(sizes)) await create(client, table, own);
      printRow(unit, ...Object.values(sizes).map(String), "ratio");
      for (const [label, statement] of Object.entries(statements)) {
        const subjects = Object.keys(sizes).map((table) => {
          let run = 0;
          return () => statement(table, run++);
        });
        await sideBySide(subjects, 3);
        printTimes(label, await sideBySide(subjects, runs));
      }
    };
    await client.query("SET gp_autostats_mode = none");
    printMachine();
    console.log("Milliseconds for the same work on a table and on one a tenth its size.\n");
    await compare("partitions", partitions, createDays, {
      "one day's query": (table, run) =>
        expect(`SELECT sum(1) FROM ${table} WHERE day = ${DAY} + ${1 + (run % 5)}`, LOADED_ROWS),
      "a lookup in one day": (table, run) =>
        expect(`SELECT id FROM ${table} WHERE day = ${DAY} AND id = ${run % LOADED_ROWS}`, run % LOADED_ROWS),
      "a lookup in all days": (table, run) => expect(`SELECT id FROM ${table} WHERE id = ${run}`, run),
      "one day's insert and query": async (table, run) => {
        await client.query(`INSERT INTO ${table} SELECT -n, ${DAY} FROM generate_series(1, ${INSERTED_ROWS}) n`);
        await expect(`SELECT sum(1) FROM ${table} WHERE day = ${DAY} AND id < 0`, (run + 1) * INSERTED_ROWS);
      },
    });
    await compare("stripes", stripes, createStripes, {
      "a lookup": (table, run) =>
        expect(`SELECT -id FROM ${table} WHERE id = -${1 + (run % INSERTED_ROWS)}`, 1 + (run % INSERTED_ROWS)),
    });
  }).finally(cluster.stop);
}

async function expectStripes(client: pg.Client, table: string, expected: number): Promise<void> {
  const sql = "SELECT count(*) FROM pg_damson.live_stripes(pg_damson.family($1::regclass))";
  assert.equal(await value(client, sql, [table]), String(expected));
}

async function createDays(client: pg.Client, table: string, days: number): Promise<void> {
  await client.query(`CREATE TABLE ${table} (id bigint, day date) DISTRIBUTED BY (id) PARTITION BY RANGE (day)
    (START (${DAY}) END (${DAY} + ${days}) EVERY (interval '1 day'))`);
  await client.query(
    `INSERT INTO ${table} SELECT n, ${DAY} + n / ${LOADED_ROWS} FROM generate_series(0, ${LOADED_ROWS * days - 1}) n`,
  );
  await client.query(`ANALYZE ${table}`);
  await expectStripes(client, table, 2 * days);
}

/**
 * Two stripes hold the rows that are looked up. Loading a million rows into each of the others would take hours, so the
 * manifest names two such files again and again, as it does for clones.
 */
async function createStripes(client: pg.Client, table: string, stripes: number): Promise<void> {
  const copies = Math.ceil(stripes / 2) - 2;
  const columns = "relation, layout, segment, file, bytes, checksum, copies, rows, columns, ranges";
  await client.query(`CREATE TABLE ${table} AS
    SELECT n::bigint AS id, ${DAY} + n % 100 AS day FROM generate_series(1, ${FULL_ROWS}) n DISTRIBUTED BY (id)`);
  await client.query(`ANALYZE ${table}`);
  await client.query(`INSERT INTO pg_damson.stripes (${columns})
    SELECT ${columns} FROM pg_damson.stripes, generate_series(1, ${copies}) WHERE relation = '${table}'::regclass`);
  await client.query(`INSERT INTO ${table} SELECT -n, ${DAY} FROM generate_series(1, ${INSERTED_ROWS}) n`);
  await expectStripes(client, table, 2 * copies + 4);
}
