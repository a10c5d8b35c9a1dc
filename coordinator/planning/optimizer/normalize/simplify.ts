// Folds every expression, and removes the operators that turn out to do nothing or to return nothing.
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import { columnsIn, FALSE, type Column, type Scalar } from "../../../base/plan/scalar.ts";
import { extend, filter, noRows, padWithNulls, type RelationOf } from "../../../base/plan/build.ts";
import { mapChildren } from "./copy.ts";
import { factorDisjunction } from "./disjunctions.ts";
import { distinctScalars, isConstant } from "./expressions.ts";
import { foldConditions, foldScalar } from "./fold.ts";
import { hasGrandTotal, isEmpty, writes } from "./properties.ts";
import type { Context } from "./rules.ts";
import { mapOwnScalars } from "./traverse.ts";
import { possibleValues, withOrder } from "./value-sets.ts";

export function simplify(original: Relation, context: Context): Relation {
  const relation = foldOperator(
    mapChildren(original, (child) => simplify(child, context)),
    context,
  );
  const reduced = writes(relation) ? undefined : withoutEmptyInputs(relation);
  return reduced && context.fire("PropagateEmpty") ? reduced : relation;
}

export function simplifyConditions(conditions: readonly Scalar[], context: Context): Scalar[] {
  return distinctScalars(foldConditions(conditions, context).flatMap((test) => factorDisjunction(test, context)));
}

function foldOperator(relation: Relation, context: Context): Relation {
  const consistent = (conditions: readonly Scalar[]): Scalar[] => {
    const simple = simplifyConditions(conditions, context);
    return contradict(simple) && context.fire("DetectContradiction") ? [FALSE] : simple;
  };
  if (relation.kind === "filter") return filter(relation.inputs[0], consistent(relation.conditions));
  if (relation.kind === "join") return { ...relation, on: consistent(relation.on) };
  return mapOwnScalars(relation, (scalar) => foldScalar(scalar, context));
}

function contradict(conditions: readonly Scalar[]): boolean {
  const byColumn = new Map<number, { column: Column; own: Scalar[] }>();
  for (const condition of conditions) {
    const [column, ...others] = columnsIn(condition).values();
    if (!column || others.length > 0) continue;
    const entry = byColumn.get(column.id) ?? { column, own: [] };
    byColumn.set(column.id, entry);
    entry.own.push(condition);
  }
  return [...byColumn.values()].some(({ column, own }) => {
    const possible = own.length > 1 ? withOrder(column.type, (order) => possibleValues(own, column, order)) : undefined;
    return possible?.intervals.length === 0 && !possible.hasNull;
  });
}

const isFalse = (conditions: readonly Scalar[]): boolean => conditions.some((test) => isConstant(test, "f"));

function withoutEmptyInputs(relation: Relation): Relation | undefined {
  const nothingIf = (holds: boolean): Relation | undefined => (holds ? noRows(outputOf(relation)) : undefined);
  const hasEmptyInput = relation.inputs.some(isEmpty);
  switch (relation.kind) {
    case "join":
      return reduceJoin(relation);
    case "filter":
      return nothingIf(hasEmptyInput || isFalse(relation.conditions));
    case "limit":
      return nothingIf(hasEmptyInput || relation.count === 0);
    case "aggregate":
      return nothingIf(hasEmptyInput && !hasGrandTotal(relation));
    case "project":
    case "expand":
    case "window":
    case "assert":
    case "securityBarrier":
      return nothingIf(hasEmptyInput);
    case "unionAll": {
      const inputs = relation.inputs.filter((input) => !isEmpty(input));
      if (!hasEmptyInput || inputs.length === 0) return nothingIf(hasEmptyInput);
      return {
        ...relation,
        inputs,
        inputColumns: relation.inputColumns.filter((_, at) => !isEmpty(relation.inputs[at])),
      };
    }
    default:
      return undefined;
  }
}

function reduceJoin(relation: RelationOf<"join">): Relation | undefined {
  const { type, mark, inputs, on } = relation;
  if (!inputs.some(isEmpty) && !isFalse(on)) return undefined;
  if (type === "inner" || type === "semi") return noRows(outputOf(relation));
  if (type === "full" && !inputs.some(isEmpty)) return undefined;
  const [kept, other] = type === "right" || (type === "full" && isEmpty(inputs[0])) ? inputs.toReversed() : inputs;
  if (isEmpty(kept)) return noRows(outputOf(relation));
  if (mark) return extend(kept, [{ column: mark, value: FALSE }]);
  return type === "anti" ? kept : padWithNulls(kept, outputOf(other));
}
