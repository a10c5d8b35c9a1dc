// Operators that need certain rows together: those of a group, of a window partition, or all of them.
import { isVolatile, type AggregateCall, type Column } from "../../../base/plan/scalar.ts";
import { columnOf } from "../estimate/estimate.ts";
import { isHashable } from "../memo/equivalences.ts";
import { usableHashings, type Group } from "../memo/memo.ts";
import { scalarsOf } from "../memo/operators.ts";
import { DISABLED_COST } from "../cost/cost.ts";
import {
  acceptsPartitioned,
  computedOnce,
  hashed,
  hashingOf,
  ONE_SEGMENT,
  PARTITIONED,
  passDown,
  REPLICATED,
  SINGLETON,
  type Locus,
  type Requirement,
} from "../cost/properties.ts";
import type { ImplementationContext, ImplementationRule } from "./rule.ts";

/** Every placement of `input` under which rows with equal `keys` are on one node. */
export function together(
  input: Group,
  keys: readonly Column[],
  required: Requirement,
  { memo: { segments }, naturalLocus }: ImplementationContext,
): Requirement[] {
  const natural = naturalLocus(input);
  const requests: Requirement[] = [];
  const hashable = input.equivalences.independent(keys.filter(isHashable));
  if (acceptsPartitioned(required) && hashable.length > 0) {
    // One key with many values spreads the rows as well as all of them do, and is cheaper to hash.
    const distinct = (key: Column): number => columnOf(input.estimate, key).distinct;
    const finest = hashable.reduce((best, key) => (distinct(key) > distinct(best) ? key : best));
    const wanted = hashingOf(required);
    const fresh = [hashable, [finest]].map((columns) => ({ keys: columns, segments }));
    const options = wanted ? [wanted] : [hashingOf(natural), ...input.hashings, ...fresh];
    requests.push(...usableHashings(options, input.equivalences, hashable).map(hashed));
  }
  const wants = (kind: Requirement["kind"]): boolean => required.kind === "any" || required.kind === kind;
  if (wants("oneSegment") && natural.kind !== "partitioned" && natural.kind !== "singleton") requests.push(ONE_SEGMENT);
  if (wants("singleton")) requests.push(SINGLETON);
  if (required.kind === "replicated") requests.push(REPLICATED);
  return requests;
}

/** Past this, the segments aggregate first even where that costs more: a low estimate would swamp the coordinator. */
const MOST_GATHERED_ROWS = 10_000;

/** Past this, a window on the coordinator takes memory and cores that all sessions share, and that costs something too. */
const MOST_WINDOWED_ROWS = 500_000;
const GATHERED_WINDOW_ROW_COST = 0.001;

const ORDER_FREE_AGGREGATES = ["count", "sum", "avg", "min", "max", "bool_and", "bool_or", "every"];

/** Whether segments that read the same rows in different orders get the same result. */
function isRepeatable({ fn, args, column }: AggregateCall): boolean {
  const isInexact = [column, ...args].some(({ type }) => type.kind === "float4" || type.kind === "float8");
  return fn.schema === "pg_catalog" && ORDER_FREE_AGGREGATES.includes(fn.name) && !isInexact;
}

export const implementAggregate: ImplementationRule<"aggregate"> = {
  name: "ImplementAggregate",
  description: "Aggregates rows that are hashed on some of the grouping keys, or are all in one place.",
  matches: ["aggregate"],
  level: "required",
  apply({ operator, inputs: [input] }, group, required, context) {
    const { keys, sets, phase } = operator;
    const everPresent = keys.filter((key) => sets?.every((set) => set.some(({ id }) => id === key.id)) ?? true);
    const repeatable = operator.calls.every(isRepeatable) && !scalarsOf(operator).some(isVolatile);
    const locate = ([locus]: readonly Locus[]): Locus => {
      if (locus.kind !== "partitioned") return repeatable ? locus : computedOnce(locus);
      // A key that a grouping set omits is NULL there, wherever the row is.
      const [hashing] = usableHashings([locus.hashing], input.equivalences, everPresent);
      return { kind: "partitioned", hashing, share: locus.share };
    };
    if (phase === "partial") {
      const request = required.kind === "hashed" ? passDown(required, group, input) : PARTITIONED;
      return request && acceptsPartitioned(required) ? [{ operator, requests: [request], locate }] : [];
    }
    const canSplit = phase === "single" && group.expressions.length > 1;
    const isLarge = input.estimate.rows > MOST_GATHERED_ROWS && context.naturalLocus(input).kind === "partitioned";
    const isForbidden = ({ kind }: Requirement): boolean =>
      canSplit && (context.settings.forceMultistageAggregate || (isLarge && kind === "singleton"));
    return together(input, everPresent, required, context).map((request) => ({
      operator,
      requests: [request],
      locate,
      penalty: isForbidden(request) ? DISABLED_COST : 0,
    }));
  },
};

export const implementWindow: ImplementationRule<"window"> = {
  name: "ImplementWindow",
  description: "Computes window functions on rows that are hashed on some of the partition keys, or are in one place.",
  matches: ["window"],
  level: "required",
  apply({ operator, inputs: [input] }, _group, required, context) {
    // Segments may put rows that tie in different orders.
    const locate = ([locus]: readonly Locus[]): Locus => computedOnce(locus);
    const { rows } = input.estimate;
    const isLarge = rows > MOST_WINDOWED_ROWS && context.naturalLocus(input).kind === "partitioned";
    return together(input, operator.partition, required, context).map((request) => ({
      operator,
      requests: [request],
      locate,
      penalty: isLarge && request.kind === "singleton" ? rows * GATHERED_WINDOW_ROW_COST : 0,
    }));
  },
};

export const implementLimit: ImplementationRule<"limit"> = {
  name: "ImplementLimit",
  description: "Takes the first rows, sorting only as many as it must.",
  matches: ["limit"],
  level: "required",
  apply({ operator, inputs: [input] }, _group, required, context) {
    const { phase, order } = operator;
    const requests =
      phase === "partial"
        ? [PARTITIONED]
        : phase === "final"
          ? [{ ...SINGLETON, order }]
          : together(input, [], required, context);
    return requests.map((request) => ({
      operator,
      requests: [request],
      locate: ([locus]) => computedOnce(locus),
      order,
    }));
  },
};
