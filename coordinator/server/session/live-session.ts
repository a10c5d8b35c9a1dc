// A client's session: its backend, its statements and portals, and its turn to run.
import type { Logger } from "pino";
import { SqlError, SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import type { PgSql } from "../../../proto/sql.ts";
import { parseStatements, type Statement } from "../../base/syntax/parse.ts";
import type { Backend, ReplyListener } from "../../../postgres/backend.ts";
import { type Row, readRows, type Parameter } from "../../base/wire/rows.ts";
import type { Plan } from "../../base/plan/physical.ts";
import { fatal, isFatal, type Report } from "../../../postgres/wire/reports.ts";
import { Activity } from "../../context/activity.ts";
import { Deferral } from "../../context/deferral.ts";
import { Cursors } from "../../statements/cursors/cursors.ts";
import { PreparedStatements } from "./prepared-statements.ts";
import { hostStatement } from "./host-portal.ts";
import { isWanted, SessionHost } from "../../context/host/session-host.ts";
import type { Description } from "../../context/host/host.ts";
import { readSettings } from "./session-settings.ts";
import { Basics } from "./basics.ts";
import type { CopyChannel, Notice, PreparedStatement, Session } from "../../context/session.ts";
import type { Sessions } from "./sessions.ts";
import { Transaction, type Outcome } from "../../context/host/transaction.ts";
import { noteTargets } from "../../statements/targets.ts";
import { route } from "./routing.ts";
import { Notices } from "./notices.ts";
import type { CalledRoutine } from "../../base/plan/routine.ts";
import { runOf } from "../../statements/procedural/start-run.ts";
import type { ProceduralSession } from "../../statements/procedural/run.ts";

/** What a session needs of its connection. A returned promise asks it to wait. */
export interface Client {
  readonly address?: string;
  readonly port?: number;
  /** The coordinator's end of the connection. */
  readonly server: Readonly<{ address?: string; port?: number }>;
  /** What a CancelRequest must hold. */
  readonly secret: Buffer;
  readonly copy: CopyChannel;
  /** Whether the session is waiting for the client to send, or to read. */
  isAwaited(): "ClientRead" | "ClientWrite" | undefined;
  notice(report: Report): void | Promise<void>;
  announce(message: Buffer): void | Promise<void>;
  /** Ends the connection with a FATAL error. */
  terminate(error: SqlError): void;
}

/** The `Session` that handlers see, with what a connection needs to drive it. */
export class LiveSession implements Session {
  readonly database: string;
  readonly user: string;
  readonly services: Sessions;
  readonly backend: Backend;
  readonly transaction: Transaction;
  readonly host: SessionHost;
  readonly client?: Client;
  readonly prepared = new PreparedStatements();
  readonly cursors: Cursors;
  readonly nesting: Session["nesting"] = { calls: [], cascades: { depth: 0, checks: [] } };
  readonly procedural: ProceduralSession["procedural"] = { unnamedCursors: 0 };
  /** The running statement, or else the last. */
  current: Activity;
  isRunning = false;
  /** The running statement is the first of its transaction, and not one of a Query message's several. */
  isAlone = true;
  /** The client has yet to send Sync, so a later statement may still take the running one back. */
  awaitsSync = false;
  readonly #log: Logger;
  #changes = 0;
  readonly #basics = new Basics();
  readonly #notices = new Notices(this);
  #settings?: Promise<Record<string, string>>;
  #deferral?: Deferral;
  #ending?: SqlError;
  #input?: CopyChannel;
  /** The host's latest error in the running statement. */
  #hostError?: SqlError;

  constructor(
    services: Sessions,
    backend: Backend,
    login: Readonly<{ database: string; user: string }>,
    client?: Client,
  ) {
    this.services = services;
    this.backend = backend;
    this.client = client;
    this.database = login.database;
    this.user = login.user;
    this.#log = services.log.child({ session: backend.pid });
    this.current = new Activity(this.id, ++services.statementsStarted, "", this.#log);
    this.transaction = new Transaction(
      backend,
      (err) => this.#log.error({ err }, "a transaction's listener failed"),
      services.host.confirmCommits,
    );
    this.cursors = new Cursors(this.transaction);
    this.host = new SessionHost(backend, this.transaction, services.host, (...request) => this.#send(...request));
    backend.events = {
      notice: (report) => this.#notices.fromHost(report),
      announce: (message) => this.#notices.announce(message),
      lost: (error) => this.terminate(error),
    };
  }

  get id(): number {
    return this.backend.pid;
  }

  get copy(): CopyChannel | undefined {
    return this.#input ?? this.client?.copy;
  }

  get inTransactionBlock(): boolean {
    return this.transaction.isExplicit || !this.isAlone;
  }

  get deferral(): Deferral {
    if (!this.#deferral) this.onTransactionEnd(() => (this.#deferral = undefined));
    return (this.#deferral ??= new Deferral(this));
  }

  /** Grows whenever a prepared statement may have lost its locks or changed its meaning. */
  get version(): number {
    return this.transaction.number + this.#changes;
  }

  settings(): Promise<Record<string, string>> {
    return (this.#settings ??= readSettings(this.host, this.backend).catch((error) => {
      this.#settings = undefined;
      throw error;
    }));
  }

  async prepare(sql: PgSql, parameterTypes: readonly number[] = []): Promise<PreparedStatement> {
    const statements = await parseStatements(sql);
    if (statements.length !== 1) {
      throw new SqlError(SQLSTATE.syntaxError, "cannot insert multiple commands into a prepared statement");
    }
    const [statement] = statements;
    if (this.client && !this.transaction.hasFailed) await noteTargets(this, statement.ast);
    return (
      (await this.route(statement, parameterTypes)) ??
      hostStatement(this, statement, await this.host.describe(statement.hostText, parameterTypes))
    );
  }

  async run(sql: PgSql, parameters: readonly Parameter[] = []): Promise<{ rows: Row[]; tag: string }> {
    const prepared = await this.prepare(sql);
    const execution = await prepared.execute(parameters, prepared.fields?.map(() => "text") ?? []);
    const rows: Row[] = [];
    for await (const messages of execution.rows) for (const row of readRows(messages)) rows.push(row);
    return { rows, tag: execution.tag() };
  }

  async load(sql: PgSql, input: AsyncIterable<Buffer>): Promise<void> {
    this.#input = { receive: () => input, send: () => Promise.reject(new Error("a load sends nothing")) };
    await this.run(sql).finally(() => (this.#input = undefined));
  }

  notice(notice: Notice): void {
    if (isWanted(notice.severity, this.#basics.messageLevel)) this.#notices.send(notice);
  }

  beforeCommit(step: () => Promise<void>): void {
    this.transaction.beforeEnd(async (commits) => {
      if (!commits) return;
      if (this.isRunning) return step();
      this.start("COMMIT");
      await step();
      this.finish();
    });
  }

  onUndo(step: () => void): void {
    this.transaction.onUndo(step);
  }

  onTransactionEnd(listener: (outcome: Outcome) => void): void {
    this.transaction.onEnd(listener);
  }

  async admit(plan?: Plan): Promise<void> {
    const cost = plan?.root.estimate.cost ?? 0;
    if (!this.current.plan || cost > this.current.plan.root.estimate.cost) this.current.plan = plan;
    if (this.client) await this.services.admission.enter(this, cost);
  }

  describeRoutines(names: readonly string[]): Promise<CalledRoutine[]> {
    return runOf(this).routines.describe(names);
  }

  route(statement: Statement, parameterTypes: readonly number[]): Promise<PreparedStatement | undefined> {
    return route(this, statement, parameterTypes);
  }

  prepareOnHost(statement: Statement, description: Description): PreparedStatement {
    return hostStatement(this, statement, description);
  }

  markChanged(): void {
    this.#changes++;
    this.#settings = undefined;
  }

  withoutNotices<T>(work: () => Promise<T>): Promise<T> {
    return this.#notices.muted(work);
  }

  /** Makes sure that `statement_timeout` is in force, and that notices obey `client_min_messages`. */
  async readBasics(): Promise<void> {
    if (this.#basics.version !== this.version) await this.#send([], () => undefined);
  }

  /** Starts work on a statement, or goes on with the one that is being prepared. */
  start(text: string): void {
    if (this.#ending) throw this.#ending;
    if (this.isRunning) return void (this.current.text = text);
    this.current = new Activity(this.id, ++this.services.statementsStarted, text, this.#log);
    this.isRunning = true;
    this.#hostError = undefined;
    this.#settings = undefined;
    if (this.#basics.version === this.version) this.#limitTime();
  }

  /** The client's statement is about to run. */
  async begin(statement: Statement): Promise<void> {
    Object.assign(this.current, { isQuery: true, statement });
    await this.services.observer.starting(this, statement);
    if (!this.transaction.hasFailed) await noteTargets(this, statement.ast);
  }

  finish(error?: SqlError): void {
    if (!this.isRunning) return;
    this.isRunning = false;
    this.current.end();
    this.services.admission.leave(this);
    this.services.observer.ended(this, error);
  }

  /** Stops what is left of the statement and aborts its transaction. Gives the error that the client is to see. */
  async fail(thrown: unknown): Promise<SqlError> {
    const { signal } = this.current;
    const error = this.#ending ?? toSqlError(this.isRunning && signal.aborted ? signal.reason : thrown);
    this.cancel(error);
    await this.transaction.abort().catch((cause) => {
      const failure = toSqlError(cause);
      this.terminate(isFatal(failure) ? failure : fatal(failure.code, failure.message));
    });
    this.finish(error);
    return error;
  }

  /** Ends the running statement, wherever it waits. Does nothing between statements. */
  cancel(error: SqlError): void {
    if (!this.isRunning || this.current.signal.aborted) return;
    this.current.abort(error);
    this.backend.interrupt();
  }

  terminate(error: SqlError): void {
    if (this.#ending) return;
    this.#ending = error;
    this.current.abort(error);
    this.backend.close();
    this.client?.terminate(error);
  }

  /** Comes last, once no statement runs. */
  async close(): Promise<void> {
    this.terminate(fatal(SQLSTATE.connectionDoesNotExist, "the session has ended"));
    this.finish(this.#ending);
    await this.transaction.abandon();
    await this.cursors.closeAll();
    this.services.forget(this);
    this.services.observer.left(this);
    await this.#notices.close();
  }

  #limitTime(): void {
    if (this.isRunning) this.current.limitTime(this.#basics.timeout, (error) => this.cancel(error));
  }

  async #send(messages: readonly Buffer[], listener: ReplyListener): Promise<void> {
    if (this.#ending) throw this.#ending;
    if (this.isRunning) this.current.signal.throwIfAborted();
    else if (!this.transaction.isOpen) throw new Error("the host was used between statements");
    const { version, transaction } = this;
    const sent =
      this.#basics.version === version || transaction.hasFailed
        ? transaction.send(messages, listener)
        : transaction.send(...this.#basics.askBefore(version, messages, listener, () => this.#limitTime()));
    // Several segments may ask the host, and the error of a later one can reach the client first.
    return sent.catch((error: SqlError) => {
      if (error.code !== SQLSTATE.inFailedSqlTransaction) this.#hostError = error;
      throw this.#hostError ?? error;
    });
  }
}
