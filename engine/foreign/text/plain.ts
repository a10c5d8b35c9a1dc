import type { TextChunk } from "./cut.ts";
import { BOM, byteOf, CR, LF, type Dialect } from "./dialect.ts";
import { holds } from "./fields.ts";
import type { CsvOptions } from "./normal-rows.ts";
import { isText } from "./utf8.ts";

const USUAL_DELIMITERS = new Set([",", ";", "|", "\t"]);

/**
 * Most chunks use nothing on which DuckDB's CSV reader and PostgreSQL's differ, and need no rewriting. For those, this
 * gives the number of rows and how DuckDB is to read them.
 */
export function checkPlain(
  chunk: TextChunk,
  dialect: Dialect,
  fields: number,
): Readonly<{ count: number; options: CsvOptions }> | undefined {
  const { bytes, newline } = chunk;
  const { delimiter = "" } = dialect;
  if (!USUAL_DELIMITERS.has(delimiter) || newline === "CR" || fields === 0) return undefined;
  if (dialect.csv && (dialect.quote !== '"' || dialect.escape !== '"')) return undefined;
  if (dialect.forceNull?.length || dialect.forceNotNull?.length) return undefined;
  if (bytes.subarray(0, BOM.length).equals(BOM) || !isText(bytes)) return undefined;
  const count = countPlainRows(bytes, dialect, fields, newline === "CRLF");
  if (count < 0) return undefined;
  const quote = dialect.csv ? '"' : "";
  return { count, options: { delimiter, quote, null: dialect.null, newline: newline === "LF" ? "\\n" : "\\r\\n" } };
}

/** Gives -1 at a blank line, a wrong number of fields, a stray quote or CR, or an escape other than the null string. */
function countPlainRows(bytes: Buffer, dialect: Dialect, fields: number, endsInReturn: boolean): number {
  const delimiter = byteOf(dialect.delimiter);
  const special = byteOf(dialect.csv ? dialect.quote : dialect.escape);
  const nullText = Buffer.from(dialect.null);
  const isMarked = new Uint8Array(256);
  for (const byte of [LF, CR, special]) if (byte >= 0) isMarked[byte] = 1;
  const isDelimiter = new Uint8Array(256);
  isDelimiter[delimiter] = 1;
  const { length } = bytes;
  let rows = 0;
  let rowStart = 0;
  let delimiters = 0;
  for (let at = 0; at < length; at++) {
    const byte = bytes[at];
    // Delimiters come too often and too unevenly for a branch.
    delimiters += isDelimiter[byte];
    if (isMarked[byte] === 0) continue;
    if (byte !== special) {
      if (at === rowStart || delimiters !== fields - 1 || endsInReturn !== (byte === CR)) return -1;
      if (endsInReturn && bytes[++at] !== LF) return -1;
      rows++;
      rowStart = at + 1;
      delimiters = 0;
      continue;
    }
    if (at !== rowStart && bytes[at - 1] !== delimiter) return -1;
    if (dialect.csv) {
      do {
        for (at++; at < length && bytes[at] !== special;) at++;
        if (at === length) return -1;
      } while (at + 1 < length && bytes[at + 1] === special && ++at);
    } else {
      if (nullText.length !== 2 || !holds(bytes, at, at + 2, nullText) || nullText[1] === 0x2e) return -1;
      at++;
    }
    if (at + 1 < length && bytes[at + 1] !== delimiter && bytes[at + 1] !== LF && bytes[at + 1] !== CR) return -1;
  }
  if (rowStart === length) return rows;
  return delimiters === fields - 1 ? rows + 1 : -1;
}
