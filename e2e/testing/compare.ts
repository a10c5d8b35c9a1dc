// Compares rows, allowing only the differences that the manual lists.
import type { TextRow } from "./client.ts";

/** How a column's values may differ: not at all, as a computed `numeric`, or as a computed float. */
export type Leeway = "none" | "numeric" | "float";

const RELATIVE_ERROR = 1e-9;

export function leewayOf({ dataTypeID, tableID }: Readonly<{ dataTypeID: number; tableID: number }>): Leeway {
  if (tableID !== 0) return "none";
  return dataTypeID === 1700 ? "numeric" : dataTypeID === 701 ? "float" : "none";
}

function withoutTrailingZeros(number: string): string {
  return number.includes(".") ? number.replace(/\.?0*$/, "") : number;
}

function isSame(actual: string | null, expected: string | null, leeway: Leeway): boolean {
  if (actual === expected) return true;
  if (actual === null || expected === null || leeway === "none") return false;
  if (leeway === "numeric") return withoutTrailingZeros(actual) === withoutTrailingZeros(expected);
  return Math.abs(Number(actual) - Number(expected)) <= RELATIVE_ERROR * Math.abs(Number(expected));
}

function sorted(rows: readonly TextRow[], leeways: readonly Leeway[]): TextRow[] {
  const keyOf = (row: TextRow) =>
    JSON.stringify(
      row.map((text, at) => (text === null || leeways[at] === "none" ? text : Number(text).toPrecision(7))),
    );
  const keyed = rows.map((row) => ({ row, key: keyOf(row) + JSON.stringify(row) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key))).map(({ row }) => row);
}

/** Gives the two lists so that they are deeply equal exactly when they agree, and a diff shows only real faults. */
export function alignRows(
  actual: readonly TextRow[],
  expected: readonly TextRow[],
  leeways: readonly Leeway[],
  isOrdered: boolean,
): Readonly<{ actual: TextRow[]; expected: TextRow[] }> {
  const [mine, theirs] = [actual, expected].map((rows) => (isOrdered ? [...rows] : sorted(rows, leeways)));
  const forgiven = mine.map((row, line) =>
    row.map((text, at) => (theirs[line] && isSame(text, theirs[line][at], leeways[at]) ? theirs[line][at] : text)),
  );
  return { actual: forgiven, expected: theirs };
}
