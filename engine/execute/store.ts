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

  async diskUse(): Promise<DiskUse> {
    const [{ blocks, bavail, bsize }, files] = await Promise.all([statfs(this.directory), this.list()]);
    return { size: blocks * bsize, free: bavail * bsize, stored: files.reduce((sum, { bytes }) => sum + bytes, 0) };
  }

  async *read(file: string): AsyncIterable<Buffer> {
    this.requireFile(file);
    yield* createReadStream(this.pathOf(file), { highWaterMark: 2 ** 20 });
  }

  async remove(files: readonly string[]): Promise<void> {
    await Promise.all(files.map((file) => rm(this.pathOf(file), { force: true })));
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
