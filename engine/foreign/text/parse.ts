// Reads delimited text and JSON Lines into a normal form, which DuckDB cannot misread.
import type { ErrorData } from "../../../proto/errors.ts";
import type { TextChunk } from "../../../proto/questions.ts";
import { formatFault } from "../faults.ts";
import { byteOf, CR, lastByteOf, type Dialect } from "./dialect.ts";
import { FieldParser } from "./fields.ts";
import { NormalRows, valuesOf, type ParsedRows } from "./normal-rows.ts";
import { countByte, isEmptyRow, nextRowEnd } from "./row-ends.ts";
import type { Respeller } from "./spellings.ts";
import { encodingFault, isText } from "./utf8.ts";

const COMMA = 0x2c;
const COMMON_DELIMITERS = [",", ";", "\t", "|"];

/** Reads a chunk exactly as PostgreSQL's COPY would, into normal form. */
export function parseDelimited(
  chunk: TextChunk,
  dialect: Dialect,
  columns: readonly string[],
  respeller?: Respeller,
): ParsedRows {
  const { bytes, newline } = chunk;
  const output = new NormalRows(bytes.length * 2);
  const parser = new FieldParser(dialect, newline, output);
  const shapeFaults = new ShapeFaults(dialect, columns);
  const isAllText = isText(bytes);
  const starts: number[] = [];
  const ends: number[] = [];
  const faults = new Map<number, ErrorData>();

  for (let start = 0, end: number; start < bytes.length; start = end + 1) {
    const found = nextRowEnd(bytes, start, dialect, lastByteOf(newline));
    end = found < 0 ? bytes.length : found;
    const textEnd = (newline === "CRLF" || dialect.isTidy) && end > start && bytes[end - 1] === CR ? end - 1 : end;
    const isBlank = textEnd === start;
    if ((isBlank && dialect.skipBlankLines) || (dialect.isTidy && isEmptyRow(bytes, start, dialect))) continue;
    ends.push(textEnd);
    const ordinal = starts.push(start);
    const rowStart = output.startRow(ordinal);
    output.reserve((end - start) * 3 + columns.length + 4);
    const count =
      (isAllText ? undefined : encodingFault(bytes.subarray(start, end), dialect)) ??
      parser.parse(bytes, start, end, found >= 0, columns.length);
    const isSpare = (fields: number): boolean =>
      dialect.isTidy === true &&
      bytes.subarray(textEnd - fields, textEnd).every((byte) => byte === byteOf(dialect.delimiter));
    if (typeof count !== "number" || (count > columns.length && !isSpare(count - columns.length))) {
      faults.set(ordinal, typeof count === "number" ? shapeFaults.extra : count);
      output.length = rowStart;
      continue;
    }
    if (count < columns.length && (isBlank || !dialect.fillMissing)) {
      faults.set(ordinal, shapeFaults.missing(count, bytes.subarray(start, textEnd)));
      output.markIncomplete(rowStart);
    }
    for (let field = count; field < columns.length; field++) output.buffer[output.length++] = COMMA;
    if (dialect.defaultMarker !== undefined) output.addFlags(columns.length, parser.defaulted);
    output.endRow();
    const fault = respeller && !faults.has(ordinal) ? respell(output, rowStart, ordinal, respeller) : undefined;
    if (fault) faults.set(ordinal, fault);
  }
  return { bytes: output.bytes, count: starts.length, faults, locate: rowLocator(chunk, starts, ends) };
}

/** Rewrites the last row, or drops it and says why. */
function respell(output: NormalRows, rowStart: number, ordinal: number, respeller: Respeller): ErrorData | undefined {
  const text = output.buffer.toString("utf8", rowStart, output.length);
  if (!respeller.mayChange(text)) return undefined;
  const values = valuesOf(text);
  const row = respeller.row(values);
  if (row === values) return undefined;
  output.length = rowStart;
  if (!("length" in row)) return row;
  output.addRow(ordinal, row);
  return undefined;
}

/** Gives a row's last line, as PostgreSQL does. It is quick when asked in the rows' order. */
export function rowLocator(chunk: TextChunk, starts: readonly number[], ends: readonly number[]): ParsedRows["locate"] {
  let counted = { to: 0, line: chunk.firstLine };
  return (ordinal) => {
    const [start, end] = [starts[ordinal - 1], ends[ordinal - 1]];
    // A quote that never closes is better sought where it opens.
    const to = end === chunk.bytes.length && chunk.bytes[end - 1] === lastByteOf(chunk.newline) ? start : end;
    if (to < counted.to) counted = { to: 0, line: chunk.firstLine };
    counted = { to, line: counted.line + countByte(chunk.bytes.subarray(counted.to, to), lastByteOf(chunk.newline)) };
    const row = chunk.bytes.subarray(start, end);
    const shift = chunk.jumps?.findLast(({ line }) => line <= counted.line)?.shift ?? 0;
    return { line: counted.line + shift, raw: isText(row) ? row.toString() : undefined };
  };
}

/** Rows that are wrong in the same way share one fault, since a whole chunk may be. */
class ShapeFaults {
  readonly extra = formatFault(
    "extra data after last expected column",
    "The row has more fields than there are columns. Check DELIMITER and QUOTE, and look for a delimiter at its end.",
  );
  readonly #dialect: Dialect;
  readonly #columns: readonly string[];
  readonly #known = new Map<string, ErrorData>();

  constructor(dialect: Dialect, columns: readonly string[]) {
    this.#dialect = dialect;
    this.#columns = columns;
  }

  missing(count: number, row: Buffer): ErrorData {
    const hint = count === 1 ? shapeHint(row, this.#dialect) : undefined;
    const key = `${count} ${hint}`;
    const fault = this.#known.get(key) ?? formatFault(`missing data for column "${this.#columns[count]}"`, hint);
    this.#known.set(key, fault);
    return fault;
  }
}

/** Guesses why a row has one field where several are expected. */
function shapeHint(row: Buffer, dialect: Dialect): string {
  if (row.length === 0) return "The line is blank. SKIP_BLANK_LINES passes over such lines.";
  const other = COMMON_DELIMITERS.find((delimiter) => delimiter !== dialect.delimiter && row.includes(delimiter));
  if (!other) return "The line has no delimiter. If it is a title, SKIP_LINES passes over the first lines.";
  return `The line may use another separator: try DELIMITER ${other === "\t" ? "E'\\t'" : `'${other}'`}.`;
}
