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
const READ_BYTES = 2 ** 20;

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
    try {
      for (const chunk of chunks) await this.#verifyChunk(file, chunk, signal);
    } finally {
      await file.close();
    }
  }

  async #verifyChunk(file: FileHandle, { start, end }: Chunk, signal: AbortSignal): Promise<void> {
    for (let at = start; at < end && this.#hasChecksums !== false;) {
      signal.throwIfAborted();
      const page = await readPage(file, at, end);
      if (page?.checksum !== undefined) this.#hasChecksums = true;
      else if (!page?.isDictionary) this.#hasChecksums ??= false;
      if (!page && !this.#hasChecksums) return;
      if (!page || (page.checksum !== undefined && page.checksum !== (await checksumOf(file, page)))) {
        const detail = `The page at byte ${at} ${page ? "does not match its checksum" : "has a bad header"}.`;
        throw new SqlError(SQLSTATE.dataException, `Parquet file "${this.#name}" is damaged`, { detail });
      }
      at = page.end;
    }
  }
}

/** Where the content is of the page whose header is at `at`. Undefined unless it lies before `limit`. */
async function readPage(file: FileHandle, at: number, limit: number): Promise<Page | undefined> {
  for (const size of [HEADER_BYTES.usual, HEADER_BYTES.most]) {
    const reader = new ThriftReader(await read(file, at, Math.min(at + size, limit)), 0);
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
async function checksumOf(file: FileHandle, { start, end }: Page): Promise<number> {
  let sum = 0;
  for (let at = start; at < end; at += READ_BYTES)
    sum = crc32(await read(file, at, Math.min(at + READ_BYTES, end)), sum);
  return sum | 0;
}

async function read(file: FileHandle, start: number, end: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(end - start), 0, end - start, start);
  return buffer.subarray(0, bytesRead);
}
