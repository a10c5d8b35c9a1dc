import type { PlanNode } from "../../../base/plan/physical.ts";

/** Marks a step that the coordinator's own engine runs. A step of the host gives its own reason. */
export function coordinatorNote(node: PlanNode): string | undefined {
  const reason = node.distribution.kind === "singleton" ? reasonFor(node) : undefined;
  return reason && `coordinator (${reason})`;
}

function reasonFor(node: PlanNode): string | undefined {
  if (["motion", "host", "recursiveUnion", "with", "sequence"].includes(node.kind)) return undefined;
  if (node.kind === "values") return "computed once for all";
  if (node.kind === "foreignScan") return "only it can read the source";
  if (!node.inputs.some(isGathered)) return "its input is there";
  const isWhole =
    node.kind === "limit" ||
    (node.kind === "aggregate" && node.keys.length === 0) ||
    (node.kind === "window" && node.partition.length === 0);
  if (isWhole) return "needs all rows in one place";
  const isMixed = node.inputs.some((input) => !isGathered(input) && input.distribution.kind === "singleton");
  return isMixed ? "its other input is there" : "estimated to be cheaper";
}

function isGathered({ kind, inputs }: PlanNode): boolean {
  return kind === "motion" || ((kind === "project" || kind === "filter") && isGathered(inputs[0]));
}
