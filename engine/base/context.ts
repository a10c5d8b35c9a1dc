// What sources and sinks may ask of the task that runs them.
import type { Logger } from "pino";
import type { Evaluation } from "../../proto/evaluation.ts";
import type { Answer, Question } from "../../proto/questions.ts";
import type { DuckSql } from "../../proto/sql.ts";
import type { NodeId, Report } from "../../proto/task.ts";
import type { ForeignMetrics } from "./foreign-metrics.ts";
import type { KeptFiles } from "./kept-files.ts";

/** A DuckDB connection whose statements stop when the query ends, and fail with a `SqlError`. */
export interface Connection {
  /** Runs one or more statements, and returns the last one's rows. 64-bit integers arrive as strings. */
  run(sql: DuckSql): Promise<unknown[][]>;
}

export type Evaluated = Readonly<{ sql: DuckSql; rows: number; free(): Promise<void> }>;

/** What the engine lends to a source or a sink for the length of one task. */
export interface TaskContext {
  readonly node: NodeId;
  readonly threads: number;
  /** Aborts when the query ends. */
  readonly signal: AbortSignal;
  readonly log: Logger;
  readonly foreignMetrics: ForeignMetrics;
  readonly keptFiles: KeptFiles;
  /** The connection that runs the task's own SQL, and so shows it temporary tables and variables. */
  readonly connection: Connection;
  /** A further connection, closed with the task. It can reach only scratch space and stripes. */
  connect(): Promise<Connection>;
  /** The same on an instance with no threads of its own, where a statement uses one core. It has no stripes. */
  connectSerial(): Promise<Connection>;
  /** A fresh path in the query's scratch space, which counts towards the quota and goes with the query. */
  scratchPath(extension: string): string;
  /** Asks whoever called `ClusterQuery.answer` with this topic. Asking for the next chunk gives backpressure. */
  ask(topic: string, question: Question): Promise<Answer>;
  /**
   * Has PostgreSQL run a statement, on up to `lanes` backends. Each of `selects` gives the rows of one input: a number
   * from 0 up, then canonical text. The result's `sql` reads text, in columns `r0`, `r1` and so on, until it is freed.
   */
  evaluate(
    evaluation: Evaluation,
    selects: readonly DuckSql[],
    connection: Connection,
    lanes: number,
  ): Promise<Evaluated>;
  /** Adds an entry to the result's `reports`. */
  report(name: string, value: Report): void;
  /** Runs when the task ends, however it ends. */
  defer(cleanUp: () => void | Promise<void>): void;
}
