import type { Relation } from "../../../base/plan/relation.ts";
import { isVolatile } from "../../../base/plan/scalar.ts";
import { hashAlike, isHashable } from "../memo/equivalences.ts";
import type { RelationOf } from "../../../base/plan/build.ts";
import type { Context } from "./rules.ts";
import { mapInputs, ownScalars, someRelation } from "./traverse.ts";

/** A step on the segments costs a few statements, which a table that is this small never repays. */
const LEAST_ROWS = 200_000;
const REPEATABLE: readonly Relation["kind"][] = [
  "scan",
  "cteScan",
  "values",
  "filter",
  "project",
  "join",
  "expand",
  "aggregate",
  "unionAll",
];

/**
 * On the coordinator a recursion is one quick statement, but gathers every table that its step reads. On the segments the
 * tables stay, and only each step's rows move. It then runs to its end, so none under a LIMIT qualifies: it may be endless.
 */
export function spreadRecursions(relation: Relation, context: Context): Relation {
  if (relation.kind === "limit" && relation.order.length === 0) return relation;
  if (relation.kind !== "recursiveUnion") return mapInputs(relation, (input) => spreadRecursions(input, context));
  const [first, step] = relation.inputs;
  const isUnrepeatable = (part: Relation): boolean =>
    !REPEATABLE.includes(part.kind) || (part.kind === "scan" && !!part.sample) || ownScalars(part).some(isVolatile);
  const isLarge = (part: Relation): boolean => part.kind === "scan" && part.table.rows >= LEAST_ROWS;
  const isSound = !someRelation(step, isUnrepeatable) && (relation.all || hashedPlaces(relation).length > 0);
  const isWorthIt = [first, step].some((input) => someRelation(input, isLarge));
  return isSound && isWorthIt && context.choose("RecurseOnSegments", relation.cte)
    ? { ...relation, isSpread: true }
    : relation;
}

/** The columns by which both inputs can bring equal rows together. */
export function hashedPlaces({ columns, inputColumns }: Omit<RelationOf<"recursiveUnion">, "inputs">): number[] {
  return [...columns.keys()].filter(
    (at) => isHashable(columns[at]) && inputColumns.every((own) => hashAlike(own[at], columns[at])),
  );
}
