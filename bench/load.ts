// Many sessions of mixed queries and loads, against the throughput of one.
import { setTimeout as sleep } from "node:timers/promises";
import { connect, withClient } from "../e2e/testing/client.ts";
import { hostProcessId, metric, startCluster, type TestCluster } from "../e2e/testing/cluster.ts";
import { MixedWork, type Latencies } from "../e2e/testing/mixed-work.ts";
import { median, milliseconds, printMachine, printRow, quantile, ratio } from "./support/measure.ts";
import { familyMemory } from "./support/process-memory.ts";

type Flags = Readonly<{ sessions: number; seconds: number; rows: number; segments: number }>;
type Outcome = Readonly<{ perSecond: number; latencies: Latencies }>;

const MEMORY_SAMPLES = 10;
const LONGEST_BASELINE_SECONDS = 60;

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
  for (let sample = 1; sample <= MEMORY_SAMPLES; sample++) {
    const [coordinator, segments, queued] = await sleep((seconds * 1_000) / MEMORY_SAMPLES).then(() =>
      Promise.all([resident("coordinator"), resident("segment"), metric(cluster, "damson_queries_queued")]),
    );
    const label = `${(100 * sample) / MEMORY_SAMPLES}% of the run`;
    printRow(label, coordinator, segments, familyMemory(hostProcessId(cluster)), String(queued));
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
