/** Canonical text in JavaScript, for estimates and for skipping partitions and stripes. */
import type { Comparison } from "../plan/scalar.ts";
import type { PgType } from "../plan/type.ts";
import { DAYS_PER_MONTH, MICROS_PER_DAY, parseInterval } from "./datetime/interval.ts";
import { isFloat, isInteger, isString } from "./form.ts";
import { withoutTrailingBlanks } from "./io/canonical-input.ts";

const DAYS_PER_400_YEARS = 146_097;
const DATETIME = /^(?:(\d+)-(\d\d)-(\d\d))?(?: \(BC\))? ?(?:(\d\d):(\d\d):(\d\d)\.?(\d*))?/;

/** Microseconds of a date, time, timestamp or interval, as PostgreSQL or DuckDB prints it. Infinities are numbers. */
function microseconds(type: PgType, text: string): bigint | number {
  if (text.endsWith("infinity")) return text.startsWith("-") ? -Infinity : Infinity;
  if (type.kind === "interval") {
    const { months, days, micros } = parseInterval(text)!;
    return BigInt(months * DAYS_PER_MONTH + days) * BigInt(MICROS_PER_DAY) + micros;
  }
  const [, yearText = 1970, month = 1, day = 1, hours = 0, minutes = 0, seconds = 0, fraction = ""] =
    DATETIME.exec(text)!;
  const year = text.includes("BC") ? 1 - Number(yearText) : Number(yearText);
  // The calendar repeats every 400 years, which brings any year into the range of `Date`.
  const cycles = Math.floor(year / 400) - 5;
  const shifted = Date.UTC(year - cycles * 400, +month - 1, +day, +hours, +minutes, +seconds);
  const cycleMicros = BigInt(cycles * DAYS_PER_400_YEARS) * BigInt(MICROS_PER_DAY);
  return BigInt(shifted) * 1000n + cycleMicros + BigInt(fraction.padEnd(6, "0"));
}

const isTemporal = ({ kind }: PgType): boolean =>
  ["date", "time", "timestamp", "timestamptz", "interval"].includes(kind);

function order(a: number | bigint, b: number | bigint): number {
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return a < b ? -1 : a > b ? 1 : 0;
}

function compareNumerics(a: string, b: string): number {
  const rough = order(Number(a), Number(b));
  if (rough !== 0) return rough;
  const scale = Math.max(a.length, b.length);
  const exact = (text: string): bigint | number => {
    const [whole, fraction = ""] = text.split(".");
    return /\d/.test(text) ? BigInt(whole + fraction.padEnd(scale, "0")) : Number(text);
  };
  return order(exact(a), exact(b));
}

/** Strings are in the order of their UTF-8 unless one has surrogates, and encoding them takes longer than comparing. */
function compareBytes(a: string, b: string): number {
  const surrogate = /[\ud800-\udfff]/;
  if (surrogate.test(a) || surrogate.test(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : Number(a > b);
}

/** Negative, zero or positive as PostgreSQL orders two values; undefined for a type that only it can order. */
export function compareValues(type: PgType, a: string, b: string): number | undefined {
  if (type.collation !== undefined) return undefined;
  if (isInteger(type) || type.kind === "numeric") return compareNumerics(a, b);
  if (isFloat(type)) return order(Number(a), Number(b));
  if (isTemporal(type)) return order(microseconds(type, a), microseconds(type, b));
  if (type.kind === "enum") {
    const [x, y] = [a, b].map((label) => type.labels?.indexOf(label) ?? -1);
    return x < 0 || y < 0 ? undefined : order(x, y);
  }
  if (type.kind === "bpchar") [a, b] = [withoutTrailingBlanks(a), withoutTrailingBlanks(b)];
  const isBytewise = isString(type) || ["bool", "uuid", "bytea"].includes(type.kind);
  return isBytewise ? compareBytes(a, b) : undefined;
}

/** A value's place on a line, for interpolating. Dates, times and intervals count days. */
export function valueToNumber(type: PgType, text: string): number | undefined {
  if (isInteger(type) || isFloat(type) || type.kind === "numeric") return Number(text);
  if (isTemporal(type)) return Number(microseconds(type, text)) / MICROS_PER_DAY;
  return undefined;
}

/** False only if no row of a stripe with these minimums and maximums can satisfy `column op constant`. */
export function stripeMayMatch(
  ranges: Readonly<Record<string, readonly [string, string]>> | undefined,
  stripeColumn: string,
  type: PgType,
  op: Comparison,
  constantText: string,
): boolean {
  const [low, high] = (ranges?.[stripeColumn] ?? []).map((limit) => compareValues(type, limit, constantText));
  if (low === undefined || high === undefined) return true;
  switch (op) {
    case "=":
    case "notDistinct":
      return low <= 0 && high >= 0;
    case "<>":
      return low !== 0 || high !== 0;
    case "<":
      return low < 0;
    case "<=":
      return low <= 0;
    case ">":
      return high > 0;
    case ">=":
      return high >= 0;
  }
}
