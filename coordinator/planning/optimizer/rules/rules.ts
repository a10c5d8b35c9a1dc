// The search's rules. Some add equivalent expressions to the memo, and the others implement one.
import { aggregateBelowJoin, deduplicateSemiJoinInput } from "./aggregate-early.ts";
import { divideAfterLimit } from "./divide-late.ts";
import { implementAggregate, implementLimit, implementWindow } from "./implement-groups.ts";
import { colocateJoin, joinInOnePlace, replicateJoinInput } from "./implement-joins.ts";
import { implementHostStep } from "./implement-host-step.ts";
import { implementRecursion, implementRowOperator, implementSequence, implementUnionAll } from "./implement-rows.ts";
import { implementCteScan, implementForeignScan, implementScan, implementValues } from "./implement-sources.ts";
import { implementWrite } from "./implement-writes.ts";
import { buildSemiJoinOnLeft, commuteJoin, orderJoinsExhaustively, orderJoinsGreedily } from "./reorder-joins.ts";
import type { ExplorationRule, ImplementationRule } from "./rule.ts";
import { preAggregateGroupingSets, splitGroupingSets, splitPlainAggregate } from "./split-aggregate.ts";
import { splitDistinctAggregate, splitSeveralDistinctAggregates } from "./split-distinct.ts";
import { splitLimit } from "./split-limit.ts";
import { spreadHotKeys } from "./spread-hot-keys.ts";

export const EXPLORATION_RULES: readonly ExplorationRule[] = [
  orderJoinsExhaustively,
  orderJoinsGreedily,
  commuteJoin,
  buildSemiJoinOnLeft,
  deduplicateSemiJoinInput,
  spreadHotKeys,
  splitPlainAggregate,
  splitDistinctAggregate,
  splitSeveralDistinctAggregates,
  preAggregateGroupingSets,
  splitGroupingSets,
  aggregateBelowJoin,
  splitLimit,
  divideAfterLimit,
];

/** Of two plans that cost the same, the one from the earlier rule wins. */
export const IMPLEMENTATION_RULES: readonly ImplementationRule[] = [
  implementScan,
  implementForeignScan,
  implementValues,
  implementCteScan,
  implementRowOperator,
  colocateJoin,
  replicateJoinInput,
  joinInOnePlace,
  implementAggregate,
  implementWindow,
  implementLimit,
  implementUnionAll,
  implementSequence,
  implementHostStep,
  implementRecursion,
  implementWrite,
];
