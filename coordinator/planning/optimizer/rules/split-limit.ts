import type { ExplorationRule } from "./rule.ts";

/**
 * Each segment drops the rows that cannot reach the result before they cross the interconnect.
 *
 *   Limit 10 offset 5   =>   Limit final 10 offset 5
 *     input                    Limit partial 15
 *                                input
 *
 * Only the final phase skips rows, because no segment knows which of its rows come first overall.
 */
export const splitLimit: ExplorationRule<"limit"> = {
  name: "SplitLimit",
  description: "Applies a limit on each segment before the rows are gathered.",
  matches: ["limit"],
  level: "basic",
  apply({ operator, inputs }, _group, { memo }) {
    if (operator.phase !== "single" || operator.count === undefined) return [];
    const count = operator.count + operator.offset;
    if (!Number.isSafeInteger(count)) return [];
    const partial = memo.insert({ ...operator, phase: "partial", count, offset: 0 }, inputs);
    return [{ operator: { ...operator, phase: "final" }, inputs: [partial] }];
  },
};
