import type { Relation } from "../../../../base/plan/relation.ts";
import { conjunctsOf, isVolatile, reference, type ColumnId, type Scalar } from "../../../../base/plan/scalar.ts";
import { idsOf } from "../../memo/operators.ts";
import { filter, oneRow, type RelationOf } from "../../../../base/plan/build.ts";
import { substituteWithin } from "../copy.ts";
import { hasSubquery, partition, valuesById } from "../expressions.ts";
import { hasEffects, hasGrandTotal, isRisky } from "../properties.ts";
import { cached, childrenOf, dependsOn, outputIds } from "../traverse.ts";

const hasRiskySubquery: (relation: Relation) => boolean = cached(
  (relation) =>
    (relation.kind === "join" && relation.lateral === true && isRisky(relation.inputs[1])) ||
    childrenOf(relation).slice(relation.inputs.length).some(isRisky) ||
    relation.inputs.some(hasRiskySubquery),
);

/**
 * Moves conditions one operator towards a subquery or a lateral join that may fail. Once that has become a join with
 * its domain, they could no longer keep rows from it.
 *
 *   Filter id = 1                     LateralJoin
 *     LateralJoin             =>        Filter id = 1
 *       events                            events
 *       elements(body)                  elements(body)
 */
export function filterFirst(relation: Relation): Relation {
  if (relation.kind === "join" && relation.type === "inner" && hasRiskySubquery(relation))
    return intoJoin(relation, []);
  if (relation.kind !== "filter" || !hasRiskySubquery(relation.inputs[0])) return relation;
  const [input] = relation.inputs;
  const conditions = relation.conditions.flatMap(conjunctsOf);
  const through = (blocked: ReadonlySet<ColumnId>, values = new Map<ColumnId, Scalar>()): Relation => {
    const [passed, kept] = partition(conditions, (test) => avoids(test, blocked));
    const moved = passed.map((test) => substituteWithin(test, values));
    const inputs = input.inputs.with(-1, filter(input.inputs[input.inputs.length - 1], moved));
    return filter({ ...input, inputs }, kept);
  };
  const allBut = (allowed: ReadonlySet<ColumnId>): Set<ColumnId> =>
    new Set([...outputIds(input)].filter((id) => !allowed.has(id)));
  switch (input.kind) {
    case "filter":
      return filterFirst(filter(input.inputs[0], [...input.conditions, ...conditions]));
    case "join":
      return intoJoin(input, conditions);
    case "project": {
      const [fixed, plain] = partition(input.computed, ({ value }) => hasSubquery(value) || isVolatile(value));
      const [copied, large] = partition(plain, ({ value }) => value.args.every((arg) => arg.args.length === 0));
      return through(idsOf([...fixed, ...large].map(({ column }) => column)), valuesById(copied));
    }
    case "with":
    case "expand":
      return through(allBut(outputIds(input.inputs[input.inputs.length - 1])));
    case "window":
      return through(allBut(idsOf(input.partition)));
    case "aggregate":
      return input.sets || hasGrandTotal(input) ? relation : through(allBut(idsOf(input.keys)));
    case "unionAll": {
      const [passed, kept] = partition(conditions, (test) => !hasSubquery(test) && !isVolatile(test));
      const inputs = input.inputs.map((branch, at) => {
        const values = new Map(input.columns.map(({ id }, place) => [id, reference(input.inputColumns[at][place])]));
        return filter(
          branch,
          passed.map((test) => substituteWithin(test, values)),
        );
      });
      return filter({ ...input, inputs }, kept);
    }
    default:
      return relation;
  }
}

function avoids(condition: Scalar, ids: ReadonlySet<ColumnId>): boolean {
  const alone = filter(oneRow(), [condition]);
  return !hasEffects(alone) && !dependsOn(alone, ids);
}

function intoJoin(join: RelationOf<"join">, above: readonly Scalar[]): Relation {
  const { type, inputs, mark } = join;
  const [leftIds, rightIds] = [outputIds(inputs[0]), mark ? idsOf([mark]) : outputIds(inputs[1])];
  const split = (conditions: readonly Scalar[]): Scalar[][] => {
    const keepsLeft = type !== "right" && type !== "full";
    const [left, others] = partition(conditions, (test) => keepsLeft && avoids(test, rightIds));
    const keepsRight = (type === "inner" || type === "right") && hasRiskySubquery(inputs[1]);
    return [left, ...partition(others, (test) => keepsRight && avoids(test, leftIds))];
  };
  const [onLeft, onRight, on] = type === "inner" ? split(join.on.flatMap(conjunctsOf)) : [[], [], join.on];
  const [left, right, kept] = split(above);
  const filtered = [filter(inputs[0], [...onLeft, ...left]), filter(inputs[1], [...onRight, ...right])];
  return filter({ ...join, on, inputs: filtered }, kept);
}
