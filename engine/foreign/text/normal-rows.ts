import type { ErrorData } from "../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../proto/sql.ts";
import { pathSql } from "../io/path-sql.ts";
import { LF } from "./dialect.ts";

/** The column that numbers a chunk's rows from 1. It is negative where a row lacks fields. */
export const ORDINAL: DuckSql = duck`ordinal`;

/** The name under which SQL sees a field's text. */
export function fieldName(index: number): DuckSql {
  return duck.identifier(`f${index}`);
}

/**
 * Rows in the one form of CSV that DuckDB cannot misread: an ordinal, then each field after a comma, quoted unless it
 * is NULL.
 */
export class NormalRows {
  buffer: Buffer;
  length = 0;

  constructor(capacity = 1024) {
    this.buffer = Buffer.allocUnsafe(capacity);
  }

  get bytes(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  reserve(bytes: number): void {
    if (this.length + bytes <= this.buffer.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.buffer.length * 2, this.length + bytes));
    this.buffer.copy(larger, 0, 0, this.length);
    this.buffer = larger;
  }

  /** Leaves room for a sign, and returns its place. */
  startRow(ordinal: number): number {
    this.reserve(16);
    const start = this.length;
    let end = start + 1;
    for (let rest = ordinal; rest > 0; rest = (rest / 10) | 0) end++;
    for (let at = end - 1, rest = ordinal; at >= start; at--, rest = (rest / 10) | 0)
      this.buffer[at] = 0x30 + (rest % 10);
    this.length = end;
    return start;
  }

  markIncomplete(rowStart: number): void {
    this.buffer[rowStart] = 0x2d;
  }

  /** So many booleans, of which those at the indexes are true. */
  addFlags(count: number, indexes: readonly number[]): void {
    this.reserve(count * 4);
    for (let at = 0; at < count; at++)
      this.length += this.buffer.write(indexes.includes(at) ? ',"t"' : ',"f"', this.length);
  }

  endRow(): void {
    this.reserve(1);
    this.buffer[this.length++] = LF;
  }

  addRow(ordinal: number, values: readonly (string | null)[]): void {
    let text = String(ordinal);
    for (const value of values) text += value === null ? "," : `,"${value.replaceAll('"', '""')}"`;
    this.reserve(text.length * 3);
    this.length += this.buffer.write(text, this.length);
    this.endRow();
  }
}

/** The values after a row's ordinal. */
export function valuesOf(row: string): (string | null)[] {
  return Array.from(row.matchAll(/,(?:"([^"]*(?:""[^"]*)*)")?/g), ([, value]) => value?.replaceAll('""', '"') ?? null);
}

export function* rowsOf(bytes: Buffer): Generator<readonly [ordinal: number, values: (string | null)[]]> {
  for (const [, ordinal, rest] of bytes.toString().matchAll(/(-?\d+)([^"\n]*(?:"[^"]*"[^"\n]*)*)\n/g)) {
    yield [Number(ordinal), valuesOf(rest)];
  }
}

/** A chunk's rows in normal form, and what is needed to report the bad ones. */
export type ParsedRows = Readonly<{
  bytes: Buffer;
  /** Bad rows included. */
  count: number;
  /** By ordinal. A row that only lacks fields is also in `bytes`, since a bad value in it is reported first. */
  faults: ReadonlyMap<number, ErrorData>;
  locate(ordinal: number): Readonly<{ line: number; raw?: string }>;
}>;

export type CsvOptions = Readonly<{ delimiter: string; quote: string; null: string; newline: string }>;

export const NORMAL_OPTIONS: CsvOptions = { delimiter: ",", quote: '"', null: "", newline: "\\n" };

/** Reads scratch files of at most `bytes`, each serially, as text, guessing nothing. */
export function readCsvSql(
  paths: readonly string[],
  bytes: number,
  columns: readonly DuckSql[],
  options: CsvOptions,
): DuckSql {
  const { literal } = duck;
  const types = columns.map((name) => duck`${name}: '${name === ORDINAL ? "INTEGER" : "VARCHAR"}'`);
  // One buffer holds the file, so no row is too long and none straddles two.
  const size = bytes + 1024;
  // In strict mode DuckDB reads CRLF as data, and says nothing.
  const isStrict = options.newline === "\\n";
  return duck`read_csv([${paths.map(pathSql)}], columns = {${types}}, auto_detect = false,
    header = false, parallel = false, hive_partitioning = false, compression = 'none', strict_mode = ${isStrict}, comment = '',
    delim = ${literal(options.delimiter)}, quote = ${literal(options.quote)}, escape = ${literal(options.quote)},
    nullstr = ${literal(options.null)}, allow_quoted_nulls = false, new_line = ${literal(options.newline)},
    max_line_size = ${size}, buffer_size = ${size})`;
}

export function readNormalSql(path: string, bytes: number, columns: readonly DuckSql[]): DuckSql {
  return readCsvSql([path], bytes, [ORDINAL, ...columns], NORMAL_OPTIONS);
}
