import { isVolatile, reference, someScalar } from "../../../base/plan/scalar.ts";
import type { AggregateCall, Column, Computed, Scalar } from "../../../base/plan/scalar.ts";
import { groupCount } from "../estimate/estimate.ts";
import { hasSeveralSpellings, isHashable } from "../memo/equivalences.ts";
import type { Expression, Group, Memo } from "../memo/memo.ts";
import { idsIn, idsOf, scalarsOf, type JoinOperator } from "../memo/operators.ts";
import { finish, ignoresNulls, splitCalls, type Aggregate } from "./aggregate-phases.ts";
import { commuteJoin } from "./reorder-joins.ts";
import type { ExplorationRule } from "./rule.ts";

/** Grouping early is offered only if it is expected to shrink its input this many times. */
const MIN_REDUCTION = 3;

/**
 * Rows that agree on every column that the join and the grouping read have the same partners and the same group, so
 * they can be combined first. Keys that are expressions are still computed after the join.
 *
 *   Aggregate by c.name: sum(o.total)   =>   Aggregate by c.name: sum(s)
 *     Join o.customer = c.id                   Join o.customer = c.id
 *       o                                        Aggregate partial by o.customer: s = sum(o.total)
 *       c                                        c
 */
export const aggregateBelowJoin: ExplorationRule<"aggregate"> = {
  name: "AggregateBelowJoin",
  description: "Combines the rows of one input of a join before the join, when an aggregate follows it.",
  matches: ["aggregate"],
  level: "full",
  apply({ operator, inputs: [top] }, group, { memo }) {
    if (operator.phase !== "single" || !operator.calls.every(mayRunOnExtraRows)) return [];
    const argumentIds = [...idsIn(scalarsOf({ ...operator, keys: [] }))];
    const [{ operator: first, inputs: below }] = top.expressions;
    const computed = first.kind === "project" ? first.computed : [];
    if (computed.some(({ value }) => isVolatile(value))) return [];
    const input = computed.length > 0 ? below[0] : top;
    const keyValues = operator.keys.map(
      (key) => computed.find(({ column }) => column.id === key.id)?.value ?? reference(key),
    );
    const offered: Expression[] = [];
    for (const { operator: join, inputs: sides, rule } of input.expressions) {
      if (join.kind !== "join" || rule === commuteJoin.name || (join.type !== "inner" && join.type !== "left"))
        continue;
      for (const [index, side] of sides.entries()) {
        // For a row without a partner, the padded side's parts are NULL, and so must the arguments have been.
        const isPadded = join.type === "left" && index === 1;
        if (isPadded && !operator.calls.every((call) => ignoresNulls(call) && call.args[0].kind === "column")) continue;
        // Grouping the same rows again would gain nothing, and never end.
        const [{ operator: last }] = side.expressions;
        if (last.kind === "aggregate" && last.phase === "partial") continue;
        const keys = argumentIds.every((id) => side.outputIds.has(id)) && earlyKeys(side, join, keyValues);
        const phases = keys && splitCalls(operator.calls, memo.ids);
        if (!keys || !phases) continue;
        const early = memo.insert({ kind: "aggregate", phase: "partial", keys, calls: phases.partials }, [side]);
        const needed = new Set([...idsIn(keyValues), ...idsOf(phases.partials.map(({ column }) => column))]);
        const rows = Math.max(group.estimate.rows, (input.estimate.rows * early.estimate.rows) / side.estimate.rows);
        const joined = memo.insert(join, sides.with(index, early), { needed, rows });
        const keyed = withKeys(memo, joined, computed, operator.keys);
        offered.push(finish(memo, { ...operator, calls: phases.finals }, keyed, phases.results, group.estimate.rows));
      }
    }
    return offered;
  },
};

function withKeys(memo: Memo, rows: Group, offered: readonly Computed[], keys: readonly Column[]): Group {
  const computed = offered.filter(({ column }) => keys.some(({ id }) => id === column.id));
  return computed.length === 0 ? rows : memo.insert({ kind: "project", keep: rows.output, computed }, [rows]);
}

/**
 * Whether a row has a partner does not depend on how many it has.
 *
 *   Semi join (a, b)   =>   Semi join (a, Aggregate partial by b's columns (b))
 *
 * If the join reads no column of b, one row of it will do.
 */
export const deduplicateSemiJoinInput: ExplorationRule<"join"> = {
  name: "DeduplicateSemiJoinInput",
  description: "Removes duplicates from the right input of a semi, anti or mark join before it is moved.",
  matches: ["join"],
  level: "full",
  apply({ operator, inputs: [left, right], rule }, _group, { memo }) {
    const returnsLeftOnly = operator.type === "semi" || operator.type === "anti" || operator.type === "mark";
    if (!returnsLeftOnly || operator.buildLeft || rule === this.name) return [];
    const read = idsIn(scalarsOf(operator));
    if (!right.output.some(({ id }) => read.has(id)) && !operator.residual.some(isVolatile)) {
      const first = memo.insert({ kind: "limit", phase: "partial", order: [], count: 1, offset: 0 }, [right]);
      return [{ operator, inputs: [left, first] }];
    }
    const keys = earlyKeys(right, operator, []);
    if (!keys) return [];
    const unique: Aggregate = { kind: "aggregate", phase: "partial", keys, calls: [] };
    return [{ operator, inputs: [left, memo.insert(unique, [right])] }];
  },
};

/** What one input of a join can be grouped by, if that is sound and worth it. */
function earlyKeys(side: Group, join: JoinOperator, laterKeys: readonly Scalar[]): Column[] | undefined {
  const read = new Set([...idsIn(scalarsOf(join)), ...idsIn(laterKeys)]);
  const tested = idsIn([...join.residual, ...laterKeys.filter(({ kind }) => kind !== "column")]);
  const keys = side.output.filter(({ id }) => read.has(id));
  const isSound =
    keys.length > 0 &&
    !join.residual.some(isVolatile) &&
    keys.every((key) => isHashable(key) && !(tested.has(key.id) && hasSeveralSpellings(key)));
  const groups = groupCount(side.estimate, side.equivalences.independent(keys));
  return isSound && groups * MIN_REDUCTION <= side.estimate.rows ? keys : undefined;
}

const EXACT_ARITHMETIC = ["numeric_add", "numeric_sub", "numeric_mul", "numeric_uminus"];

/** Below the join a call also sees the rows that have no partner, so its arguments must not be able to fail. */
function mayRunOnExtraRows({ args, filter }: AggregateCall): boolean {
  const mayFail = (part: Scalar): boolean => {
    if (part.kind !== "call") return part.kind === "raise" || (part.kind === "convert" && part.via === "text");
    const { name, leakproof, volatility } = part.fn;
    const dividesByConstant =
      name === "numeric_div" && part.args[1].kind === "constant" && !!Number(part.args[1].value);
    return volatility === "volatile" || !(leakproof || dividesByConstant || EXACT_ARITHMETIC.includes(name));
  };
  return ![...args, ...(filter ? [filter] : [])].some((scalar) => someScalar(scalar, mayFail));
}
