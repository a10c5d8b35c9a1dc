import { value, withClient } from "../e2e/testing/client.ts";
import { processIds, startCluster } from "../e2e/testing/cluster.ts";
import { SPILLING_QUERIES, spillingTable } from "../e2e/testing/spilling.ts";
import { milliseconds, peakMemory, printMachine, printRow, ratio } from "./support/measure.ts";

type Flags = Readonly<{ memoryLimit: number; rows: number }>;

const ALLOWED_RATIO = 1.3;

export async function benchmarkMemory({ memoryLimit, rows }: Flags): Promise<void> {
  printMachine();
  const limit = Math.floor(memoryLimit / 2 ** 20);
  console.log(`2 segments of ${limit} MB, ${rows} rows of 208 bytes. The most MB that a process has had so far.\n`);
  printRow("", "ms", "segment", "/ limit", "coordinator", "/ limit");
  const cluster = await startCluster({ segments: 2, flags: ["--memory-limit", `${limit}MB`] });
  const pids = processIds(cluster);
  const measure = async (label: string, work: () => Promise<unknown>): Promise<void> => {
    const took = await milliseconds(work);
    const peaks = [
      Math.max(peakMemory(pids["segment-0"]), peakMemory(pids["segment-1"])),
      peakMemory(pids.coordinator),
    ];
    printRow(label, took, ...peaks.flatMap((peak) => [peak, ratio(peak, limit)]));
    if (Math.max(...peaks) > ALLOWED_RATIO * limit) process.exitCode = 1;
  };
  await withClient(cluster.url(), async (client) => {
    await measure("load", () => client.query(spillingTable(rows)));
    for (const [name, sql] of Object.entries(SPILLING_QUERIES)) {
      await measure(name, async () => {
        const found = await value(client, sql);
        if (found !== String(rows)) throw new Error(`the ${name} counted ${found} rows`);
      });
    }
  }).finally(cluster.stop);
}
