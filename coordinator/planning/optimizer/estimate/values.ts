// What a column's most common values and histogram say about conditions on constants.
import type { PgType } from "../../../base/plan/type.ts";
import { compareValues, valueToNumber } from "../../../base/types/index.ts";
import { clampFraction, clampRows, type ColumnEstimate } from "./estimate.ts";

export type Limit = Readonly<{ value: string; inclusive: boolean }>;
export type Range = Readonly<{ low?: Limit; high?: Limit }>;

/** The fraction of rows that pass, and the column as it is in those rows. */
export type Restriction = Readonly<{ fraction: number; column: ColumnEstimate }>;

export const GUESS = { equality: 0.005, inequality: 1 / 3, between: 0.1, pattern: 0.05, other: 0.25 } as const;

/** Every later estimate on a column walks its common values, so a long list keeps only its first. */
const MAX_KEPT_VALUES = 100;

/** The fraction of rows that hold neither NULL nor one of the most common values. */
function uncommonFraction(column: ColumnEstimate): number {
  return clampFraction(column.mostCommon.reduce((rest, { fraction }) => rest - fraction, 1 - column.nullFraction));
}

export function restrictToValues(column: ColumnEstimate, type: PgType, values: readonly string[]): Restriction {
  // Numbers and padded text have several spellings of one value.
  const keyOf = (text: string): string | number =>
    type.kind === "numeric" ? Number(text) : type.kind === "bpchar" ? text.trimEnd() : text;
  const common = new Map(column.mostCommon.map(({ value, fraction }) => [keyOf(value), fraction]));
  const uncommon = column.guessed
    ? Math.max(GUESS.equality, 1 / column.domain)
    : uncommonFraction(column) / clampRows(column.domain - common.size);
  // Statistics may be older than the value, so none is taken to be absent.
  const least = 1 / clampRows(column.originalRows);
  const found = [...new Set(values)].map((value) => ({
    value,
    fraction: Math.max(least, common.get(keyOf(value)) ?? uncommon),
  }));
  const total = found.reduce((sum, { fraction }) => sum + fraction, 0);
  return {
    fraction: Math.min(total, 1 - column.nullFraction),
    column: {
      ...column,
      nullFraction: 0,
      distinct: clampRows(Math.min(column.distinct, found.length)),
      domain: clampRows(Math.min(column.domain, found.length)),
      mostCommon: found.slice(0, MAX_KEPT_VALUES).map(({ value, fraction }) => ({ value, fraction: fraction / total })),
      histogram: [],
      guessed: false,
    },
  };
}

export function restrictToRange(column: ColumnEstimate, type: PgType, range: Range): Restriction {
  const { low, high } = range;
  const inRange = (value: string): boolean =>
    (!low || isBefore(type, low.value, value, low.inclusive)) &&
    (!high || isBefore(type, value, high.value, high.inclusive));
  const uncommonValues = clampRows(column.domain - column.mostCommon.length);
  let covered: number = low && high ? GUESS.between : GUESS.inequality;
  let histogram: string[] = [];
  if (column.histogram.length > 1 && compareValues(type, column.histogram[0], column.histogram[0]) !== undefined) {
    const from = low ? position(column.histogram, type, low.value) : 0;
    const to = high ? position(column.histogram, type, high.value) : 1;
    const ends = low && high ? Number(low.inclusive) + Number(high.inclusive) - 1 : 0;
    covered = clampFraction(Math.max(to - from + ends / uncommonValues, 1 / uncommonValues));
    const inside = column.histogram.filter(inRange);
    histogram = [...(low && from > 0 ? [low.value] : []), ...inside, ...(high && to < 1 ? [high.value] : [])];
  }
  const common = column.mostCommon.filter(({ value }) => inRange(value));
  const total = common.reduce((sum, { fraction }) => sum + fraction, covered * uncommonFraction(column));
  const fraction = Math.max(total, 1 / clampRows(column.originalRows));
  const domain = clampRows(common.length + covered * (column.domain - column.mostCommon.length));
  return {
    fraction: clampFraction(fraction),
    column: {
      ...column,
      nullFraction: 0,
      distinct: clampRows(column.distinct * Math.min(1, domain / column.domain)),
      domain,
      mostCommon: common.map((item) => ({ value: item.value, fraction: item.fraction / fraction })),
      histogram,
    },
  };
}

export function isBefore(type: PgType, a: string, b: string, orEqual: boolean): boolean {
  const order = compareValues(type, a, b) ?? -1;
  return order < 0 || (orEqual && order === 0);
}

/** The fraction of a histogram's rows that lie below `value`. */
function position(bounds: readonly string[], type: PgType, value: string): number {
  let below = 0;
  for (let above = bounds.length; below < above;) {
    const middle = (below + above) >> 1;
    if (isBefore(type, bounds[middle], value, false)) below = middle + 1;
    else above = middle;
  }
  if (below === 0) return 0;
  if (below === bounds.length) return 1;
  const [start, at, end] = [bounds[below - 1], value, bounds[below]].map((text) => valueToNumber(type, text) ?? NaN);
  const within = (at - start) / (end - start);
  return (below - 1 + (Number.isFinite(within) ? clampFraction(within) : 0.5)) / (bounds.length - 1);
}

/** The fraction of rows that pass `test`, taking the histogram's bounds as a sample of the uncommon values. */
export function sampledFraction(column: ColumnEstimate, test: (value: string) => boolean, guess: number): number {
  const sample = column.histogram;
  const sampled = (sample.filter(test).length + guess * 10) / (sample.length + 10);
  const common = column.mostCommon.reduce((sum, { value, fraction }) => (test(value) ? sum + fraction : sum), 0);
  return clampFraction(common + sampled * uncommonFraction(column));
}

const knownSpans = new WeakMap<object, readonly [number, number] | undefined>();

/** The least and greatest value, for types that map to numbers. */
export function spanOf(column: ColumnEstimate, type: PgType): readonly [number, number] | undefined {
  const { histogram, mostCommon } = column;
  const key = histogram.length > 0 ? histogram : mostCommon;
  if (!knownSpans.has(key)) {
    const values = [...histogram.slice(0, 1), ...histogram.slice(-1), ...mostCommon.map(({ value }) => value)];
    const numbers = values.map((value) => valueToNumber(type, value) ?? NaN);
    const low = numbers.reduce((a, b) => Math.min(a, b), Infinity);
    const high = numbers.reduce((a, b) => Math.max(a, b), -Infinity);
    knownSpans.set(key, Number.isFinite(high - low) ? [low, high] : undefined);
  }
  return knownSpans.get(key);
}
