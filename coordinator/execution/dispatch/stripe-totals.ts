// What a stripe's entry in the manifest says for certain about its rows.
import { NULLS_COUNTED, nullsKey } from "../../../proto/side-columns.ts";
import type { Comparison, Scalar } from "../../base/plan/scalar.ts";
import type { Partitioning, Table } from "../../base/plan/table.ts";
import type { PgType } from "../../base/plan/type.ts";
import { compareValues, storedForm, stripeMayMatch } from "../../base/types/index.ts";
import type { Stripe } from "../../context/storage.ts";
import { leavesOf } from "../../data/storage/partition-tree.ts";
import { liveRows, MIRRORED, type Scan } from "./stripes.ts";

/** Without `attnum`, it counts rows. */
export type Total = Readonly<{ name: "count" | "min" | "max"; attnum?: number; type: PgType }>;

/** A count, a value as DuckDB prints it, or null for no value. */
export type Answer = number | string | null;

const NEGATED: Readonly<Partial<Record<Comparison, Comparison>>> = {
  "=": "<>",
  "<>": "=",
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
};

const RANGED_KINDS = ["int2", "int4", "int8", "date", "timestamp", "timestamptz"];

/** A numeric with no precision has the range of its side column, which does not say how a value is shown. */
function hasExactRange(type: PgType): boolean {
  return RANGED_KINDS.includes(type.kind) || storedForm(type).kind === "decimal";
}

/** Among all of the file's rows, deleted ones too. */
function nullsIn({ columns, ranges, rows }: Stripe, table: Table, attnum: number): number | undefined {
  const column = table.columns.find((each) => each.attnum === attnum);
  const stored = columns.get(attnum);
  if (!column) return undefined;
  if (!stored) return column.missingValue === undefined ? rows : 0;
  return NULLS_COUNTED in ranges ? Number(ranges[nullsKey(stored)]?.[0] ?? 0) : undefined;
}

/** Undefined if only a scan can tell. */
export function answerOf({ name, attnum, type }: Total, stripe: Stripe, table: Table): Answer | undefined {
  // Two sets may name one row.
  if (stripe.buffered || stripe.hidden.length > 0 || stripe.deleteSets.length > 1) return undefined;
  const nulls = attnum === undefined ? 0 : nullsIn(stripe, table, attnum);
  if (nulls === stripe.rows) return name === "count" ? 0 : null;
  if (name === "count" && nulls === 0) return liveRows(stripe);
  if (stripe.deleteSets.length > 0) return undefined;
  if (name === "count") return nulls && stripe.rows - nulls;
  const stored = stripe.columns.get(attnum!);
  return stored && hasExactRange(type) ? stripe.ranges[stored]?.[name === "min" ? 0 : 1] : undefined;
}

export function combined({ name, type }: Total, answers: readonly Answer[]): Answer {
  if (name === "count") return (answers as number[]).reduce((sum, count) => sum + count, 0);
  const sign = name === "min" ? 1 : -1;
  const values = answers.filter((answer) => typeof answer === "string");
  return values.length > 0 ? values.reduce((a, b) => (sign * compareValues(type, a, b)! <= 0 ? a : b)) : null;
}

/** Gives a test of whether every row of a stripe meets the conditions. */
export function wholeMatches(scan: Scan, conditions: readonly Scalar[]): (stripe: Stripe) => boolean {
  const { table } = scan;
  const attnums = new Map(scan.columns.map(({ column, attnum }) => [column.id, attnum]));
  let lists: ReadonlyMap<string, readonly string[]> | undefined;
  const rangesOf = (stripe: Stripe, attnum: number, type: PgType): (readonly [string, string])[] | undefined => {
    const range = stripe.ranges[stripe.columns.get(attnum) ?? ""];
    if (range && hasExactRange(type) && nullsIn(stripe, table, attnum) === 0) return [range];
    lists ??= new Map(listedValues(table.partitioning));
    return lists.get(`${stripe.relation} ${attnum}`)?.map((value) => [value, value]);
  };
  const holds = (stripe: Stripe, subject: Scalar, op: Comparison, bounds: readonly Scalar[]): boolean => {
    const negated = NEGATED[op];
    if (subject.kind !== "column" || !negated) return false;
    const isWithin = (range: readonly [string, string], bound: Scalar): boolean =>
      bound.kind === "constant" &&
      bound.value !== null &&
      !stripeMayMatch({ range }, "range", subject.type, negated, bound.value);
    const ranges = rangesOf(stripe, attnums.get(subject.column.id)!, subject.type);
    return ranges?.every((range) => bounds.some((bound) => isWithin(range, bound))) ?? false;
  };
  const meets = (stripe: Stripe, condition: Scalar): boolean => {
    const [first, ...others] = condition.args;
    if (condition.kind === "and") return condition.args.every((part) => meets(stripe, part));
    if (condition.kind === "in") return holds(stripe, first, "=", others);
    if (condition.kind !== "compare") return false;
    const { op } = condition;
    return holds(stripe, first, op, others) || holds(stripe, others[0], MIRRORED[op] ?? op, [first]);
  };
  return (stripe) => conditions.every((condition) => meets(stripe, condition));
}

/** For a leaf and an attnum, the values of a list partition that takes no NULL. */
function listedValues(partitioning?: Partitioning): (readonly [string, readonly string[]])[] {
  return (partitioning?.children ?? []).flatMap((child) => {
    const { bound } = child;
    const below = listedValues(child.partitioning);
    if (bound.kind !== "list" || partitioning!.hasOwnClass || !bound.values.every((value) => value !== null))
      return below;
    const { values } = bound;
    return [...leavesOf(child).map((leaf) => [`${leaf} ${partitioning!.key[0]}`, values] as const), ...below];
  });
}
