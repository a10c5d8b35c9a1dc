// Has PostgreSQL compute what DuckDB cannot: this node's evaluator if it may and can, or else the session's backend.
import { rm } from "node:fs/promises";
import pLimit from "p-limit";
import { SqlError } from "../../proto/errors.ts";
import { CLOCK_WORD, type Evaluation, type EvaluationNotice, type EvaluatorLogin } from "../../proto/evaluation.ts";
import type { DuckSql, PgSql } from "../../proto/sql.ts";
import { COORDINATOR, type NodeId, type Task } from "../../proto/task.ts";
import type { Connection, Evaluated, TaskContext } from "../base/context.ts";
import { EvaluatorUnavailable, type Evaluator, type StandInReason } from "../base/evaluator.ts";
import type { Peer } from "../interconnect/peers.ts";
import { cutIntoBatches, readBatches, writeArgumentsSql, type Batch } from "./argument-file.ts";
import type { EvaluationMetrics } from "./metrics.ts";
import { readResultsSql, ResultFiles } from "./result-files.ts";
import { evaluateOnCoordinator } from "./stand-in.ts";

/** An evaluator is awaited for about as long as the coordinator would take over the arguments. */
const WAIT = { leastMilliseconds: 100, mostMilliseconds: 60_000, bytesPerMillisecond: 1000 };
const MOST_NOTICES = 1000;
/**
 * Errors that may be the evaluator's own: of its connection, its recovery, its resources, or what it has not yet been
 * told. The session's backend says whether they are real.
 */
const DOUBTFUL_ERROR = /^(08|0A|25|28|3D|3F|40|42|53|55|57|58|F0|XX)/;

type Context = Omit<TaskContext, "evaluate"> & Readonly<{ task: Pick<Task, "share">; peer(node: NodeId): Peer }>;
type Inputs = readonly (readonly Batch[])[];
type Tally = { rows: number; standIn?: StandInReason; notices: EvaluationNotice[] };

/** All that one task has PostgreSQL compute. */
export class Evaluations {
  readonly #context: Context;
  readonly #evaluator?: Evaluator;
  readonly #metrics: EvaluationMetrics;
  readonly #tallies = new Map<string, Tally>();
  /** Set once the evaluator has failed in a way that another batch would only repeat. */
  #givenUp?: StandInReason;

  constructor(context: Context, evaluator: Evaluator | undefined, metrics: EvaluationMetrics) {
    this.#context = context;
    this.#evaluator = evaluator;
    this.#metrics = metrics;
  }

  /** See `TaskContext.evaluate`. */
  async run(
    evaluation: Evaluation,
    selects: readonly DuckSql[],
    connection: Connection,
    lanes: number,
  ): Promise<Evaluated> {
    const { isWhole, login, width } = evaluation;
    // One backend takes the batches in their order, which a sequence's numbers then follow.
    const backends = login && this.#evaluator && !isWhole ? lanes : 1;
    const [paths, inputs] = [selects.map(() => this.#context.scratchPath("arguments")), new Array<Batch[]>()];
    for (const [at, select] of selects.entries()) {
      await connection.run(writeArgumentsSql(select, paths[at]));
      inputs.push(await cutIntoBatches(paths[at], backends));
    }
    const bytes = inputs.reduce((sum, batches) => sum + (batches.at(-1)?.end ?? 0), 0);
    const patience = login?.isPatient ? Infinity : WAIT.leastMilliseconds + bytes / WAIT.bytesPerMillisecond;
    const deadline = performance.now() + Math.min(patience, WAIT.mostMilliseconds);
    const calls = isWhole ? [inputs] : inputs[0].map((batch) => [[batch]]);
    const turns = pLimit(backends);
    let failure: unknown;
    const results = await Promise.all(
      calls.map((call) =>
        turns(() =>
          failure ? undefined : this.#call(evaluation, call, deadline).catch((error) => void (failure ??= error)),
        ),
      ),
    );
    if (failure) throw failure;
    for (const path of paths) await rm(path);
    const all = results.filter((each) => each !== undefined);
    return {
      sql: readResultsSql(all, width),
      rows: all.reduce((sum, { rows }) => sum + rows, 0),
      free: async () => void (await Promise.all(all.map((each) => each.remove()))),
    };
  }

  async #call(evaluation: Evaluation, inputs: Inputs, deadline: number): Promise<ResultFiles> {
    const { topic, login } = evaluation;
    const tally = this.#tallies.get(topic) ?? { rows: 0, notices: [] };
    this.#tallies.set(topic, tally);
    try {
      if (login && this.#evaluator) {
        const notices: EvaluationNotice[] = [];
        const run = (sql: PgSql): Promise<ResultFiles> =>
          this.#collect("evaluator", (files) =>
            this.#onEvaluator({ ...evaluation, sql }, login, inputs, deadline, files, notices),
          );
        const results = await run(evaluation.hopefulSql ?? evaluation.sql).catch((error) =>
          evaluation.hopefulSql && error instanceof SqlError && !this.#context.signal.aborted
            ? run(evaluation.sql)
            : Promise.reject(error),
        );
        tally.rows += results.rows;
        tally.notices.push(...notices.slice(0, MOST_NOTICES - tally.notices.length));
        return results;
      }
    } catch (error) {
      this.#context.signal.throwIfAborted();
      tally.standIn = this.#reasonToStandIn(error);
      this.#metrics.standIns.inc({ reason: tally.standIn });
    } finally {
      if (login) this.#context.report(topic, Object.assign(tally, { kind: "evaluation" as const }));
    }
    return this.#collect("coordinator", (files) =>
      evaluateOnCoordinator(this.#context, topic, inputs, (rows) => files.add(rows)),
    );
  }

  async #onEvaluator(
    { sql, topic, readsDates }: Evaluation,
    login: EvaluatorLogin,
    inputs: Inputs,
    deadline: number,
    files: ResultFiles,
    notices: EvaluationNotice[],
  ): Promise<void> {
    if (this.#givenUp) throw new EvaluatorUnavailable(this.#givenUp);
    const context = this.#context;
    async function* checked(batches: readonly Batch[]): AsyncIterable<Buffer> {
      for await (const batch of readBatches(batches)) {
        context.signal.throwIfAborted();
        if (readsDates && CLOCK_WORD.test(batch.toString("latin1"))) throw new EvaluatorUnavailable("clock");
        yield batch;
      }
    }
    await this.#evaluator!.run({
      sql,
      login,
      group: context.task.share && { name: context.task.share.group, backends: context.threads },
      inputs: inputs.map(checked),
      host: { ...context.peer(COORDINATOR), build: async () => (await context.ask(topic, { ask: "build" })).build! },
      deadline,
      signal: context.signal,
      onRows: (rows) => files.add(rows),
      onNotice: (notice) => void (notices.length < MOST_NOTICES && notices.push(notice)),
    });
  }

  /** Throws an error that is the statement's own. */
  #reasonToStandIn(error: unknown): StandInReason {
    const { code = "" } = error as { code?: string };
    if (!(error instanceof EvaluatorUnavailable || DOUBTFUL_ERROR.test(code))) throw error;
    const reason = error instanceof EvaluatorUnavailable ? error.reason : /^(08|57)/.test(code) ? "lost" : "refused";
    if (reason === "blocked" || reason === "refused") this.#givenUp = reason;
    this.#context.log.debug({ reason, err: error }, "the coordinator stands in for the evaluator");
    return reason;
  }

  async #collect(on: "evaluator" | "coordinator", fill: (files: ResultFiles) => Promise<void>): Promise<ResultFiles> {
    const [files, started] = [new ResultFiles(this.#context), performance.now()];
    try {
      await fill(files);
      await files.flush();
    } catch (error) {
      await files.remove();
      throw error;
    }
    this.#metrics.rows.inc({ on }, files.rows);
    this.#metrics.seconds.inc({ on }, (performance.now() - started) / 1000);
    return files;
  }
}
