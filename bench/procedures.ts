import { equal } from "node:assert/strict";
import type pg from "pg";
import { connect, value } from "../e2e/testing/client.ts";
import { startCluster } from "../e2e/testing/cluster.ts";
import { startOracle } from "../e2e/testing/oracle.ts";
import { printMachine, printRow, ratio, sideBySide } from "./support/measure.ts";

type Flags = Readonly<{ rows: number; steps: number; runs: number }>;

function summarize(lowest: string): string {
  return `INSERT INTO totals SELECT customer, sum(amount) FROM sales WHERE amount >= ${lowest} GROUP BY customer`;
}

const LOOP = `
  CREATE TABLE seeds (seed bigint);
  INSERT INTO seeds VALUES (17);
  CREATE FUNCTION scramble(steps int) RETURNS bigint LANGUAGE plpgsql AS $$
  DECLARE state bigint;
  BEGIN
    SELECT seed INTO state FROM seeds;
    FOR step IN 1..steps LOOP
      state := (state * 31 + step) % 1000003;
      IF state % 2 = 0 THEN state := state + 1; END IF;
    END LOOP;
    RETURN state;
  END $$`;

export async function benchmarkProcedures({ rows, steps, runs }: Flags): Promise<void> {
  const [cluster, oracle] = await Promise.all([startCluster({ segments: 2 }), startOracle()]);
  try {
    const [damson, postgres] = [await connect(cluster.url()), await connect(oracle.url())];
    printMachine();
    await measureStatement(damson, rows, runs);
    await measureLoop(damson, postgres, steps, runs);
    await Promise.all([damson.end(), postgres.end()]);
  } finally {
    await Promise.all([cluster.stop(), oracle.stop()]);
  }
}

async function measureStatement(damson: pg.Client, rows: number, runs: number): Promise<void> {
  await damson.query(`
    CREATE TABLE sales (id int, customer int, amount numeric(12, 2)) DISTRIBUTED BY (id);
    CREATE TABLE totals (customer int, total numeric(18, 2)) DISTRIBUTED BY (customer);
    INSERT INTO sales SELECT g, g % 200003, g % 997 FROM generate_series(1, ${rows}) g;
    ANALYZE sales;
    CREATE FUNCTION summarize(lowest int) RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE written bigint;
    BEGIN
      ${summarize("lowest")};
      GET DIAGNOSTICS written = ROW_COUNT;
      RETURN written;
    END $$`);
  const alone = async (): Promise<string> => String((await damson.query(summarize("1"))).rowCount);
  const expected = await alone();
  const subjects = [() => value(damson, "SELECT summarize(1)"), alone];
  const times = await sideBySide(
    subjects.map((run) => async () => equal(await run(), expected)),
    runs,
  );
  printRow("median, ms", "in a function", "alone", "ratio");
  printRow(`group ${rows} rows`, ...times, ratio(times[0], times[1]));
}

async function measureLoop(damson: pg.Client, postgres: pg.Client, steps: number, runs: number): Promise<void> {
  const clients = [damson, postgres];
  for (const client of clients) await client.query(LOOP);
  const call = `SELECT scramble(${steps})`;
  const expected = await value(postgres, call);
  const times = await sideBySide(
    clients.map((client) => async () => equal(await value(client, call), expected)),
    runs,
  );
  printRow("median, ms", "Damson", "PostgreSQL", "ratio");
  printRow(`loop of ${steps} steps`, ...times, ratio(times[0], times[1]));
}
