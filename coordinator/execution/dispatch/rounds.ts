import type { PlanNode } from "../../base/plan/physical.ts";

/** Operators that run again and again: for each portion of a table, or for each step of a recursion. */
export class Rounds {
  /** The topmost first. */
  readonly path: readonly PlanNode[];
  round = 0;

  constructor(path: readonly PlanNode[]) {
    this.path = path;
  }

  /** What the names of a round's motions start with. They are discarded in the next. */
  prefix(round = this.round): string {
    return `round${this.path[0].id}_${round}_`;
  }

  /** False if there is no further round. */
  advance(): boolean {
    this.round++;
    return true;
  }
}
