// Runs a plan's slices, each as soon as the rows that it reads are complete.
import { unsupported } from "../../../proto/errors.ts";
import { COORDINATOR, type NodeId, type Task, type TaskResult } from "../../../proto/task.ts";
import { AdaptiveJoins } from "../anser/adaptive-joins.ts";
import { RuntimeFilters } from "../anser/runtime-filters.ts";
import type { ClusterQuery } from "../../context/cluster.ts";
import type { Plan, PlanNode } from "../../base/plan/physical.ts";
import type { Session } from "../../context/session.ts";
import type { Snapshot, WrittenFiles } from "../../context/storage.ts";
import { isTentative, type Scope } from "../../base/types/index.ts";
import { runHostStep } from "./host-step.ts";
import { spoolInput, type Input, type Spool } from "./input.ts";
import { Measurements } from "./measurements.ts";
import { spoolInPlace } from "./motion.ts";
import { allNodes, bodyOf, isWrite } from "./plan-walk.ts";
import { foreignScanInput, scanInput } from "./scans.ts";
import { renamedFor, Slice } from "./slice.ts";
import { render } from "./sql/select.ts";
import { runWrite } from "./writes.ts";

export type DispatchContext = Readonly<{
  session: Session;
  plan: Plan;
  query: ClusterQuery;
  snapshot: Snapshot;
  settings: Scope["settings"];
  signal: AbortSignal;
  isProfiled: boolean;
}>;

/** A slice's statement, and what becomes of its rows. */
export type Work = Pick<Task, "sql" | "columns" | "sink">;
export type Done = Readonly<{ node: NodeId; result: TaskResult }>;

export class Dispatcher {
  readonly context: DispatchContext;
  readonly measurements = new Measurements();
  readonly written: WrittenFiles[] = [];
  /** Of the columns that have been scanned. A column keeps its id, and so these, across motions. */
  readonly magnitudes = new Map<number, number>();
  rowsWritten = 0;
  /** Set once a task has tried quotients as DECIMALs. */
  isTentative = false;
  readonly filters: RuntimeFilters;
  readonly #joins: AdaptiveJoins;
  readonly #preparations = new Map<number, Promise<void>>();
  readonly #inputs = new Map<number, Input>();
  readonly #definitions = new Map<number, Promise<Spool>>();
  readonly #readyAfter = new Map<number, number>();
  readonly #sliceNumbers = new Map<number, number>();
  readonly #started = performance.now();

  constructor(context: DispatchContext) {
    this.context = context;
    this.filters = new RuntimeFilters(this, context.plan.root);
    this.#joins = new AdaptiveJoins(this);
    const motions = allNodes(context.plan.root).filter(({ kind }) => kind === "motion");
    motions.forEach(({ inputs: [top] }, index) => this.#sliceNumbers.set(top.id, index + 1));
  }

  get elapsed(): number {
    return performance.now() - this.#started;
  }

  get allSegments(): NodeId[] {
    return Array.from({ length: this.context.plan.segments }, (_, segment) => segment);
  }

  /** Runs everything that the slice under `top` reads, and then generates its SQL. */
  async slice(top: PlanNode, nodes: readonly NodeId[]): Promise<Slice> {
    await this.#prepare(top, nodes);
    const { settings, isProfiled } = this.context;
    return new Slice({ top, nodes, inputs: this.#inputs, settings, magnitudes: this.magnitudes, isProfiled });
  }

  /** For an operator of a slice that has been made. */
  inputOf({ id }: PlanNode): Input | undefined {
    return this.#inputs.get(id);
  }

  /** Starts the slice on each of its nodes that may have rows. */
  async run(slice: Slice, workOn: (node: NodeId) => Work, nodes = slice.busyNodes): Promise<Done[]> {
    const number = this.#sliceNumbers.get(slice.top.id) ?? 0;
    const done = await Promise.all(
      nodes.map(async (node) => {
        const task = {
          ...workOn(node),
          slice: number,
          inputs: slice.sourcesOn(node),
          profile: this.context.isProfiled,
        };
        return { node, result: await this.task(node, task) };
      }),
    );
    const results = done.map(({ result }) => result);
    this.filters.record(results);
    this.context.session.current.account(results);
    for (const result of results) this.measurements.addTask(result, (id) => this.#readyAfter.get(id) ?? 0);
    for (const input of slice.inputs) await input.finish?.(results);
    return done;
  }

  task(node: NodeId, task: Work & Partial<Task>): Promise<TaskResult> {
    const { query, session } = this.context;
    this.isTentative ||= [task, ...Object.values(task.inputs ?? {})].some(
      (part) => "sql" in part && isTentative(part.sql),
    );
    session.current.log.trace({ node, sql: task.sql }, "dispatching a slice");
    return query.on(node).run({ slice: 0, inputs: {}, profile: false, timeZone: "UTC", ...task });
  }

  /** Runs a plan for its effects alone. */
  async runToEnd(plan: PlanNode): Promise<void> {
    const body = bodyOf(plan);
    await Promise.all([...this.startPreludes(plan), isWrite(body) ? runWrite(this, body) : this.#discard(body)]);
  }

  /** Starts the definitions and writes that stand above `bodyOf(plan)`. */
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
    const spool = this.slice(definition, this.homeOf(definition)).then((slice) =>
      spoolInPlace(this, slice, `cte${plan.cte}`),
    );
    this.#definitions.set(plan.cte, spool);
    return [spool, ...this.startPreludes(body)];
  }

  /** Where a plan runs that no motion collects. */
  homeOf(plan: PlanNode): NodeId[] {
    const { kind } = plan.distribution;
    if (kind === "singleton" || kind === "anywhere") return [COORDINATOR];
    return plan.kind === "motion" && plan.target.kind === "oneSegment" ? [0] : this.allSegments;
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
    const slice = await this.slice(plan, this.homeOf(plan));
    const sql = render(slice.select, ["count(*) AS counted"]);
    await this.run(slice, () => ({ sql, columns: [{ name: "counted", type: "BIGINT" }], sink: { kind: "rows" } }));
  }

  #prepare(plan: PlanNode, nodes: readonly NodeId[], above: readonly PlanNode[] = []): Promise<void> {
    if (!this.#preparations.has(plan.id)) this.#preparations.set(plan.id, this.#prepareOnce(plan, nodes, above));
    return this.#preparations.get(plan.id)!;
  }

  async #prepareOnce(plan: PlanNode, nodes: readonly NodeId[], above: readonly PlanNode[]): Promise<void> {
    const input = await this.#inputFor(plan, nodes, above);
    if (input) this.#inputs.set(plan.id, input);
    const waits = plan.inputs.map(({ id }) => this.#readyAfter.get(id) ?? 0);
    this.#readyAfter.set(plan.id, input && plan.kind !== "scan" ? this.elapsed : Math.max(0, ...waits));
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
    if (this.filters.runs(plan)) return this.filters.run(plan, nodes);
    switch (plan.kind) {
      case "scan":
        return scanInput(this, plan, nodes, above);
      case "foreignScan":
        return foreignScanInput(this, plan, nodes, above);
      case "motion":
        return this.#joins.move(plan, nodes);
      case "host":
        this.#refuseWorkTables(plan, plan.reason);
        return runHostStep(this, plan);
      case "cteScan": {
        const spool = await this.#definitions.get(plan.cte);
        const input = spool && spoolInput(spool);
        return input && { ...input, spool: undefined, select: renamedFor(plan, input.select) };
      }
      case "with":
      case "sequence":
        await Promise.all([...this.startPreludes(plan), this.#prepare(bodyOf(plan), nodes)]);
        return undefined;
      default: {
        await Promise.all(plan.inputs.map((input) => this.#prepare(input, nodes, [plan, ...above.slice(0, 3)])));
        const probe = await this.#joins.movedProbe(plan);
        if (probe) this.#inputs.set(plan.inputs[0].id, probe);
        return undefined;
      }
    }
  }
}
