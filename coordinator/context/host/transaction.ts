import type { TransactionStmtKind } from "libpg-query";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { Backend, ReplyListener } from "../../../postgres/backend.ts";
import { bind, execute, FLUSH, parse, readTag, simpleQuery, SYNC } from "../../../postgres/wire/requests.ts";
import { fatal } from "../../../postgres/wire/reports.ts";
import { requireStandardStrings } from "../../base/syntax/old-strings.ts";
import { TRUSTED_CALL } from "./trusted.ts";
import { UTF8 } from "../../../postgres/wire/encoding.ts";

export type Outcome = "committed" | "aborted" | "unknown";

export function unnamedStatement(sql: PgSql): Buffer {
  return Buffer.concat([parse(Buffer.from(sql)), bind("", [], [], UTF8), execute()]);
}

export const BEGIN = unnamedStatement(pg`BEGIN`);
const GATEWAY_CALL = /^SELECT pg_damson\.as_\d+\(\$1\) FROM /;
const FAILING_STATEMENT = Buffer.from("the statement failed in the coordinator");

/**
 * A session's transaction on the host. Where the client has not said BEGIN, the first request opens an implicit
 * transaction as a real block, so that a statement's many requests commit together and may use savepoints.
 */
export class Transaction {
  /** The client has said BEGIN. */
  isExplicit = false;
  /** Grows when a transaction ends. */
  number = 0;
  readonly #backend: Backend;
  readonly #onListenerError: (error: unknown) => void;
  readonly #confirmCommits: () => Promise<void>;
  #namesGiven = 0;
  #isOpen = false;
  #isKeptAwake = false;
  #listeners: ((outcome: Outcome) => void)[] = [];
  #lastSteps: ((commits: boolean) => Promise<void>)[] = [];
  #savepoints: Readonly<{ name: string; undoSteps: number }>[] = [];
  #undoSteps: Readonly<{ step(): void | Promise<void>; outlivesRelease: boolean }>[] = [];

  constructor(backend: Backend, onListenerError: (error: unknown) => void, confirmCommits: () => Promise<void>) {
    this.#confirmCommits = confirmCommits;
    this.#backend = backend;
    this.#onListenerError = onListenerError;
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  get hasFailed(): boolean {
    return this.#backend.status === "E";
  }

  /** For a portal, cursor or prepared statement of our own. None comes twice in a session. */
  newName(kind: "portal" | "gateway"): string {
    return `damson ${kind} ${++this.#namesGiven}`;
  }

  onEnd(listener: (outcome: Outcome) => void): void {
    this.#listeners.push(listener);
  }

  /** For work that still needs the transaction, such as stopping a suspended query. */
  beforeEnd(step: (commits: boolean) => Promise<void>): void {
    this.#lastSteps.push(step);
  }

  /** Runs if the latest savepoint is rolled back. With `outlivesRelease`, so it does if an earlier one is. */
  onUndo(step: () => void | Promise<void>, outlivesRelease = false): void {
    if (this.#savepoints.length > 0) this.#undoSteps.push({ step, outlivesRelease });
  }

  async followSavepoint(kind: TransactionStmtKind, name: string): Promise<void> {
    if (kind === "TRANS_STMT_SAVEPOINT") return void this.#savepoints.push({ name, undoSteps: this.#undoSteps.length });
    const index = this.#savepoints.findLastIndex((savepoint) => savepoint.name === name);
    if (index < 0) return;
    const since = this.#undoSteps.splice(this.#savepoints[index].undoSteps);
    this.#savepoints.length = kind === "TRANS_STMT_RELEASE" ? index : index + 1;
    if (kind === "TRANS_STMT_ROLLBACK_TO") for (const { step } of since.reverse()) await step();
    else for (const { step, outlivesRelease } of since) if (outlivesRelease) this.onUndo(step, true);
  }

  /** Any SQL that may come from a user passes through here. */
  encode(sql: PgSql): Buffer {
    if (sql === TRUSTED_CALL || GATEWAY_CALL.test(sql)) {
      throw new SqlError(SQLSTATE.insufficientPrivilege, "permission denied for a function of Damson's own");
    }
    requireStandardStrings(sql, this.#backend.reported);
    return this.#backend.encoding.encode(sql);
  }

  /** Sends extended-protocol messages inside the transaction. */
  send(messages: readonly Buffer[], listener?: ReplyListener): Promise<void> {
    const opens = !this.#isOpen;
    this.#isOpen = true;
    const sent = this.#request([...(opens ? [BEGIN] : []), ...messages, SYNC], { opens, mayCommit: false }, listener);
    this.keepAwake();
    return sent;
  }

  /** Any message after a request stops the backend's idle timers, which must not run until the client is idle. */
  keepAwake(): void {
    this.#isKeptAwake = true;
    if (!this.#backend.isLost) this.#backend.write(FLUSH);
  }

  /** Sends a whole request as it is, whether or not a transaction is open. */
  sendBare(messages: readonly Buffer[], listener?: ReplyListener): Promise<void> {
    this.#isKeptAwake = false;
    return this.#request(messages, { opens: false, mayCommit: true }, listener);
  }

  async open(): Promise<void> {
    if (!this.#isOpen) await this.send([]);
  }

  /** Closes the block that preparing a statement opened, so that the statement can run outside any. */
  async leaveBlock(): Promise<void> {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    await this.#backend.request([simpleQuery(Buffer.from("COMMIT"))]);
  }

  async runLastSteps(commits: boolean): Promise<void> {
    while (this.#lastSteps.length > 0) await this.#lastSteps.shift()?.(commits);
  }

  async commitImplicit(): Promise<void> {
    if (!this.isExplicit) await this.#finish("COMMIT");
  }

  /** After an error: an implicit transaction is rolled back, and an explicit one accepts only ROLLBACK. */
  async abort(): Promise<void> {
    await this.#backend.idle();
    if (this.#backend.isLost) return this.abandon();
    if (!this.isExplicit) {
      // A very short statement_timeout can end even the ROLLBACK.
      return this.#finish("ROLLBACK").catch((error: SqlError) =>
        error.code === SQLSTATE.queryCanceled ? this.abort() : Promise.reject(error),
      );
    }
    if (!this.hasFailed) await this.sendBare([parse(FAILING_STATEMENT), SYNC]).catch(() => undefined);
  }

  /** The backend is gone, and has rolled back. */
  async abandon(): Promise<void> {
    await this.runLastSteps(false);
    this.ended("aborted");
  }

  /** Lets the backend's idle timers run again. */
  rest(): void {
    if (this.#isKeptAwake) this.sendBare([SYNC]).catch(() => undefined);
  }

  ended(outcome: Outcome): void {
    this.number++;
    [this.#savepoints, this.#undoSteps] = [[], []];
    this.#isOpen = this.#backend.status !== "I";
    this.isExplicit &&= this.#isOpen;
    for (const listener of this.#listeners.splice(0)) {
      try {
        listener(outcome);
      } catch (error) {
        this.#onListenerError(error);
      }
    }
  }

  async #finish(verb: "COMMIT" | "ROLLBACK"): Promise<void> {
    await this.runLastSteps(verb === "COMMIT");
    if (!this.#isOpen) return this.ended(verb === "COMMIT" ? "committed" : "aborted");
    const hadFailed = this.hasFailed;
    await this.sendBare([simpleQuery(Buffer.from(verb))]);
    if (hadFailed && verb === "COMMIT") throw new Error("a statement succeeded although its transaction had failed");
  }

  async #request(
    messages: readonly Buffer[],
    { opens, mayCommit }: Readonly<{ opens: boolean; mayCommit: boolean }>,
    listener?: ReplyListener,
  ): Promise<void> {
    let isBeginning = opens;
    let tag = "";
    let hasCommitted: boolean;
    const wasOpen = this.#isOpen;
    const isRest = messages[0] === SYNC;
    try {
      const status = await this.#backend.request(messages, (type, message) => {
        if (isBeginning) return void (isBeginning = type !== "C");
        if (type === "C") tag = readTag(message);
        return listener?.(type, message);
      });
      if (isRest) return;
      const hasEnded = status === "I" || (tag === "COMMIT" && wasOpen);
      hasCommitted = hasEnded && tag !== "ROLLBACK";
      if (hasEnded) this.ended(hasCommitted ? "committed" : "aborted");
      else this.#isOpen = true;
    } catch (error) {
      if (this.#backend.isLost) this.ended(mayCommit ? "unknown" : "aborted");
      else if (this.#backend.status === "I") this.ended("aborted");
      throw error;
    }
    if (!hasCommitted) return;
    await this.#confirmCommits();
    // The host may have crashed meanwhile, and forgotten a commit that it had not flushed.
    if (this.#backend.isLost) throw fatal(SQLSTATE.transactionResolutionUnknown, "the session ended during its commit");
  }
}
