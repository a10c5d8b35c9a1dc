import type { Logger } from "pino";
import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import { SQLSTATE, type SqlError } from "../../proto/errors.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Backend } from "../host/backend.ts";
import { SYSTEM_ROLE } from "../host/directory.ts";
import type { HostServer } from "../host/server.ts";
import type { Storage } from "../storage/storage.ts";
import { fatal } from "../wire/reports.ts";
import type { Activity } from "./activity.ts";
import { LiveSession, type Client } from "./live-session.ts";
import type { Services, Session, StatementHandler } from "./session.ts";

type Parts = Pick<Services, "cluster" | "storage" | "metrics" | "log" | "dataDirectory"> &
  Readonly<{ host: HostServer; handlers: readonly StatementHandler[] }>;

type Responder = (argument: string, session: Session) => unknown;

export function shutdown(): SqlError {
  return fatal(SQLSTATE.adminShutdown, "terminating connection due to administrator command");
}

/** All sessions of a coordinator, and what they share. */
export class Sessions implements Services {
  readonly cluster: Cluster;
  readonly storage: Storage;
  readonly metrics: Registry;
  readonly log: Logger;
  readonly dataDirectory: string;
  readonly host: HostServer;
  readonly handlers: readonly StatementHandler[];
  readonly #open = new Map<number, LiveSession>();
  readonly #responders = new Map<string, Responder>();
  readonly #queries: Counter<"outcome">;
  readonly #duration: Histogram;

  constructor(parts: Parts) {
    this.cluster = parts.cluster;
    this.storage = parts.storage;
    this.metrics = parts.metrics;
    this.log = parts.log;
    this.dataDirectory = parts.dataDirectory;
    this.host = parts.host;
    this.handlers = parts.handlers;
    const registers = [parts.metrics];
    this.#queries = new Counter({
      name: "damson_queries_total",
      help: "Statements that clients have run, by outcome: success, error or canceled.",
      labelNames: ["outcome"],
      registers,
    });
    for (const outcome of ["success", "error", "canceled"]) this.#queries.inc({ outcome }, 0);
    this.#duration = new Histogram({
      name: "damson_query_duration_seconds",
      help: "Time from a statement's arrival to its end.",
      buckets: [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800],
      registers,
    });
    const connections: Gauge = new Gauge({
      name: "damson_connections",
      help: "Clients that are logged in.",
      registers,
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

  async withSession<T>(database: string, work: (session: Session) => Promise<T>): Promise<T> {
    const session = this.open(await this.host.connectAsSystem(database), { database, user: SYSTEM_ROLE });
    try {
      session.start("background work");
      const result = await work(session);
      await session.transaction.commitImplicit();
      return result;
    } catch (error) {
      await session.fail(error);
      throw error;
    } finally {
      await session.close();
    }
  }

  answer(topic: string, respond: Responder): void {
    this.#responders.set(topic, respond);
  }

  respond(topic: string, argument: string, session: Session): unknown {
    const responder = this.#responders.get(topic);
    if (!responder) throw new Error(`the coordinator cannot answer "${topic}"`);
    return responder(argument, session);
  }

  /** Statements' texts and errors' messages can hold users' data, so they are not logged. */
  record(session: LiveSession, activity: Activity, error?: SqlError): void {
    if (error?.code === SQLSTATE.internalError) activity.log.error({ err: error.cause ?? error }, "internal error");
    if (!session.client || (!activity.isQuery && !error)) return;
    const outcome = !error ? "success" : error.code.startsWith("57") ? "canceled" : "error";
    const milliseconds = Math.round(activity.milliseconds * 10) / 10;
    this.#queries.inc({ outcome });
    this.#duration.observe(milliseconds / 1_000);
    const { user, database } = session;
    const level = milliseconds >= SLOW_MILLISECONDS ? "info" : "debug";
    if (this.log.isLevelEnabled(level)) {
      activity.log[level]({ user, database, outcome, code: error?.code, milliseconds }, "statement ended");
    }
  }
}

const SLOW_MILLISECONDS = 1_000;
