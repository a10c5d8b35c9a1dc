import { setTimeout as sleep } from "node:timers/promises";
import { Random } from "../e2e/testing/generator/random.ts";
import { HANG_MS, Load } from "./faults/load.ts";
import { startSeverableCluster } from "./faults/severable-cluster.ts";
import { faultsOf, isRedundant } from "./faults/strikes.ts";
import { median, printMachine, printRow } from "./support/measure.ts";
import { enterOwnNetwork, LOOPBACK } from "./support/network.ts";

type Flags = Readonly<{
  faults: number;
  seed: number;
  sessions: number;
  mirrors?: boolean;
  standby?: boolean;
  partitions?: boolean;
}>;
type Tally = { count: number; readonly recoveries: number[] };

/** So many faults in a hundred come before the cluster has recovered from the one before. */
const OVERLAP_PERCENT = 25;
const PROGRESS_EVERY = 10;
const LONGEST_PAUSE_MS = 200;

export async function benchmarkFaults(flags: Flags): Promise<void> {
  const { faults: count, seed, sessions, mirrors = false, standby = false, partitions } = flags;
  const network = partitions ? enterOwnNetwork() : LOOPBACK;
  printMachine();
  const extras = Object.entries({ mirrors, standby, partitions }).map(
    ([name, isOn]) => `${name} ${isOn ? "on" : "off"}`,
  );
  console.log(`${count} faults, ${sessions} sessions, seed ${seed}, ${extras.join(", ")}.`);
  const cluster = await startSeverableCluster({ mirrors, standby }, network);
  const load = new Load(cluster.url, standby);
  const random = new Random(seed);
  const faults = faultsOf(cluster, load, random);
  const struck = new Map<string, Tally>(faults.map(({ name }) => [name, { count: 0, recoveries: [] }]));
  const isWhole = async (): Promise<boolean> => {
    const since = performance.now();
    return eventually(() => load.hasRecovered(since) && isRedundant(cluster).catch(() => false), 250);
  };
  try {
    await load.start(sessions);
    for (let done = 1; done <= count; done++) {
      await sleep(random.below(LONGEST_PAUSE_MS));
      const fault = random.weighted(...faults.map((each) => [each.weight, () => each] as const));
      const record = struck.get(fault.name)!;
      record.count++;
      if (fault.isAlone && !(await isWhole())) {
        load.violations.push(`the cluster did not regain its second copies before fault ${done}`);
        break;
      }
      const begun = performance.now();
      await fault.strike();
      const ended = performance.now();
      if (done % PROGRESS_EVERY === 0) {
        const latest = load.violations.length > 0 ? `; the latest: ${load.violations.at(-1)}` : "";
        console.log(`${done} faults, ${load.violations.length} violations so far${latest}`);
      }
      if (random.percent(OVERLAP_PERCENT) && done < count && !fault.isAlone) continue;
      const hasRecovered = await eventually(() => load.hasRecovered(ended), 10);
      record.recoveries.push(performance.now() - (fault.isTimedWhole ? begun : ended));
      if (!hasRecovered || (fault.isAlone && !(await isWhole()))) {
        load.violations.push(`no recovery from fault ${done}: ${fault.name}`);
        break;
      }
    }
    await load.finish();
  } finally {
    await cluster.stop();
    network.close();
  }

  console.log(
    "\nMilliseconds until new reads and writes of every kind have succeeded, their wait in the queue included.\n",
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

/** Gives false if it does not come true in time. */
async function eventually(condition: () => boolean | Promise<boolean>, pause: number): Promise<boolean> {
  for (const deadline = performance.now() + HANG_MS; !(await condition()); await sleep(pause)) {
    if (performance.now() > deadline) return false;
  }
  return true;
}
