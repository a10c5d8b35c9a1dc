import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type pg from "pg";
import { connect, value } from "../e2e/testing/client.ts";
import { processIds, startCluster, type TestCluster } from "../e2e/testing/cluster.ts";
import { DEEP_STATEMENTS, ENDLESS_STATEMENTS, OUTSIZED_TABLES } from "../e2e/testing/outsized.ts";
import { milliseconds, peakMemory, printMachine, printRow, ratio } from "./support/measure.ts";

type Flags = Readonly<{ rows: number; memoryLimit: number }>;
type Clients = Readonly<Record<"heavy" | "pinging" | "querying", pg.Client>>;

const TIMEOUT_MS = 3_000;
const MOST_OVERRUN_MS = 1_000;
const MOST_WAIT_MS = 250;
const PAUSE_MS = 10;

const STATEMENTS = {
  ...DEEP_STATEMENTS,
  ...ENDLESS_STATEMENTS,
  "a collated window":
    'SELECT max(place) FROM (SELECT rank() OVER (ORDER BY word COLLATE "en-x-icu") place FROM words) q',
};

export async function benchmarkIsolation({ rows, memoryLimit }: Flags): Promise<void> {
  printMachine();
  const limit = Math.floor(memoryLimit / 2 ** 20);
  console.log(`Each statement has ${TIMEOUT_MS} ms. Beside it one session repeats SELECT 1, and one a count.\n`);
  printRow("", "outcome", "ms", "SELECT 1, ms", "failures", "peak / limit", "");
  const cluster = await startCluster({ segments: 2, flags: ["--memory-limit", `${limit}MB`] });
  const [heavy, pinging, querying] = await Promise.all([0, 1, 2].map(() => connect(cluster.url())));
  try {
    await heavy.query(`${OUTSIZED_TABLES}
      CREATE TABLE words AS SELECT md5(n::text) AS word FROM generate_series(1, ${rows}) n DISTRIBUTED RANDOMLY;
      ANALYZE; SET statement_timeout = ${TIMEOUT_MS}`);
    for (const [name, sql] of Object.entries(STATEMENTS)) {
      await measure(cluster, { heavy, pinging, querying }, name, sql, limit);
    }
  } finally {
    await Promise.all([heavy, pinging, querying].map((client) => client.end())).finally(cluster.stop);
  }
}

async function measure(
  cluster: TestCluster,
  clients: Clients,
  name: string,
  sql: string,
  limit: number,
): Promise<void> {
  const before = processIds(cluster);
  let [isRunning, failures, outcome] = [true, 0, ""];
  const repeat = async (client: pg.Client, query: string, expected: string): Promise<number> => {
    let longest = 0;
    for (; isRunning; await sleep(PAUSE_MS)) {
      const ask = async (): Promise<unknown> => (await value(client, query).catch(String)) === expected || failures++;
      longest = Math.max(longest, await milliseconds(ask));
    }
    return longest;
  };
  const beside = Promise.all([
    repeat(clients.pinging, "SELECT 1", "1"),
    repeat(clients.querying, "SELECT count(*) FROM facts", "10"),
  ]);
  const took = await milliseconds(async () => {
    outcome = await clients.heavy.query(sql).then(
      () => "rows",
      (error) => error.code,
    );
  });
  // What outlives its cancel would show now.
  await sleep(MOST_OVERRUN_MS);
  const lingering = Number(await value(clients.heavy, "SELECT count(*) FROM gp_running_slices WHERE duration > '1 s'"));
  isRunning = false;
  const [wait] = await beside;
  const peak = Math.max(peakMemory(before["segment-0"]), peakMemory(before["segment-1"]));
  const faults = Object.entries({
    stalled: wait > MOST_WAIT_MS,
    overran: took > TIMEOUT_MS + MOST_OVERRUN_MS,
    lingered: lingering > 0,
    failed: failures > 0,
    restarted: !isDeepStrictEqual(processIds(cluster), before),
  }).flatMap(([fault, isFound]) => (isFound ? [fault] : []));
  printRow(name.slice(0, 28), outcome, took, wait, String(failures), ratio(peak, limit), faults.join(", "));
  if (faults.length > 0) process.exitCode = 1;
}
