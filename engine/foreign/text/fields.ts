import type { ErrorData } from "../../../proto/errors.ts";
import { formatFault } from "../faults.ts";
import { byteOf, CR, LF, type Dialect, type Newline } from "./dialect.ts";
import type { NormalRows } from "./normal-rows.ts";
import { encodingFault } from "./utf8.ts";

const COMMA = 0x2c;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const PERIOD = 0x2e;
const SPACE = 0x20;

const MIXED_ENDINGS = "If the file mixes line endings, make them all alike.";
const FAULTS = {
  openQuote: formatFault("unterminated CSV quoted field", "If quotes are ordinary characters here, set another QUOTE."),
  strayQuote: formatFault(
    "a field has a quote that does not enclose it",
    "If quotes are ordinary characters here, set another QUOTE.",
  ),
  marker: formatFault("end-of-copy marker is not alone on its line"),
  unquotedReturn: formatFault(
    "unquoted carriage return found in data",
    `Use quoted CSV field to represent carriage return. ${MIXED_ENDINGS}`,
  ),
  unquotedNewline: formatFault(
    "unquoted newline found in data",
    `Use quoted CSV field to represent newline. ${MIXED_ENDINGS}`,
  ),
  literalReturn: formatFault(
    "literal carriage return found in data",
    `Use "\\r" to represent carriage return. ${MIXED_ENDINGS}`,
  ),
  literalNewline: formatFault("literal newline found in data", `Use "\\n" to represent newline. ${MIXED_ENDINGS}`),
};

const CONTROL_ESCAPES = new Map([..."bfnrtv"].map((letter, index) => [byteOf(letter), byteOf("\b\f\n\r\t\v"[index])]));

/** Splits a row into fields as PostgreSQL's COPY does, and appends them in normal form. */
export class FieldParser {
  /** The last row's fields that held the default marker. */
  readonly defaulted: number[] = [];
  readonly #defaultMarker?: Buffer;
  readonly #dialect: Dialect;
  readonly #output: NormalRows;
  readonly #endsInReturn: boolean;
  readonly #null: Buffer;
  /** The null string as the inside of a field in normal form. */
  readonly #quotedNull: Buffer;

  constructor(dialect: Dialect, newline: Newline, output: NormalRows) {
    this.#dialect = dialect;
    this.#output = output;
    this.#endsInReturn = newline === "CRLF";
    this.#defaultMarker = dialect.defaultMarker === undefined ? undefined : Buffer.from(dialect.defaultMarker);
    this.#null = Buffer.from(dialect.null);
    this.#quotedNull = Buffer.from(dialect.null.replaceAll('"', '""'));
  }

  /**
   * Returns the number of fields, and keeps the first `wanted`. `end` is the last byte of the row's newline, if it
   * `isTerminated`. The output must have room.
   */
  parse(bytes: Buffer, start: number, end: number, isTerminated: boolean, wanted: number): number | ErrorData {
    const { csv, isTidy } = this.#dialect;
    this.defaulted.length = 0;
    if (isTidy) {
      if (end > start && bytes[end - 1] === CR) end--;
    } else if (isTerminated && this.#endsInReturn) {
      if (end === start || bytes[end - 1] !== CR) return csv ? FAULTS.unquotedNewline : FAULTS.literalNewline;
      end--;
    }
    if (wanted === 0) return end === start ? 0 : 1;
    return csv ? this.#parseCsv(bytes, start, end, wanted) : this.#parseText(bytes, start, end, isTerminated, wanted);
  }

  #isDefault(bytes: Buffer, start: number, end: number, field: number): boolean {
    return (
      this.#defaultMarker !== undefined &&
      holds(bytes, start, end, this.#defaultMarker) &&
      this.defaulted.push(field) > 0
    );
  }

  #parseCsv(bytes: Buffer, start: number, end: number, wanted: number): number | ErrorData {
    const dialect = this.#dialect;
    const delimiter = byteOf(dialect.delimiter);
    const quote = byteOf(dialect.quote);
    const escape = byteOf(dialect.escape);
    const out = this.#output.buffer;
    let length = this.#output.length;
    for (let at = start, field = 0; ; at++) {
      const fieldStart = length;
      const rawStart = at;
      let isQuoted = false;
      let wasQuoted = false;
      out[length++] = COMMA;
      out[length++] = QUOTE;
      for (; at < end; at++) {
        let byte = bytes[at];
        if (isQuoted) {
          if (byte === escape && at + 1 < end && (bytes[at + 1] === escape || bytes[at + 1] === quote)) {
            byte = bytes[++at];
          } else if (byte === quote) {
            isQuoted = false;
            continue;
          }
        } else if (byte === delimiter) {
          break;
        } else if (byte === quote) {
          if (dialect.isTidy && at > rawStart && bytes.subarray(rawStart, at).some((before) => before !== SPACE))
            return FAULTS.strayQuote;
          isQuoted = wasQuoted = true;
          continue;
        } else if (byte === CR || byte === LF) {
          return byte === CR ? FAULTS.unquotedReturn : FAULTS.unquotedNewline;
        } else if (wasQuoted && dialect.isTidy && byte !== SPACE) {
          return FAULTS.strayQuote;
        }
        out[length++] = byte;
        if (byte === QUOTE) out[length++] = QUOTE;
      }
      if (isQuoted) return FAULTS.openQuote;
      const isNull = wasQuoted
        ? dialect.forceNull?.includes(field) && holds(out, fieldStart + 2, length, this.#quotedNull)
        : holds(bytes, rawStart, at, this.#null) && !dialect.forceNotNull?.includes(field);
      out[length++] = QUOTE;
      if (isNull || (!wasQuoted && this.#isDefault(bytes, rawStart, at, field))) length = fieldStart + 1;
      if (++field > wanted) length = fieldStart;
      if (at < end) continue;
      this.#output.length = length;
      return field;
    }
  }

  #parseText(bytes: Buffer, start: number, end: number, isTerminated: boolean, wanted: number): number | ErrorData {
    const delimiter = byteOf(this.#dialect.delimiter);
    const escape = byteOf(this.#dialect.escape);
    const out = this.#output.buffer;
    let length = this.#output.length;
    for (let at = start, field = 0; ; at++) {
      const fieldStart = length;
      const rawStart = at;
      let hasCodedBytes = false;
      let droppedBytes = 0;
      out[length++] = COMMA;
      out[length++] = QUOTE;
      for (; at < end; at++) {
        let byte = bytes[at];
        if (byte === delimiter) break;
        if (byte === CR || byte === LF) return byte === CR ? FAULTS.literalReturn : FAULTS.literalNewline;
        if (byte === escape) {
          if (at + 1 === end) {
            // Before a newline this can only be an escaped CR, which leaves the LF of a CRLF bare.
            if (isTerminated) return FAULTS.literalNewline;
            droppedBytes = 1;
            continue;
          }
          byte = bytes[++at];
          if (byte === PERIOD && escape === BACKSLASH) return FAULTS.marker;
          const isHex = byte === 0x78 && at + 1 < end && digitOf(bytes[at + 1]) < 16;
          if (isHex || digitOf(byte) < 8) {
            const radix = isHex ? 16 : 8;
            const last = Math.min(at + 2, end - 1);
            byte = isHex ? 0 : digitOf(byte);
            while (at < last && digitOf(bytes[at + 1]) < radix) byte = (byte * radix + digitOf(bytes[++at])) & 0xff;
            hasCodedBytes = true;
          } else {
            byte = CONTROL_ESCAPES.get(byte) ?? byte;
          }
        }
        out[length++] = byte;
        if (byte === QUOTE) out[length++] = QUOTE;
      }
      if (holds(bytes, rawStart, at - droppedBytes, this.#null) || this.#isDefault(bytes, rawStart, at, field)) {
        length = fieldStart + 1;
      } else {
        const fault = hasCodedBytes && encodingFault(out.subarray(fieldStart + 2, length), { encoding: "UTF8" });
        if (fault) return fault;
        out[length++] = QUOTE;
      }
      if (++field > wanted) length = fieldStart;
      if (at < end) continue;
      this.#output.length = length;
      return field;
    }
  }
}

export function holds(bytes: Buffer, start: number, end: number, expected: Buffer): boolean {
  if (end - start !== expected.length) return false;
  for (let index = 0; index < expected.length; index++) if (bytes[start + index] !== expected[index]) return false;
  return true;
}

/** The value of a hexadecimal digit, or 16. */
function digitOf(byte: number): number {
  if (byte >= 0x30 && byte <= 0x39) return byte - 0x30;
  const lower = byte | 0x20;
  return lower >= 0x61 && lower <= 0x66 ? lower - 0x57 : 16;
}
