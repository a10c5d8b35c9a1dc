// Partial copies of remote files that never change, which outlive the query that fetched them.
import { link, rm } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";

const MOST_FILES = 20_000;
const IDLE_MS = 60 * 60 * 1000;

/** Whoever has a link to the file may add parts to it, and then says so with `KeptFiles.add`. */
export type KeptFile = Readonly<{ key: string; path: string; tailBytes: number; parts: Set<string> }>;

/** A query reads a second link in its own scratch space, so dropping a file here takes nothing from under it. */
export class KeptFiles {
  readonly #folder: string;
  readonly #files: LRUCache<string, { file: KeptFile; bytes: number }>;
  #count = 0;

  /** `folder` exists, and is on the disk of the scratch space. */
  constructor(folder: string, mostBytes: number) {
    this.#folder = folder;
    this.#files = new LRUCache({
      max: MOST_FILES,
      maxSize: Math.max(1, Math.floor(mostBytes)),
      sizeCalculation: ({ bytes }) => bytes,
      ttl: IDLE_MS,
      ttlAutopurge: true,
      updateAgeOnGet: true,
      dispose: ({ file }, _key, reason) => void (reason === "set" || drop(file)),
    });
  }

  /** Makes `path` a link to the kept copy, if there is one. */
  async find(key: string, path: string): Promise<KeptFile | undefined> {
    const file = this.#files.get(key)?.file;
    return (
      file &&
      (await link(file.path, path).then(
        () => file,
        () => undefined,
      ))
    );
  }

  /** Keeps a copy that so far has only its last bytes, unless another query was first. */
  async keep(key: string, path: string, tailBytes: number): Promise<KeptFile | undefined> {
    const file = { key, path: join(this.#folder, `kept-${this.#count++}`), tailBytes, parts: new Set<string>() };
    await link(path, file.path);
    if (this.#files.has(key)) return void drop(file);
    this.#store(file, tailBytes);
    return file;
  }

  add(file: KeptFile, part: string, bytes: number): void {
    const held = this.#files.peek(file.key);
    if (held?.file === file && !file.parts.has(part)) this.#store(file, held.bytes + bytes);
    file.parts.add(part);
  }

  #store(file: KeptFile, bytes: number): void {
    if (!this.#files.set(file.key, { file, bytes }).has(file.key)) drop(file);
  }
}

function drop({ path }: KeptFile): void {
  rm(path, { force: true }).catch(() => undefined);
}
