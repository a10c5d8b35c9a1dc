import type { TextChunk } from "../../../proto/questions.ts";
import { BOM, byteOf, CR, CSV, LF, type Dialect } from "./dialect.ts";
import { holds } from "./fields.ts";
import { LongShapes, type ShapeTest } from "./long-shapes.ts";
import { NORMAL_OPTIONS, type CsvOptions } from "./normal-rows.ts";
import { isEmptyRow } from "./row-ends.ts";
import { skipDate, skipNumber, skipTimestamp, type Shape } from "./shapes.ts";
import { hasDay, mayLosePart, type Family } from "./spellings.ts";
import { isText } from "./utf8.ts";

const USUAL_DELIMITERS = new Set([",", ";", "|", "\t"]);
const [PERIOD, QUOTE, SPACE, PLUS, MINUS, ZERO] = [...'." +-0'].map(byteOf);
const UNLIMITED = 2 ** 30;

const TEXT = 0;
const NUMBER = 1;
const DATE = 2;
const TIMESTAMP = 3;
const KINDS = { text: TEXT, number: NUMBER, date: DATE, timestamp: TIMESTAMP, pattern: TEXT, json: TEXT, jsonb: TEXT };

export type PlainChunk = Readonly<{
  /** They end in a newline. */
  bytes: Buffer;
  count: number;
  options: CsvOptions;
  /** The fields whose every value is NULL or has the field's shape. */
  usual: ReadonlySet<number>;
}>;

/**
 * Most chunks use nothing on which DuckDB's CSV reader and PostgreSQL's differ, and need no rewriting. For those, this
 * gives the number of rows and how DuckDB is to read them.
 */
export function checkPlain(
  { bytes, newline }: TextChunk,
  dialect: Dialect,
  shapes: readonly (Shape | undefined)[],
  families: readonly Family[] = [],
): PlainChunk | undefined {
  const { delimiter = "" } = dialect;
  if (!USUAL_DELIMITERS.has(delimiter) || newline === "CR" || shapes.length === 0) return undefined;
  if (dialect.csv && (dialect.quote !== '"' || dialect.escape !== '"')) return undefined;
  if (dialect.forceNull?.length || dialect.forceNotNull?.length) return undefined;
  if (dialect.trims || dialect.decimalMark || dialect.defaultMarker !== undefined) return undefined;
  if (bytes.subarray(0, BOM.length).equals(BOM) || !isText(bytes) || bytes.at(-1) === CR) return undefined;
  const ending = newline === "LF" ? "\n" : "\r\n";
  const rows = bytes.at(-1) === LF ? bytes : Buffer.concat([bytes, Buffer.from(ending)]);
  const scanner = new PlainScanner(rows, dialect, shapes, families, newline === "CRLF");
  const count = scanner.countRows();
  const mayLose = (family: Family, field: number): boolean => mayLosePart(family) && !scanner.usual.has(field);
  if (count < 0 || (dialect.dateOrder && families.some(mayLose))) return undefined;
  const options = {
    delimiter,
    quote: dialect.csv ? '"' : "",
    null: dialect.null,
    newline: newline === "LF" ? "\\n" : "\\r\\n",
  };
  return { bytes: scanner.longShapes.finish(), count, options, usual: scanner.usual };
}

/** The same for rows in normal form, whose ordinals are no field. */
export function checkNormal(bytes: Buffer, shapes: readonly (Shape | undefined)[]): PlainChunk {
  const scanner = new PlainScanner(bytes, CSV, [undefined, ...shapes], [], false);
  const count = scanner.countRows();
  if (count < 0) throw new Error("the rows are not in normal form");
  const usual = new Set([...scanner.usual].map((field) => field - 1));
  return { bytes: scanner.longShapes.finish(), count, options: NORMAL_OPTIONS, usual };
}

/** A blank, a plus or a zero before digits, or a date that does not start with its year. */
function isSuspect(bytes: Buffer, start: number, kind: number): boolean {
  if (bytes[start] === SPACE || bytes[start] === PLUS) return true;
  if (kind === DATE) return isDigit(bytes[start]) && !(isDigit(bytes[start + 1]) && isDigit(bytes[start + 2]));
  const first = bytes[start] === MINUS ? start + 1 : start;
  return bytes[first] === ZERO && isDigit(bytes[first + 1]);
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}

/** Runs over all the input on one thread, so each field's shape is held as numbers. The bytes end in a newline. */
class PlainScanner {
  readonly usual: Set<number>;
  readonly longShapes: LongShapes;
  readonly #bytes: Buffer;
  readonly #tests: (ShapeTest | undefined)[];
  readonly #kinds: Int32Array;
  readonly #lengths: Int32Array;
  readonly #fractions: Int32Array;
  /** The byte after each field. */
  readonly #ends: Int32Array;
  readonly #stops = new Uint8Array(256);
  /** For each field, the kind of value whose other spellings must be respelled or refused, or else `TEXT`. */
  readonly #guards: Int32Array;
  readonly #dialect: Dialect;
  readonly #isCsv: boolean;
  /** The quote of CSV, or the escape of text. */
  readonly #special: number;
  readonly #null: Buffer;

  constructor(
    bytes: Buffer,
    dialect: Dialect,
    shapes: readonly (Shape | undefined)[],
    families: readonly Family[],
    endsInReturn: boolean,
  ) {
    const known = shapes.map((shape) => ({
      kind: "text" as const,
      maxBytes: UNLIMITED,
      whole: 0,
      fraction: 0,
      ...shape,
    }));
    const delimiter = byteOf(dialect.delimiter);
    this.usual = new Set([...shapes.keys()].filter((field) => shapes[field]));
    this.#kinds = Int32Array.from(known, ({ kind }) => KINDS[kind]);
    this.#lengths = Int32Array.from(known, ({ kind, maxBytes, whole }) =>
      KINDS[kind] === TEXT ? Math.min(maxBytes, UNLIMITED) : whole,
    );
    this.#fractions = Int32Array.from(known, ({ fraction }) => fraction);
    this.#ends = Int32Array.from(known, (_, field) => (field < known.length - 1 ? delimiter : endsInReturn ? CR : LF));
    this.#guards = Int32Array.from(known, (_, field) => {
      if (families[field] === "number" && dialect.refusesLeadingZeros?.includes(field)) return NUMBER;
      return hasDay(families[field]) && dialect.dateOrder ? DATE : TEXT;
    });
    this.#dialect = dialect;
    this.#isCsv = dialect.csv;
    this.#special = byteOf(dialect.csv ? dialect.quote : dialect.escape);
    this.#null = Buffer.from(dialect.null);
    this.#bytes = bytes;
    this.longShapes = new LongShapes(bytes, this.#null);
    this.#tests = shapes.map((shape) => this.longShapes.testFor(shape));
    for (const byte of [LF, CR, delimiter, this.#special]) if (byte >= 0) this.#stops[byte] = 1;
  }

  /** Gives -1 at a blank line, a wrong number of fields, a stray quote or CR, or an escape other than the null string. */
  countRows(): number {
    const [bytes, ends, guards, tests] = [this.#bytes, this.#ends, this.#guards, this.#tests];
    let rows = 0;
    for (let at = 0; at < bytes.length; rows++) {
      if (bytes[at] === LF || bytes[at] === CR) return -1;
      if (this.#dialect.isTidy && isEmptyRow(bytes, at, this.#dialect)) return -1;
      for (let field = 0; field < ends.length; field++) {
        if (guards[field] !== TEXT && isSuspect(bytes, bytes[at] === QUOTE ? at + 1 : at, guards[field])) return -1;
        let end = this.#skipUsual(bytes, at, field);
        if (end === at || bytes[end] !== ends[field]) {
          end = this.#skipOther(bytes, at, field);
          if (end < 0 || bytes[end] !== ends[field]) return -1;
        }
        if (tests[field] !== undefined) this.#test(bytes, at, end, field);
        at = end + 1;
      }
      if (bytes[at - 1] === CR && bytes[at++] !== LF) return -1;
    }
    return rows;
  }

  #test(bytes: Buffer, start: number, end: number, field: number): void {
    const quotes = this.#isCsv && bytes[start] === QUOTE ? 1 : 0;
    if (!quotes && holds(bytes, start, end, this.#null)) return;
    if (!this.#tests[field]!(start + quotes, end - quotes, quotes > 0)) this.#markOdd(field);
  }

  #skipUsual(bytes: Buffer, start: number, field: number): number {
    const kind = this.#kinds[field];
    if (kind === NUMBER) return skipNumber(bytes, start, this.#lengths[field], this.#fractions[field]);
    if (kind === DATE) return skipDate(bytes, start);
    if (kind === TIMESTAMP) return skipTimestamp(bytes, start, this.#fractions[field]);
    const end = this.#skipBare(bytes, start);
    return end - start > this.#lengths[field] ? start : end;
  }

  #skipBare(bytes: Buffer, start: number): number {
    const stops = this.#stops;
    let at = start;
    while (stops[bytes[at]] === 0) at++;
    return at;
  }

  /** A field that is empty, NULL, quoted or not of its shape. */
  #skipOther(bytes: Buffer, start: number, field: number): number {
    const nullText = this.#null;
    const isText = this.#kinds[field] === TEXT;
    if (bytes[start] !== this.#special) {
      const end = this.#skipBare(bytes, start);
      if (!holds(bytes, start, end, nullText) && !(isText && end === start)) this.#markOdd(field);
      return end;
    }
    if (!this.#isCsv)
      return nullText.length === 2 && nullText[1] !== PERIOD && holds(bytes, start, start + 2, nullText)
        ? start + 2
        : -1;
    const close = this.#closingQuote(bytes, start);
    const length = close - start - 1;
    const isUsual = isText
      ? length <= this.#lengths[field]
      : length > 0 && this.#skipUsual(bytes, start + 1, field) === close;
    if (!isUsual) this.#markOdd(field);
    return close < 0 ? -1 : close + 1;
  }

  #closingQuote(bytes: Buffer, open: number): number {
    const quote = this.#special;
    for (let at = open + 1; at < bytes.length; at++) {
      if (bytes[at] === quote && bytes[++at] !== quote) return at - 1;
    }
    return -1;
  }

  #markOdd(field: number): void {
    this.usual.delete(field);
    this.#tests[field] = undefined;
    this.#kinds[field] = TEXT;
    this.#lengths[field] = UNLIMITED;
  }
}
