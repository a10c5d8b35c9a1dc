// A session ties a client to its backend in the host, and gives each statement to a handler.
import { simpleQuery } from "../../../postgres/wire/requests.ts";
import type { Logger } from "pino";
import { Gauge, type Registry } from "prom-client";
import { SQLSTATE, toSqlError, type SqlError } from "../../../proto/errors.ts";
import { onAbort } from "../../../runtime/abort.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import type { Cluster } from "../../context/cluster.ts";
import type { Backend } from "../../../postgres/backend.ts";
import { SYSTEM_ROLE } from "../../context/host/directory.ts";
import type { HostServer } from "../../context/host/server.ts";
import { KnownTables } from "../../context/known-tables.ts";
import { createPlanner } from "../../planning/planner/planner.ts";
import type { Storage } from "../../context/storage.ts";
import { fatal } from "../../../postgres/wire/reports.ts";
import { Admission, type Places } from "./admission.ts";
import { LiveSession, type Client } from "./live-session.ts";
import type { Planner, Services, Session, StatementHandler } from "../../context/session.ts";

/** Is told of clients' sessions, and of the end of any session's statement. */
export interface SessionObserver {
  loggedIn(session: LiveSession, method: string): Promise<void>;
  starting(session: LiveSession, statement: Statement): Promise<void>;
  ended(session: LiveSession, error?: SqlError): void;
  left(session: LiveSession): void;
}

type Parts = Pick<Services, "cluster" | "storage" | "metrics" | "log" | "dataDirectory"> &
  Readonly<{
    host: HostServer;
    handlers: readonly StatementHandler<LiveSession>[];
    observer: SessionObserver;
    places: Places;
  }>;

type Responder = (argument: string, session: Session) => unknown;

export function shutdown(): SqlError {
  return fatal(SQLSTATE.adminShutdown, "terminating connection due to administrator command");
}

/** All sessions of a coordinator, and what they share. */
export class Sessions implements Services {
  readonly cluster: Cluster;
  readonly storage: Storage;
  readonly planner: Planner;
  readonly knownTables = new KnownTables();
  readonly metrics: Registry;
  readonly log: Logger;
  readonly dataDirectory: string;
  readonly host: HostServer;
  readonly handlers: readonly StatementHandler<LiveSession>[];
  readonly admission: Admission;
  readonly observer: SessionObserver;
  port?: number;
  statementsStarted = 0;
  readonly #open = new Map<number, LiveSession>();
  readonly #responders = new Map<string, Responder>();

  constructor(parts: Parts) {
    this.cluster = parts.cluster;
    this.storage = parts.storage;
    this.planner = createPlanner(parts.metrics);
    this.metrics = parts.metrics;
    this.log = parts.log;
    this.dataDirectory = parts.dataDirectory;
    this.host = parts.host;
    this.handlers = parts.handlers;
    this.admission = new Admission(this, parts.places);
    this.observer = parts.observer;
    const connections: Gauge = new Gauge({
      name: "damson_connections",
      help: "Clients that are logged in.",
      registers: [parts.metrics],
      collect: () => connections.set(this.clients().length),
    });
  }

  open(backend: Backend, login: Readonly<{ database: string; user: string }>, client?: Client): LiveSession {
    const session = new LiveSession(this, backend, login, client);
    this.#open.set(session.id, session);
    return session;
  }

  forget(session: LiveSession): void {
    if (this.#open.get(session.id) === session) this.#open.delete(session.id);
  }

  find(id: number): LiveSession | undefined {
    return this.#open.get(id);
  }

  clients(): LiveSession[] {
    return [...this.#open.values()].filter(({ client }) => client);
  }

  async withSession<T>(database: string, work: (session: Session) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const session = this.open(await this.host.connectAsSystem(database), { database, user: SYSTEM_ROLE });
    session.start("background work");
    const stopListening = signal && onAbort(signal, () => session.cancel(toSqlError(signal.reason)));
    try {
      const result = await work(session);
      await session.transaction.commitImplicit();
      session.finish();
      return result;
    } catch (error) {
      await session.fail(error);
      throw error;
    } finally {
      stopListening?.();
      await session.close();
    }
  }

  async vacuumOnHost(database: string, tables: readonly string[]): Promise<void> {
    const backend = await this.host.connectAsSystem(database);
    await backend
      .request([simpleQuery(Buffer.from(`VACUUM (SKIP_LOCKED) ${tables.join(", ")}`))])
      .finally(() => backend.close());
  }

  answer(topic: string, respond: Responder): void {
    this.#responders.set(topic, respond);
  }

  respond(topic: string, argument: string, session: Session): unknown {
    const responder = this.#responders.get(topic);
    if (!responder) throw new Error(`the coordinator cannot answer "${topic}"`);
    return responder(argument, session);
  }
}
