import { SQLSTATE, type ErrorData } from "../../../proto/errors.ts";
import type { TextChunk } from "../../../proto/questions.ts";
import { errorAtLine, formatFault, type Origin } from "../faults.ts";
import { BOM, CR, lastByteOf, LF, type Dialect, type Newline } from "./dialect.ts";
import { checkHeader, checkHeaderOrder } from "./header.ts";
import { countByte, detectNewline, isEscaped, lastRowEnd, nextRowEnd } from "./row-ends.ts";

export const CHUNK_BYTES = 4 * 2 ** 20;
export const MAX_ROW_BYTES = 32 * 2 ** 20;

const END_MARKER = "\\.";
/** Held back from a chunk, so that the end marker and its newline are always in the last one. */
const TAIL_BYTES = 5;

/** Whole rows of UTF-8 text. */
export type CutOptions = Readonly<{
  dialect: Dialect;
  origin: Origin;
  /** The names that HEADER MATCH expects. */
  columns: readonly string[];
  /** Where a line of just `\.` ends the data. Elsewhere it is a bad row of text, or a value of CSV. */
  endMarker?: "anywhere" | "lastLine";
  /** Without it, a header with the columns in another order is an error. */
  onReorderedHeader?(fault: ErrorData): void;
  chunkBytes?: number;
  /** Chunks start this small and grow, for a reader that may need only the first rows. */
  firstChunkBytes?: number;
}>;

/**
 * Cuts a file into chunks at row ends, dropping its BOM, title and header. The cuts depend on the content alone, so
 * readers of one file agree on them. It reads no further ahead than the next chunk.
 */
export async function* cutRows(input: AsyncIterable<Buffer>, options: CutOptions): AsyncGenerator<TextChunk> {
  const cutter = new Cutter(options);
  for await (const piece of input) yield* cutter.add(piece);
  yield* cutter.end();
}

class Cutter {
  readonly #options: CutOptions;
  #chunkBytes: number;
  #pieces: Buffer[] = [];
  #size = 0;
  /** The next cut is the last row end within this many bytes. */
  #window: number;
  #line = 1;
  #newline?: Newline;
  #hasMetEndMarker = false;

  constructor(options: CutOptions) {
    this.#options = options;
    this.#window = this.#chunkBytes = options.firstChunkBytes ?? options.chunkBytes ?? CHUNK_BYTES;
  }

  *add(piece: Buffer): Generator<TextChunk> {
    if (this.#hasMetEndMarker) return;
    this.#pieces.push(piece);
    this.#size += piece.length;
    while (!this.#hasMetEndMarker && this.#size >= this.#window + TAIL_BYTES) {
      const bytes = this.#joined();
      const start = this.#newline ? 0 : this.#readPreamble(bytes.subarray(0, this.#window + 1), false);
      if (start === undefined) {
        this.#widen();
        continue;
      }
      if (start > 0) {
        this.#keep(bytes.subarray(start));
        continue;
      }
      const end = lastRowEnd(bytes.subarray(0, this.#window), this.#options.dialect, lastByteOf(this.#newline!)) + 1;
      if (end === 0) {
        this.#widen();
        continue;
      }
      this.#chunkBytes = Math.min(this.#chunkBytes * 4, this.#options.chunkBytes ?? CHUNK_BYTES);
      this.#keep(bytes.subarray(end));
      yield* this.#chunk(bytes.subarray(0, end));
    }
  }

  *end(): Generator<TextChunk> {
    if (this.#hasMetEndMarker) return;
    let bytes = this.#joined();
    if (!this.#newline) bytes = bytes.subarray(this.#readPreamble(bytes, true));
    yield* this.#chunk(this.#options.endMarker ? this.#withoutFinalMarker(bytes) : bytes);
  }

  #joined(): Buffer {
    if (this.#pieces.length !== 1) this.#pieces = [Buffer.concat(this.#pieces)];
    return this.#pieces[0];
  }

  #keep(rest: Buffer): void {
    this.#pieces = [rest];
    this.#size = rest.length;
    this.#window = this.#chunkBytes;
  }

  #widen(): void {
    const { dialect, origin } = this.#options;
    if (this.#window >= MAX_ROW_BYTES) {
      const message = `row is longer than ${MAX_ROW_BYTES / 2 ** 20} MiB`;
      const hint = dialect.csv ? "A quote that opens on this line may never be closed." : undefined;
      throw errorAtLine({ code: SQLSTATE.programLimitExceeded, message, hint }, origin, this.#line);
    }
    this.#window = Math.min(this.#window * 2, MAX_ROW_BYTES);
  }

  /** Learns the newline and returns where the rows start, or undefined when that takes more bytes. */
  #readPreamble(bytes: Buffer, isAll: boolean): number | undefined {
    const { dialect, origin, columns, onReorderedHeader } = this.#options;
    if (!isAll && bytes.length < BOM.length) return undefined;
    refuseOtherFormats(bytes, origin);
    let start = bytes.subarray(0, BOM.length).equals(BOM) ? BOM.length : 0;
    // A title is not a row, so a quote in it means nothing.
    for (let skipped = 0; skipped < (dialect.skipLines ?? 0); skipped++) {
      while (start < bytes.length && bytes[start] !== LF && bytes[start] !== CR) start++;
      start += bytes[start] === CR && bytes[start + 1] === LF ? 2 : 1;
    }
    const firstEnd = nextRowEnd(bytes, start, dialect, LF, CR);
    if (!isAll && (firstEnd < 0 || firstEnd === bytes.length - 1)) return undefined;
    const newline = dialect.newline ?? detectNewline(bytes.subarray(start), dialect) ?? "LF";
    this.#newline = newline;
    this.#line += dialect.skipLines ?? 0;
    if (dialect.header === "none") return start;

    const header = bytes.subarray(start, firstEnd < 0 ? bytes.length : firstEnd);
    this.#line += countByte(header, lastByteOf(newline));
    const fault = checkHeader(header, dialect, columns);
    if (fault) throw errorAtLine(fault, origin, this.#line);
    const reordered = checkHeaderOrder(header, dialect, columns);
    if (reordered && !onReorderedHeader) throw errorAtLine(reordered, origin, this.#line);
    if (reordered) onReorderedHeader!(reordered);
    this.#line++;
    return firstEnd < 0 ? bytes.length : firstEnd + (bytes[firstEnd] === CR && bytes[firstEnd + 1] === LF ? 2 : 1);
  }

  *#chunk(rows: Buffer): Generator<TextChunk> {
    const marker = this.#options.endMarker === "anywhere" ? this.#findMarker(rows) : -1;
    this.#hasMetEndMarker = marker >= 0;
    const bytes = marker < 0 ? rows : rows.subarray(0, marker);
    if (bytes.length === 0) return;
    const newline = this.#newline!;
    const firstLine = this.#line;
    this.#line += countByte(bytes, lastByteOf(newline));
    yield { bytes, file: this.#options.origin.file, firstLine, newline };
  }

  #findMarker(rows: Buffer): number {
    const line = END_MARKER + this.#newlineText;
    for (let at = rows.indexOf(line); at >= 0; at = rows.indexOf(line, at + 1)) {
      if (this.#startsRow(rows, at)) return at;
    }
    return -1;
  }

  #withoutFinalMarker(rows: Buffer): Buffer {
    // psql writes the marker's newline itself, so that may differ from the file's.
    const [marker] = /\\\.(\r\n|\r|\n)?$/.exec(rows.subarray(-4).toString("latin1")) ?? [];
    const at = rows.length - (marker?.length ?? 0);
    return marker && this.#startsRow(rows, at) ? rows.subarray(0, at) : rows;
  }

  #startsRow(rows: Buffer, at: number): boolean {
    const { dialect } = this.#options;
    const end = lastByteOf(this.#newline!);
    if (at === 0) return true;
    if (rows[at - 1] !== end) return false;
    return dialect.csv ? lastRowEnd(rows.subarray(0, at), dialect, end) === at - 1 : !isEscaped(rows, at - 1, dialect);
  }

  get #newlineText(): string {
    return { LF: "\n", CR: "\r", CRLF: "\r\n" }[this.#newline!];
  }
}

const OTHER_FORMATS: readonly (readonly [magic: string, what: string, hint: string])[] = [
  ["fffe", "UTF-16 text", "Save it as UTF-8, or convert it with: iconv -f UTF-16 -t UTF-8"],
  ["feff", "UTF-16 text", "Save it as UTF-8, or convert it with: iconv -f UTF-16 -t UTF-8"],
  ["1f8b", "compressed with gzip", "Decompress it first, for example with PROGRAM 'gzip -dc FILE'."],
  ["425a6839314159", "compressed with bzip2", "Decompress it first, for example with the command: bzip2 -dc FILE"],
  ["fd377a585a00", "compressed with xz", "Decompress it first, for example with the command: xz -dc FILE"],
  ["504b0304", "a zip archive or a spreadsheet", "Save or unpack it as CSV."],
  ["5041523115", "a Parquet file", "Give it the format parquet."],
];

export function refuseOtherFormats(bytes: Buffer, origin: Origin): void {
  const start = bytes.toString("hex", 0, 8);
  const [, what, hint] = OTHER_FORMATS.find(([magic]) => start.startsWith(magic)) ?? [];
  if (!what) return;
  const fault = formatFault(`invalid byte sequence for encoding "UTF8": the data is ${what}`, hint);
  throw errorAtLine({ ...fault, code: SQLSTATE.characterNotInRepertoire }, origin, 1);
}
