import type { PlanNode } from "../../base/plan/physical.ts";
import { conjunctsOf } from "../../base/plan/scalar.ts";
import type { NodeOf } from "./plan-walk.ts";

/** How many rows an operator can return on one node, whatever the tables hold. */
export function mostRows(plan: PlanNode): number {
  const [input] = plan.inputs;
  switch (plan.kind) {
    case "values":
      return plan.rows.length;
    case "limit":
      return plan.count ?? Infinity;
    case "aggregate":
      return plan.sets ? Infinity : plan.keys.length === 0 ? 1 : mostRows(input);
    case "filter":
      return input.kind === "scan" && fixesKey(plan, input) ? 1 : mostRows(input);
    case "project":
    case "sort":
    case "window":
      return mostRows(input);
    default:
      return Infinity;
  }
}

function fixesKey({ conditions }: NodeOf<"filter">, { table, columns }: NodeOf<"scan">): boolean {
  const fixed = conditions.flatMap(conjunctsOf).flatMap((condition) => {
    const [key, value] = condition.args;
    const isFixed = condition.kind === "compare" && condition.op === "=" && value.kind === "constant";
    return isFixed && key.kind === "column" ? columns.filter(({ column }) => column.id === key.column.id) : [];
  });
  return table.uniqueKeys.some((key) => key.every((attnum) => fixed.some((column) => column.attnum === attnum)));
}
