import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { connect, value } from "../e2e/testing/client.ts";
import { startCluster } from "../e2e/testing/cluster.ts";
import { startOracle } from "../e2e/testing/oracle.ts";
import { printMachine, printRow, ratio } from "./support/measure.ts";

type Flags = Readonly<{ rows: number; changes: number; seconds: number }>;

const TABLE = "CREATE TABLE accounts (id int PRIMARY KEY, owner text, balance bigint); CREATE TABLE marks (mark int)";
const CHANGES_IN_A_TRANSACTION = 10;
const STEADY_CHANGES_A_SECOND = 1_000;

/** Damson and a second PostgreSQL subscribe to one source, each in its turn. */
export async function benchmarkSubscription(flags: Flags): Promise<void> {
  const damson = await startCluster({ segments: 2 });
  const [publisher, postgres] = [await startOracle({ fsync: "off", wal_level: "logical" }), await startOracle({})];
  const clients = await Promise.all([publisher, damson, postgres].map((server) => connect(server.url())));
  try {
    await measure(clients, publisher.port, flags);
  } finally {
    await Promise.all(clients.map((client) => client.end()));
    await Promise.all([damson, publisher, postgres].map((server) => server.stop()));
  }
}

async function measure([source, ...subscribers]: readonly pg.Client[], port: number, flags: Flags): Promise<void> {
  let [marks, transactions] = [0, 0];
  const mark = async (): Promise<number> => (await source.query(`INSERT INTO marks VALUES (${++marks})`), marks);
  const secondsUntil = async (subscriber: pg.Client, wanted: number): Promise<number> => {
    const start = performance.now();
    while (Number(await value(subscriber, "SELECT max(mark) FROM marks")) < wanted) await sleep(50);
    return (performance.now() - start) / 1000;
  };
  /** Seven updates spread over the table, two inserts and a delete. */
  const change = (): Promise<unknown> => {
    const n = transactions++;
    const updated = Array.from({ length: 7 }, (_, at) => ((7 * n + at) * 7919) % flags.rows);
    return source.query(`UPDATE accounts SET balance = balance + 1 WHERE id IN (${updated});
      INSERT INTO accounts VALUES (${-2 * n - 1}, 'new', 1), (${-2 * n - 2}, 'new', 1); DELETE FROM accounts WHERE id = ${-n - 1}`);
  };

  await source.query(`${TABLE}; INSERT INTO accounts SELECT n, 'owner ' || n, 0 FROM generate_series(0, ${flags.rows - 1}) n;
    CREATE PUBLICATION everything FOR ALL TABLES`);
  const results: number[][] = [];
  for (const subscriber of subscribers) {
    await subscriber.query(TABLE);
    const first = await mark();
    await subscriber.query(
      `CREATE SUBSCRIPTION s CONNECTION 'host=127.0.0.1 port=${port} user=damson dbname=postgres' PUBLICATION everything`,
    );
    await secondsUntil(subscriber, first);
    while ((await value(subscriber, "SELECT every(srsubstate = 'r') FROM pg_subscription_rel")) !== "t")
      await sleep(50);

    await subscriber.query("ALTER SUBSCRIPTION s DISABLE");
    for (let made = 0; made < flags.changes; made += CHANGES_IN_A_TRANSACTION) await change();
    const last = await mark();
    await subscriber.query("ALTER SUBSCRIPTION s ENABLE");
    const rate = flags.changes / (await secondsUntil(subscriber, last));

    const lags: number[] = [];
    const start = performance.now();
    const isSteady = (): boolean => performance.now() - start < 1000 * flags.seconds;
    const write = async (): Promise<void> => {
      for (let made = 0; isSteady(); made += CHANGES_IN_A_TRANSACTION) {
        await Promise.all([change(), sleep(start + (1000 * made) / STEADY_CHANGES_A_SECOND - performance.now())]);
      }
    };
    const watch = async (): Promise<void> => {
      while (isSteady()) lags.push(await secondsUntil(subscriber, await mark()));
    };
    await Promise.all([write(), watch()]);
    await secondsUntil(subscriber, await mark());
    const total = "SELECT count(*) || ' ' || sum(id * balance) FROM accounts";
    assert.equal(await value(subscriber, total), await value(source, total));
    await subscriber.query("DROP SUBSCRIPTION s");
    results.push([rate, Math.max(...lags)]);
  }

  printMachine();
  printRow("", "Damson", "PostgreSQL", "ratio");
  for (const [at, label] of ["changes a second, catching up", "longest lag at 1,000 a second, s"].entries()) {
    printRow(label, results[0][at], results[1][at], ratio(results[0][at], results[1][at]));
  }
}
