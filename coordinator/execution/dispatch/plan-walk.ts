import type { PlanNode } from "../../base/plan/physical.ts";

export type NodeOf<Kind extends PlanNode["kind"]> = Extract<PlanNode, { kind: Kind }>;
export type Write = NodeOf<"insert" | "delete" | "foreignInsert">;

/** The node and everything below it, parents first. */
export function allNodes(root: PlanNode, found: PlanNode[] = []): PlanNode[] {
  found.push(root);
  for (const input of root.inputs) allNodes(input, found);
  return found;
}

export function isWrite(plan: PlanNode): plan is Write {
  return plan.kind === "insert" || plan.kind === "delete" || plan.kind === "foreignInsert";
}

/** The operator whose rows a `with` or a `sequence` passes on. */
export function bodyOf(plan: PlanNode): PlanNode {
  return plan.kind === "with" || plan.kind === "sequence" ? bodyOf(plan.inputs.at(-1)!) : plan;
}
