// The files that outlast a takeover although WAL does not carry them. The standby fetches what has changed.
import { createWriteStream } from "node:fs";
import { mkdir, open, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { glob } from "tinyglobby";
import { handOver } from "../../../postgres/user.ts";
import type { CarriedList__Output } from "../../../proto/generated/damson/v1/CarriedList.ts";
import { HOST_FOLDER } from "../../operations/backup/restore.ts";

/** These only ever grow, until they are removed or renamed. */
const LOGS = ["error-logs/**", "query-history*", "query-history/*"];
const IN_HOST = [`${HOST_FOLDER}/postgresql.auto.conf`, `${HOST_FOLDER}/damson/password-hash`];
const PIECE_BYTES = 2 ** 20;

export type CarriedFile = CarriedList__Output["files"][number];

export async function listCarried(dataDirectory: string): Promise<CarriedFile[]> {
  const paths = await glob([...LOGS, ...IN_HOST], { cwd: dataDirectory, dot: true });
  // A file may be removed meanwhile.
  const found = await Promise.all(paths.map((path) => stat(join(dataDirectory, path)).catch(() => undefined)));
  return found.flatMap((file, at) =>
    file
      ? { path: paths[at], bytes: file.size, identity: `${file.ino} ${file.birthtimeMs}`, modified: file.mtimeMs }
      : [],
  );
}

export async function readCarried(dataDirectory: string, path: string, position: number): Promise<Buffer> {
  const file = await open(within(dataDirectory, path));
  const reading = file.read({ buffer: Buffer.allocUnsafe(PIECE_BYTES), position });
  const { buffer, bytesRead } = await reading.finally(() => file.close());
  return buffer.subarray(0, bytesRead);
}

/** The standby's copies. */
export class CarriedCopies {
  readonly #directory: string;
  /** The originals, as they were when they were last fetched. */
  readonly #fetched = new Map<string, CarriedFile>();

  constructor(dataDirectory: string) {
    this.#directory = dataDirectory;
  }

  async update(files: readonly CarriedFile[], read: (path: string, offset: number) => Promise<Buffer>): Promise<void> {
    const wanted = new Set(files.map(({ path }) => path));
    for (const { path } of await listCarried(this.#directory)) {
      if (!wanted.has(path)) await rm(within(this.#directory, path), { force: true });
    }
    for (const path of this.#fetched.keys()) if (!wanted.has(path)) this.#fetched.delete(path);
    for (const file of files) await this.#fetch(file, read);
  }

  async #fetch(file: CarriedFile, read: (path: string, offset: number) => Promise<Buffer>): Promise<void> {
    const known = this.#fetched.get(file.path);
    const isSame = known?.identity === file.identity;
    if (isSame && known.bytes === file.bytes && known.modified === file.modified) return;
    const start = isSame && known.bytes < file.bytes && !IN_HOST.includes(file.path) ? known.bytes : 0;
    const path = within(this.#directory, file.path);
    const draft = start > 0 ? path : join(this.#directory, "carried.new");
    async function* pieces(): AsyncIterable<Buffer> {
      for (let offset = start; offset < file.bytes;) {
        const piece = (await read(file.path, offset)).subarray(0, file.bytes - offset);
        if (piece.length === 0) throw new Error(`"${file.path}" shrank while it was fetched`);
        offset += piece.length;
        yield piece;
      }
    }
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await pipeline(pieces(), createWriteStream(draft, { flags: start > 0 ? "r+" : "w", start, mode: 0o600 }));
    if (start === 0) await rename(draft, path);
    if (IN_HOST.includes(file.path)) await handOver(path);
    this.#fetched.set(file.path, file);
  }
}

function within(directory: string, path: string): string {
  if (path.split("/").includes("..")) throw new Error(`"${path}" is outside the coordinator's folder`);
  return join(directory, path);
}
