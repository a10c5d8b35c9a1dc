// Which joins of a plan may change their motions while it runs. Either change leaves the join's rows on other segments
// than planned, so nothing between the join and the next motion may depend on where they are.
import { allNodes, type NodeOf } from "../dispatch/plan-walk.ts";
import { hashAlike } from "../../planning/optimizer/memo/equivalences.ts";
import type { JoinKey, PlanNode } from "../../base/plan/physical.ts";

export type SwitchableJoin = Readonly<{
  join: NodeOf<"join">;
  probe: PlanNode;
  /** A broadcast; or a redistribution, and then `probe` is one too. */
  build: NodeOf<"motion">;
  /** Those by which both sides can be redistributed. */
  keys: readonly JoinKey[];
}>;

export function switchableJoins(root: PlanNode): SwitchableJoin[] {
  const tops = allNodes(root).flatMap((node) => (leavesAllSegments(node) ? node.inputs : []));
  // A join in a recursion's step runs again for each step.
  const steps = allNodes(root).flatMap((node) => (node.kind === "recursiveUnion" ? allNodes(node.inputs[1]) : []));
  return tops.flatMap(joinsUnder).filter(({ join }) => !steps.includes(join));
}

function joinsUnder(plan: PlanNode): SwitchableJoin[] {
  const own = plan.kind === "join" ? asSwitchable(plan) : undefined;
  return [...(own ? [own] : []), ...(takesRowsAnywhere(plan) ? joinsUnder(plan.inputs[0]) : [])];
}

function asSwitchable(join: NodeOf<"join">): SwitchableJoin | undefined {
  const [probe, right] = join.inputs;
  const build = right.kind === "filterProducer" ? right.inputs[0] : right;
  const keys = join.keys.filter((key) => hashAlike(key.left, key.right));
  if (build.kind !== "motion" || !allowsBroadcast(join) || keys.length === 0) return undefined;
  if (allNodes(probe).some(({ kind }) => kind === "recursiveUnion")) return undefined;
  const isBroadcast = build.target.kind === "broadcast" && ["hashed", "random"].includes(probe.distribution.kind);
  const isRedistributed = build.target.kind === "hash" && leavesAllSegments(probe) && probe.target.kind === "hash";
  return isBroadcast || isRedistributed ? { join, probe, build, keys } : undefined;
}

function leavesAllSegments(plan: PlanNode): plan is NodeOf<"motion"> {
  return plan.kind === "motion" && plan.senders.kind === "allSegments";
}

/** A join that returns unmatched build rows would return them on every segment. */
function allowsBroadcast({ type, buildLeft }: NodeOf<"join">): boolean {
  return !buildLeft && type !== "right" && type !== "full";
}

/** Whether the operator is right wherever its first input's rows are. */
function takesRowsAnywhere(plan: PlanNode): boolean {
  switch (plan.kind) {
    case "filter":
    case "project":
    case "expand":
    case "sort":
    case "filterConsumer":
      return true;
    case "aggregate":
    case "limit":
      return plan.phase === "partial";
    case "join":
      return allowsBroadcast(plan) && plan.inputs[1].distribution.kind === "replicated";
    default:
      return false;
  }
}
