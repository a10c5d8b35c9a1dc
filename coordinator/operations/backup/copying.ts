// Moving bytes to and from a repository, with their checksums.
import { createHash } from "node:crypto";
import pLimit from "p-limit";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Digest } from "./backup-list.ts";
import type { Repository } from "./repository.ts";

const COPIES_AT_ONCE = 4;

/** How far a backup, a restore or a check has come. */
export type Progress = Readonly<{ bytesDone: number; bytesTotal: number }>;

/** Gives a function that adds to what is done, and reports the sum. */
export function progressMeter(bytesTotal: number, report: (progress: Progress) => void): (bytes: number) => void {
  let bytesDone = 0;
  report({ bytesDone, bytesTotal });
  return (bytes) => report({ bytesDone: (bytesDone += bytes), bytesTotal });
}

/** Passes the content on, and before its end lets `onEnd` see, or reject, its size and checksum. */
export async function* digested(
  content: AsyncIterable<Buffer>,
  onEnd: (digest: Digest) => void,
): AsyncIterable<Buffer> {
  const hash = createHash("sha256");
  let bytes = 0;
  for await (const chunk of content) {
    hash.update(chunk);
    bytes += chunk.length;
    yield chunk;
  }
  onEnd({ bytes, checksum: `sha256:${hash.digest("hex")}` });
}

/** Reads the whole key, and says why a restore could not use it. Rejects if the store itself is out of reach. */
export async function findFault(repository: Repository, key: string, expected: Digest): Promise<string | undefined> {
  const hash = createHash("sha256");
  try {
    for await (const chunk of repository.read(key)) hash.update(chunk);
  } catch (error) {
    if (error instanceof SqlError && error.code === SQLSTATE.connectionFailure) throw error;
    const { code, name, message } = error as NodeJS.ErrnoException;
    return code === "ENOENT" || name === "NoSuchKey" ? "is missing" : `cannot be read (${message})`;
  }
  return `sha256:${hash.digest("hex")}` === expected.checksum ? undefined : "is damaged";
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
