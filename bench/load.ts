// Many sessions of mixed queries and loads, against the throughput of one.
import { setTimeout as sleep } from "node:timers/promises";
import { connect, value, withClient } from "../e2e/testing/client.ts";
import { hostProcessId, metric, startCluster, type TestCluster } from "../e2e/testing/cluster.ts";
import { MixedWork, type Latencies } from "../e2e/testing/mixed-work.ts";
import { median, milliseconds, printMachine, printRow, quantile, ratio } from "./support/measure.ts";
import { familyMemory } from "./support/process-memory.ts";

type Flags = Readonly<{ sessions: number; seconds: number; rows: number; segments: number }>;
type Outcome = Readonly<{ perSecond: number; latencies: Latencies }>;

const MEMORY_ROWS = 10;
/** The JavaScript heaps swing by a fifth between collections, so a row is a median. */
const SAMPLES_PER_ROW = 15;
const LONGEST_BASELINE_SECONDS = 60;
const LOOKUPS = 50;
const ENDLESS = "SELECT max(md5(a.shop::text || b.id)) FROM sale a, sale b";

export async function benchmarkLoad({ sessions, seconds, rows, segments }: Flags): Promise<void> {
  printMachine();
  const cluster = await startCluster({ segments });
  try {
    const work = new MixedWork(rows);
    await withClient(cluster.url(), (client) => work.createTables(client));
    const baseline = Math.min(seconds / 4, LONGEST_BASELINE_SECONDS);
    await runFor(cluster, work, 1, baseline / 2);
    const alone = await runFor(cluster, work, 1, baseline);
    console.log(`${sessions} sessions for ${seconds} s on ${segments} segments. Memory in MB:\n`);
    const [together] = await Promise.all([runFor(cluster, work, sessions, seconds), printMemory(cluster, seconds)]);
    await withClient(cluster.url(), (client) => work.checkLoaded(client));
    printComparison(alone, together);
    await printBesideLongQueries(cluster, sessions);
  } finally {
    await cluster.stop();
  }
}

/** Every session ends the round that it is in, so each kind of work has the same share whatever the load. */
async function runFor(cluster: TestCluster, work: MixedWork, sessions: number, seconds: number): Promise<Outcome> {
  const clients = await Promise.all(Array.from({ length: sessions }, () => connect(cluster.url())));
  const latencies: Latencies = {};
  const deadline = performance.now() + seconds * 1_000;
  const took = await milliseconds(() =>
    Promise.all(
      clients.map(async (client) => {
        do await work.runRound(client, latencies);
        while (performance.now() < deadline);
      }),
    ),
  ).finally(() => Promise.all(clients.map((client) => client.end())));
  return { perSecond: (1_000 * Object.values(latencies).flat().length) / took, latencies };
}

async function printMemory(cluster: TestCluster, seconds: number): Promise<void> {
  const resident = async (role: string): Promise<number> =>
    (await metric(cluster, "process_resident_memory_bytes", { role })) / 2 ** 20;
  printRow("", "coordinator", "segments", "host", "queued");
  const sample = async (): Promise<number[]> => {
    await sleep((seconds * 1_000) / MEMORY_ROWS / SAMPLES_PER_ROW);
    const host = familyMemory(hostProcessId(cluster));
    return Promise.all([resident("coordinator"), resident("segment"), host, metric(cluster, "damson_queries_queued")]);
  };
  const start = performance.now();
  for (let row = 1; row <= MEMORY_ROWS; row++) {
    const samples: number[][] = [];
    while (samples.length === 0 || performance.now() < start + (seconds * 1_000 * row) / MEMORY_ROWS)
      samples.push(await sample());
    printRow(
      `${(100 * row) / MEMORY_ROWS}% of the run`,
      ...samples[0].map((_, at) => median(samples.map((each) => each[at]))),
    );
  }
}

function printComparison(alone: Outcome, together: Outcome): void {
  console.log("\nEvery answer was right, and every loaded row is there.\n");
  printRow("", "one session", "all sessions", "ratio", "99% of all");
  printRow("statements a second", alone.perSecond, together.perSecond, ratio(together.perSecond, alone.perSecond));
  for (const [kind, times] of Object.entries(together.latencies).sort()) {
    const [base, loaded] = [median(alone.latencies[kind]), median(times)];
    printRow(`${kind}, median ms`, base, loaded, ratio(loaded, base), quantile(times, 0.99));
  }
}

/** Every other session runs, or queues for, a query that does not end. */
async function printBesideLongQueries(cluster: TestCluster, sessions: number): Promise<void> {
  const others = await Promise.all(Array.from({ length: sessions - 1 }, () => connect(cluster.url())));
  const ended = Promise.allSettled(others.map((client) => client.query(ENDLESS)));
  await withClient(cluster.url(), async (client) => {
    const started = "SELECT count(*) FROM pg_stat_activity WHERE query = $1 AND state = 'active'";
    while (Number(await value(client, started, [ENDLESS])) < others.length) await sleep(100);
    const times: number[] = [];
    for (let id = 0; id < LOOKUPS; id++) {
      times.push(await milliseconds(() => client.query("SELECT amount FROM sale WHERE id = $1", [id])));
    }
    const [typical, longest] = [median(times), Math.max(...times)].map(Math.round);
    console.log(`\nBeside ${others.length} endless queries, a lookup takes ${typical} ms, and at most ${longest} ms.`);
    await client.query("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE query = $1", [ENDLESS]);
  });
  await ended;
  await Promise.all(others.map((client) => client.end()));
}
