import { Gauge, Histogram } from "prom-client";
import { onAbort } from "../../../runtime/abort.ts";
import type { LiveSession } from "./live-session.ts";
import type { Services } from "../../context/session.ts";
import { queryLimitOf } from "../../data/catalog/roles.ts";
import { readLockWaits, type LockWait } from "../../data/catalog/transactions.ts";

/** Short queries have places of their own, so that they never wait behind long ones. */
export type Places = Readonly<{ long: number; short: number }>;

type Ticket = {
  readonly session: LiveSession;
  readonly lane: keyof Places;
  readonly roleLimit: number;
  readonly admit: () => void;
  /** Checks in a row that found it waiting for its client. */
  idleChecks: number;
};

/** The estimated cost, which is in milliseconds, below which a query is short. */
const SHORT_COST = 50;
const CHECK_MS = 250;
const IDLE_CHECKS = 2;

/** Decides when a statement may start work on the segments. It then keeps its place until it ends. */
export class Admission {
  readonly #services: Services;
  readonly #places: Places;
  readonly #running = new Map<LiveSession, Ticket>();
  readonly #queue = new Set<Ticket>();
  readonly #roleLimits = new WeakMap<LiveSession, number>();
  readonly #waits: Histogram;
  #isCheckDue = false;

  constructor(services: Services, places: Places) {
    this.#services = services;
    this.#places = places;
    const registers = [services.metrics];
    const gauge = (name: string, help: string, read: () => number): void => {
      const metric: Gauge = new Gauge({ name, help, registers, collect: () => metric.set(read()) });
    };
    gauge("damson_queries_running", "Statements that have been admitted to the segments.", () => this.#running.size);
    gauge("damson_queries_queued", "Statements that wait for admission.", () => this.#queue.size);
    this.#waits = new Histogram({
      name: "damson_admission_wait_seconds",
      help: "Time that admitted statements spent in the queue.",
      buckets: [0.001, 0.01, 0.1, 1, 10, 60, 600],
      registers,
    });
  }

  async enter(session: LiveSession, cost: number): Promise<void> {
    const roleLimit = await this.#roleLimit(session);
    if (this.#running.has(session)) return;
    const activity = session.current;
    const before = activity.milliseconds;
    activity.isQueued = true;
    await new Promise<void>((resolve, reject) => {
      const ticket: Ticket = {
        session,
        lane: cost < SHORT_COST ? "short" : "long",
        roleLimit,
        idleChecks: 0,
        admit: () => (stopListening(), resolve()),
      };
      this.#queue.add(ticket);
      const stopListening = onAbort(activity.signal, () => {
        this.#queue.delete(ticket);
        reject(activity.signal.reason);
      });
      this.#admitWaiting();
    }).finally(() => {
      activity.isQueued = false;
      activity.queuedMilliseconds += activity.milliseconds - before;
    });
    this.#waits.observe((activity.milliseconds - before) / 1_000);
  }

  leave(session: LiveSession): void {
    if (this.#running.delete(session)) this.#admitWaiting();
  }

  async #roleLimit(session: LiveSession): Promise<number> {
    const known = this.#roleLimits.get(session);
    if (known !== undefined) return known;
    const limit = await queryLimitOf(session, session.user);
    this.#roleLimits.set(session, limit);
    return limit;
  }

  /** One that waits for a lock may be waiting for one in the queue, so its place is lent out, first to the holder. */
  #admitWaiting(lockWaits: readonly LockWait[] = []): void {
    const waiters = new Set(lockWaits.map(({ waiter }) => waiter));
    const holders = new Set(lockWaits.map(({ holder }) => holder));
    const working = [...this.#running.values()].filter(({ session }) => !waiters.has(session.id));
    const urgent = [...this.#queue].filter(({ session }) => holders.has(session.id));
    for (const ticket of new Set([...urgent, ...this.#queue])) {
      const { session, lane, roleLimit } = ticket;
      const inLane = working.filter((other) => other.lane === lane && other.idleChecks < IDLE_CHECKS);
      const ofRole = working.filter((other) => other.session.user === session.user);
      if (inLane.length >= this.#places[lane] || ofRole.length >= roleLimit) continue;
      this.#queue.delete(ticket);
      this.#running.set(session, ticket);
      working.push(ticket);
      ticket.admit();
    }
    if (this.#queue.size === 0 || this.#isCheckDue) return;
    this.#isCheckDue = true;
    setTimeout(() => void this.#checkRunning(), CHECK_MS).unref();
  }

  async #checkRunning(): Promise<void> {
    const tickets = [...this.#running.values()];
    const busy = tickets.find(({ session }) => session.backend.isBusy)?.session;
    const lockWaits = busy ? await this.#lockWaits(busy.database) : [];
    for (const ticket of tickets) ticket.idleChecks = ticket.session.client?.isAwaited() ? ticket.idleChecks + 1 : 0;
    this.#isCheckDue = false;
    this.#admitWaiting(lockWaits);
  }

  async #lockWaits(database: string): Promise<LockWait[]> {
    try {
      return await this.#services.withSession(database, readLockWaits);
    } catch (err) {
      this.#services.log.debug({ err }, "could not see which statements wait for locks");
      return [];
    }
  }
}
