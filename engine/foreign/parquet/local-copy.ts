import { createReadStream, createWriteStream } from "node:fs";
import { link, open, stat, writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { KeptFile, KeptFiles } from "../../base/kept-files.ts";
import type { ScanState } from "../scan-state.ts";
import type { FileBatch } from "../wrapper.ts";
import { notParquet, parseFooter, type Footer } from "./footer.ts";
import { PageChecksums } from "./page-checksums.ts";

const MAGIC = "PAR1";
const TAIL_BYTES = 2 ** 16;
const MAX_FOOTER_BYTES = 2 ** 28;
/** Reading past a gap this small is quicker than a new request. */
const GAP_BYTES = 2 ** 16;

export type Range = Readonly<{ start: number; end: number }>;
/** A column's pages in one row group, or else its bloom filter. */
export type Part = Range & Readonly<{ isPages: boolean }>;

/** DuckDB sees only scratch space. There a file is a second link to itself, or else has only the parts that are read. */
export class LocalCopy {
  readonly path: string;
  readonly #batch: FileBatch;
  readonly #count: (bytes: number) => void;
  /** Where the part starts that is there from the outset. */
  #presentFrom = 0;
  readonly #keptFiles: KeptFiles;
  readonly #checksums: PageChecksums;
  readonly #signal: AbortSignal;
  #kept?: KeptFile;

  constructor(batch: FileBatch, scan: ScanState) {
    this.#batch = batch;
    this.path = scan.context.scratchPath("parquet");
    this.#keptFiles = scan.context.keptFiles;
    this.#checksums = new PageChecksums(this.path, batch.file);
    this.#signal = scan.signal;
    this.#count = (bytes) => scan.countBytes(bytes);
  }

  get isWhole(): boolean {
    return this.#presentFrom === 0;
  }

  /** Copies nothing yet, unless the source cannot be read in ranges. */
  async readFooter(): Promise<Footer> {
    const { file, size, keptAs } = this.#batch;
    this.#kept = keptAs === undefined ? undefined : await this.#keptFiles.find(keptAs, this.path);
    if (size === undefined) await pipeline(this.#batch.read(), createWriteStream(this.path));
    else if (!this.#kept) return readFooter(this.#batch, size);
    const read: FileBatch["read"] = (range) => createReadStream(this.path, { start: range?.start });
    return readFooter({ file, read }, (await stat(this.path)).size);
  }

  async start({ tail, isRelabelled }: Footer): Promise<void> {
    const { path, size, keptAs } = this.#batch;
    if (this.#kept) return void (this.#presentFrom = size! - this.#kept.tailBytes);
    if (size === undefined) {
      if (isRelabelled) await this.#write((await stat(this.path)).size - tail.length, [tail]);
      return;
    }
    // Through a link, the new footer would reach the user's own file.
    if (path && !isRelabelled && (await link(path, this.path).catch(() => false)) !== false) return;
    await writeFile(this.path, MAGIC);
    await this.#write(size - tail.length, [tail]);
    this.#presentFrom = size - tail.length;
    if (keptAs !== undefined && !isRelabelled) this.#kept = await this.#keptFiles.keep(keptAs, this.path, tail.length);
  }

  /** What is kept has been verified. */
  async fetch(parts: readonly Part[]): Promise<void> {
    const fresh = parts
      .map((part) => ({ ...part, name: `${part.start}-${part.end}` }))
      .filter(({ name }) => !this.#kept?.parts.has(name));
    const missing = fresh
      .map((part) => ({ ...part, end: Math.min(part.end, this.#presentFrom) }))
      .filter(({ start, end }) => start < end);
    for (const range of coalesce(missing)) {
      if ((await this.#write(range.start, this.#batch.read(range))) !== range.end) throw changed(this.#batch);
    }
    await this.#checksums.verify(
      fresh.filter(({ isPages }) => isPages),
      this.#signal,
    );
    for (const { start, end, name } of this.#kept ? missing : []) this.#keptFiles.add(this.#kept!, name, end - start);
  }

  async #write(start: number, pieces: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<number> {
    const file = await open(this.path, "r+");
    try {
      for await (const piece of pieces) {
        for (let done = 0; done < piece.length;) {
          done += (await file.write(piece, done, piece.length - done, start + done)).bytesWritten;
        }
        start += piece.length;
        this.#count(piece.length);
      }
      return start;
    } finally {
      await file.close();
    }
  }
}

export async function readFooter(batch: FileBatch, size: number): Promise<Footer> {
  const readLast = async (bytes: number): Promise<Buffer> => {
    const tail = await buffer(batch.read({ start: size - bytes, end: size }));
    if (tail.length !== bytes) throw changed(batch);
    return tail;
  };
  const tail = size < 12 ? Buffer.alloc(8) : await readLast(Math.min(size, TAIL_BYTES));
  const needed = tail.readUInt32LE(tail.length - 8) + 8;
  if (tail.toString("latin1", tail.length - 4) !== MAGIC || needed > Math.min(size, MAX_FOOTER_BYTES)) {
    throw notParquet(batch.file);
  }
  return parseFooter(needed > tail.length ? await readLast(needed) : tail, batch.file);
}

function changed({ file }: FileBatch): SqlError {
  return new SqlError(SQLSTATE.ioError, `"${file}" changed while it was being read`);
}

function coalesce(ranges: readonly Range[]): Range[] {
  const joined: { start: number; end: number }[] = [];
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start <= last.end + GAP_BYTES) last.end = Math.max(last.end, end);
    else joined.push({ start, end });
  }
  return joined;
}
