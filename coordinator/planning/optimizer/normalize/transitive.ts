// From `a = b` and `a < 10` follows `b < 10`.
import type { Relation } from "../../../base/plan/relation.ts";
import { mapScalar, type ColumnId, type Scalar } from "../../../base/plan/scalar.ts";
import { plainColumn } from "../memo/equivalences.ts";
import { keyOf, mentionsOnly } from "./expressions.ts";
import { cached, outputIds } from "./traverse.ts";

/** Testing a longer list twice costs more than it is likely to save. */
const MAX_COPIED_LIST = 100;

/** Conditions that every row of a relation meets. */
export const knownConditions: (relation: Relation) => readonly Scalar[] = cached((relation) => {
  const below = (...indexes: number[]): Scalar[] => indexes.flatMap((index) => knownConditions(relation.inputs[index]));
  const returned = (conditions: readonly Scalar[]): Scalar[] =>
    conditions.filter((condition) => mentionsOnly(condition, outputIds(relation)));
  switch (relation.kind) {
    case "filter":
      return [...below(0), ...relation.conditions];
    case "join":
      if (relation.type === "inner") return [...below(0, 1), ...relation.on];
      return relation.type === "full" ? [] : below(relation.type === "right" ? 1 : 0);
    case "aggregate":
      return relation.sets || relation.keys.length === 0 ? [] : returned(below(0));
    case "project":
    case "window":
    case "limit":
    case "expand":
      return returned(below(0));
    default:
      return [];
  }
});

/** The column, perhaps relabelled or widened, that a condition compares with constants. */
function subjectOf(condition: Scalar): Scalar | undefined {
  if (condition.kind === "or" || condition.kind === "and") {
    const [first, ...others] = condition.args.map(subjectOf);
    return first && others.every((other) => other && keyOf(other) === keyOf(first)) ? first : undefined;
  }
  if ((condition.kind !== "compare" && condition.kind !== "in") || condition.args.length > MAX_COPIED_LIST)
    return undefined;
  const [subject, ...others] = condition.args.filter((arg) => arg.kind !== "constant");
  const isTested = condition.kind === "compare" || subject === condition.args[0];
  return subject && others.length === 0 && isTested && plainColumn(subject) ? subject : undefined;
}

/** The comparisons with constants that `conditions` imply, through their equalities, for the given columns. */
export function inferFor(conditions: readonly Scalar[], ids: ReadonlySet<ColumnId>): Scalar[] {
  const classes = new Map<string, Scalar[]>();
  for (const { args, ...condition } of conditions) {
    const isEquality = condition.kind === "compare" && (condition.op === "=" || condition.op === "notDistinct");
    if (!isEquality || !args.every((arg) => plainColumn(arg) && !arg.type.collation)) continue;
    const [first, second] = args.map((arg) => classes.get(keyOf(arg)) ?? [arg]);
    if (first === second) continue;
    const merged = [...first, ...second];
    for (const member of merged) classes.set(keyOf(member), merged);
  }
  if (classes.size === 0) return [];
  return conditions.flatMap((condition) => {
    const subject = subjectOf(condition);
    if (!subject || mentionsOnly(subject, ids)) return [];
    const equals = (classes.get(keyOf(subject)) ?? []).filter((member) => mentionsOnly(member, ids));
    return equals.map((member) => mapScalar(condition, (part) => (keyOf(part) === keyOf(subject) ? member : part)));
  });
}
