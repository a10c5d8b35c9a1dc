import { readFileSync } from "node:fs";
import type { Logger } from "pino";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { Answer, Question } from "../../proto/questions.ts";
import { duck, taskSql, templateOf, type DuckSql } from "../../proto/sql.ts";
import { COORDINATOR, describeNode } from "../../proto/task.ts";
import type { NodeId, Report, RunningTask, Task, TaskResult } from "../../proto/task.ts";
import { abortable } from "../../runtime/abort.ts";
import type { WholeFrame } from "../interconnect/frame.ts";
import type { Peer } from "../interconnect/peers.ts";
import { answerQuestion } from "./interconnect-service.ts";
import type { Evaluation } from "../../proto/evaluation.ts";
import type { Connection, Evaluated, TaskContext } from "../base/context.ts";
import { Evaluations } from "../evaluate/evaluations.ts";
import type { Database, DatabaseConnection } from "./database.ts";
import type { Engine } from "./engine.ts";
import type { Instance } from "./instances.ts";
import type { LocalQuery } from "./local-query.ts";
import { countedLimits, parseProfile, type OperatorProfile } from "./profile.ts";
import { mendingStripes } from "./repair.ts";
import { runSink } from "./sinks.ts";
import { bindSource } from "./sources.ts";

/** One task, from binding its sources to the end of its sink. */
export class TaskRun implements TaskContext {
  readonly query: LocalQuery;
  readonly engine: Engine;
  readonly task: Task;
  instance: Instance;
  /** The rows of the task's stripes and frames. */
  inputRows = 0;
  profile?: OperatorProfile;
  /** A `bytes` sink's rows, if they went to no file. */
  output?: Buffer;
  /** Frames for the coordinator that travel with the task's result. */
  readonly returnedFrames: WholeFrame[] = [];
  readonly #peers: readonly Peer[];
  readonly #started = performance.now();
  readonly #cleanUps: (() => void | Promise<void>)[] = [];
  readonly #definitions: DuckSql[] = [];
  readonly #profileListeners: ((profile: OperatorProfile) => void)[] = [];
  #evaluations?: Evaluations;
  #reports?: Record<string, Report>;
  #connection?: DatabaseConnection;
  #isConnectionClean = true;
  /** While the main statement runs, its connection. */
  #main: "waiting" | DatabaseConnection | "done" = "waiting";
  #outputPath?: string;
  #spillBytes?: number;

  constructor(query: LocalQuery, task: Task, peers: readonly Peer[]) {
    this.query = query;
    this.engine = query.engine;
    this.task = task;
    this.instance = this.engine.instances.common;
    this.#peers = peers;
  }

  get node(): NodeId {
    return this.query.node;
  }

  get threads(): number {
    return this.instance.database.threads;
  }

  get signal(): AbortSignal {
    return this.query.signal;
  }

  get log(): Logger {
    return this.query.log;
  }

  get keptFiles(): TaskContext["keptFiles"] {
    return this.engine.keptFiles;
  }

  get foreignMetrics(): TaskContext["foreignMetrics"] {
    return this.engine.foreignMetrics;
  }

  /** Whoever takes this may leave state on it, so it is not used again. */
  get connection(): Connection {
    this.#isConnectionClean = false;
    return this.#connection!;
  }

  /** Where a `bytes` sink writes. */
  get outputPath(): string {
    return (this.#outputPath ??= this.scratchPath("bytes"));
  }

  async start(): Promise<TaskResult> {
    const { metrics } = this.engine;
    let outcome = "failed";
    let release: (() => void) | undefined;
    metrics.runningTasks.inc();
    try {
      const loan = (this.instance = await this.engine.instances.borrow(this.task.share));
      release = loan.release;
      await this.#setUp((this.#connection = await this.instance.database.borrow()));
      const select = await this.#bind();
      const result = await mendingStripes(this, () => runSink(this.task.sink, select, this));
      outcome = "succeeded";
      const profile = this.task.profile && this.profile ? countedLimits(this.profile) : undefined;
      return {
        bytesSent: 0,
        ...result,
        milliseconds: this.#milliseconds,
        profile,
        reports: this.#reports,
        spillBytes: this.#spillBytes,
      };
    } finally {
      await this.#finish(outcome === "succeeded");
      release?.();
      metrics.runningTasks.dec();
      metrics.tasks.inc({ outcome: outcome === "failed" && this.signal.aborted ? "canceled" : outcome });
      metrics.taskSeconds.observe(this.#milliseconds / 1000);
    }
  }

  /** Runs a statement that leaves nothing behind on the connection. */
  run(sql: DuckSql): Promise<unknown[][]> {
    return this.#connection!.run(sql);
  }

  /** Runs the one statement that holds the task's SQL. Until `connection` is taken, that may be on another. */
  async runMain(sql: DuckSql): Promise<unknown[][]> {
    return [...(await this.runMainLazily(sql))];
  }

  async runMainLazily(sql: DuckSql): Promise<Iterable<unknown[]>> {
    const runAsText = (): Promise<Iterable<unknown[]>> =>
      this.#measured(this.#connection!, () => this.#connection!.runLazily(sql));
    if (!this.#isConnectionClean) return runAsText();
    const template = templateOf(sql);
    const runParsed = async (connection: DatabaseConnection): Promise<Iterable<unknown[]>> => {
      await this.#setUp(connection);
      return this.#measured(connection, () => connection.runTemplate(template));
    };
    return this.instance.database.parsed.ifRepeated(template, runParsed) ?? runAsText();
  }

  /** Has the main statement profiled, whether or not the task asks for that. */
  onProfile(listener: (profile: OperatorProfile) => void): void {
    this.#profileListeners.push(listener);
  }

  /** Lets `sql` read the inputs that have been bound so far. */
  withInputs(sql: DuckSql): DuckSql {
    if (this.#definitions.length === 0) return sql;
    // Each level of nesting costs DuckDB as much as ten columns do.
    return duck`WITH ${this.#definitions} ${sql.text.startsWith("SELECT ") ? sql : duck`SELECT * FROM (${sql})`}`;
  }

  connect(): Promise<Connection> {
    return this.#connectTo(this.instance.database);
  }

  async connectSerial(): Promise<Connection> {
    return this.#connectTo(await this.engine.serialDatabase());
  }

  scratchPath(extension: string): string {
    // A path handed out after the query's folder has gone would bring the folder back.
    this.signal.throwIfAborted();
    return this.query.scratch.newPath(extension);
  }

  ask(topic: string, question: Question): Promise<Answer> {
    if (this.node !== COORDINATOR) return this.engine.peers.ask(this.peer(COORDINATOR), this.query, topic, question);
    return abortable(answerQuestion(this.query, topic, question, this.node), this.signal);
  }

  evaluate(
    evaluation: Evaluation,
    selects: readonly DuckSql[],
    connection: Connection,
    lanes: number,
  ): Promise<Evaluated> {
    this.#evaluations ??= new Evaluations(this, this.engine.options.evaluator, this.engine.evaluationMetrics);
    return this.#evaluations.run(evaluation, selects, connection, lanes);
  }

  report(name: string, value: Report): void {
    (this.#reports ??= {})[name] = value;
  }

  defer(cleanUp: () => void | Promise<void>): void {
    this.#cleanUps.push(cleanUp);
  }

  peer(node: NodeId): Peer {
    const peer = this.#peers.find((candidate) => candidate.node === node);
    if (!peer) throw new SqlError(SQLSTATE.internalError, `the task has no address for ${describeNode(node)}`);
    return peer;
  }

  describe(): RunningTask {
    const progress = typeof this.#main === "string" ? Number(this.#main === "done") : this.#main.progress;
    const rows = Math.round(progress * this.inputRows);
    return { query: this.query.id, node: this.node, slice: this.task.slice, milliseconds: this.#milliseconds, rows };
  }

  get #milliseconds(): number {
    return performance.now() - this.#started;
  }

  async #bind(): Promise<DuckSql> {
    for (const [name, source] of Object.entries(this.task.inputs)) {
      this.#definitions.push(duck`${duck.identifier(name)} AS NOT MATERIALIZED (${await bindSource(source, this)})`);
    }
    return this.withInputs(taskSql(this.task.sql));
  }

  async #measured<Rows>(connection: DatabaseConnection, runStatement: () => Promise<Rows>): Promise<Rows> {
    const isProfiled = this.task.profile || this.#profileListeners.length > 0;
    const path = isProfiled ? this.scratchPath("json") : undefined;
    if (path) await connection.run(duck`SET enable_profiling = 'json'; SET profiling_output = ${duck.literal(path)}`);
    this.#main = connection;
    const rows = await this.instance.spill
      .during(runStatement(), (bytes) => (this.#spillBytes = bytes))
      .finally(() => (this.#main = "done"));
    if (path) {
      this.profile = parseProfile(readFileSync(path, "utf8"));
      await connection.run(duck`RESET enable_profiling`);
      if (this.profile) for (const listener of this.#profileListeners) listener(this.profile);
    }
    return rows;
  }

  async #connectTo(database: Database): Promise<Connection> {
    const connection = await database.connect();
    this.defer(() => connection.close());
    await this.#setUp(connection);
    return connection;
  }

  #setUp(connection: DatabaseConnection): Promise<void> {
    connection.signal = this.signal;
    connection.isShort = this.task.isShort ?? false;
    return connection.useTimeZone(this.task.timeZone);
  }

  async #finish(succeeded: boolean): Promise<void> {
    for (const cleanUp of this.#cleanUps.reverse()) {
      try {
        await cleanUp();
      } catch (error) {
        this.log.error({ err: error }, "could not clean up after a slice");
      }
    }
    const connection = this.#connection;
    this.#connection = undefined;
    if (connection && succeeded && this.#isConnectionClean) this.instance.database.giveBack(connection);
    else connection?.close();
  }
}
