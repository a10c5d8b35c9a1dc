// What a task has PostgreSQL compute. evaluation.proto has the messages.
import type { ErrorData } from "./errors.ts";
import type { PgSql } from "./sql.ts";

/** In text that is read as a date, these go by the start of the session's transaction. */
export const CLOCK_WORD = /\b(now|today|tomorrow|yesterday)\b/i;

/**
 * A statement over batches of arguments. It reads the batches of its first input with `pg_damson.batch($1, k)` for `k`
 * from $2 to $3, and those of a second from $4 to $5. With no input it has no parameters.
 */
export type Evaluation = Readonly<{
  /** Where the coordinator answers for the same statement, on the session's own backend. */
  topic: string;
  sql: PgSql;
  /** Faster, and the same unless it fails on bad data. Only an evaluator can try it: an error ends a transaction. */
  hopefulSql?: PgSql;
  /** The number of its results' columns. */
  width: number;
  /** It must see all rows at once. Otherwise it runs for each batch. */
  isWhole: boolean;
  /** Arguments with a word such as `now` are left to the session's backend. */
  readsDates: boolean;
  /** Absent if no evaluator may run it. */
  login?: EvaluatorLogin;
}>;

/** What makes a backend of an evaluator compute as the session's does. */
export type EvaluatorLogin = Readonly<{
  /** Those of a startup message: the role, the database and the settings. */
  parameters: Readonly<Record<string, string>>;
  /** The WAL that it must have replayed. */
  position: string;
  /** Whether to wait long for an evaluator that is starting or behind. */
  isPatient: boolean;
}>;

export type EvaluationNotice = Readonly<{ severity: string; content: ErrorData }>;

/** `standIn` is why the coordinator computed some of the rows that an evaluator was to. */
export type EvaluationReport = Readonly<{ rows: number; standIn?: string; notices: readonly EvaluationNotice[] }>;
