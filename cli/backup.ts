import { resolve } from "node:path";
import bytes from "bytes";
import { readBackup } from "../coordinator/operations/backup/backup-list.ts";
import { openRepository } from "../coordinator/operations/backup/repository.ts";
import { hasServed } from "../coordinator/operations/backup/restore.ts";
import { readPeerTls } from "../runtime/grpc.ts";
import { askCoordinator, type BackupSummary } from "./admin-client.ts";
import { controlOf } from "./control.ts";
import { lockDataDirectory, storedSegments, storeSegments } from "./data-directory.ts";
import { LocalCluster } from "./local-cluster.ts";

type BackupFlags = Readonly<{ to: string; dataDir: string; coordinator?: string; tlsDir?: string }>;
type RestoreFlags = Readonly<{ from: string; backup?: string; dataDir: string }>;

export async function backUp(flags: BackupFlags): Promise<void> {
  const destination = flags.coordinator ? flags.to : locate(flags.to);
  const { name, files, copiedFiles, copiedBytes } = await (flags.coordinator
    ? backUpRemotely(flags.coordinator, flags)
    : controlOf(flags.dataDir)({ kind: "backup", destination }));
  console.log(
    `Backup ${name} is in ${destination}: ${files} files, ${copiedFiles} of them new; wrote ${bytes(copiedBytes)}.`,
  );
}

async function backUpRemotely(address: string, { to, tlsDir }: BackupFlags): Promise<BackupSummary> {
  const secret = process.env.DAMSON_SECRET;
  if (!secret) throw new Error("--coordinator needs the cluster's secret in DAMSON_SECRET");
  const peerTls = tlsDir ? await readPeerTls(tlsDir) : undefined;
  return askCoordinator(address, { secret, peerTls }, (client, done) => client.backup({ destination: to }, done));
}

/** Starts a cluster that fills itself from the backup, and stops it again. */
export async function restore(flags: RestoreFlags): Promise<void> {
  const [cwd, dataDirectory, from] = [process.cwd(), resolve(flags.dataDir), locate(flags.from)];
  const { name, segments } = await readBackup(await openRepository(from), from, flags.backup);
  const lock = await lockDataDirectory(dataDirectory);
  const restoring = { from, backup: name };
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
    if (await hasServed(cluster.coordinatorDirectory)) {
      throw new Error(`"${dataDirectory}" holds a cluster: restore into an empty --data-dir`);
    }
    // The folder must be empty or a cluster's, which may have been resized since the backup.
    await storedSegments(dataDirectory, undefined);
    await storeSegments(dataDirectory, segments);
    await cluster.start();
  } finally {
    await cluster.stop();
    lock.close();
  }
  console.log(`Restored backup ${name}. Run it with: damson start --data-dir ${flags.dataDir}`);
}

/** The processes of a local cluster do not run where this command does. */
function locate(location: string): string {
  return /^\w+:\/\//.test(location) ? location : resolve(location);
}
