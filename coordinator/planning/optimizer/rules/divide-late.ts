import { builtInFunction, reference, type AggregateCall, type IdSource } from "../../../base/plan/scalar.ts";
import type { Computed, Scalar } from "../../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../../base/plan/type.ts";
import { isExactAverage } from "../cost/cost.ts";
import type { ExplorationRule } from "./rule.ts";

/** For fewer groups, the quotients cost less than searching for a second plan does. */
const LEAST_GROUPS = 20_000;

/**
 * An exact quotient costs more than the rest of a group's work, and only the groups that are returned need it.
 *
 *   Limit 10 by k              =>   Project a = s / n
 *     Aggregate by k: a = avg(x)      Limit 10 by k
 *                                       Aggregate by k: s = sum(x), n = count(x)
 *
 * No error is lost: with no values the sum is NULL, and so is the quotient.
 */
export const divideAfterLimit: ExplorationRule<"limit"> = {
  name: "DivideAfterLimit",
  description: "Divides an average's sum by its count only for the groups that a limit keeps.",
  matches: ["limit"],
  level: "full",
  apply({ operator, inputs: [input] }, _group, { memo }) {
    const [{ operator: aggregate, inputs }] = input.expressions;
    if (operator.count === undefined || operator.phase === "final" || input.estimate.rows < LEAST_GROUPS) return [];
    if (aggregate.kind !== "aggregate" || aggregate.phase !== "single") return [];
    const late = aggregate.calls.filter(
      (call) =>
        isExactAverage(call) && !call.distinct && !operator.order.some(({ column }) => column.id === call.column.id),
    );
    if (late.length === 0) return [];
    const averages = late.map((call) => inParts(call, memo.ids));
    const calls = [
      ...aggregate.calls.filter((call) => !late.includes(call)),
      ...averages.flatMap(({ parts }) => parts),
    ];
    const groups = memo.insert({ ...aggregate, calls }, inputs, { rows: input.estimate.rows });
    const kept = memo.insert(operator, [groups]);
    const keep = kept.output.filter(({ id }) => input.outputIds.has(id));
    return [{ operator: { kind: "project", keep, computed: averages.map(({ result }) => result) }, inputs: [kept] }];
  },
};

function inParts(average: AggregateCall, ids: IdSource): Readonly<{ parts: AggregateCall[]; result: Computed }> {
  const { column } = average;
  const part = (name: string, type: PgType): AggregateCall => ({
    ...average,
    fn: builtInFunction(name),
    column: ids.column(column.name, type),
  });
  const [sum, count] = [part("sum", TYPES.numeric), part("count", TYPES.int8)];
  const apply = (name: string, type: PgType, ...args: Scalar[]): Scalar => ({
    kind: "call",
    fn: builtInFunction(name),
    type,
    args,
  });
  const divisor = apply("numeric", TYPES.numeric, reference(count.column));
  return {
    parts: [sum, count],
    result: { column, value: apply("numeric_div", column.type, reference(sum.column), divisor) },
  };
}
