import type { EvaluationNotice, EvaluatorLogin } from "../../proto/evaluation.ts";
import type { PgSql } from "../../proto/sql.ts";

/** One run of an `Evaluation`'s statement. */
export type EvaluatorCall = Readonly<{
  sql: PgSql;
  login: EvaluatorLogin;
  /** Calls of one resource group take turns on so many backends. */
  group?: Readonly<{ name: string; backends: number }>;
  /** The batches of each input. */
  inputs: readonly AsyncIterable<Buffer>[];
  /** The host to follow. Its lease is new whenever a coordinator starts. */
  host: Readonly<{ address: string; lease: string; build(): Promise<string> }>;
  /** Until when, by `performance.now`, to wait for an evaluator that is starting or behind. */
  deadline: number;
  signal: AbortSignal;
  /** Gets whole DataRow messages. A returned promise holds back the rest. */
  onRows(messages: Buffer): void | Promise<void>;
  onNotice(notice: EvaluationNotice): void;
}>;

/** A PostgreSQL beside the engine, which has the host's definitions. */
export interface Evaluator {
  run(call: EvaluatorCall): Promise<void>;
}

export type StandInReason = "starting" | "behind" | "blocked" | "lost" | "another build" | "refused" | "clock";

/** The evaluator could not run a call, which says nothing about what the session's backend would make of it. */
export class EvaluatorUnavailable extends Error {
  readonly reason: StandInReason;

  constructor(reason: StandInReason, cause?: unknown) {
    super(reason, { cause });
    this.reason = reason;
  }
}
