// How far down a plan a runtime filter may go, and what it saves on the way.
import type { Column } from "../../../base/plan/scalar.ts";
import type { Partitioning } from "../../../base/plan/table.ts";
import { hashAlike } from "../memo/equivalences.ts";
import type { OperatorOf } from "../memo/operators.ts";
import type { CostModel } from "../cost/cost.ts";
import type { Candidate, Route } from "../cost/properties.ts";

export type Walk = Readonly<{
  costs: CostModel;
  buildRows: number;
  passed: number;
  forced: boolean;
  /** The fraction of rows that the filters of joins on the way have left. */
  remaining: number;
  /** What the operators on the way save. */
  savedAbove: number;
  crossedMotion: boolean;
  /** The rows that one consumer would check, if a filter operator has thinned them. */
  checked?: Candidate;
}>;

/** Undefined if no consumer below `plan` is allowed and worth its checks. */
export function findRoute(plan: Candidate, keys: readonly Column[], walk: Walk): Route | undefined {
  const { kind } = plan.operator;
  // The engine tests a scan's conditions within the scan, before any consumer.
  const isInScan = kind === "filter" && plan.inputs[0].operator.kind === "scan";
  const savedBy = (input: number): number =>
    isInScan ? 0 : walk.remaining * (1 - walk.passed) * walk.costs.shrinkingWith(plan, input);
  const onward = plan.inputs.map((_, index) => keysForInput(plan, index, keys));
  const below = onward.map((inputKeys, index) => {
    const isThinned = plan.filter?.probe === index;
    return (
      inputKeys &&
      findRoute(plan.inputs[index], inputKeys, {
        ...walk,
        remaining: walk.remaining * (isThinned ? plan.filter.passed : 1),
        savedAbove: walk.savedAbove + savedBy(index),
        crossedMotion: walk.crossedMotion || kind === "motion",
        checked: kind === "filter" ? plan : undefined,
      })
    );
  });
  const routes = below.filter((route) => route !== undefined);
  if (routes.length > 0) {
    // Rows that an input without a consumer adds to a union still pass through it.
    const saving = below.reduce(
      (sum, route, index) => (route ? sum + route.saving + (kind === "unionAll" ? 0 : savedBy(index)) : sum),
      0,
    );
    return { keys, below, saving, prunes: routes.some((route) => route.prunes) };
  }
  const prunes = kind === "foreignScan" || (plan.operator.kind === "scan" && isPartitionedBy(plan.operator, keys));
  // Within one slice the engine pushes a join's keys into the scans by itself.
  if (!prunes && !walk.crossedMotion) return undefined;
  const saving =
    (prunes ? savedBy(0) : 0) - walk.remaining * walk.costs.filterConsumer(walk.checked ?? plan, walk.buildRows);
  return prunes || walk.forced || saving + walk.savedAbove > 0 ? { keys, saving, prunes } : undefined;
}

function isPartitionedBy({ table, columns }: OperatorOf<"scan">, keys: readonly Column[]): boolean {
  if (!table.partitioning) return false;
  const attnums = columns.filter(({ column }) => keys.some(({ id }) => id === column.id)).map(({ attnum }) => attnum);
  const usesKey = ({ key, children }: Partitioning): boolean =>
    attnums.some((attnum) => key[0] === attnum) ||
    children.some((child) => child.partitioning !== undefined && usesKey(child.partitioning));
  return usesKey(table.partitioning);
}

/**
 * The keys in terms of one input, if dropping that input's rows by them drops only rows of `plan` that the filter
 * would drop anyway, or turns them into rows with NULL keys, which match nothing either.
 */
function keysForInput(
  { operator, group, inputs }: Candidate,
  index: number,
  keys: readonly Column[],
): Column[] | undefined {
  const input = inputs[index];
  if (input.locus.kind === "anywhere") return undefined;
  const among = (available: readonly Column[]): Column[] | undefined => group.equivalences.translate(keys, available);
  switch (operator.kind) {
    case "motion":
      // The coordinator runs no consumers.
      return input.locus.kind === "singleton" ? undefined : among(input.group.output);
    case "filter":
    case "project":
    case "expand":
    case "sort":
    case "keepOwn":
      return among(input.group.output);
    case "join": {
      const isPadded = operator.type === "full" || operator.type === (index === 0 ? "right" : "left");
      const isReturned = index === 0 || operator.type === "inner" || operator.type === "right";
      if (isReturned && !isPadded) return among(input.group.output);
      if (index === 0 || isReturned || operator.type === "full") return undefined;
      // The left rows that survive the filter need only the right rows with the same keys.
      const matched = keys.map((key) =>
        operator.keys.find(({ left, right }) => group.equivalences.same(left, key) && hashAlike(left, right)),
      );
      return operator.type === "semi" && matched.every((key) => key !== undefined)
        ? matched.map((key) => key.right)
        : undefined;
    }
    case "aggregate":
      return operator.sets ? undefined : among(operator.keys);
    case "window":
      return among(operator.partition);
    case "unionAll": {
      const sources = keys.map(
        (key) => operator.inputColumns[index][operator.columns.findIndex(({ id }) => id === key.id)],
      );
      return sources.every((source, at) => hashAlike(source, keys[at])) ? sources : undefined;
    }
    // Other readers share a definition, and a limit, a check or a barrier must see every row.
    default:
      return undefined;
  }
}
