// A column's statistics from a uniform sample of its values.
import type { ColumnStatistics } from "../../base/plan/table.ts";
import type { PgType } from "../../base/plan/type.ts";
import { compareValues, valueToNumber } from "../../base/types/index.ts";

export type ColumnSample = Readonly<{
  /** The values that were short enough to fetch, NULLs aside. */
  values: readonly string[];
  /** How many other values there were. They are taken to be all different. */
  unseen: number;
  nulls: number;
  width: number;
}>;

/** The most common values, and the buckets of a histogram. */
const MAX_ENTRIES = 100;

export function summarize(sample: ColumnSample, type: PgType, tableRows: number): ColumnStatistics {
  const { values, unseen, nulls, width } = sample;
  const present = values.length + unseen;
  const size = present + nulls;
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  const repeated = [...counts].filter(([, count]) => count > 1).sort(([, a], [, b]) => b - a);
  const seen = counts.size + unseen;
  const nullFraction = size === 0 ? 0 : nulls / size;
  const [once, twice] = [seen - repeated.length, repeated.filter(([, count]) => count === 2).length];
  const distinct = estimateDistinct({ sampled: present, seen, once, twice }, tableRows * (1 - nullFraction));

  // Among many values, one is common only if chance does not explain its count.
  const mean = present / Math.max(1, distinct);
  const isComplete = repeated.length === seen && seen <= MAX_ENTRIES;
  const least = isComplete ? 0 : size >= tableRows ? mean : mean + 4 * Math.sqrt(mean) + 2;
  const common = repeated.filter(([, count]) => count > least).slice(0, MAX_ENTRIES);
  for (const [value] of common) counts.delete(value);
  const mostCommon = common.map(([value, count]) => ({ value, fraction: count / size }));
  return { nullFraction, distinct, width, mostCommon, histogram: histogramOf(counts, type) };
}

/** Of so many `sampled` values, `seen` were different, and some of those came just `once` or `twice`. */
type Frequencies = Readonly<{ sampled: number; seen: number; once: number; twice: number }>;

/**
 * The estimator of Haas and Stokes suits values that are about equally common, and one very common value makes it a
 * hundred times too low. That of Chao and Lin is a lower bound which looks only at the rare values.
 */
function estimateDistinct({ sampled, seen, once, twice }: Frequencies, total: number): number {
  if (sampled === 0 || sampled >= total) return seen;
  const ifEven = (sampled * seen) / (sampled - once + (once * sampled) / total);
  const atLeast = seen + (once * (once - 1)) / (2 * (twice + 1) + (once * sampled) / (total - sampled));
  return Math.round(Math.min(total, Math.max(ifEven, atLeast)));
}

function histogramOf(counts: ReadonlyMap<string, number>, type: PgType): string[] {
  const sorted = counts.size < 2 ? [] : sortValues([...counts.keys()], type);
  const total = sorted.reduce((sum, value) => sum + (counts.get(value) ?? 0), 0);
  const buckets = Math.min(MAX_ENTRIES, sorted.length - 1);
  const bounds: string[] = [];
  let passed = 0;
  for (const value of sorted) {
    passed += counts.get(value) ?? 0;
    while (bounds.length <= buckets && (bounds.length * (total - 1)) / buckets < passed) bounds.push(value);
  }
  return bounds;
}

/** Empty if the coordinator cannot order the type. */
function sortValues(values: readonly string[], type: PgType): string[] {
  if (compareValues(type, values[0], values[1]) === undefined) return [];
  // Numbers order most pairs, and are far quicker to compare than texts that must be parsed.
  const isText = ["text", "varchar", "bpchar"].includes(type.kind);
  const keyed = values.map((value) => ({ value, number: isText ? NaN : (valueToNumber(type, value) ?? NaN) }));
  keyed.sort((a, b) => a.number - b.number || (compareValues(type, a.value, b.value) ?? 0));
  return keyed.map(({ value }) => value);
}
