// PostgreSQL's logging settings, obeyed by the coordinator. The host would log the coordinator's SQL and not the client's.
import type { Logger } from "pino";
import { SQLSTATE, type SqlError } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { Backend, ReplyListener } from "../../../postgres/backend.ts";
import { SYNC } from "../../../postgres/wire/requests.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { readRows } from "../../base/wire/rows.ts";
import { unnamedStatement } from "../../context/host/transaction.ts";
import { toMilliseconds } from "../session/basics.ts";
import type { LiveSession } from "../session/live-session.ts";
import { maskStatement } from "./secrets.ts";
import { CLASSES, classOf, type StatementClass } from "./statement-class.ts";

export const MOST_CHARACTERS = 100_000;

const PER_STATEMENT = [
  pg`log_statement`,
  pg`log_min_duration_statement`,
  pg`log_duration`,
  pg`log_min_error_statement`,
];
/** SHOW takes no snapshot, so SET TRANSACTION may still follow. */
const show = (names: readonly PgSql[]): Buffer[] => names.map((name) => unnamedStatement(pg`SHOW ${name}`));
const SHOW_PER_STATEMENT = show(PER_STATEMENT);
const AT_LOGIN = [
  ...show([...PER_STATEMENT, pg`log_connections`, pg`log_disconnections`]),
  unnamedStatement(pg`SELECT usesysid, datid FROM pg_catalog.pg_stat_get_activity(pg_catalog.pg_backend_pid())`),
];

/** The settings are asked for again after such a statement, and otherwise only now and then, for a reload's sake. */
const MAY_CHANGE_THEM = /log_|reset\s|discard\s/i;
const MOST_ATTEMPTS = 20;
const FRESH_MS = 1_000;

export class SessionLog {
  roleOid = 0;
  databaseOid = 0;
  readonly #session: LiveSession;
  readonly #log: Logger;
  readonly #openedAt = performance.now();
  #shown: readonly string[] = [];
  #readAt = performance.now();
  /** Stays set until the transaction has ended, since that may take a change back. */
  #mayHaveChanged = false;
  #logsDisconnection = false;
  #loggedQuery?: string;

  private constructor(session: LiveSession) {
    const { id, user, database, client, services } = session;
    this.#session = session;
    // What a setting asks for is written whatever DAMSON_LOG_LEVEL says.
    this.#log = services.log.child({ session: id, user, database, address: client?.address }, { level: "info" });
  }

  static async open(session: LiveSession, method: string): Promise<SessionLog> {
    const log = new SessionLog(session);
    await log.#loggedIn(method);
    return log;
  }

  async #loggedIn(method: string): Promise<void> {
    const { backend } = this.#session;
    const shown = await askBetweenTransactions(backend, AT_LOGIN);
    const [connections, disconnections, roleOid, databaseOid] = shown.splice(PER_STATEMENT.length);
    Object.assign(this, { roleOid: Number(roleOid), databaseOid: Number(databaseOid) });
    this.#shown = shown;
    this.#logsDisconnection = disconnections === "on";
    if (/^(off|false|no|0|)$/i.test(connections)) return;
    this.#log.info({ method, application: backend.reported.get("application_name") }, "connection authorized");
  }

  async starting(statement: Statement): Promise<void> {
    await this.#refresh();
    this.#mayHaveChanged ||= MAY_CHANGE_THEM.test(statement.text.slice(0, MOST_CHARACTERS));
    this.#logStatement(classOf(statement));
  }

  /** `message` is the error's, with no secret in it. */
  ended(milliseconds: number, error?: SqlError, message?: string): void {
    const { queryId, tablesWritten } = this.#session.current;
    if (tablesWritten.size > 0) this.#logStatement("mod");
    const [, shownLimit, logsDuration, errorLevel] = this.#shown;
    const limit = toMilliseconds(shownLimit);
    if (error && !["log", "fatal", "panic"].includes(errorLevel)) {
      this.#log.info({ queryId, code: error.code, error: message, statement: this.#text() }, "statement failed");
    } else if (limit >= 0 && milliseconds >= limit) {
      this.#log.info({ queryId, milliseconds, code: error?.code, statement: this.#text() }, "duration");
    } else if (logsDuration === "on") this.#log.info({ queryId, milliseconds }, "duration");
  }

  left(): void {
    if (!this.#logsDisconnection) return;
    this.#log.info({ milliseconds: Math.round(performance.now() - this.#openedAt) }, "disconnection");
  }

  #logStatement(least: StatementClass): void {
    const { queryId } = this.#session.current;
    const isWanted = CLASSES.indexOf(this.#shown[0] as StatementClass) >= CLASSES.indexOf(least);
    if (!isWanted || this.#loggedQuery === queryId) return;
    this.#loggedQuery = queryId;
    this.#log.info({ queryId, statement: this.#text() }, "statement");
  }

  #text(): string {
    return maskStatement(this.#session.current.text.slice(0, MOST_CHARACTERS));
  }

  async #refresh(): Promise<void> {
    const { transaction, backend } = this.#session;
    if (transaction.hasFailed || (!this.#mayHaveChanged && performance.now() - this.#readAt < FRESH_MS)) return;
    const { isOpen } = transaction;
    this.#shown = await (isOpen
      ? collect((listener) => transaction.send(SHOW_PER_STATEMENT, listener))
      : askBetweenTransactions(backend, SHOW_PER_STATEMENT));
    this.#readAt = performance.now();
    this.#mayHaveChanged &&= isOpen;
  }
}

/** A very short `statement_timeout` can end even these, and must not keep the client from raising it. */
async function askBetweenTransactions(backend: Backend, requests: readonly Buffer[]): Promise<string[]> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await collect((listener) => backend.request([...requests, SYNC], listener));
    } catch (error) {
      if ((error as SqlError).code !== SQLSTATE.queryCanceled || attempt === MOST_ATTEMPTS) throw error;
    }
  }
}

async function collect(send: (listener: ReplyListener) => Promise<unknown>): Promise<string[]> {
  const cells: string[] = [];
  await send((type, message) => {
    if (type === "D") cells.push(...([...readRows(message)].flat() as string[]));
  });
  return cells;
}
