import { setTimeout as sleep } from "node:timers/promises";
import { rows, withClient } from "../e2e/testing/client.ts";
import { metric, processIds, startCluster, type TestCluster } from "../e2e/testing/cluster.ts";
import { AUDIT, audited, createBank, damson, underTraffic, type TrafficReport } from "../e2e/testing/traffic.ts";
import { median, milliseconds, printMachine, printRow, ratio } from "./support/measure.ts";

type Flags = Readonly<{ rows: number }>;

const BASELINE_MS = 4_000;
const RETRY_PAUSE_MS = 10;

async function withBank(
  flags: string[],
  accounts: number,
  work: (cluster: TestCluster) => Promise<void>,
): Promise<void> {
  printMachine();
  const cluster = await startCluster({ segments: 3, flags });
  try {
    await withClient(cluster.url(), (client) => createBank(client, accounts));
    await work(cluster);
  } finally {
    await cluster.stop();
  }
}

export function benchmarkResize({ rows: accounts }: Flags): Promise<void> {
  return withBank([], accounts, async (cluster) => {
    const before = await underTraffic(cluster.url(), () => sleep(BASELINE_MS), accounts);
    let took = 0;
    const resize = async (): Promise<number> =>
      (took = await milliseconds(() => damson(cluster, "scale", "--segments", "4")));
    const during = await underTraffic(cluster.url(), resize, accounts);
    const moved = (100 * (await metric(cluster, "damson_resize_moved_rows_total"))) / (accounts + during.transfers);
    console.log(
      `From 3 to 4 segments with ${accounts} rows took ${(took / 1000).toFixed(1)} s, and moved ${moved.toFixed(1)}% of them.\n`,
    );
    printRow("Milliseconds", "before", "meanwhile", "ratio");
    const compare = (label: string, figure: (report: TrafficReport) => number): void =>
      printRow(label, figure(before), figure(during), ratio(figure(during), figure(before)));
    compare("median read", ({ readMilliseconds }) => median(readMilliseconds));
    compare("longest read", ({ readMilliseconds }) => Math.max(...readMilliseconds));
    compare("median write", ({ writeMilliseconds }) => median(writeMilliseconds));
    compare("longest write", ({ writeMilliseconds }) => Math.max(...writeMilliseconds));
  });
}

export function benchmarkFailover({ rows: accounts }: Flags): Promise<void> {
  return withBank(["--mirrors"], accounts, (cluster) =>
    withClient(cluster.url(), async (client) => {
      const audit = async (): Promise<void> => {
        const attempt = (): Promise<unknown> =>
          rows(client, AUDIT).catch((error) => (error.code === "08006" ? undefined : Promise.reject(error)));
        let found: unknown;
        while (!(found = await attempt())) await sleep(RETRY_PAUSE_MS);
        if (String(found) !== String(audited(accounts))) throw new Error(`the audit gave ${found}`);
      };
      await audit();
      const usual = await milliseconds(audit);
      printRow("Milliseconds until a query answers", "", "/ usual");
      printRow("all segments up", usual);
      for (const [label, signal] of [
        ["a segment is killed", "SIGKILL"],
        ["a segment freezes", "SIGSTOP"],
      ] as const) {
        const { supervisor, "segment-1": segment } = processIds(cluster);
        // The supervisor would restart the segment, and it is the mirror that is to answer.
        process.kill(supervisor, "SIGSTOP");
        process.kill(segment, signal);
        const took = await milliseconds(audit).finally(() => {
          for (const pid of [segment, supervisor]) process.kill(pid, "SIGCONT");
        });
        printRow(label, took, ratio(took, usual));
        do await sleep(500);
        while ((await metric(cluster, "damson_segment_up")) < 3);
      }
    }),
  );
}
