// Turns subqueries and lateral joins into plain joins, since no segment can run a query for each row.
import type { Relation } from "../../../../base/plan/relation.ts";
import { conjunctsOf, type Scalar } from "../../../../base/plan/scalar.ts";
import { filter, oneRow, type RelationOf } from "../../../../base/plan/build.ts";
import { hasSubquery, partition } from "../expressions.ts";
import type { Context } from "../rules.ts";
import { childrenOf, dependsOn, mapInputs, mapOwnScalars, outputIds } from "../traverse.ts";
import { filterFirst } from "./filter-first.ts";
import { fullJoinAsUnion } from "./full-join.ts";
import { lateralJoin } from "./lateral.ts";
import { protectLateral } from "./protect.ts";
import { SubqueryJoiner } from "./subqueries.ts";
import { valuesAsUnion } from "./values.ts";

/**
 * Removes every subquery and lateral join, innermost first. While an inner one is removed, the columns of operators
 * further out count as constants. Operators may come to return more columns.
 */
export function decorrelate(original: Relation, context: Context): Relation {
  const recurse = (relation: Relation): Relation => decorrelate(relation, context);
  const relation = mapInputs(protectLateral(filterFirst(original)), recurse);
  const joinerFor = (input: Relation): SubqueryJoiner => new SubqueryJoiner(input, context, recurse);
  if (relation.kind === "join") {
    return decorrelateJoin(relation, joinerFor, context) ?? recurse(fullJoinAsUnion(relation, context.ids));
  }
  if (childrenOf(relation).length === relation.inputs.length) return relation;
  if (relation.kind === "values") return recurse(valuesAsUnion(relation, context.ids));

  const joiner = joinerFor(relation.inputs[0]);
  if (relation.kind === "filter") {
    joiner.require(relation.conditions.flatMap(conjunctsOf));
    return joiner.relation;
  }
  const replaced = mapOwnScalars(relation, (scalar) => joiner.replace(scalar));
  return { ...replaced, inputs: [joiner.relation] };
}

/** Undefined for a full join with a subquery that names both sides. */
function decorrelateJoin(
  join: RelationOf<"join">,
  joinerFor: (input: Relation) => SubqueryJoiner,
  context: Context,
): Relation | undefined {
  const [nested, plain] = partition(join.on.flatMap(conjunctsOf), hasSubquery);
  if (nested.length === 0 && !join.lateral) return join;
  const type = join.type === "right" ? "left" : join.type;
  const [left, right] = (join.type === "right" ? join.inputs.toReversed() : join.inputs).map(joinerFor);
  const joinWith = (on: readonly Scalar[]): Relation =>
    lateralJoin({ type, left: left.relation, right: right.relation, on, mark: join.mark }, context);
  if (type === "inner") {
    const joiner = joinerFor(joinWith(plain));
    joiner.require(nested);
    return joiner.relation;
  }

  // A subquery that names one side only is computed on that side.
  const names = (scalar: Scalar, side: SubqueryJoiner): boolean =>
    dependsOn(filter(oneRow(), [scalar]), outputIds(side.relation));
  const onOneSide = (scalar: Scalar): Scalar => {
    if (scalar.kind !== "subquery")
      return hasSubquery(scalar) ? { ...scalar, args: scalar.args.map(onOneSide) } : scalar;
    if (!names(scalar, left)) return right.replace(scalar);
    return names(scalar, right) ? scalar : left.replace(scalar);
  };
  const [onRight, others] = partition(nested, (condition) => type !== "full" && !names(condition, left));
  right.require(onRight);
  const [onBoth, replaced] = partition(others.map(onOneSide), hasSubquery);
  if (onBoth.length === 0) return joinWith([...plain, ...replaced]);
  if (type === "full") return undefined;
  right.require([...plain, ...replaced, ...onBoth]);
  return joinWith([]);
}
