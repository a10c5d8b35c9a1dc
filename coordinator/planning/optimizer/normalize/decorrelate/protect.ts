// PostgreSQL runs a subquery only when an outer row asks for it, and only on the rows that belong to that outer row.
// As a join it would run on all rows, so whatever can fail in it is tied to what protects it.
import type { Relation } from "../../../../base/plan/relation.ts";
import {
  conjunctsOf,
  isVolatile,
  reference,
  TRUE,
  type ColumnId,
  type IdSource,
  type Scalar,
} from "../../../../base/plan/scalar.ts";
import { extend, filter, join, oneRow, onlyIf } from "../../../../base/plan/build.ts";
import { hasSubquery, mayFail, mentions } from "../expressions.ts";
import { hasFailingCall, isRisky } from "../properties.ts";
import { dependsOn, mapInputs, mapOwnScalars, namedBy, outputIds, someRelation } from "../traverse.ts";

/**
 *   WHERE b.k = a.k AND 10 / b.x > 1   =>   WHERE b.k = a.k AND CASE WHEN b.k = a.k THEN 10 / b.x > 1 END
 */
export function protectConditions(query: Relation, outer: ReadonlySet<ColumnId>): Relation {
  if (!isRisky(query) || !dependsOn(query, outer)) return query;
  const relation = mapInputs(query, (input) => protectConditions(input, outer));
  if (relation.kind !== "filter") return relation;
  const conditions = relation.conditions.flatMap(conjunctsOf);
  const isPlain = (test: Scalar): boolean => !hasSubquery(test) && !isVolatile(test);
  const correlation = conditions.filter((test) => isPlain(test) && mentions(test, outer) && !mayFail(test));
  const guards = [...correlation, ...conditions.filter((test) => isPlain(test) && isLocalAndSafe(test, outer))];
  // Without another key, the join needs an equality as it is.
  const isOnlyKey = (test: Scalar): boolean =>
    isEquality(test) && mentions(test, outer) && !correlation.some(isEquality);
  const isExposed = (test: Scalar): boolean =>
    correlation.length > 0 && mayFail(test) && !hasSubquery(test) && !isOnlyKey(test);
  return { ...relation, conditions: conditions.map((test) => (isExposed(test) ? onlyIf(guards, test) : test)) };
}

function isLocalAndSafe(test: Scalar, outer: ReadonlySet<ColumnId>): boolean {
  return !mentions(test, outer) && !mayFail(test);
}

function isEquality(test: Scalar): boolean {
  return test.kind === "compare" && test.op === "=";
}

export function protectLateral(relation: Relation): Relation {
  if (relation.kind !== "join" || !relation.lateral) return relation;
  const [left, right] = relation.inputs;
  return { ...relation, inputs: [left, protectConditions(right, outputIds(left))] };
}

/** Whether PostgreSQL would test `nested`, which holds a subquery, on the same table's rows as `test` and before it. */
export function protects(nested: Scalar, test: Scalar, input: Relation): boolean {
  if (!mayFail(test) || mayFail(nested)) return false;
  const named = namedBy([nested, test]);
  return someRelation(input, (part) => part.inputs.length === 0 && named.every((id) => outputIds(part).has(id)));
}

/**
 * Makes all that may fail in `right` name a new column of `left`, which is always true. Those parts then run under the
 * domain, and so not at all if it is empty.
 */
export function gate(left: Relation, right: Relation, ids: IdSource): { left: Relation; right: Relation } {
  const column = ids.column("reached", TRUE.type);
  const reached = [reference(column)];
  const gateScalar = (scalar: Scalar): Scalar => {
    if (!mayFail(scalar) || scalar.kind === "raise") return scalar;
    // An equality stays one, for a join to hash on.
    const isSplit = scalar.kind === "compare" || scalar.kind === "and";
    return isSplit ? { ...scalar, args: scalar.args.map(gateScalar) } : onlyIf(reached, scalar);
  };
  const gateRows = (input: Relation): Relation => join("inner", input, filter(oneRow(), reached), []);
  const visit = (original: Relation): Relation => {
    if (!isRisky(original)) return original;
    const relation = mapOwnScalars(mapInputs(original, visit), gateScalar);
    const isRowsAtStake =
      hasFailingCall(relation) ||
      (["expand", "host", "recursiveUnion"].includes(relation.kind) && relation.inputs.length > 0);
    return isRowsAtStake ? { ...relation, inputs: relation.inputs.with(0, gateRows(relation.inputs[0])) } : relation;
  };
  return { left: extend(left, [{ column, value: TRUE }]), right: visit(right) };
}
