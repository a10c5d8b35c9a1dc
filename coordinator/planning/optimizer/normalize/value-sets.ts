// The values that conditions leave possible for one column, as intervals.
import type { Column, Comparison, Scalar } from "../../../base/plan/scalar.ts";
import type { PgType } from "../../../base/plan/type.ts";
import { compareValues } from "../../../base/types/index.ts";
import { plainColumn } from "../memo/equivalences.ts";

export type Order = (a: string, b: string) => number;

/** A cut just below (-1) or just above (1) a value; with no value, below or above all of them. */
export type Cut = Readonly<{ value?: string; side: -1 | 1 }>;
export type Interval = readonly [Cut, Cut];

/** The intervals ascend and do not overlap. */
export type ValueSet = Readonly<{ intervals: readonly Interval[]; hasNull: boolean }>;

export const BOTTOM: Cut = { side: -1 };
export const TOP: Cut = { side: 1 };
const EVERYTHING: ValueSet = { intervals: [[BOTTOM, TOP]], hasNull: true };

const ORDERED_KINDS = new Set(
  "bool int2 int4 int8 float4 float8 numeric text varchar bpchar date time timestamp timestamptz uuid enum".split(" "),
);

/** Thrown for a value that the coordinator cannot place, so that nothing is concluded from it. */
class UnorderedValue extends Error {}

/** How the canonical texts of a type's values compare, if that is known without PostgreSQL. */
function orderOf(type: PgType): Order | undefined {
  if (type.collation || !ORDERED_KINDS.has(type.kind)) return undefined;
  return (a, b) => {
    const order = compareValues(type, a, b);
    if (order === undefined) throw new UnorderedValue();
    return order;
  };
}

/** What `reason` concludes from the order of a type's values, or undefined if they cannot be ordered here. */
export function withOrder<Result>(type: PgType, reason: (order: Order) => Result): Result | undefined {
  const order = orderOf(type);
  try {
    return order && reason(order);
  } catch (error) {
    if (error instanceof UnorderedValue) return undefined;
    throw error;
  }
}

function compareCuts(a: Cut, b: Cut, order: Order): number {
  if (a.value === undefined) return b.value === undefined ? a.side - b.side : a.side;
  return b.value === undefined ? -b.side : order(a.value, b.value) || a.side - b.side;
}

export function point(value: string): Interval {
  return [
    { value, side: -1 },
    { value, side: 1 },
  ];
}

export function unite(intervals: readonly Interval[], order: Order): Interval[] {
  const merged: [Cut, Cut][] = [];
  for (const [from, to] of intervals.toSorted(([a], [b]) => compareCuts(a, b, order))) {
    const last = merged.at(-1);
    if (!last || compareCuts(from, last[1], order) > 0) merged.push([from, to]);
    else if (compareCuts(to, last[1], order) > 0) last[1] = to;
  }
  return merged;
}

export function intersect(a: readonly Interval[], b: readonly Interval[], order: Order): Interval[] {
  const common: Interval[] = [];
  for (let [i, j] = [0, 0]; i < a.length && j < b.length;) {
    const from = compareCuts(a[i][0], b[j][0], order) > 0 ? a[i][0] : b[j][0];
    const to = compareCuts(a[i][1], b[j][1], order) < 0 ? a[i++][1] : b[j++][1];
    if (compareCuts(from, to, order) < 0) common.push([from, to]);
  }
  return common;
}

export function complement(intervals: readonly Interval[], order: Order): Interval[] {
  const ends = [BOTTOM, ...intervals.map(([, to]) => to)];
  const gaps = ends.map((from, at): Interval => [from, intervals[at]?.[0] ?? TOP]);
  return gaps.filter(([from, to]) => compareCuts(from, to, order) < 0);
}

/** Whether sorted intervals have a value in common with one more, in logarithmic time. */
export function overlaps(intervals: readonly Interval[], [from, to]: Interval, order: Order): boolean {
  let [low, high] = [0, intervals.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compareCuts(intervals[middle][1], from, order) > 0) high = middle;
    else low = middle + 1;
  }
  return low < intervals.length && compareCuts(intervals[low][0], to, order) < 0;
}

const FLIPPED: Record<Comparison, Comparison> = {
  "=": "=",
  "<>": "<>",
  "<": ">",
  "<=": ">=",
  ">": "<",
  ">=": "<=",
  notDistinct: "notDistinct",
};

/** Holds every value of the column for which all of the conditions can be true, and perhaps more. */
export function possibleValues(conditions: readonly Scalar[], column: Column, order: Order): ValueSet {
  // Under another type or collation, as a varchar read as char(n) is, the same values compare differently.
  const isColumn = (scalar: Scalar): boolean =>
    plainColumn(scalar)?.id === column.id &&
    !scalar.type.collation &&
    (scalar.type.kind === "bpchar") === (column.type.kind === "bpchar");

  const all = (parts: readonly Scalar[]): ValueSet =>
    parts
      .map(of)
      .reduce(
        (a, b) =>
          b === EVERYTHING
            ? a
            : { intervals: intersect(a.intervals, b.intervals, order), hasNull: a.hasNull && b.hasNull },
        EVERYTHING,
      );

  const of = (condition: Scalar): ValueSet => {
    const [subject, ...others] = condition.args;
    switch (condition.kind) {
      case "and":
        return all(condition.args);
      case "or": {
        const sets = condition.args.map(of);
        if (sets.includes(EVERYTHING)) return EVERYTHING;
        return {
          intervals: unite(
            sets.flatMap((set) => set.intervals),
            order,
          ),
          hasNull: sets.some((set) => set.hasNull),
        };
      }
      case "isNull":
        return isColumn(subject) ? { intervals: [], hasNull: true } : EVERYTHING;
      case "not":
        return subject.kind === "isNull" && isColumn(subject.args[0]) ? { ...EVERYTHING, hasNull: false } : EVERYTHING;
      case "in": {
        if (!isColumn(subject) || others.some((item) => item.kind !== "constant")) return EVERYTHING;
        const points = others.flatMap((item) =>
          item.kind === "constant" && item.value !== null ? [point(item.value)] : [],
        );
        return { intervals: unite(points, order), hasNull: false };
      }
      case "compare": {
        const [op, own, other] =
          subject.kind === "constant"
            ? [FLIPPED[condition.op], others[0], subject]
            : [condition.op, subject, others[0]];
        if (!isColumn(own) || other.kind !== "constant" || other.value === null) return EVERYTHING;
        return { intervals: compared(op, other.value), hasNull: false };
      }
      default:
        return EVERYTHING;
    }
  };
  return all(conditions);
}

function compared(op: Comparison, value: string): Interval[] {
  const [below, above] = point(value);
  switch (op) {
    case "=":
    case "notDistinct":
      return [[below, above]];
    case "<>":
      return [
        [BOTTOM, below],
        [above, TOP],
      ];
    case "<":
    case "<=":
      return [[BOTTOM, op === "<" ? below : above]];
    case ">":
    case ">=":
      return [[op === ">" ? above : below, TOP]];
  }
}
