// The faults that the benchmark draws from.
import { existsSync, renameSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { rows, withClient } from "../../e2e/testing/client.ts";
import { isAlive } from "../../e2e/testing/cluster.ts";
import type { Random } from "../../e2e/testing/generator/random.ts";
import { PEER_TIMEOUT_MS } from "../../runtime/grpc.ts";
import type { Load } from "./load.ts";
import type { Node } from "../support/spread-cluster.ts";
import type { SeverableCluster } from "./severable-cluster.ts";

const SHORT_FREEZE_MS = 1_500;
/** Long enough for the others to give the process up. */
const LONG_FREEZE_MS = PEER_TIMEOUT_MS + 3_500;

export type Fault = Readonly<{
  name: string;
  weight: number;
  /** It strikes only a cluster that has two copies of everything, and no other fault follows until it is over. */
  isAlone?: boolean;
  /** Its time counts from the start of the strike, and not from its end. */
  isTimedWhole?: boolean;
  strike(): unknown;
}>;

export function faultsOf(cluster: SeverableCluster, load: Load, random: Random): Fault[] {
  const { worker, segments, cables, pair, mirrors } = cluster;
  const leader = (): Node => cluster.leader();
  const standby = (): Node => cluster.coordinators.find((node) => node !== leader())!;
  const kill = ({ pid }: Node): void => signal(pid, "SIGKILL");
  const hostOf = (folder: string): Promise<number> =>
    readFile(join(folder, "host", "postmaster.pid"), "utf8").then(parseInt, () => 0);
  const killHost = async ({ name }: Node): Promise<void> =>
    signal(await hostOf(join(cluster.dataDirectory, name)), "SIGKILL");
  const freeze = async ({ pid }: Node, milliseconds = random.below(SHORT_FREEZE_MS)): Promise<void> => {
    signal(pid, "SIGSTOP");
    await sleep(milliseconds);
    signal(pid, "SIGCONT");
  };
  const loseVolume = async (node: Node): Promise<void> => {
    const lost = join(cluster.dataDirectory, "lost");
    signal(node.pid, "SIGSTOP");
    renameSync(join(cluster.dataDirectory, node.name), lost);
    signal(await hostOf(lost), "SIGKILL");
    kill(node);
    await sleep(0);
    rmSync(lost, { recursive: true, force: true, maxRetries: 5 });
  };
  const cutOff = async (node: Node): Promise<void> => {
    node.setCutOff(true);
    await sleep(random.below(LONG_FREEZE_MS + PEER_TIMEOUT_MS));
    node.setCutOff(false);
  };
  const dropClient = (): unknown => random.pick(load.clients)?.connection.stream.destroy();
  const anyNode = (): Node => random.pick([...cluster.coordinators, ...segments]);
  const always: Fault[] = [
    { name: "kill a segment", weight: 20, strike: () => kill(random.pick(segments)) },
    { name: "kill the Anser worker", weight: 8, strike: () => kill(worker) },
    { name: "kill the coordinator", weight: 6, strike: () => kill(leader()) },
    { name: "kill the host", weight: 5, strike: () => killHost(leader()) },
    { name: "freeze a segment", weight: 12, strike: () => freeze(random.pick(segments)) },
    { name: "freeze the Anser worker", weight: 5, strike: () => freeze(worker) },
    { name: "freeze the coordinator", weight: 5, strike: () => freeze(leader()) },
    { name: "freeze any for long", weight: 3, strike: () => freeze(anyNode(), LONG_FREEZE_MS) },
    { name: "disconnect a segment", weight: 22, strike: () => random.pick(cables).cut() },
    { name: "disconnect a client", weight: 14, strike: dropClient },
  ];
  const withMirrors: Fault[] = [
    { name: "lose a segment's volume", weight: 5, isAlone: true, strike: () => loseVolume(random.pick(segments)) },
  ];
  const withStandby: Fault[] = [
    { name: "kill the standby", weight: 5, strike: () => kill(standby()) },
    { name: "kill the standby's host", weight: 3, strike: () => killHost(standby()) },
    { name: "freeze the leader for good", weight: 3, isAlone: true, strike: () => signal(leader().pid, "SIGSTOP") },
    { name: "lose the leader's volume", weight: 5, isAlone: true, strike: () => loseVolume(leader()) },
    { name: "lose the standby's volume", weight: 4, isAlone: true, strike: () => loseVolume(standby()) },
    { name: "switch over", weight: 4, isAlone: true, isTimedWhole: true, strike: () => pair!.switchOver() },
  ];
  const withPartitions: Fault[] = [
    { name: "cut off the leader", weight: 6, strike: () => cutOff(leader()) },
    { name: "cut off any", weight: 6, strike: () => cutOff(anyNode()) },
  ];
  return [
    ...always,
    ...(mirrors ? withMirrors : []),
    ...(pair ? withStandby : []),
    ...(leader().machine.setCutOff ? withPartitions : []),
  ];
}

/** Whether the standby is ready, and each live file is on two segments' disks, as far as the cluster is to have those. */
export async function isRedundant({ pair, mirrors, url, segments, dataDirectory }: SeverableCluster): Promise<boolean> {
  const hasStandby = (): boolean => !pair || (pair.roster!.isStandbyReady && pair.processes.every(({ isUp }) => isUp));
  if (!hasStandby() || !segments.every(({ isUp }) => isUp)) return false;
  if (!mirrors) return true;
  const files = await withClient(url, (client) => rows(client, "SELECT file FROM pg_damson.named_files()"));
  const copiesOf = (file: string): number =>
    segments.filter(({ name }) => existsSync(join(dataDirectory, name, "stripes", file))).length;
  return files.every(([file]) => copiesOf(file!) >= 2) && hasStandby();
}

/** The process may be between an earlier fault and its restart. */
function signal(pid: number | undefined, name: NodeJS.Signals): void {
  if (pid && isAlive(pid)) process.kill(pid, name);
}
