import type { PlanNode } from "../../base/plan/physical.ts";
import type { Stripe } from "../../context/storage.ts";
import type { Input } from "./input.ts";

/** What a run has so far made ready for slices to read. */
export class ReadyInputs {
  /** For the operators at the edges of slices. */
  readonly byOperator = new Map<number, Input>();
  /** Of the columns that have been scanned. A column keeps its id, and so these, across motions. */
  readonly magnitudes = new Map<number, number>();
  /** By scan, the stripes that it leaves out because the manifest has answered for them. */
  readonly answered = new Map<number, ReadonlySet<Stripe>>();
  readonly #times = new Map<number, number>();

  /** Without `input`, the operator is part of a slice's statement, and is ready when its own inputs are. */
  add(plan: PlanNode, input: Input | undefined, elapsed: number): void {
    if (input) this.byOperator.set(plan.id, input);
    const waits = plan.inputs.map(({ id }) => this.timeOf(id));
    this.#times.set(plan.id, input && plan.kind !== "scan" ? elapsed : Math.max(0, ...waits));
  }

  /** How long after the run's start an operator's rows could be read. */
  timeOf(operator: number): number {
    return this.#times.get(operator) ?? 0;
  }
}
