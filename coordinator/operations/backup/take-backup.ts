import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { NodeId } from "../../../proto/task.ts";
import type { ManagedCluster } from "../../data/cluster/connect.ts";
import type { StoredFiles } from "../../data/cluster/stored-files.ts";
import type { HostServer } from "../../context/host/server.ts";
import type { Storage } from "../../context/storage.ts";
import { KEYS, listBackups, nameAt, readBackup, totalBytes, writeBackup } from "./backup-list.ts";
import type { Backup, Digest } from "./backup-list.ts";
import { dumpCatalog } from "./catalog-dump.ts";
import { digested, findFault, mapToTheEnd, progressMeter, type Progress } from "./copying.ts";
import type { Repository } from "./repository.ts";

export type BackupSource = Readonly<{
  cluster: ManagedCluster;
  storage: Storage;
  host: HostServer;
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}>;

/** `repairedFiles` are those of `copiedFiles` that the destination had, but not whole. */
export type BackupSummary = Readonly<{
  name: string;
  files: number;
  copiedFiles: number;
  copiedBytes: number;
  repairedFiles: number;
}>;

type HeldFile = Readonly<{ file: string; bytes: number; segments: NodeId[] }>;

/**
 * Copies the catalog, and then every file that the segments hold. The caller keeps any from being removed meanwhile, so
 * those include all that the catalog's copy names, whatever was written in between.
 */
export async function takeBackup(source: BackupSource, repository: Repository): Promise<BackupSummary> {
  const { cluster, storage, host, signal } = source;
  const identity = cluster.membership.options.cluster;
  const previous = await latestWholeBackup(repository);
  if (previous && previous.cluster !== identity) {
    const message = `"${repository.location}" holds the backups of another cluster: choose another place`;
    throw new SqlError(SQLSTATE.objectInUse, message);
  }
  const name = nameAt(new Date());
  // The copy may name a file that is dead by its end.
  const liveBefore = await storage.liveFiles();
  const catalog = await store(repository, KEYS.catalog(name), dumpCatalog(host, signal));
  const live = [...liveBefore, ...(await storage.liveFiles())];
  const held = await findHolders(cluster);
  const lost = live.find(({ file }) => !held.has(file));
  if (lost) throw new SqlError(SQLSTATE.undefinedFile, `file "${lost.file}" is on no segment that is up`);

  const known = new Map([...(previous?.files ?? []), ...live].map((file) => [file.file, file]));
  const present = new Set(await repository.list("files"));
  const advance = progressMeter(totalBytes(held.values()), source.onProgress);
  const copied: Digest[] = [];
  let repairedFiles = 0;
  const files = await mapToTheEnd([...held.values()], async (each) => {
    signal.throwIfAborted();
    const { file, segments } = each;
    const expected = known.get(file);
    const isThere = expected !== undefined && present.has(file);
    const isWhole = isThere && !(await findFault(repository, KEYS.file(file), expected));
    const { bytes, checksum } = isWhole ? expected : await copyFile(cluster.files, repository, each, expected);
    if (!isWhole) copied.push({ bytes, checksum });
    if (isThere && !isWhole) repairedFiles++;
    advance(each.bytes);
    return { file, segments, bytes, checksum };
  });
  await requirePresent(repository, files);
  signal.throwIfAborted();
  const { segments, target } = cluster.membership.topology;
  await writeBackup(repository, { name, cluster: identity, segments: segments.length, target, catalog, files });
  const copiedBytes = totalBytes([catalog, ...copied]);
  return { name, files: files.length, copiedFiles: copied.length, copiedBytes, repairedFiles };
}

async function latestWholeBackup(repository: Repository): Promise<Backup | undefined> {
  for (const name of (await listBackups(repository)).reverse()) {
    const backup = await readBackup(repository, name);
    if (backup) return backup;
  }
  return undefined;
}

/** With mirrors, one segment that is down has no file that the others lack. */
async function findHolders({ membership, files }: ManagedCluster): Promise<Map<string, HeldFile>> {
  const absent = membership.options.mirrors ? membership.links.find(({ current }) => !current) : undefined;
  const held = new Map<string, HeldFile>();
  for (const { options } of membership.links.filter((link) => link !== absent)) {
    for (const { file, bytes } of await files.list(options.segment)) {
      held.set(file, { file, bytes, segments: [...(held.get(file)?.segments ?? []), options.segment] });
    }
  }
  return held;
}

/** Tries each segment that has the file, and has one whose copy is damaged repaired. */
async function copyFile(
  files: StoredFiles,
  repository: Repository,
  { file, segments }: HeldFile,
  expected: Digest | undefined,
): Promise<Digest> {
  for (let at = 0; ; at++) {
    try {
      return await store(repository, KEYS.file(file), files.read(segments[at], file), expected);
    } catch (error) {
      if (!(error instanceof SqlError) || at === segments.length - 1) throw error;
      if (expected) await files.scrub(segments[at], { ...expected, file }).catch(() => undefined);
    }
  }
}

/** A restored copy of the cluster may share the destination, and have expired what this backup counts on. */
async function requirePresent(repository: Repository, files: Backup["files"]): Promise<void> {
  const present = new Set(await repository.list("files"));
  const gone = files.find(({ file }) => !present.has(file));
  if (!gone) return;
  const message = `"${KEYS.file(gone.file)}" was removed from "${repository.location}" during the backup`;
  throw new SqlError(SQLSTATE.undefinedFile, message);
}

async function store(
  repository: Repository,
  key: string,
  content: AsyncIterable<Buffer>,
  expected?: Digest,
): Promise<Digest> {
  let found!: Digest;
  const check = (digest: Digest): void => {
    found = digest;
    if (!expected || expected.checksum === digest.checksum) return;
    throw new SqlError(SQLSTATE.dataCorrupted, `"${key}" cannot be backed up: its checksum on the segment has changed`);
  };
  await repository.write(key, digested(content, check));
  return found;
}
