import assert from "node:assert/strict";
import type pg from "pg";
import { connect, rows, value } from "../e2e/testing/client.ts";
import { startCluster } from "../e2e/testing/cluster.ts";
import { startOracle } from "../e2e/testing/oracle.ts";
import { printMachine, printRow, ratio, sideBySide } from "./support/measure.ts";

type Flags = Readonly<{ rows: number; runs: number; segments: number }>;
/** One statement, with a number that it has not had before. */
type Statement = (client: pg.Client, number: number) => Promise<void>;

/** Node.js takes hundreds of statements to compile the path that they take. */
const WARM_UP_RUNS = 500;
/** A prime, so that lookups land all over the table. */
const STRIDE = 7919;

export async function benchmarkSmall(flags: Flags): Promise<void> {
  const damson = await startCluster({ segments: flags.segments });
  try {
    const postgres = await startOracle({ fsync: "on", synchronous_commit: "on" });
    const clients = await Promise.all([damson.url(), postgres.url()].map((url) => connect(url)));
    await measure(clients, flags)
      .finally(() => Promise.all(clients.map((client) => client.end())))
      .finally(() => postgres.stop());
  } finally {
    await damson.stop();
  }
}

async function measure(clients: readonly pg.Client[], { rows: size, runs }: Flags): Promise<void> {
  for (const client of clients) {
    await client.query(`
      CREATE TABLE accounts (id int PRIMARY KEY, owner text);
      CREATE TABLE events (id int, owner text);
      INSERT INTO accounts SELECT n, 'owner ' || n FROM generate_series(0, ${size - 1}) n;
      ANALYZE accounts`);
  }
  const lookUp = async (client: pg.Client, number: number, isPrepared: boolean): Promise<void> => {
    const id = (number * STRIDE) % size;
    const text = `SELECT owner FROM accounts WHERE id = ${isPrepared ? "$1" : id}`;
    const result = await client.query(isPrepared ? { name: "lookup", text, values: [id] } : { text });
    assert.deepEqual(result.rows, [{ owner: `owner ${id}` }]);
  };
  const insert = async (client: pg.Client, table: string, id: number): Promise<void> =>
    void (await rows(client, `INSERT INTO ${table} VALUES ($1, $2)`, [id, `owner ${id}`]));
  const statements: Readonly<Record<string, Statement>> = {
    "key lookup": (client, number) => lookUp(client, number, false),
    "key lookup, prepared": (client, number) => lookUp(client, number, true),
    "one-row insert": (client, number) => insert(client, "events", number),
    "one-row insert, with a key": (client, number) => insert(client, "accounts", size + number),
  };

  printMachine();
  printRow("median, ms", "Damson", "PostgreSQL", "ratio");
  for (const [label, statement] of Object.entries(statements)) {
    const subjects = clients.map((client) => {
      let number = 0;
      return () => statement(client, number++);
    });
    await sideBySide(subjects, WARM_UP_RUNS);
    const times = await sideBySide(subjects, runs);
    printRow(label, ...times, ratio(times[0], times[1]));
  }
  for (const client of clients) {
    const added = `SELECT count(*) FROM events JOIN accounts ON accounts.id = events.id + ${size}`;
    assert.equal(await value(client, added), String(WARM_UP_RUNS + runs));
  }
}
