// Sends a plan's slices to the nodes as tasks.
import type { DuckSql } from "../../../proto/sql.ts";
import type { NodeId, Task, TaskResult } from "../../../proto/task.ts";
import type { ClusterQuery } from "../../context/cluster.ts";
import { SHORT_COST } from "../../base/limits.ts";
import type { Plan, PlanNode } from "../../base/plan/physical.ts";
import type { Session } from "../../context/session.ts";
import type { Snapshot } from "../../context/storage.ts";
import { FIT_SETTING, type Bindings } from "../../base/types/index.ts";
import { Evaluations } from "../../data/evaluation/evaluations.ts";
import { Effects } from "./effects.ts";
import { Measurements } from "./measurements.ts";
import { allNodes } from "./plan-walk.ts";
import { ReadyInputs } from "./ready-inputs.ts";
import type { Rounds } from "./rounds.ts";
import { Slice } from "./slice.ts";

export type DispatchContext = Readonly<{
  session: Session;
  plan: Plan;
  query: ClusterQuery;
  snapshot: Snapshot;
  settings: Bindings["settings"];
  signal: AbortSignal;
  isProfiled: boolean;
  /** False if all that the plan writes must go to files. */
  mayBuffer: boolean;
}>;

/** A slice's statement, and what becomes of its rows. `inputs` are any beside the slice's own. */
export type Work = Pick<Task, "columns" | "sink"> & Readonly<{ sql: DuckSql; inputs?: Task["inputs"] }>;
export type Done = Readonly<{ node: NodeId; result: TaskResult }>;

/** Decides what runs when. */
export interface Schedule {
  /** Runs everything that the slice under `top` reads, and fills `Dispatcher.ready`. */
  prepare(top: PlanNode, nodes: readonly NodeId[]): Promise<void>;
  /** Starts the definitions and writes that stand above `bodyOf(plan)`. */
  startPreludes(plan: PlanNode): Promise<unknown>[];
  /** Runs a plan for its effects alone. */
  runToEnd(plan: PlanNode): Promise<void>;
  /** Has the operators prepared anew when they are next read. */
  forget(plans: readonly PlanNode[]): void;
  record(results: readonly TaskResult[]): void;
}

export class Dispatcher {
  readonly context: DispatchContext;
  readonly measurements = new Measurements();
  readonly ready = new ReadyInputs();
  readonly effects = new Effects();
  /** Set once a task has kept in DECIMALs what may not fit them. */
  isTentative = false;
  /** Set once a task has had a native form that declines some values. */
  mayDecline = false;
  readonly evaluations: Evaluations;
  /** By operator, for those that run again and again. */
  readonly rounds = new Map<number, Rounds>();
  readonly schedule: Schedule;
  readonly #sliceNumbers = new Map<number, number>();
  readonly #started = performance.now();

  constructor(context: DispatchContext, scheduleFor: (dispatcher: Dispatcher) => Schedule) {
    this.context = context;
    this.evaluations = new Evaluations(context.session, context.query, context.signal);
    this.schedule = scheduleFor(this);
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
    await this.schedule.prepare(top, nodes);
    const { settings, isProfiled } = this.context;
    const { byOperator: inputs, magnitudes } = this.ready;
    const slice = new Slice({ top, nodes, inputs, settings, magnitudes, isProfiled });
    // A runtime filter puts a slice's SQL in a source, where it is text.
    const { from, where, values } = slice.select;
    for (const sql of [from, ...where, ...[...values.values()].map((value) => value.sql)]) this.#note(sql);
    return slice;
  }

  /** Has the rounds' operators run once in each. */
  repeat<Given extends Rounds | undefined>(rounds: Given): Given {
    for (const { id } of rounds?.path ?? []) this.rounds.set(id, rounds!);
    return rounds;
  }

  nextRound(rounds: Rounds): boolean {
    if (!rounds.advance()) return false;
    this.schedule.forget(rounds.path);
    return true;
  }

  /** Starts the slice on each of its nodes that may have rows. */
  async run(slice: Slice, workOn: (node: NodeId) => Work, nodes = slice.busyNodes): Promise<Done[]> {
    const number = this.#sliceNumbers.get(slice.top.id) ?? 0;
    const rounds = this.rounds.get(slice.top.id);
    const discard = rounds?.round ? rounds.prefix(rounds.round - 1) : undefined;
    const done = await Promise.all(
      nodes.map(async (node) => {
        const work = workOn(node);
        const task = {
          ...work,
          slice: number,
          inputs: { ...slice.sourcesOn(node), ...work.inputs },
          profile: this.context.isProfiled,
          discard,
        };
        return { node, result: await this.task(node, task) };
      }),
    );
    const results = done.map(({ result }) => result);
    this.schedule.record(results);
    this.context.session.current.account(results);
    for (const result of results) this.measurements.addTask(result, (id) => this.ready.timeOf(id));
    for (const input of slice.inputs) await input.finish?.(results);
    return done;
  }

  task(node: NodeId, task: Work & Partial<Omit<Task, "sql">>): Promise<TaskResult> {
    const { query, session, plan } = this.context;
    this.#note(task.sql);
    session.current.log.trace({ node, sql: task.sql.text }, "dispatching a slice");
    return query.on(node).run({
      slice: 0,
      inputs: {},
      profile: false,
      timeZone: "UTC",
      share: session.current.share,
      isShort: plan.root.estimate.cost < SHORT_COST,
      ...task,
      sql: task.sql.text,
    });
  }

  #note({ facts }: DuckSql): void {
    this.isTentative ||= facts.isTentative && this.context.settings[FIT_SETTING] === "tentative";
    this.mayDecline ||= facts.mayDecline;
  }
}
