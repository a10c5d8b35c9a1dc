import { Readable } from "node:stream";
import pLimit from "p-limit";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { NodeId } from "../../../proto/task.ts";
import type { ManagedCluster } from "../../data/cluster/connect.ts";
import type { HostServer } from "../../context/host/server.ts";
import type { Storage } from "../../context/storage.ts";
import { BACKUP_FORMAT, digested, KEYS, listBackups, readBackup, type Backup, type Digest } from "./backup-list.ts";
import { dumpCatalog } from "./catalog-dump.ts";
import { openRepository, type Repository } from "./repository.ts";

const COPIES_AT_ONCE = 4;

export type BackupSource = Readonly<{
  cluster: ManagedCluster;
  storage: Storage;
  host: HostServer;
  signal: AbortSignal;
}>;
export type BackupSummary = Readonly<{ name: string; files: number; copiedFiles: number; copiedBytes: number }>;

/**
 * Copies the catalog, and then every file that the segments hold. No file is removed meanwhile, so those include all
 * that the catalog's copy names, whatever was written in between.
 */
export async function takeBackup(source: BackupSource, location: string): Promise<BackupSummary> {
  const { cluster, storage, host, signal } = source;
  const identity = cluster.membership.options.cluster;
  const repository = await openRepository(location);
  const previous = (await listBackups(repository)).length > 0 ? await readBackup(repository, location) : undefined;
  if (previous && previous.cluster !== identity) {
    throw new SqlError(
      SQLSTATE.objectInUse,
      `"${location}" holds the backups of another cluster: choose another place`,
    );
  }
  const name = new Date().toISOString().replace(/[-:]/g, "");
  const release = storage.holdFiles();
  try {
    const catalog = await store(repository, KEYS.catalog(name), dumpCatalog(host, signal));
    const live = new Map((await storage.liveFiles()).map((file) => [file.file, file]));
    const holders = await findHolders(cluster);
    const lost = [...live.keys()].find((file) => !holders.has(file));
    if (lost) throw new SqlError(SQLSTATE.undefinedFile, `file "${lost}" is on no segment that is up`);

    const known = new Map([...(previous?.files ?? []), ...live.values()].map((file) => [file.file, file]));
    const present = new Set(await repository.list("files"));
    const copied: Digest[] = [];
    const files = await mapToTheEnd([...holders], async ([file, segments]) => {
      signal.throwIfAborted();
      const expected = known.get(file);
      if (expected && present.has(file)) return { file, segments, bytes: expected.bytes, checksum: expected.checksum };
      const digest = await store(repository, KEYS.file(file), cluster.files.read(segments[0], file), expected);
      copied.push(digest);
      return { file, segments, ...digest };
    });
    const { segments, target } = cluster.membership.topology;
    const backup: Backup = {
      format: BACKUP_FORMAT,
      name,
      cluster: identity,
      segments: segments.length,
      target,
      catalog,
      files,
    };
    await repository.write(KEYS.backup(name), Readable.from([Buffer.from(JSON.stringify(backup))]));
    const copiedBytes = copied.reduce((sum, { bytes }) => sum + bytes, catalog.bytes);
    return { name, files: files.length, copiedFiles: copied.length, copiedBytes };
  } finally {
    release();
  }
}

/** Works on a few items at a time. After a failure it starts no more, and waits for those under way. */
export async function mapToTheEnd<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const failures: unknown[] = [];
  const results = await pLimit(COPIES_AT_ONCE).map(items, (item) =>
    failures.length > 0 ? undefined : work(item).catch((error) => void failures.push(error)),
  );
  if (failures.length > 0) throw failures[0];
  return results as R[];
}

/** With mirrors, one segment that is down has no file that the others lack. */
async function findHolders({ membership, files }: ManagedCluster): Promise<Map<string, NodeId[]>> {
  const absent = membership.options.mirrors ? membership.links.find(({ current }) => !current) : undefined;
  const holders = new Map<string, NodeId[]>();
  for (const { options } of membership.links.filter((link) => link !== absent)) {
    for (const { file } of await files.list(options.segment)) {
      holders.set(file, [...(holders.get(file) ?? []), options.segment]);
    }
  }
  return holders;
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
