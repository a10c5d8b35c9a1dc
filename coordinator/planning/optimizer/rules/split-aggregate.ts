import { TYPES } from "../../../base/plan/type.ts";
import { areDistinctSets, finish, MAX_GROUPING_COLUMNS, splitCalls, type Aggregate } from "./aggregate-phases.ts";
import type { ExplorationRule } from "./rule.ts";

/**
 * Each segment reduces its own rows, so that one row for each group crosses the interconnect.
 *
 *   Aggregate by k: avg(x)   =>   Project s / n
 *     input                         Aggregate final by k: s = sum(s1), n = sum(n1)
 *                                     Aggregate partial by k: s1 = sum(x), n1 = count(x)
 */
export const splitPlainAggregate: ExplorationRule<"aggregate"> = {
  name: "SplitAggregate",
  description: "Aggregates each segment's rows before a motion, and combines the parts after it.",
  matches: ["aggregate"],
  level: "basic",
  apply({ operator, inputs }, _group, { memo }) {
    const phases = operator.phase === "single" && !operator.sets && splitCalls(operator.calls, memo.ids);
    if (!phases) return [];
    const partial = memo.insert({ ...operator, phase: "partial", calls: phases.partials, groupings: [] }, inputs);
    return [finish(memo, { ...operator, phase: "final", calls: phases.finals }, partial, phases.results)];
  },
};

/**
 * Every grouping set can be computed from the finest grouping, which has far fewer rows than the input.
 *
 *   Aggregate rollup (a, b)   =>   Aggregate rollup (a, b)
 *     input                          Aggregate partial by a, b
 */
export const preAggregateGroupingSets: ExplorationRule<"aggregate"> = {
  name: "PreAggregateGroupingSets",
  description: "Groups each segment's rows by all the keys before computing grouping sets.",
  matches: ["aggregate"],
  level: "basic",
  apply({ operator, inputs }, _group, { memo }) {
    const below = inputs[0].expressions[0].operator;
    if (operator.phase !== "single" || !operator.sets || (below.kind === "aggregate" && below.phase === "partial")) {
      return [];
    }
    const phases = splitCalls(operator.calls, memo.ids);
    if (!phases) return [];
    const finest: Aggregate = { kind: "aggregate", phase: "partial", keys: operator.keys, calls: phases.partials };
    return [finish(memo, { ...operator, calls: phases.finals }, memo.insert(finest, inputs), phases.results)];
  },
};

/**
 * Grouping sets with no key in common cannot be hashed, but their partial results can.
 *
 *   Aggregate rollup (a, b)   =>   Aggregate final by a, b, g
 *     input                          Aggregate partial rollup (a, b): g = GROUPING(a, b)
 *
 * `g` keeps a key that is NULL in the data apart from one that the set omits. Each segment returns a row for the empty
 * set even with no input, so the final phase has one too.
 */
export const splitGroupingSets: ExplorationRule<"aggregate"> = {
  name: "SplitGroupingSets",
  description: "Computes grouping sets on each segment, and combines the parts on all segments.",
  matches: ["aggregate"],
  level: "basic",
  apply({ operator, inputs }, group, { memo }) {
    const { keys, sets, phase } = operator;
    if (phase !== "single" || !sets || keys.length === 0 || keys.length > MAX_GROUPING_COLUMNS) return [];
    const phases = areDistinctSets(sets) && splitCalls(operator.calls, memo.ids);
    if (!phases) return [];
    const groupings = [
      ...(operator.groupings ?? []),
      { column: memo.ids.column("grouping_set", TYPES.int4), of: keys },
    ];
    const partial = memo.insert({ ...operator, phase: "partial", calls: phases.partials, groupings }, inputs);
    const finalKeys = [...keys, ...groupings.map(({ column }) => column)];
    const last: Aggregate = { kind: "aggregate", phase: "final", keys: finalKeys, calls: phases.finals };
    return [finish(memo, last, partial, phases.results, group.estimate.rows)];
  },
};
