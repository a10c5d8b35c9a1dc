// Walks a plan, and starts each part as soon as the rows that it reads are complete.
import { unsupported } from "../../../proto/errors.ts";
import { duck } from "../../../proto/sql.ts";
import type { NodeId, TaskResult } from "../../../proto/task.ts";
import { AdaptiveJoins } from "../anser/adaptive-joins.ts";
import { withoutGrouping } from "../anser/idle-aggregates.ts";
import { RuntimeFilters } from "../anser/runtime-filters.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import { runHostStep } from "../dispatch/host-step.ts";
import { spoolInput, type Input, type Spool } from "../dispatch/input.ts";
import { totalsFromManifest } from "../dispatch/manifest-totals.ts";
import { gatherEnough, spoolInPlace } from "../dispatch/motion.ts";
import { allNodes, bodyOf, isWrite } from "../dispatch/plan-walk.ts";
import { recurseOnSegments } from "../dispatch/recursion.ts";
import { foreignScanInput, scanInput } from "../dispatch/scans.ts";
import { homeOf } from "../dispatch/senders.ts";
import { renamedFor } from "../dispatch/slice.ts";
import { render } from "../dispatch/sql/select.ts";
import { runWrite } from "../dispatch/writes.ts";
import type { Dispatcher, Schedule } from "../dispatch/dispatcher.ts";

export class Scheduler implements Schedule {
  readonly #dispatcher: Dispatcher;
  readonly #filters: RuntimeFilters;
  readonly #joins: AdaptiveJoins;
  readonly #preparations = new Map<number, Promise<void>>();
  readonly #definitions = new Map<number, Promise<Spool>>();

  constructor(dispatcher: Dispatcher) {
    this.#dispatcher = dispatcher;
    this.#filters = new RuntimeFilters(dispatcher, dispatcher.context.plan.root);
    this.#joins = new AdaptiveJoins(dispatcher);
  }

  record(results: readonly TaskResult[]): void {
    this.#filters.record(results);
  }

  forget(plans: readonly PlanNode[]): void {
    for (const { id } of plans) {
      this.#preparations.delete(id);
      this.#dispatcher.ready.byOperator.delete(id);
    }
  }

  async runToEnd(plan: PlanNode): Promise<void> {
    const body = bodyOf(plan);
    await Promise.all([
      ...this.startPreludes(plan),
      isWrite(body) ? runWrite(this.#dispatcher, body) : this.#discard(body),
    ]);
  }

  startPreludes(plan: PlanNode): Promise<unknown>[] {
    if (plan.kind === "sequence") {
      return [
        ...plan.inputs.slice(0, -1).map((input) => this.runToEnd(input)),
        ...this.startPreludes(plan.inputs.at(-1)!),
      ];
    }
    if (plan.kind !== "with") return [];
    const [definition, body] = plan.inputs;
    this.#refuseWorkTables(definition, "a shared WITH query");
    const spool = this.#dispatcher
      .slice(definition, homeOf(this.#dispatcher, definition))
      .then((slice) => spoolInPlace(this.#dispatcher, slice, `cte${plan.cte}`));
    this.#definitions.set(plan.cte, spool);
    return [spool, ...this.startPreludes(body)];
  }

  /** A recursive union is one statement, so nothing that runs apart can read its rows step by step. */
  #refuseWorkTables(plan: PlanNode, what: string): void {
    const nodes = allNodes(plan);
    const own = nodes.flatMap((node) => (node.kind === "recursiveUnion" || node.kind === "with" ? [node.cte] : []));
    if (nodes.some((node) => node.kind === "cteScan" && !own.includes(node.cte) && !this.#definitions.has(node.cte))) {
      throw unsupported("a recursive step that needs work of its own", { detail: `It needs this: ${what}.` });
    }
  }

  async #discard(plan: PlanNode): Promise<void> {
    const slice = await this.#dispatcher.slice(plan, homeOf(this.#dispatcher, plan));
    const sql = render(slice.select, [duck`count(*) AS counted`]);
    await this.#dispatcher.run(slice, () => ({
      sql,
      columns: [{ name: "counted", type: "BIGINT" }],
      sink: { kind: "rows" },
    }));
  }

  prepare(plan: PlanNode, nodes: readonly NodeId[], above: readonly PlanNode[] = []): Promise<void> {
    if (!this.#preparations.has(plan.id)) this.#preparations.set(plan.id, this.#prepareOnce(plan, nodes, above));
    return this.#preparations.get(plan.id)!;
  }

  async #prepareOnce(plan: PlanNode, nodes: readonly NodeId[], above: readonly PlanNode[]): Promise<void> {
    const input = await this.#inputFor(plan, nodes, above);
    this.#dispatcher.ready.add(plan, input, this.#dispatcher.elapsed);
  }

  /**
   * Gives nothing for an operator that is part of its slice's statement, once its own inputs are ready. `above` has the
   * nearest operators over it, its parent first.
   */
  async #inputFor(
    plan: PlanNode,
    nodes: readonly NodeId[],
    above: readonly PlanNode[] = [],
  ): Promise<Input | undefined> {
    if (this.#filters.runs(plan)) return this.#filters.run(plan, nodes);
    if (plan.kind === "recursiveUnion" && plan.isSpread) {
      const offer = (last: Spool): unknown => this.#definitions.set(plan.cte, Promise.resolve(last));
      return recurseOnSegments(this.#dispatcher, plan, offer);
    }
    const totals = plan.kind === "aggregate" && totalsFromManifest(this.#dispatcher, plan, nodes);
    if (totals) return totals;
    switch (plan.kind) {
      case "scan":
        return scanInput(this.#dispatcher, this.#filters, plan, nodes, above);
      case "foreignScan":
        return foreignScanInput(this.#dispatcher, this.#filters, plan, nodes, above);
      case "motion":
        return (await gatherEnough(this.#dispatcher, plan, above[0])) ?? this.#joins.move(plan, nodes);
      case "host":
        this.#refuseWorkTables(plan, plan.reason);
        return runHostStep(this.#dispatcher, plan, nodes);
      case "cteScan": {
        const spool = await this.#definitions.get(plan.cte);
        const input = spool && spoolInput(spool);
        return input && { ...input, spool: undefined, select: renamedFor(plan, input.select) };
      }
      case "with":
      case "sequence":
        await Promise.all([...this.startPreludes(plan), this.prepare(bodyOf(plan), nodes)]);
        return undefined;
      default: {
        await Promise.all(plan.inputs.map((input) => this.prepare(input, nodes, [plan, ...above.slice(0, 3)])));
        const probe = await this.#joins.movedProbe(plan);
        if (probe) this.#dispatcher.ready.byOperator.set(plan.inputs[0].id, probe);
        return above.length === 0 ? withoutGrouping(this.#dispatcher, plan, nodes) : undefined;
      }
    }
  }
}
