import { spawn } from "node:child_process";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import type pg from "pg";
import { findPostgres } from "../postgres/binaries.ts";
import { BUSY_TABLE, cancelAfter, ENDLESS_QUERY, leftovers } from "../e2e/testing/cancel.ts";
import { connect } from "../e2e/testing/client.ts";
import { metric, startCluster, type TestCluster } from "../e2e/testing/cluster.ts";
import { median, milliseconds, printMachine, printRow, quantile, ratio } from "./support/measure.ts";

type Flags = Readonly<{ runs: number; cancels: number }>;

/** Long enough for the query to reach its last slice. */
const RUNNING_MS = 700;
const IDLE_MS = 2_000;

export async function benchmarkCancel({ runs, cancels }: Flags): Promise<void> {
  printMachine();
  console.log(`Milliseconds from Ctrl-C in psql to its end, over ${runs} queries that keep every core busy.\n`);
  printRow("", "median", "90%", "longest", "/ 3 segments");
  let base: number | undefined;
  for (const segments of [3, 8]) {
    await withBusyCluster(segments, async (cluster) => {
      const times: number[] = [];
      while (times.length < runs) times.push(await timeCancel(cluster));
      base ??= median(times);
      printRow(
        `${segments} segments`,
        median(times),
        quantile(times, 0.9),
        Math.max(...times),
        ratio(median(times), base),
      );
    });
  }
  await withBusyCluster(3, (cluster, client) => checkLeaks(cluster, client, cancels));
}

async function withBusyCluster(
  segments: number,
  work: (cluster: TestCluster, client: pg.Client) => Promise<void>,
): Promise<void> {
  const cluster = await startCluster({ segments });
  const client = await connect(cluster.url());
  try {
    await client.query(BUSY_TABLE);
    await work(cluster, client);
  } finally {
    await client.end().then(cluster.stop);
  }
}

/** From Ctrl-C in psql until it has printed the error and ended. */
async function timeCancel(cluster: TestCluster): Promise<number> {
  const flags = ["-X", "-v", "VERBOSITY=sqlstate", "-c", ENDLESS_QUERY, cluster.url()];
  const psql = spawn(join(await findPostgres(), "psql"), flags, { stdio: ["ignore", "ignore", "pipe"] });
  const printed = text(psql.stderr);
  while (psql.exitCode === null && (await metric(cluster, "damson_queries_running")) === 0) await sleep(10);
  await sleep(RUNNING_MS);
  const took = await milliseconds(() => (psql.kill("SIGINT"), printed));
  if (!(await printed).includes("57014")) throw new Error(`psql printed: ${await printed}`);
  return took;
}

async function checkLeaks(cluster: TestCluster, client: pg.Client, cancels: number): Promise<void> {
  console.log(`\nAll processes together, after cancels at seeded moments.\n`);
  printRow("", "resident MB", "descriptors", "idle CPU %");
  const delays = fc.sample(fc.integer({ min: 0, max: 60 }), { seed: 1, numRuns: cancels });
  for (const [at, delay] of delays.entries()) {
    const code = await cancelAfter(cluster, client, delay);
    if (code !== "57014") throw new Error(`a cancelled query ended with ${code}`);
    if ((at + 1) % Math.ceil(cancels / 4) === 0) await printUse(`${at + 1} cancels`, cluster);
  }
  const left = await leftovers(cluster);
  console.log(`Left over: ${left.join(", ") || "nothing"}`);
  if (left.length > 0) process.exitCode = 1;
}

async function printUse(label: string, cluster: TestCluster): Promise<void> {
  const busySeconds = (): Promise<number> => metric(cluster, "process_cpu_seconds_total");
  await sleep(IDLE_MS);
  const before = await busySeconds();
  await sleep(IDLE_MS);
  const idle = (100_000 * ((await busySeconds()) - before)) / IDLE_MS;
  const megabytes = (await metric(cluster, "process_resident_memory_bytes")) / 2 ** 20;
  printRow(label, megabytes, await metric(cluster, "process_open_fds"), idle);
}
