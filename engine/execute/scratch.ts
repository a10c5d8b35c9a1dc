import { mkdirSync } from "node:fs";
import { mkdir, open, readdir, rm, stat, statfs } from "node:fs/promises";
import { join } from "node:path";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import { within } from "../../runtime/abort.ts";

const CHUNK_BYTES = 2 ** 20;
const FOLLOW_INTERVAL_MS = 10;

/** Empties the scratch space that an earlier process left, and returns the default quota: half of the free disk. */
export async function resetScratch(directory: string): Promise<number> {
  await rm(directory, { recursive: true, force: true });
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const { bavail, bsize } = await statfs(directory);
  return Math.floor((bavail * bsize) / 2);
}

type Usage = Readonly<{ files: number; bytes: number }>;

/** Files come and go while this looks, so the sum is approximate. */
export async function measureFolder(directory: string): Promise<Usage> {
  const names = await readdir(directory, { recursive: true }).catch(() => []);
  // A stripe that is being written is the table's, however large.
  const temporary = names.filter((name) => !name.endsWith(".stripe"));
  const found = await Promise.all(temporary.map((name) => stat(join(directory, name)).catch(() => undefined)));
  // A file with a second link is somebody else's, and takes no space of ours.
  const sizes = found.flatMap((file) => (file?.nlink === 1 ? [Math.min(file.size, file.blocks * 512)] : []));
  return { files: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) };
}

/** One query's folder, made when it is first needed. */
export class ScratchFolder {
  readonly #directory: string;
  #files = 0;

  constructor(directory: string) {
    this.#directory = directory;
  }

  newPath(extension: string): string {
    if (this.#files === 0) mkdirSync(this.#directory, { recursive: true });
    return join(this.#directory, `${this.#files++}.${extension.replace(/^\./, "")}`);
  }

  async usage(): Promise<Usage> {
    return this.#files === 0 ? { files: 0, bytes: 0 } : measureFolder(this.#directory);
  }

  async remove(): Promise<void> {
    if (this.#files > 0) await rm(this.#directory, { recursive: true, force: true });
  }
}

/** Reads a file while `writing` makes it, to its end. Fails as `writing` does. */
export async function* followFile(path: string, writing: Promise<unknown>): AsyncIterable<Buffer> {
  const writer = { done: false, wake: (): void => {} };
  const finish = (): void => {
    writer.done = true;
    writer.wake();
  };
  writing.then(finish, finish);
  const pause = (): Promise<unknown> => within(FOLLOW_INTERVAL_MS, new Promise<void>((wake) => (writer.wake = wake)));

  while (!writer.done) {
    await pause();
    if (writer.done || (await stat(path).catch(() => undefined))) break;
  }
  if (writer.done) await writing;
  // A writer that fails removes its file. Then its error is the one to tell, unless it has begun again.
  const file = await open(path).catch(() => writing.then(() => open(path)));
  try {
    for (let position = 0; ;) {
      const isComplete = writer.done;
      if (isComplete) await writing;
      const { size, nlink } = await file.stat();
      if (nlink === 0) {
        await writing;
        if (position === 0) return yield* followFile(path, writing);
        throw new SqlError(SQLSTATE.serializationFailure, "a damaged file was repaired after some rows had been sent", {
          hint: "Run the statement again.",
        });
      }
      while (position < size) {
        const { buffer, bytesRead } = await file.read({
          buffer: Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - position)),
          position,
        });
        if (bytesRead === 0) break;
        position += bytesRead;
        yield buffer.subarray(0, bytesRead);
      }
      if (isComplete) return;
      if (!writer.done) await pause();
    }
  } finally {
    await file.close();
  }
}
