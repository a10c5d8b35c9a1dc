import { createWriteStream, existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { extract } from "tar";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { syncPath, writeDurably } from "../../../runtime/durable.ts";
import type { ClusterOptions, ManagedCluster } from "../../data/cluster/connect.ts";
import { STATE_FILES, type ClusterState } from "../../data/cluster/cluster-state.ts";
import { advanceEpoch } from "../../data/cluster/epoch.ts";
import { writeTopology } from "../../data/cluster/topology.ts";
import { findBackup, KEYS, totalBytes, type Backup, type Digest } from "./backup-list.ts";
import { digested, mapToTheEnd, progressMeter, type Progress } from "./copying.ts";
import { openRepository, type Repository } from "./repository.ts";

/** Holds the backup's name from the start of a restore to its end. */
const UNDER_WAY_FILE = "restoring";
/** Is there once the segments have accepted the folder's catalog, or the one that it was copied from. */
const SERVED_FILE = "served";
const WORK_FOLDER = "restore-work";
export const HOST_FOLDER = "host";

export type RestoreOptions = Readonly<{
  restoreFrom?: string;
  restoreBackup?: string;
  /** The cluster only lasts to have a table read from it. */
  restorePeek?: boolean;
  onRestoreProgress?(progress: Progress): void;
}>;

/** Whether the directory has a catalog that has served, which a restore must not replace. */
export function hasServed(dataDirectory: string): boolean {
  const isWhole = !existsSync(join(dataDirectory, UNDER_WAY_FILE)) && existsSync(join(dataDirectory, HOST_FOLDER));
  return isWhole && isMarkedServed(dataDirectory);
}

export async function markServed(dataDirectory: string): Promise<void> {
  if (!existsSync(join(dataDirectory, SERVED_FILE))) await writeDurably(join(dataDirectory, SERVED_FILE), "");
}

function isMarkedServed(dataDirectory: string): boolean {
  return [SERVED_FILE, STATE_FILES.topology].some((file) => existsSync(join(dataDirectory, file)));
}

/** A new, empty catalog would take all of the segments' files for dead, and remove them. */
export function refuseLostCatalog(dataDirectory: string): void {
  const host = join(dataDirectory, HOST_FOLDER);
  if (existsSync(host) || !isMarkedServed(dataDirectory)) return;
  throw new Error(`the cluster's catalog, "${host}", is missing: bring it back, or restore a backup`);
}

/** The steps that are left. The segments must be filled before anything reads or sweeps their files. */
export type Restore = Readonly<{
  setState(state: ClusterState): Promise<void>;
  fillSegments(cluster: ManagedCluster): Promise<void>;
}>;

/** Lays out a backup's catalog in a data directory that has never served, or whose restore was interrupted. */
export async function beginRestore(
  options: RestoreOptions & Pick<ClusterOptions, "dataDirectory" | "segments" | "log">,
): Promise<Restore | undefined> {
  const { dataDirectory, restoreFrom, segments, log } = options;
  const marker = join(dataDirectory, UNDER_WAY_FILE);
  const interrupted = existsSync(marker) ? await readFile(marker, "utf8") : undefined;
  if (interrupted && !restoreFrom) throw new Error(`the restore into "${dataDirectory}" did not end: run it again`);
  if (!restoreFrom || hasServed(dataDirectory)) return undefined;

  const repository = await openRepository(restoreFrom);
  const backup = await findBackup(repository, options.restoreBackup || interrupted);
  if (segments.length < backup.segments) {
    throw new Error(`backup ${backup.name} needs ${backup.segments} segments: restore it to as many, then scale down`);
  }
  log.info({ backup: backup.name }, "restoring a backup");
  const work = join(dataDirectory, WORK_FOLDER);
  await rm(work, { recursive: true, force: true });
  await mkdir(work, { recursive: true, mode: 0o700 });
  await writeDurably(marker, backup.name);
  const advance = progressMeter(totalBytes([backup.catalog, ...backup.files]), (at) => options.onRestoreProgress?.(at));
  await restoreCatalog(repository, backup, work, join(dataDirectory, HOST_FOLDER));
  advance(backup.catalog.bytes);
  return {
    async setState(state) {
      await advanceEpoch(state);
      await state.set("identity", backup.cluster);
      const { segments: settled, target } = backup;
      // The backup may have caught a resize half done. If not, the resize finds nothing to do.
      await writeTopology(state, { segments: segments.slice(0, settled), target, settled, isResizing: true });
    },
    async fillSegments(cluster) {
      if (options.restorePeek) return fetchOnDemand(repository, backup, work, cluster);
      await restoreFiles(repository, backup, work, cluster, advance);
      await rm(work, { recursive: true });
      await markServed(dataDirectory);
      await rm(marker);
      await syncPath(dataDirectory);
    },
  };
}

async function restoreCatalog(repository: Repository, backup: Backup, work: string, host: string): Promise<void> {
  const [archive, unpacked] = [join(work, "catalog.tar.gz"), join(work, "catalog")];
  await download(repository, KEYS.catalog(backup.name), backup.catalog, archive);
  await mkdir(unpacked, { mode: 0o700 });
  await extract({ file: archive, cwd: unpacked, preserveOwner: false, strict: true });
  // PostgreSQL flushes the whole directory itself, when it recovers from the copy.
  if (existsSync(host) && (await readdir(host)).length > 0) await rename(host, `${host}.replaced-${Date.now()}`);
  await rename(unpacked, host);
}

async function restoreFiles(
  repository: Repository,
  backup: Backup,
  work: string,
  { files }: ManagedCluster,
  advance: (bytes: number) => void,
): Promise<void> {
  await mapToTheEnd(backup.files, async (file) => {
    const isWhole = await Promise.all(file.segments.map((segment) => files.isWhole(segment, file)));
    const lacking = file.segments.filter((_, at) => !isWhole[at]);
    if (lacking.length > 0) {
      const path = join(work, `file-${file.file}`);
      await download(repository, KEYS.file(file.file), file, path);
      for (const segment of lacking) await files.write(segment, file, path);
      await rm(path);
    }
    advance(file.bytes);
  });
}

function fetchOnDemand(repository: Repository, backup: Backup, work: string, { files }: ManagedCluster): void {
  const byName = new Map(backup.files.map((file) => [file.file, file]));
  files.origin = async (segment, name) => {
    const file = byName.get(name);
    if (!file) return false;
    const path = join(work, `file-${segment}-${name}`);
    await download(repository, KEYS.file(name), file, path);
    await files.write(segment, file, path).finally(() => rm(path));
    return true;
  };
}

async function download(repository: Repository, key: string, expected: Digest, path: string): Promise<void> {
  const check = ({ checksum }: Digest): void => {
    if (checksum !== expected.checksum) throw new SqlError(SQLSTATE.dataCorrupted, "its checksum has changed");
  };
  await pipeline(digested(repository.read(key), check), createWriteStream(path, { mode: 0o600 })).catch((error) => {
    throw new Error(`could not restore "${key}" from the backup: ${error.message}`, { cause: error });
  });
}
