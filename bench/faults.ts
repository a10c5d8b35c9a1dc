import { setTimeout as sleep } from "node:timers/promises";
import type { SupervisedProcess } from "../cli/supervised-process.ts";
import { hostProcessId, isAlive } from "../e2e/testing/cluster.ts";
import { Random } from "../e2e/testing/generator/random.ts";
import { PEER_TIMEOUT_MS } from "../runtime/grpc.ts";
import { HANG_MS, Load } from "./faults/load.ts";
import { startSeverableCluster, type SeverableCluster } from "./faults/severable-cluster.ts";
import { median, printMachine, printRow } from "./support/measure.ts";

type Flags = Readonly<{ faults: number; seed: number; sessions: number; mirrors?: boolean }>;
type Tally = { count: number; readonly recoveries: number[] };
type Fault = Readonly<{ name: string; weight: number; strike(): unknown }>;

/** So many faults in a hundred come before the cluster has recovered from the one before. */
const OVERLAP_PERCENT = 25;
const PROGRESS_EVERY = 10;
const LONGEST_PAUSE_MS = 200;
const SHORT_FREEZE_MS = 1_500;
/** Long enough for the others to give the process up. */
const LONG_FREEZE_MS = PEER_TIMEOUT_MS + 3_500;

export async function benchmarkFaults({ faults: count, seed, sessions, mirrors = false }: Flags): Promise<void> {
  printMachine();
  console.log(`${count} faults, ${sessions} sessions, seed ${seed}, mirrors ${mirrors ? "on" : "off"}.`);
  const cluster = await startSeverableCluster(mirrors);
  const load = new Load(cluster.url);
  const random = new Random(seed);
  const faults = faultsOf(cluster, load, random);
  const struck = new Map<string, Tally>(faults.map(({ name }) => [name, { count: 0, recoveries: [] }]));
  try {
    await load.start(sessions);
    for (let done = 1; done <= count; done++) {
      await sleep(random.below(LONGEST_PAUSE_MS));
      const fault = random.weighted(...faults.map((each) => [each.weight, () => each] as const));
      const record = struck.get(fault.name)!;
      record.count++;
      await fault.strike();
      if (done % PROGRESS_EVERY === 0) {
        const latest = load.violations.length > 0 ? `; the latest: ${load.violations.at(-1)}` : "";
        console.log(`${done} faults, ${load.violations.length} violations so far${latest}`);
      }
      if (random.percent(OVERLAP_PERCENT) && done < count) continue;
      const took = await recovery(load);
      if (took === undefined) {
        load.violations.push(`no recovery from fault ${done}: ${fault.name}`);
        break;
      }
      record.recoveries.push(took);
    }
    await load.finish();
  } finally {
    await cluster.stop();
  }

  console.log(
    "\nMilliseconds until new reads and loads of every kind have succeeded, their wait in the queue included.\n",
  );
  printRow("", "faults", "median", "longest");
  for (const [name, { count, recoveries }] of struck) {
    printRow(name, String(count), ...(recoveries.length > 0 ? [median(recoveries), Math.max(...recoveries)] : []));
  }
  const errors = [...load.errors].map(([code, times]) => `${code} (${times})`).join(", ");
  console.log(`\n${load.answers} steps succeeded, among them ${load.commits}. Clear errors: ${errors || "none"}.`);
  console.log(`The longest step took ${(load.longestMilliseconds / 1000).toFixed(1)} s.`);
  console.log(`Wrong answers, unclear errors, hangs and lost commits: ${load.violations.length}`);
  for (const violation of new Set(load.violations)) console.log(`  ${violation}`);
  if (load.violations.length > 0) process.exitCode = 1;
}

function faultsOf(cluster: SeverableCluster, load: Load, random: Random): Fault[] {
  const { coordinator, worker, segments, cables } = cluster;
  const kill = ({ pid }: Pick<SupervisedProcess, "pid">): void => signal(pid, "SIGKILL");
  const freeze = async ({ pid }: SupervisedProcess, milliseconds = random.below(SHORT_FREEZE_MS)): Promise<void> => {
    signal(pid, "SIGSTOP");
    await sleep(milliseconds);
    signal(pid, "SIGCONT");
  };
  const dropClient = (): unknown => random.pick(load.clients)?.connection.stream.destroy();
  return [
    { name: "kill a segment", weight: 20, strike: () => kill(random.pick(segments)) },
    { name: "kill the Anser worker", weight: 8, strike: () => kill(worker) },
    { name: "kill the coordinator", weight: 6, strike: () => kill(coordinator) },
    { name: "kill the host", weight: 5, strike: () => kill({ pid: hostIfAny(cluster) }) },
    { name: "freeze a segment", weight: 12, strike: () => freeze(random.pick(segments)) },
    { name: "freeze the Anser worker", weight: 5, strike: () => freeze(worker) },
    { name: "freeze the coordinator", weight: 5, strike: () => freeze(coordinator) },
    {
      name: "freeze any for long",
      weight: 3,
      strike: () => freeze(random.pick([coordinator, ...segments]), LONG_FREEZE_MS),
    },
    { name: "disconnect a segment", weight: 22, strike: () => random.pick(cables).cut() },
    { name: "disconnect a client", weight: 14, strike: dropClient },
  ];
}

/** The process may be between an earlier fault and its restart. */
function signal(pid: number | undefined, name: NodeJS.Signals): void {
  if (pid && isAlive(pid)) process.kill(pid, name);
}

function hostIfAny(cluster: SeverableCluster): number | undefined {
  try {
    return hostProcessId(cluster);
  } catch {
    return undefined;
  }
}

async function recovery(load: Load): Promise<number | undefined> {
  const since = performance.now();
  while (!load.hasRecovered(since)) {
    if (performance.now() - since > HANG_MS) return undefined;
    await sleep(10);
  }
  return performance.now() - since;
}
