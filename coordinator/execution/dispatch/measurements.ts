// What EXPLAIN ANALYZE shows. Each operator's rows pass a LIMIT that never binds, and whose number names the operator.
import { duck } from "../../../proto/sql.ts";
import type { TaskResult } from "../../../proto/task.ts";
import type { NodeMeasurement } from "../../base/plan/physical.ts";
import { fenced, nested, type Select } from "./sql/select.ts";

const FIRST_MARKER = 2 ** 52;

export function countedAs(planNode: number, select: Select): Select {
  return nested(fenced(select), duck`LIMIT ${FIRST_MARKER + planNode}`);
}

export class Measurements {
  readonly byNode = new Map<number, NodeMeasurement>();

  /** Rows add up over the processes, and the time is the slowest one's. */
  add(planNode: number, { rows = 0, milliseconds = 0, details }: Partial<NodeMeasurement>): void {
    const known = this.byNode.get(planNode);
    this.byNode.set(planNode, {
      rows: (known?.rows ?? 0) + rows,
      milliseconds: Math.max(known?.milliseconds ?? 0, milliseconds),
      details: (known?.details ?? details) && { ...known?.details, ...details },
    });
  }

  /** `waited` is how long the task's inputs took, so that a time includes everything below its operator. */
  addTask({ profile = [] }: TaskResult, waited: (planNode: number) => number): void {
    for (const { limit, rows, milliseconds } of profile) {
      const planNode = limit - FIRST_MARKER;
      if (planNode >= 0 && planNode < 2 ** 32)
        this.add(planNode, { rows, milliseconds: milliseconds + waited(planNode) });
    }
  }
}
