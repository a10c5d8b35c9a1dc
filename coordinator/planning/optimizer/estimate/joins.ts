import type { JoinKey } from "../../../base/plan/physical.ts";
import type { JoinType } from "../../../base/plan/relation.ts";
import type { Column, ColumnId, Scalar } from "../../../base/plan/scalar.ts";
import type { PgType } from "../../../base/plan/type.ts";
import {
  clampFraction,
  clampRows,
  columnOf,
  thinned,
  unknownColumn,
  type ColumnEstimate,
  type Estimate,
} from "./estimate.ts";
import { selectivity } from "./filters.ts";
import { spanOf } from "./values.ts";

export type KeyEstimate = Readonly<{ left: ColumnEstimate; right: ColumnEstimate; type: PgType }>;

export type JoinConditions = Readonly<{
  type: JoinType;
  keys: readonly JoinKey[];
  residual: readonly Scalar[];
  mark?: Column;
}>;

/** An anti join that looks empty rarely is, and planning for no rows costs more than planning for some. */
const MIN_UNMATCHED = 0.1;

/** A side whose values span less than this part of the other's is confined to one stretch of it. */
const NARROW_SPAN = 0.5;

/** How many values the keys of two matching rows are drawn from. */
function sharedDomain({ left, right, type }: KeyEstimate): number {
  const [narrow, wide] = left.domain <= right.domain ? [left, right] : [right, left];
  if (narrow.domain > wide.domain * NARROW_SPAN) return wide.domain;
  // Facts often cover a few years of a calendar that holds centuries, and a condition that picks few of its days
  // is after those years.
  const stretch = wide.domain * coveredPart(narrow, wide, type);
  return wide.distinct > stretch ? wide.domain : stretch;
}

/** The part of the wide column's values that lie in the one stretch to which the narrow column is confined, or 1. */
export function coveredPart(narrow: ColumnEstimate, wide: ColumnEstimate, type: PgType): number {
  const [inner, outer] = [spanOf(narrow, type), spanOf(wide, type)];
  const covered = inner && outer ? (inner[1] - inner[0]) / (outer[1] - outer[0]) : 1;
  return covered < NARROW_SPAN ? Math.min(1, Math.max(narrow.domain / wide.domain, covered)) : 1;
}

const HOT_FRACTION = 0.01;

/** The chance that a left row and a right row agree on one key. */
function keySelectivity(key: KeyEstimate): number {
  const { left, right } = key;
  const even = ((1 - left.nullFraction) * (1 - right.nullFraction)) / sharedDomain(key);
  let hot = 0;
  for (const { value, fraction } of left.mostCommon) {
    if (fraction < HOT_FRACTION) continue;
    hot += fraction * (right.mostCommon.find((other) => other.value === value)?.fraction ?? 0);
  }
  return Math.max(even, hot, Number.EPSILON);
}

/** The chance that a left row and a right row agree on every key. */
export function keysSelectivity(keys: readonly KeyEstimate[]): number {
  const each = keys.map(keySelectivity);
  const independent = each.reduce((product, one) => product * one, 1);
  if (keys.length < 2) return independent;
  // Together the keys have no more values than their table has rows. Which side's are the other's subset is unknown.
  const combinations = (side: "left" | "right"): number =>
    Math.min(1 / independent, Math.max(...keys.map((key) => key[side].originalRows)));
  const together = 1 / Math.sqrt(combinations("left") * combinations("right"));
  return Math.min(Math.max(independent, together), ...each);
}

/** The fraction of left rows whose keys occur among `rightRows` right rows. */
export function matchedFraction(keys: readonly KeyEstimate[], rightRows: number): number {
  const each = keys.map((key) => ((1 - key.left.nullFraction) * key.right.distinct) / sharedDomain(key));
  const independent = each.reduce((product, one) => product * clampFraction(one), 1);
  return clampFraction(Math.min(independent, rightRows * keysSelectivity(keys)));
}

export function keyEstimates(keys: readonly JoinKey[], left: Estimate, right: Estimate): KeyEstimate[] {
  return keys.map((key) => ({
    left: columnOf(left, key.left),
    right: columnOf(right, key.right),
    type: key.left.type,
  }));
}

/** How many rows a join returns for each left row; a full or right join adds unmatched right rows besides. */
export function rowsPerLeftRow(
  type: JoinType,
  keys: readonly KeyEstimate[],
  residualFraction: number,
  rightRows: number,
): number {
  const partners = rightRows * keysSelectivity(keys) * residualFraction;
  if (type === "inner" || type === "right") return partners;
  if (type === "mark") return 1;
  const withKey = matchedFraction(keys, rightRows);
  const candidates = Math.max(1, (rightRows * keysSelectivity(keys)) / Math.max(withKey, Number.EPSILON));
  const matched = withKey * (1 - (1 - residualFraction) ** candidates);
  if (type === "semi") return matched;
  return type === "anti" ? Math.max(1 - matched, MIN_UNMATCHED) : Math.max(1, partners + 1 - matched);
}

function joinRows(join: JoinConditions, left: Estimate, right: Estimate): number {
  const both = { rows: left.rows * right.rows, columns: new Map([...left.columns, ...right.columns]) };
  const keys = keyEstimates(join.keys, left, right);
  const rows = left.rows * rowsPerLeftRow(join.type, keys, selectivity(both, join.residual), right.rows);
  if (join.type !== "right" && join.type !== "full") return clampRows(rows);
  const flipped = keys.map((key) => ({ ...key, left: key.right, right: key.left }));
  return clampRows(Math.max(right.rows, rows + right.rows * (1 - matchedFraction(flipped, left.rows))));
}

/** `knownRows` comes from the join graph, which gives every order of the same joins the same count. */
export function estimateJoin(join: JoinConditions, left: Estimate, right: Estimate, knownRows?: number): Estimate {
  const rows = knownRows ?? joinRows(join, left, right);
  const keys = keyEstimates(join.keys, left, right);
  const flipped = keys.map((key) => ({ ...key, left: key.right, right: key.left }));
  const leftMatched = matchedFraction(keys, right.rows);
  const rightMatched = matchedFraction(flipped, left.rows);
  const columns = new Map<ColumnId, ColumnEstimate>();
  const add = (side: Estimate, kept: number, padded: number): void => {
    for (const [id, column] of side.columns) {
      const after = thinned(column, side.rows, clampRows(Math.min(rows, side.rows * kept)));
      columns.set(id, padded > after.nullFraction ? { ...after, nullFraction: padded } : after);
    }
  };
  const keepsLeft = join.type !== "inner" && join.type !== "semi" && join.type !== "right";
  const keepsRight = join.type === "right" || join.type === "full";
  add(left, keepsLeft ? 1 : leftMatched, keepsRight ? (right.rows * (1 - rightMatched)) / rows : 0);
  add(right, keepsRight ? 1 : rightMatched, keepsLeft ? (left.rows * (1 - leftMatched)) / rows : 0);
  if (join.mark) columns.set(join.mark.id, unknownColumn(join.mark.type, rows));
  if (join.type === "inner" || join.type === "semi") join.keys.forEach((key) => mergeKey(columns, key));
  return { rows, columns };
}

/** After the join both columns hold the values that they have in common. */
function mergeKey(columns: Map<ColumnId, ColumnEstimate>, key: JoinKey): void {
  const [left, right] = [columns.get(key.left.id), columns.get(key.right.id)];
  if (!left || !right) return;
  const { domain, mostCommon, histogram } = left.domain <= right.domain ? left : right;
  const shared = { domain, mostCommon, histogram, distinct: Math.min(left.distinct, right.distinct) };
  columns.set(key.left.id, { ...left, ...shared, nullFraction: key.nullsMatch ? left.nullFraction : 0 });
  columns.set(key.right.id, { ...right, ...shared, nullFraction: key.nullsMatch ? right.nullFraction : 0 });
}
