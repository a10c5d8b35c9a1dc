import { createHash, randomBytes } from "node:crypto";
import { createReadStream, createWriteStream, existsSync, statSync } from "node:fs";
import { readdir, rename, rm, stat, statfs, truncate } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { DiskUse, StoredFile } from "../../proto/task.ts";
import { syncPath } from "../../runtime/durable.ts";

/** The directory of a node's immutable files: stripes and delete sets. */
export class Store {
  readonly directory: string;
  readonly #where: string;
  /** Read from the directory once, and then kept up to date. */
  #sizes?: Promise<Map<string, number>>;
  #newFiles?: Set<string>;

  constructor(directory: string, where: string) {
    this.directory = directory;
    this.#where = where;
  }

  pathOf(file: string): string {
    if (!/^\w[\w.-]*$/.test(file)) throw new SqlError(SQLSTATE.invalidName, `"${file}" cannot name a stored file`);
    return join(this.directory, file);
  }

  /** Unique in the cluster, because a copy keeps its name. */
  newFile(prefix: string, extension: "stripe" | "deletes"): string {
    return `${prefix}-${randomBytes(8).toString("hex")}.${extension}`;
  }

  async describe(file: string): Promise<StoredFile> {
    return { file, ...(await digest(this.pathOf(file))) };
  }

  /** Moves a finished file in and makes its content durable. Its name is durable after `sync`. */
  async adopt(path: string, file: string, checksum?: string): Promise<StoredFile> {
    const [found] = await Promise.all([digest(path), syncPath(path)]);
    if (checksum !== undefined && found.checksum !== checksum)
      throw this.damaged(file, "Its copy has another checksum.");
    await (existsSync(this.pathOf(file)) ? overwrite(this.pathOf(file), path) : rename(path, this.pathOf(file)));
    this.#newFiles?.add(file);
    (await this.#sizes)?.set(file, found.bytes);
    return { file, ...found };
  }

  sync(): Promise<void> {
    return syncPath(this.directory);
  }

  /** False also for a file that is missing, or that the disk cannot read. */
  isWhole({ file, checksum }: Pick<StoredFile, "file" | "checksum">): Promise<boolean> {
    return digest(this.pathOf(file)).then(
      (found) => found.checksum === checksum,
      () => false,
    );
  }

  async verify({ file, checksum }: Pick<StoredFile, "file" | "checksum">): Promise<void> {
    this.requireFile(file);
    if ((await this.describe(file)).checksum !== checksum) throw this.damaged(file, "Its checksum has changed.");
  }

  requireFile(file: string): void {
    if (statSync(this.pathOf(file), { throwIfNoEntry: false })) return;
    throw new SqlError(SQLSTATE.undefinedFile, `file "${this.pathOf(file)}" is missing on ${this.#where}`);
  }

  damaged(file: string, detail: string): SqlError {
    return new SqlError(SQLSTATE.dataCorrupted, `file "${this.pathOf(file)}" is damaged on ${this.#where}`, { detail });
  }

  async list(): Promise<{ file: string; bytes: number }[]> {
    const files = await readdir(this.directory);
    // A failed write may take its file away meanwhile.
    const found = await Promise.all(files.map((file) => stat(join(this.directory, file)).catch(() => undefined)));
    return files.flatMap((file, index) => (found[index]?.isFile() ? [{ file, bytes: found[index].size }] : []));
  }

  /** The files that have come since the last call, or at first all. */
  async takeNew(): Promise<string[]> {
    const known = this.#newFiles;
    this.#newFiles = new Set();
    return known ? [...known] : (await this.list()).map(({ file }) => file);
  }

  async diskUse(): Promise<DiskUse> {
    const { blocks, bavail, bsize } = await statfs(this.directory);
    const sizes = await (this.#sizes ??= this.list().then(
      (files) => new Map(files.map(({ file, bytes }) => [file, bytes])),
      (error) => {
        this.#sizes = undefined;
        throw error;
      },
    ));
    return {
      size: blocks * bsize,
      free: bavail * bsize,
      stored: [...sizes.values()].reduce((sum, bytes) => sum + bytes, 0),
    };
  }

  async *read(file: string): AsyncIterable<Buffer> {
    this.requireFile(file);
    yield* createReadStream(this.pathOf(file), { highWaterMark: 2 ** 20 });
  }

  /** Gives the size of those that were there. */
  async remove(files: readonly string[]): Promise<number> {
    const removals = files.map(async (file) => {
      const found = await stat(this.pathOf(file)).catch(() => undefined);
      await rm(this.pathOf(file), { force: true });
      (await this.#sizes)?.delete(file);
      return found?.size ?? 0;
    });
    return (await Promise.all(removals)).reduce((sum, bytes) => sum + bytes, 0);
  }
}

/** In place, so that those who have the file open read the good bytes. Only the bad ones change. */
async function overwrite(target: string, source: string): Promise<void> {
  await pipeline(createReadStream(source), createWriteStream(target, { flags: "r+" }));
  await truncate(target, (await stat(source)).size);
  await syncPath(target);
  await rm(source);
}

async function digest(path: string): Promise<Omit<StoredFile, "file">> {
  const hash = createHash("sha256");
  let bytes = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 18 }) as AsyncIterable<Buffer>) {
    hash.update(chunk);
    bytes += chunk.length;
  }
  return { bytes, checksum: `sha256:${hash.digest("hex")}` };
}
