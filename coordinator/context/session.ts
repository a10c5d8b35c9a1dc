// What a statement's handler is given, and what it gives back.
import type { Logger } from "pino";
import type { Histogram, Registry } from "prom-client";
import type { ErrorData } from "../../proto/errors.ts";
import type { PgSql } from "../../proto/sql.ts";
import type { Cluster } from "./cluster.ts";
import type { WithHost } from "./host/host.ts";
import type { Field, Row, Format, Parameter } from "../base/wire/rows.ts";
import type { Plan } from "../base/plan/physical.ts";
import type { Query } from "../base/plan/relation.ts";
import type { Deferral } from "./deferral.ts";
import type { KnownTables } from "./known-tables.ts";
import type { Storage } from "./storage.ts";
import type { Activity } from "./activity.ts";
import type { CalledRoutine } from "../base/plan/routine.ts";
import type { Statement } from "../base/syntax/parse.ts";

export interface Planner {
  /** Runs the optimizer on another thread. */
  optimize(query: Query, target: PlanTarget, signal: AbortSignal, trace: (text: string) => void): Promise<Plan>;
  /** The plan that was kept for the query, or else the one that `optimize` gives. */
  cached(query: Query, target: PlanTarget, optimize: () => Promise<Plan>): Promise<Plan>;
  readonly duration: Histogram;
}

type PlanTarget = Readonly<{ segments: number; settings: Readonly<Record<string, string>> }>;

/** What all sessions of a coordinator share. */
export interface Services {
  readonly cluster: Cluster;
  readonly storage: Storage;
  readonly planner: Planner;
  readonly knownTables: KnownTables;
  readonly metrics: Registry;
  readonly log: Logger;
  readonly dataDirectory: string;
  /** Where clients connect, once they can. */
  readonly port?: number;
  readonly host: Readonly<{ pauseReopening(ended: Promise<void>): Promise<void> }>;
  readonly admission: Readonly<{ forgetLimits(): void }>;
  /** Runs background work as one transaction, in a superuser's session that has no client. The signal cancels it. */
  withSession<T>(database: string, work: (session: Session) => Promise<T>, signal?: AbortSignal): Promise<T>;
  /** Runs the host's own VACUUM, which no transaction may hold. */
  vacuumOnHost(database: string, tables: readonly PgSql[]): Promise<void>;
  /**
   * Answers `pg_damson.ask(topic, argument)` with JSON, for views of what only the coordinator knows. The backend that
   * asks is busy, so `respond` must not use that session's host.
   */
  answer(topic: string, respond: (argument: string, session: Session) => unknown): void;
}

export interface Execution {
  /** DataRow messages; each buffer holds whole ones. Ending the iteration early stops the work. */
  readonly rows: AsyncIterable<Buffer>;
  /** The command tag, once `rows` has ended. */
  tag(): string;
}

export interface PreparedStatement {
  readonly parameterTypes: readonly number[];
  readonly fields?: readonly Field[];
  /** The format in a simple query. Text, unless the rows come from a binary cursor. */
  readonly simpleFormat?: Format;
  /** `formats` has an entry for each field. The snapshot is taken, and writes are done, before this resolves. */
  execute(parameters: readonly Parameter[], formats: readonly Format[]): Promise<Execution>;
  /** Has the effects of `execute` for the first few of the sets of parameters, in turn, or for none, and gives their results. */
  executeTogether?(sets: readonly (readonly Parameter[])[], formats: readonly Format[]): Promise<Execution[]>;
}

/**
 * Takes over a statement, or returns undefined to leave it to the next handler and at last to the host. A statement is
 * prepared again before it is executed in another transaction, so a handler may rely on the locks of its analysis.
 */
export type StatementHandler<S extends Session = Session> = (
  session: S,
  statement: Statement,
  parameterTypes: readonly number[],
) => Promise<PreparedStatement | undefined>;

export type Notice = ErrorData & Readonly<{ severity: "DEBUG" | "LOG" | "INFO" | "NOTICE" | "WARNING" }>;

/** The client's side of COPY. */
export interface CopyChannel {
  receive(format: Format, columns: number): AsyncIterable<Buffer>;
  /** Sends whole CopyData messages, with backpressure. */
  send(format: Format, columns: number, messages: AsyncIterable<Buffer>): Promise<void>;
}

/** What the running statement is in the middle of, which the statements that it sets off must know. */
export type Nesting = {
  /** Of routines. `unfinished` are the tables whose new rows one would have to see, and cannot. */
  calls: readonly Readonly<{ name: string; isAlone: boolean; unfinished: readonly number[] }>[];
  /** Of foreign keys. A statement's checks wait for all that its cascades do, as in PostgreSQL. */
  readonly cascades: { depth: number; checks: (() => Promise<void>)[] };
};

/** What sessions share, as one of them sees it. */
export interface WithServices {
  readonly id: number;
  readonly database: string;
  readonly services: Services;
}

/** The running statement, and its client. */
export interface WithStatement {
  /** The running statement. `signal` aborts with the `SqlError` that the client is to see. */
  readonly current: Pick<
    Activity,
    "queryId" | "text" | "signal" | "log" | "account" | "noteTable" | "tableWork" | "copying" | "share" | "commands"
  >;
  readonly copy?: CopyChannel;
  /** TimeZone, DateStyle, IntervalStyle, extra_float_digits, bytea_output, client_encoding and Damson's own, by lowercase name. */
  settings(): Promise<Readonly<Record<string, string>>>;
  notice(notice: Notice): void;
}

/** The current transaction, and hooks on its end. */
export interface WithTransaction {
  /** True after the client's BEGIN, and for a statement that shares its implicit transaction with others. */
  readonly inTransactionBlock: boolean;
  /** Runs as part of the current transaction if it is to commit, which it then does only if this succeeds. */
  beforeCommit(step: () => Promise<void>): void;
  /** Called if the latest savepoint is rolled back, and forgotten if that is released. */
  onUndo(step: () => void): void;
  /** Called once, after the current transaction has ended. */
  onTransactionEnd(listener: (outcome: "committed" | "aborted" | "unknown") => void): void;
}

/** Runs statements as a client would, on distributed tables too. */
export interface WithSql extends WithHost {
  /** Prepares one statement through the handlers, as if the client had sent it. */
  prepare(sql: PgSql, parameterTypes?: readonly number[]): Promise<PreparedStatement>;
  /** Prepares and executes one statement, and collects its rows as text. */
  run(sql: PgSql, parameters?: readonly Parameter[]): Promise<Readonly<{ rows: readonly Row[]; tag: string }>>;
  /** Runs a COPY FROM STDIN that reads these bytes. */
  load(sql: PgSql, input: AsyncIterable<Buffer>): Promise<void>;
  /** The users' routines in SQL and PL/pgSQL that have one of the names. */
  describeRoutines(names: readonly string[]): Promise<CalledRoutine[]>;
}

/**
 * A connection's state, free of the wire. Handlers always run inside a host transaction. A function that uses only one
 * or two of the parts takes those.
 */
export interface Session extends WithServices, WithStatement, WithTransaction, WithSql {
  readonly nesting: Nesting;
  /** Of the current transaction. */
  readonly deferral: Deferral;
  /** Waits until the running statement may start this plan, or a write that needs none. Comes before locks and snapshots. */
  admit(plan?: Plan): Promise<void>;
}
