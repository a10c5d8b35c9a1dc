import type { JoinType } from "../../../base/plan/relation.ts";
import { orderExhaustively, orderGreedily } from "./join-order.ts";
import type { ExplorationRule } from "./rule.ts";

export const orderJoinsGreedily: ExplorationRule<"multiJoin"> = {
  name: "OrderJoinsGreedily",
  description: "Orders three or more joined relations by always making the smallest result next.",
  matches: ["multiJoin"],
  level: "basic",
  apply({ operator }, _group, { settings }) {
    // The graph adds each join to the group of the inputs that it covers.
    if (settings.joinOrder !== "query") orderGreedily(operator.graph, this.name);
    return [];
  },
};

export const orderJoinsExhaustively: ExplorationRule<"multiJoin"> = {
  name: "OrderJoinsExhaustively",
  description: "Orders three or more joined relations by dynamic programming over bushy trees.",
  matches: ["multiJoin"],
  level: "full",
  apply({ operator }, _group, { settings, spend }) {
    if (settings.joinOrder === "exhaustive") {
      spend(orderExhaustively(operator.graph, settings.joinOrderThreshold, this.name));
    }
    return [];
  },
};

const MIRRORED: Partial<Record<JoinType, JoinType>> = { inner: "inner", left: "right", right: "left", full: "full" };

/**
 * A join builds its hash table on its right input, so the order of the two decides how much memory and time it takes.
 *
 *   Left join (a, b)   =>   Right join (b, a)
 */
export const commuteJoin: ExplorationRule<"join"> = {
  name: "CommuteJoin",
  description: "Swaps the inputs of an inner or outer join, to build on the other one.",
  matches: ["join"],
  level: "basic",
  apply({ operator, inputs, rule }, _group, { settings }) {
    const type = MIRRORED[operator.type];
    if (!type || rule === this.name || settings.joinOrder === "query") return [];
    const keys = operator.keys.map((key) => ({ ...key, left: key.right, right: key.left }));
    return [{ operator: { ...operator, type, keys }, inputs: inputs.toReversed() }];
  },
};

/** A semi or anti join has no mirror image, but can still build on the rows that it returns. */
export const buildSemiJoinOnLeft: ExplorationRule<"join"> = {
  name: "BuildSemiJoinOnLeft",
  description: "Builds a semi or anti join's hash table on its left input when that is the smaller one.",
  matches: ["join"],
  level: "basic",
  apply({ operator, inputs }) {
    const isSemi = operator.type === "semi" || operator.type === "anti";
    if (!isSemi || operator.buildLeft || operator.keys.length === 0) return [];
    if (inputs[0].estimate.rows >= inputs[1].estimate.rows) return [];
    return [{ operator: { ...operator, buildLeft: true }, inputs }];
  },
};
