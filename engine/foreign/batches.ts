// Turns whatever a wrapper gives into pieces for the workers.
import { SqlError, SQLSTATE, type ErrorData } from "../../proto/errors.ts";
import type { TextChunk } from "../../proto/questions.ts";
import { formatFault } from "./faults.ts";
import { decompress } from "./io/compression.ts";
import { StallWatch } from "./io/stall.ts";
import { JSON_LINES, parseJsonLines } from "./json-lines.ts";
import { readParquet } from "./parquet/read.ts";
import { delimitedPiece, parsedPiece, type Piece } from "./pieces.ts";
import { requireWrapper, wrapperError } from "./registry.ts";
import type { ScanState } from "./scan-state.ts";
import type { ScanSpec } from "./spec.ts";
import { CHUNK_BYTES, cutRows } from "./text/cut.ts";
import { BOM, lastByteOf, type Dialect } from "./text/dialect.ts";
import { asJsonLines } from "./text/json-records.ts";
import { NormalRows } from "./text/normal-rows.ts";
import { countByte, detectNewline } from "./text/row-ends.ts";
import { Respeller } from "./text/spellings.ts";
import { transcode } from "./text/transcode.ts";
import type { Block, FileBatch, FileFormat, ForeignTable, Row } from "./wrapper.ts";

const BYTES_PER_WANTED_ROW = 16;

type WrapperInput = Extract<ScanSpec["input"], { kind: "wrapper" }>;
export type TextFormat = Exclude<FileFormat, { kind: "parquet" }>;

export async function* readSplit(scan: ScanState, input: WrapperInput, split: unknown): AsyncGenerator<Piece> {
  const { table } = input.request;
  const watch = new StallWatch(input.timeoutSeconds);
  const rows = new RowGatherer(scan);
  try {
    const wrapper = await requireWrapper(table.wrapper);
    for await (const batch of watch.each(wrapper.scan(split, input.request, scan.signal))) {
      if ("rows" in batch) {
        yield* rows.add(batch.rows);
      } else if ("blocks" in batch) {
        yield* readBlocks(scan, table, watch.each(batch.blocks));
      } else {
        const file: FileBatch = { ...batch, read: (range) => watch.each(batch.read(range), batch.file) };
        const format = batch.format ?? table.format;
        yield* format.kind === "parquet" ? readParquet(scan, table, file) : readText(scan, table, format, file);
      }
    }
    yield* rows.flush();
  } catch (error) {
    throw wrapperError(error, scan.spec.subject);
  }
}

function dialectOf(format: TextFormat): Dialect {
  return format.kind === "delimited"
    ? format.dialect
    : { ...JSON_LINES, encoding: format.encoding, dateOrder: format.dateOrder };
}

/** A query that wants a few rows should not wait for megabytes of them. */
function firstChunkBytes({ spec }: ScanState): number {
  return Math.min(CHUNK_BYTES, ((spec.limit ?? Infinity) + 1) * BYTES_PER_WANTED_ROW);
}

function toUtf8(scan: ScanState, encoding: string): (lines: Buffer) => Promise<Buffer> {
  return async (lines) => (await scan.ask({ ask: "transcode", encoding, lines })).lines!;
}

export function textPiece(
  scan: ScanState,
  table: Pick<ForeignTable, "columns">,
  format: TextFormat,
  chunk: TextChunk,
): Piece {
  if (format.kind === "delimited") return delimitedPiece(scan, chunk, format.dialect);
  return (typist) => {
    scan.countBytes(chunk.bytes.length);
    const respeller = Respeller.for(dialectOf(format), scan.spec.fields);
    return parsedPiece(scan, parseJsonLines(chunk, table.columns, format.encoding, respeller), chunk.file)(typist);
  };
}

async function* readText(
  scan: ScanState,
  table: ForeignTable,
  format: TextFormat,
  batch: FileBatch,
): AsyncGenerator<Piece> {
  const { file, share = { index: 0, of: 1 } } = batch;
  const dialect = dialectOf(format);
  const bytes = decompress(batch.read(), file);
  const text = dialect.encoding === "UTF8" ? bytes : transcode(bytes, toUtf8(scan, dialect.encoding));
  const chunks = cutRows(format.kind === "jsonl" ? asJsonLines(text) : text, {
    dialect,
    origin: { subject: scan.spec.subject, file },
    columns: table.columns.map(({ sourceName }) => sourceName),
    endMarker: format.kind === "delimited" && !dialect.csv && dialect.escape === "\\" ? "lastLine" : undefined,
    firstChunkBytes: firstChunkBytes(scan),
  });
  // Where a row ends depends on every quote before it, so each node cuts the whole file and parses its own chunks.
  let count = 0;
  for await (const chunk of chunks) if (count++ % share.of === share.index) yield textPiece(scan, table, format, chunk);
}

/** Joins small blocks, since a statement costs the same for few rows as for thousands. */
async function* readBlocks(scan: ScanState, table: ForeignTable, blocks: AsyncIterable<Block>): AsyncGenerator<Piece> {
  const format = table.format as TextFormat;
  const dialect = dialectOf(format);
  const held: Block[] = [];
  let size = 0;
  let wanted = firstChunkBytes(scan);
  const flush = async (): Promise<Piece> => {
    const joined = held.splice(0);
    [size, wanted] = [0, Math.min(wanted * 4, CHUNK_BYTES)];
    const newline = dialect.newline ?? detectNewline(joined[0].bytes, dialect) ?? "LF";
    let line = 1;
    const jumps = joined.map(({ firstLine, bytes }) => {
      const jump = { line, shift: firstLine - line };
      line += countByte(bytes, lastByteOf(newline));
      return jump;
    });
    let bytes: Buffer = Buffer.concat(joined.map((block) => block.bytes));
    if (joined[0].firstLine === 1 && bytes.subarray(0, BOM.length).equals(BOM)) bytes = bytes.subarray(BOM.length);
    if (dialect.encoding !== "UTF8") bytes = await toUtf8(scan, dialect.encoding)(bytes);
    return textPiece(scan, table, format, { bytes, file: joined[0].file, firstLine: 1, newline, jumps });
  };
  for await (const block of blocks) {
    const last = held.at(-1);
    if (last && (last.file !== block.file || block.firstLine <= last.firstLine)) yield flush();
    held.push(block);
    size += block.bytes.length;
    if (size >= wanted || !/[\r\n]/.test(block.bytes.toString("latin1", block.bytes.length - 1))) yield flush();
  }
  if (held.length > 0) yield flush();
}

/** Collects a wrapper's own rows into pieces. A row's "line" is its number in the split. */
class RowGatherer {
  readonly #scan: ScanState;
  #output = new NormalRows();
  #faults = new Map<number, ErrorData>();
  #count = 0;
  #before = 0;

  constructor(scan: ScanState) {
    this.#scan = scan;
  }

  *add(rows: readonly Row[]): Generator<Piece> {
    const { fields, limit = Infinity } = this.#scan.spec;
    for (const row of rows) {
      if (row.length !== fields.length || row.some((value) => value !== null && typeof value !== "string")) {
        throw new SqlError(SQLSTATE.fdwError, `the wrapper gave a row that is not ${fields.length} strings or nulls`);
      }
      this.#count++;
      if (row.some((value) => value?.includes("\0")))
        this.#faults.set(this.#count, formatFault("a value holds a zero byte"));
      else this.#output.addRow(this.#count, row);
      if (this.#output.length >= CHUNK_BYTES || this.#count >= Math.max(limit, this.#before)) yield* this.flush();
    }
  }

  *flush(): Generator<Piece> {
    if (this.#count === 0) return;
    const before = this.#before;
    const locate = (ordinal: number): { line: number } => ({ line: before + ordinal });
    const rows = { bytes: this.#output.bytes, count: this.#count, faults: this.#faults, locate };
    [this.#output, this.#faults, this.#count, this.#before] = [new NormalRows(), new Map(), 0, before + rows.count];
    this.#scan.countBytes(rows.bytes.length);
    yield parsedPiece(this.#scan, rows);
  }
}
