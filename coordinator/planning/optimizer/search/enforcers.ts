// Operators that change where a group's rows are, or their order, and nothing else.
import type { MotionTarget } from "../../../base/plan/physical.ts";
import type { Column, SortKey } from "../../../base/plan/scalar.ts";
import type { Group } from "../memo/memo.ts";
import type { Alternative, ImplementationContext } from "../rules/rule.ts";
import { ANY, PARTITIONED, REPLICATED, SINGLETON, type Locus, type Requirement } from "../cost/properties.ts";

const ON_FIRST_SEGMENT: Locus = { kind: "partitioned", share: 1 };

/** Each has the group itself as its one input, under a weaker requirement. */
export function enforcers(group: Group, required: Requirement, context: ImplementationContext): Alternative[] {
  const mayMove = group.workTables.length === 0 && !group.isWrite;
  const { order, ...placement } = required;
  if (!order) return mayMove && required.kind !== "any" ? movers(group, required, context) : [];
  const sort: Alternative = {
    operator: { kind: "sort", order },
    requests: [placement],
    locate: ([locus]) => locus,
    order,
  };
  if (required.kind !== "singleton" || !mayMove || context.naturalLocus(group).kind !== "partitioned") return [sort];
  return [motion({ kind: "gather" }, { ...PARTITIONED, order }, SINGLETON, order), sort];
}

function movers(
  group: Group,
  required: Requirement,
  { costs, memo, naturalLocus }: ImplementationContext,
): Alternative[] {
  const source = naturalLocus(group);
  const move = (target: MotionTarget, locus: Locus): Alternative => motion(target, ANY, locus);
  const keep = (keys: readonly Column[], segments: number, locus: Locus): Alternative[] =>
    source.kind === "replicated" || source.kind === "anywhere"
      ? [{ operator: { kind: "keepOwn", keys, segments }, requests: [REPLICATED], locate: () => locus }]
      : [];
  const even: Locus = { kind: "partitioned", share: 1 / costs.segments };
  switch (required.kind) {
    case "any":
    case "oneSegment":
      return [];
    case "singleton":
      return [move({ kind: "gather" }, SINGLETON)];
    case "replicated":
      return [move({ kind: "broadcast" }, REPLICATED)];
    case "writer":
      return [move({ kind: "oneSegment" }, ON_FIRST_SEGMENT)];
    case "even":
      return [move({ kind: "spread" }, even)];
    case "partitioned":
      return [...keep([], memo.segments, ON_FIRST_SEGMENT), move({ kind: "spread" }, even)];
    case "home":
      return [move({ kind: "explicit", segment: required.column }, { ...even, home: required.column })];
    case "hashed": {
      const { keys, segments } = required;
      const locus: Locus = { kind: "partitioned", hashing: { keys, segments }, share: costs.hashedShare(group, keys) };
      return [...keep(keys, segments, locus), move({ kind: "hash", keys, segments }, locus)];
    }
  }
}

/** Its senders are narrowed once the plan below it is final. */
function motion(target: MotionTarget, request: Requirement, locus: Locus, merge?: readonly SortKey[]): Alternative {
  const operator = { kind: "motion", target, senders: { kind: "allSegments" }, ...(merge && { merge }) } as const;
  return { operator, requests: [request], locate: () => locus, order: merge };
}
