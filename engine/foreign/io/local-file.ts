import { createReadStream, existsSync } from "node:fs";
import { open, realpath, stat, type FileHandle } from "node:fs/promises";
import { basename, dirname, isAbsolute, join } from "node:path";
import { LRUCache } from "lru-cache";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";

const READ_BYTES = 2 ** 20;

/** What a folder holds if it is the data directory of a local cluster, of a segment, or of a coordinator. */
const DATA_DIRECTORY_MARKS = [["cluster.json", "coordinator"], ["segment.json", "stripes"], ["host/PG_VERSION"]];

const FILE_ERRORS: Readonly<Record<string, readonly [string, string]>> = {
  ENOENT: [SQLSTATE.undefinedFile, "No such file or directory"],
  ENOTDIR: [SQLSTATE.wrongObjectType, "Not a directory"],
  EISDIR: [SQLSTATE.wrongObjectType, "Is a directory"],
  EACCES: [SQLSTATE.insufficientPrivilege, "Permission denied"],
  EROFS: [SQLSTATE.insufficientPrivilege, "Read-only file system"],
  ENOSPC: [SQLSTATE.diskFull, "No space left on device"],
};

export function fileError(error: unknown, action: string, hint?: string): unknown {
  const { code, message, syscall } = error as NodeJS.ErrnoException;
  if (!syscall) return error;
  const [state, cause] = FILE_ERRORS[code!] ?? [SQLSTATE.ioError, message];
  return new SqlError(state, `could not ${action}: ${cause}`, { hint });
}

/** Follows links, and refuses a path that leads into a data directory or to a process's own secrets. */
export async function resolveOutsidePath(path: string): Promise<string> {
  if (!isAbsolute(path)) throw new SqlError(SQLSTATE.invalidName, `relative path "${path}" is not allowed`);
  const real = await realpath(path).catch(async () => join(await realpath(dirname(path)), basename(path)));
  const denied = (where: string): SqlError =>
    new SqlError(SQLSTATE.insufficientPrivilege, `permission denied for file "${path}", which is in ${where}`);
  if (real.startsWith("/proc/")) throw denied("/proc");
  for (let folder = real; folder !== dirname(folder); folder = dirname(folder)) {
    if (isDataDirectory.memo(folder)) throw denied("a data directory");
  }
  return real;
}

/** Remembered for a moment, since the files of a scan share their folders. */
const isDataDirectory = new LRUCache<string, boolean>({
  max: 1000,
  ttl: 1000,
  memoMethod: (folder) => DATA_DIRECTORY_MARKS.some((names) => names.every((name) => existsSync(join(folder, name)))),
});

export async function* readLocalFile(path: string, signal: AbortSignal, hint?: string): AsyncGenerator<Buffer> {
  try {
    const real = await resolveOutsidePath(path);
    const found = await stat(real);
    // Opening a pipe with no writer would hold one of the process's few threads for good.
    if (found.isFIFO()) {
      const pipeHint = "Read it with a program, such as cat.";
      throw new SqlError(SQLSTATE.wrongObjectType, `"${path}" is a named pipe`, { hint: pipeHint });
    }
    yield* createReadStream(real, { highWaterMark: READ_BYTES, signal });
  } catch (error) {
    throw fileError(error, `open file "${path}" for reading`, hint);
  }
}

export async function writeLocalFile(path: string, content: AsyncIterable<Buffer>, hint?: string): Promise<void> {
  let file: FileHandle | undefined;
  try {
    const real = await resolveOutsidePath(path);
    if ((await stat(real).catch(() => undefined))?.isFIFO()) {
      throw new SqlError(SQLSTATE.wrongObjectType, `"${path}" is a named pipe`);
    }
    file = await open(real, "w", 0o644);
    for await (const piece of content) await file.writeFile(piece);
  } catch (error) {
    throw fileError(error, file ? `write to file "${path}"` : `open file "${path}" for writing`, hint);
  } finally {
    await file?.close();
  }
}
