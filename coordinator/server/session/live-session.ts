import type { Logger } from "pino";
import { SqlError, SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import { abortable } from "../../../runtime/abort.ts";
import { withoutGreenplumCalls } from "../../statements/dumps/greenplum-calls.ts";
import { parseStatements, type Statement } from "../../base/syntax/parse.ts";
import { isQueryOrWrite } from "../../base/syntax/tree.ts";
import type { Backend, ReplyListener } from "../../context/host/backend.ts";
import { type Row, readRows, type Parameter } from "../../base/wire/rows.ts";
import { answerQuestion, forgetAnswers, isQuestion } from "../../context/host/questions.ts";
import type { Plan } from "../../base/plan/physical.ts";
import { proceduralHandler } from "../../statements/procedural/handler.ts";
import { fatal, isFatal, type Report } from "../../base/wire/reports.ts";
import { Activity } from "../../context/activity.ts";
import { Cursors } from "../../statements/cursors/cursors.ts";
import { cursorHandler } from "../../statements/cursors/handler.ts";
import { explainExecuteHandler, prepareHandler } from "./prepare-handler.ts";
import { PreparedStatements } from "./prepared-statements.ts";
import { hostStatement } from "./host-portal.ts";
import { isWanted, SessionHost } from "../../context/host/session-host.ts";
import { readSettings, toMilliseconds } from "./session-settings.ts";
import type { CopyChannel, Notice, PreparedStatement, Session } from "../../context/session.ts";
import type { Sessions } from "./sessions.ts";
import { controlTransaction } from "./transaction-control.ts";
import { Transaction, unnamedStatement, type Outcome } from "../../context/host/transaction.ts";

/** What a session needs of its connection. A returned promise asks it to wait. */
export interface Client {
  readonly address?: string;
  readonly port?: number;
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

/** SHOW takes no snapshot, so SET TRANSACTION may still follow. */
const SHOW_BASICS = Buffer.concat(["SHOW statement_timeout", "SHOW client_min_messages"].map(unnamedStatement));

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
  /** The running statement, or else the last. */
  current: Activity;
  isRunning = false;
  /** The running statement is the only one between two ends of an implicit transaction. */
  isAlone = true;
  readonly #log: Logger;
  #changes = 0;
  #basics?: { timeout: number; messageLevel: string; version: number };
  #settings?: Promise<Record<string, string>>;
  #isMuted = false;
  #hasAsked = false;
  #ending?: SqlError;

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
    this.current = new Activity(this.id, "", this.#log);
    this.transaction = new Transaction(backend, (err) => this.#log.error({ err }, "a transaction's listener failed"));
    this.cursors = new Cursors(this.transaction);
    this.host = new SessionHost(backend, this.transaction, services.host.key, (...request) => this.#send(...request));
    backend.events = {
      notice: (report) => this.#hostNotice(report),
      announce: (message) => this.#untilCancelled(client?.announce(message)),
      lost: (error) => this.terminate(error),
    };
  }

  get id(): number {
    return this.backend.pid;
  }

  get copy(): CopyChannel | undefined {
    return this.client?.copy;
  }

  get inTransactionBlock(): boolean {
    return this.transaction.isExplicit || !this.isAlone;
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

  async prepare(sql: string, parameterTypes: readonly number[] = []): Promise<PreparedStatement> {
    const statements = await parseStatements(sql);
    if (statements.length !== 1) {
      throw new SqlError(SQLSTATE.syntaxError, "cannot insert multiple commands into a prepared statement");
    }
    const [statement] = statements;
    return (
      (await this.route(statement, parameterTypes)) ??
      hostStatement(this, statement, await this.host.describe(statement.hostText, parameterTypes))
    );
  }

  async run(sql: string, parameters: readonly Parameter[] = []): Promise<{ rows: Row[]; tag: string }> {
    const prepared = await this.prepare(sql);
    const execution = await prepared.execute(parameters, prepared.fields?.map(() => "text") ?? []);
    const rows: Row[] = [];
    for await (const messages of execution.rows) for (const row of readRows(messages)) rows.push(row);
    return { rows, tag: execution.tag() };
  }

  notice(notice: Notice): void {
    if (this.#isMuted || !isWanted(notice.severity, this.#basics?.messageLevel)) return;
    void this.client?.notice(notice);
  }

  onTransactionEnd(listener: (outcome: Outcome) => void): void {
    this.transaction.onEnd(listener);
  }

  async admit(plan: Plan): Promise<void> {
    const { cost } = plan.root.estimate;
    if (!this.current.plan || cost > this.current.plan.root.estimate.cost) this.current.plan = plan;
    if (this.client) await this.services.admission.enter(this, cost);
  }

  /** The handler's statement, or undefined if it is the host's. */
  async route(statement: Statement, parameterTypes: readonly number[]): Promise<PreparedStatement | undefined> {
    if (this.transaction.hasFailed || "TransactionStmt" in statement.ast) return undefined;
    const respelled = await withoutGreenplumCalls(this, statement);
    if (respelled) return this.prepare(respelled.text, parameterTypes);
    const own =
      prepareHandler(this, statement) ??
      (await explainExecuteHandler(this, statement)) ??
      (await cursorHandler(this, statement, parameterTypes)) ??
      (await proceduralHandler(this, statement, parameterTypes));
    if (own) return own;
    for (const handler of this.services.handlers) {
      const prepared = await handler(this, statement, parameterTypes);
      if (prepared) return prepared;
    }
    return undefined;
  }

  /** Puts the transaction in the state that a statement of the host's needs, and then runs it. */
  async runOnHost(
    statement: Statement,
    { isClients, isWhole }: Readonly<{ isClients: boolean; isWhole: boolean }>,
    send: () => Promise<void>,
  ): Promise<void> {
    const run = async (): Promise<void> => {
      this.current.signal.throwIfAborted();
      await send().finally(() => this.markChanged());
    };
    const { ast } = statement;
    if ("TransactionStmt" in ast) return controlTransaction(this, ast.TransactionStmt, isClients, run);
    if (!isClients || !isWhole || this.inTransactionBlock) await this.transaction.open();
    else if (!isQueryOrWrite(statement)) await this.transaction.leaveBlock();
    await run();
    const discardsAll = "DiscardStmt" in ast && ast.DiscardStmt.target === "DISCARD_ALL";
    if (discardsAll || ("DeallocateStmt" in ast && ast.DeallocateStmt.isall)) this.prepared.removeNamed();
    if (discardsAll || ("ClosePortalStmt" in ast && !ast.ClosePortalStmt.portalname)) await this.cursors.closeAll();
  }

  markChanged(): void {
    this.#changes++;
    this.#settings = undefined;
  }

  async withoutNotices<T>(work: () => Promise<T>): Promise<T> {
    this.#isMuted = true;
    return work().finally(() => (this.#isMuted = false));
  }

  /** Makes sure that `statement_timeout` is in force, and that notices obey `client_min_messages`. */
  async readBasics(): Promise<void> {
    if (this.#basics?.version !== this.version) await this.#send([], () => undefined);
  }

  /** Starts work on a statement, or goes on with the one that is being prepared. */
  start(text: string): void {
    if (this.#ending) throw this.#ending;
    if (this.isRunning) return void (this.current.text = text);
    this.current = new Activity(this.id, text, this.#log);
    this.isRunning = true;
    this.#settings = undefined;
    if (this.#basics?.version === this.version) this.#limitTime(this.#basics.timeout);
  }

  finish(error?: SqlError): void {
    if (!this.isRunning) return;
    this.isRunning = false;
    this.current.end();
    this.services.admission.leave(this);
    this.services.recorder.record(this, error);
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
    if (this.#hasAsked) await forgetAnswers(this.services.host.directory, this.id);
  }

  #limitTime(milliseconds: number): void {
    if (this.isRunning) this.current.limitTime(milliseconds, (error) => this.cancel(error));
  }

  /** The two SHOWs ride on a statement's first request, so they cost no round trip. */
  async #send(messages: readonly Buffer[], listener: ReplyListener): Promise<void> {
    if (this.#ending) throw this.#ending;
    if (this.isRunning) this.current.signal.throwIfAborted();
    else if (!this.transaction.isOpen) throw new Error("the host was used between statements");
    const { version } = this;
    if (this.#basics?.version === version || this.transaction.hasFailed)
      return this.transaction.send(messages, listener);
    const basics = (this.#basics = { timeout: 0, messageLevel: this.#basics?.messageLevel ?? "notice", version });
    const shown: string[] = [];
    let completed = 0;
    return this.transaction.send([SHOW_BASICS, ...messages], (type, message) => {
      if (completed === 2) return listener(type, message);
      if (type === "D") shown.push([...readRows(message)][0][0] as string);
      if (type !== "C" || ++completed < 2) return undefined;
      Object.assign(basics, { timeout: toMilliseconds(shown[0]), messageLevel: shown[1] });
      this.#limitTime(basics.timeout);
    });
  }

  #hostNotice(report: Report): void | Promise<void> {
    const { key, directory } = this.services.host;
    if (isQuestion(key, this.id, report)) {
      this.#hasAsked = true;
      const respond = (topic: string, argument: string): unknown => this.services.respond(topic, argument, this);
      answerQuestion(directory, this.id, report, respond).catch((error) => this.cancel(toSqlError(error)));
    } else if (!this.host.absorbs(report) && !this.#isMuted) {
      return this.#untilCancelled(this.client?.notice(report));
    }
  }

  #untilCancelled(busy: void | Promise<void>): void | Promise<void> {
    return busy && this.isRunning ? abortable(busy, this.current.signal) : busy;
  }
}
