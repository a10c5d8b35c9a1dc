import type { ErrorData } from "../../../proto/errors.ts";
import { formatFault } from "../faults.ts";
import type { Dialect } from "./dialect.ts";
import { FieldParser } from "./fields.ts";
import { NormalRows, valuesOf } from "./normal-rows.ts";
import { encodingFault } from "./utf8.ts";

/** The fields of one row without its newline, or what is wrong with it. */
export function splitRow(row: Buffer, dialect: Dialect): (string | null)[] | ErrorData {
  const output = new NormalRows();
  const parser = new FieldParser(
    { ...dialect, forceNull: [], forceNotNull: [], defaultMarker: undefined },
    "LF",
    output,
  );
  output.reserve(row.length * 4 + 4);
  const count = encodingFault(row, dialect) ?? parser.parse(row, 0, row.length, false, Infinity);
  if (typeof count !== "number") return count;
  return valuesOf(output.bytes.toString());
}

export function checkHeader(header: Buffer, dialect: Dialect, columns: readonly string[]): ErrorData | undefined {
  const names = splitRow(header, dialect);
  // Even a header that is only skipped must end: an open quote in it would swallow the rows.
  if (!Array.isArray(names)) return names;
  if (dialect.header !== "match") return undefined;
  if (names.length !== columns.length) {
    return formatFault(`wrong number of fields in header line: got ${names.length}, expected ${columns.length}`);
  }
  const index = columns.findIndex((column, position) => names[position] !== column);
  if (index < 0) return undefined;
  const got = names[index] === null ? `null value ("${dialect.null}")` : `"${names[index]}"`;
  return formatFault(
    `column name mismatch in header line field ${index + 1}: got ${got}, expected "${columns[index]}"`,
    "HEADER without MATCH skips the line, and takes the fields in the order of the columns.",
  );
}

/** A header that names the same columns in another order, whose values would otherwise be swapped in silence. */
export function checkHeaderOrder(header: Buffer, dialect: Dialect, columns: readonly string[]): ErrorData | undefined {
  const names = splitRow(header, dialect);
  if (!Array.isArray(names)) return undefined;
  const [given, expected] = [names, columns].map((list) => list.map((name) => name?.trim().toLowerCase()));
  const isReordered = String(given) !== String(expected) && String(given.toSorted()) === String(expected.toSorted());
  if (!isReordered) return undefined;
  return formatFault(
    `the header has the columns in another order: ${names.join(", ")}`,
    "Fields go by position, so list the columns in the file's order. SKIP_LINES 1 in place of HEADER ignores the names.",
  );
}
