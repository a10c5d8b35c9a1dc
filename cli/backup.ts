import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import bytes from "bytes";
import { quoteShellWord } from "../proto/quote.ts";
import { findBackup } from "../coordinator/operations/backup/backup-list.ts";
import type { Progress } from "../coordinator/operations/backup/copying.ts";
import { openRepository } from "../coordinator/operations/backup/repository.ts";
import { hasServed } from "../coordinator/operations/backup/restore.ts";
import { within } from "../runtime/abort.ts";
import { PEER_TIMEOUT_MS } from "../runtime/grpc.ts";
import {
  askCoordinator,
  COORDINATOR_LOST,
  remoteCredentials,
  TAKEOVER_WAIT_MS,
  type BackupOrder,
  type BackupSummary,
  type Status,
} from "./admin-client.ts";
import { controlOf } from "./control.ts";
import { lockDataDirectory, storedSegments, storeSegments } from "./data-directory.ts";
import { locate } from "./flags.ts";
import { LocalCluster } from "./local-cluster.ts";
import { forgetRoster, MEMBER_NAMES } from "./local-pair.ts";
import { ProgressLine } from "./progress.ts";

const POLL_INTERVAL_MS = 200;
const SETTLING_MS = 1_000;
const MOST_ATTEMPTS = 3;

type BackupFlags = Readonly<{
  to?: string;
  keep?: number;
  keepFor?: number;
  dataDir: string;
  coordinator?: string;
  tlsDir?: string;
}>;
type RestoreFlags = Readonly<{ from: string; backup?: string; dataDir: string }>;
type Target = Readonly<{ backUp(order: BackupOrder): Promise<BackupSummary>; status(): Promise<Status> }>;

export async function backUp(flags: BackupFlags): Promise<void> {
  const { to, coordinator, keep: keepCount, keepFor: keepMilliseconds } = flags;
  if (!to) throw new Error("say where the backup goes, with --to");
  const destination = coordinator ? to : locate(to);
  const target = coordinator ? await remoteTarget(coordinator, flags) : localTarget(flags);
  const running = acrossTakeovers(target, { destination, keepCount, keepMilliseconds });
  const { name, files, copiedFiles, copiedBytes, repairedFiles, expired } = await showingProgress(running, target);
  console.log(
    `Backup ${name} is in ${destination}: ${files} files, ${copiedFiles} of them new; wrote ${bytes(copiedBytes)}.`,
  );
  if (repairedFiles > 0) console.log(`${repairedFiles} files that were there were damaged, and were copied again.`);
  for (const old of expired) console.log(`Backup ${old} has expired, and was removed.`);
}

/** What the lost coordinator had copied is not copied again. */
async function acrossTakeovers(target: Target, order: BackupOrder): Promise<BackupSummary> {
  const answers = (): Promise<unknown> => target.status().catch(() => false);
  await target.status();
  for (let attempt = 1; ; attempt++) {
    try {
      return await target.backUp(order);
    } catch (error) {
      const deadline = Date.now() + TAKEOVER_WAIT_MS;
      // A coordinator that loses its volume has other errors first.
      await sleep(SETTLING_MS);
      const isLost = (error as Error).message.startsWith(COORDINATOR_LOST) || !(await answers());
      if (!isLost || attempt === MOST_ATTEMPTS) throw error;
      while (!(await answers())) {
        if (Date.now() > deadline) throw error;
        await sleep(POLL_INTERVAL_MS);
      }
    }
  }
}

function localTarget({ dataDir }: BackupFlags): Target {
  const control = controlOf(dataDir);
  return { backUp: (order) => control({ kind: "backup", ...order }), status: () => control({ kind: "status" }) };
}

async function remoteTarget(addresses: string, { tlsDir }: BackupFlags): Promise<Target> {
  const credentials = await remoteCredentials(tlsDir);
  let leader = "";
  // Of a pair, only the leader answers.
  const ask = async (address: string): Promise<Status> => {
    const status = await askCoordinator<Status>(address, credentials, (client, done) =>
      client.status({}, { deadline: Date.now() + PEER_TIMEOUT_MS }, done),
    );
    leader = address;
    return status;
  };
  return {
    backUp: (order) => askCoordinator(leader, credentials, (client, done) => client.backup(order, done)),
    status: () => Promise.any(addresses.split(",").map(ask)).catch(({ errors }) => Promise.reject(errors[0])),
  };
}

async function showingProgress(running: Promise<BackupSummary>, target: Target): Promise<BackupSummary> {
  const progress = new ProgressLine(process.stderr);
  let bytesTotal = 0;
  try {
    for (;;) {
      const summary = await within(POLL_INTERVAL_MS, running);
      if (summary) return (progress.showBytes({ bytesDone: bytesTotal, bytesTotal }), summary);
      const status = await target.status().catch(() => undefined);
      bytesTotal = status?.backupBytesTotal || bytesTotal;
      if (status?.backupBytesTotal) progress.showBytes({ bytesDone: status.backupBytesDone, bytesTotal });
    }
  } finally {
    progress.end();
  }
}

/** Starts a cluster that fills itself from the backup, and stops it again. */
export async function restore(flags: RestoreFlags): Promise<void> {
  const [cwd, dataDirectory, from] = [process.cwd(), resolve(flags.dataDir), locate(flags.from)];
  const { name, segments } = await findBackup(await openRepository(from), flags.backup);
  const lock = await lockDataDirectory(dataDirectory);
  const progress = new ProgressLine(process.stderr);
  const restoring = { from, backup: name, onProgress: (at: Progress) => progress.showBytes(at) };
  // Nobody is meant to connect, so clients need a password. An empty one is not set, so all roles keep their own.
  const password = "";
  const cluster = new LocalCluster({
    dataDirectory,
    cwd,
    segments,
    anserWorkers: 0,
    listen: "127.0.0.1",
    port: 0,
    password,
    restoring,
  });
  try {
    const members = MEMBER_NAMES.map((member) => join(dataDirectory, member));
    if (members.some(hasServed)) {
      throw new Error(`"${dataDirectory}" holds a cluster: restore into an empty --data-dir`);
    }
    // The folder must be empty or a cluster's, which may have been resized since the backup.
    await storedSegments(dataDirectory, undefined);
    await storeSegments(dataDirectory, segments);
    await forgetRoster(dataDirectory);
    await rm(members[1], { recursive: true, force: true });
    await cluster.start();
  } finally {
    progress.end();
    await cluster.stop();
    lock.close();
  }
  console.log(`Restored backup ${name}. Run it with: damson start --data-dir ${quoteShellWord(flags.dataDir)}`);
}
