// DuckDB ignores the CRC-32 that a writer may give each page, and would read a flipped bit as another value.
import { open, type FileHandle } from "node:fs/promises";
import { crc32 } from "node:zlib";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { ThriftReader, type Struct } from "./thrift.ts";

/** Field numbers in the format's PageHeader. */
const HEADER = { type: 1, storedBytes: 3, checksum: 4 } as const;
const DICTIONARY_PAGE = 2;
/** A header is short, but for the bounds of long strings. */
const HEADER_BYTES = { usual: 2 ** 10, most: 2 ** 24 };
const WINDOW_BYTES = 2 ** 21;

type Chunk = Readonly<{ start: number; end: number }>;
type Page = Readonly<{ start: number; end: number; isDictionary: boolean; checksum?: number }>;

/** A writer gives checksums to all of a file's data pages or to none, so a file with none costs one look. */
export class PageChecksums {
  readonly #path: string;
  readonly #name: string;
  #hasChecksums?: boolean;

  constructor(path: string, name: string) {
    this.#path = path;
    this.#name = name;
  }

  async verify(chunks: readonly Chunk[], signal: AbortSignal): Promise<void> {
    if (this.#hasChecksums === false || chunks.length === 0) return;
    const file = await open(this.#path);
    const window = new Window(file);
    try {
      for (const chunk of chunks) await this.#verifyChunk(window, chunk, signal);
    } finally {
      await file.close();
    }
  }

  async #verifyChunk(window: Window, { start, end }: Chunk, signal: AbortSignal): Promise<void> {
    for (let at = start; at < end && this.#hasChecksums !== false;) {
      signal.throwIfAborted();
      const page = await readPage(window, at, end);
      if (page?.checksum !== undefined) this.#hasChecksums = true;
      else if (!page?.isDictionary) this.#hasChecksums ??= false;
      if (!page && !this.#hasChecksums) return;
      if (!page || (page.checksum !== undefined && page.checksum !== (await checksumOf(window, page, end)))) {
        const detail = `The page at byte ${at} ${page ? "does not match its checksum" : "has a bad header"}.`;
        throw new SqlError(SQLSTATE.dataException, `Parquet file "${this.#name}" is damaged`, { detail });
      }
      at = page.end;
    }
  }
}

/** Where the content is of the page whose header is at `at`. Undefined unless it lies before `limit`. */
async function readPage(window: Window, at: number, limit: number): Promise<Page | undefined> {
  for (const size of [HEADER_BYTES.usual, HEADER_BYTES.most]) {
    const reader = new ThriftReader(await window.read(at, Math.min(at + size, limit)), 0);
    let header: Struct;
    try {
      header = reader.struct();
    } catch {
      continue;
    }
    const numberAt = (field: number): number | undefined => header.get(field)?.value as number | undefined;
    const start = at + reader.position;
    const end = start + Number(numberAt(HEADER.storedBytes));
    const isDictionary = numberAt(HEADER.type) === DICTIONARY_PAGE;
    return end >= start && end <= limit ? { start, end, isDictionary, checksum: numberAt(HEADER.checksum) } : undefined;
  }
  return undefined;
}

/** Signed, as Thrift holds it. */
async function checksumOf(window: Window, { start, end }: Page, limit: number): Promise<number> {
  let sum = 0;
  for (let at = start; at < end; at += WINDOW_BYTES)
    sum = crc32(await window.read(at, Math.min(at + WINDOW_BYTES, end), Math.min(at + WINDOW_BYTES, limit)), sum);
  return sum | 0;
}

/** The bytes that were read last. A read for each page would cost more than its checksum. */
class Window {
  readonly #file: FileHandle;
  #buffer = Buffer.alloc(0);
  #start = 0;
  #end = 0;

  constructor(file: FileHandle) {
    this.#file = file;
  }

  /** Good until the next call. If it must read, it reads on as far as `ahead`. */
  async read(start: number, end: number, ahead = end): Promise<Buffer> {
    if (start < this.#start || end > this.#end) {
      if (this.#buffer.length < ahead - start) this.#buffer = Buffer.allocUnsafe(ahead - start);
      const { bytesRead } = await this.#file.read(this.#buffer, 0, ahead - start, start);
      [this.#start, this.#end] = [start, start + bytesRead];
    }
    return this.#buffer.subarray(start - this.#start, Math.min(end, this.#end) - this.#start);
  }
}
