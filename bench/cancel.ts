import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import type pg from "pg";
import { BUSY_TABLE, cancelAfter, ENDLESS_QUERY, leftovers, sendCancel } from "../e2e/testing/cancel.ts";
import { connect } from "../e2e/testing/client.ts";
import { metric, startCluster, type TestCluster } from "../e2e/testing/cluster.ts";
import { median, milliseconds, printMachine, printRow, quantile, ratio } from "./support/measure.ts";

type Flags = Readonly<{ runs: number; cancels: number }>;

/** Long enough for the query to reach its last slice. */
const RUNNING_MS = 700;
const IDLE_MS = 2_000;

export async function benchmarkCancel({ runs, cancels }: Flags): Promise<void> {
  printMachine();
  console.log(
    `Milliseconds from a cancel request to the client's error, over ${runs} queries that keep every core busy.\n`,
  );
  printRow("", "median", "90%", "longest", "/ 3 segments");
  let base: number | undefined;
  for (const segments of [3, 8]) {
    await withBusyCluster(segments, async (cluster, client) => {
      const times: number[] = [];
      while (times.length < runs) times.push(await timeCancel(cluster, client));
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

async function timeCancel(cluster: TestCluster, client: pg.Client): Promise<number> {
  const ended = client.query(ENDLESS_QUERY).catch((error) => {
    if (error.code !== "57014") throw error;
  });
  await sleep(RUNNING_MS);
  return milliseconds(() => Promise.all([sendCancel(cluster, client), ended]));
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
