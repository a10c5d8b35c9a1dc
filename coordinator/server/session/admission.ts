import { Counter, Gauge, Histogram } from "prom-client";
import type { Share } from "../../../proto/task.ts";
import { onAbort } from "../../../runtime/abort.ts";
import { SHORT_COST } from "../../base/limits.ts";
import type { LiveSession } from "./live-session.ts";
import type { Services } from "../../context/session.ts";
import { groupsOf, type ResourceGroup } from "../../data/catalog/resource-groups.ts";
import { queryLimitOf } from "../../data/catalog/roles.ts";
import { readLockWaits, type LockWait } from "../../data/catalog/transactions.ts";
import { chooseNext, poolOf, type Claim, type Places } from "./queueing.ts";

export type { Places };

type RoleLimits = Readonly<{ roleLimit: number; groups: readonly ResourceGroup[]; share?: Share }>;

type Ticket = Claim & {
  readonly session: LiveSession;
  readonly admit: () => void;
  admittedAt?: number;
  /** Checks in a row that found it waiting for its client. */
  idleChecks: number;
};

type Totals = { queued: number; executed: number; queuedMilliseconds: number };

/** One that runs this long was wrongly expected to be short. */
const LONGEST_SHORT_MS = 2_000;
const CHECK_MS = 250;
const IDLE_CHECKS = 2;

/** Decides when a statement may start work on the segments. It then keeps its place until it ends. */
export class Admission {
  readonly #services: Services;
  readonly #places: Places;
  readonly #running = new Map<LiveSession, Ticket>();
  readonly #queue = new Set<Ticket>();
  #limits = new WeakMap<LiveSession, RoleLimits>();
  /** By the group's kind and name. */
  readonly #totals = new Map<string, Totals>();
  readonly #waits: Histogram;
  readonly #groupSeconds: Counter;
  #isCheckDue = false;

  constructor(services: Services, places: Places) {
    this.#services = services;
    this.#places = places;
    const registers = [services.metrics];
    const gauge = (name: string, help: string, read: () => number): void => {
      const metric: Gauge = new Gauge({ name, help, registers, collect: () => metric.set(read()) });
    };
    const groupGauge = (name: string, help: string, field: "running" | "queueing"): void => {
      const collect = (): void => {
        for (const group of this.describeGroups()) metric.set({ group: group.groupname }, group[field]);
      };
      const metric: Gauge = new Gauge({ name, help, registers, labelNames: ["group"], collect });
    };
    gauge("damson_queries_running", "Statements that have been admitted to the segments.", () => this.#running.size);
    gauge("damson_queries_queued", "Statements that wait for admission.", () => this.#queue.size);
    groupGauge("damson_group_queries_running", "Admitted statements of a resource group or queue.", "running");
    groupGauge("damson_group_queries_queued", "Waiting statements of a resource group or queue.", "queueing");
    this.#groupSeconds = new Counter({
      name: "damson_group_query_seconds_total",
      help: "Time that a resource group's statements ran, counted as each ends.",
      labelNames: ["group"],
      registers,
    });
    this.#waits = new Histogram({
      name: "damson_admission_wait_seconds",
      help: "Time that admitted statements spent in the queue.",
      buckets: [0.001, 0.01, 0.1, 1, 10, 60, 600],
      registers,
    });
  }

  async enter(session: LiveSession, cost: number): Promise<void> {
    if (this.#running.has(session)) return;
    const activity = session.current;
    const before = activity.milliseconds;
    let waited = false;
    // A change of limits sends those that wait round again.
    while (!this.#running.has(session)) {
      const limits = this.#limits;
      const own = limits.get(session) ?? (await readLimits(session));
      limits.set(session, own);
      if (limits !== this.#limits) continue;
      activity.share = own.share;
      waited = (await this.#wait(session, own, cost < SHORT_COST ? "short" : "long")) || waited;
    }
    const milliseconds = activity.milliseconds - before;
    this.#waits.observe(milliseconds / 1_000);
    for (const totals of this.#running.get(session)!.groups.map((group) => this.#totalsOf(group))) {
      totals.executed++;
      totals.queued += Number(waited);
      totals.queuedMilliseconds += waited ? milliseconds : 0;
    }
  }

  leave(session: LiveSession): void {
    const ticket = this.#running.get(session);
    if (!ticket) return;
    this.#running.delete(session);
    this.#groupSeconds.inc({ group: ticket.pool }, (performance.now() - ticket.admittedAt!) / 1_000);
    this.#admitWaiting();
  }

  /** Has every statement that is not yet running read its role's groups anew. */
  forgetLimits(): void {
    this.#limits = new WeakMap();
    for (const ticket of this.#queue) ticket.admit();
    this.#queue.clear();
  }

  describeGroups(): (Totals & Readonly<{ kind: string; groupname: string; running: number; queueing: number }>)[] {
    return [...this.#totals].map(([key, totals]) => {
      const [kind, groupname] = JSON.parse(key);
      const count = (tickets: Iterable<Ticket>): number =>
        [...tickets].filter(({ groups }) => groups.some((one) => one.kind === kind && one.name === groupname)).length;
      return { kind, groupname, ...totals, running: count(this.#running.values()), queueing: count(this.#queue) };
    });
  }

  #totalsOf({ kind, name }: ResourceGroup): Totals {
    const key = JSON.stringify([kind, name]);
    if (!this.#totals.has(key)) this.#totals.set(key, { queued: 0, executed: 0, queuedMilliseconds: 0 });
    return this.#totals.get(key)!;
  }

  /** Resolves to whether the statement had to wait. */
  async #wait(session: LiveSession, { roleLimit, groups, share }: RoleLimits, lane: keyof Places): Promise<boolean> {
    const activity = session.current;
    const before = activity.milliseconds;
    for (const group of groups) this.#totalsOf(group);
    const admitted = new Promise<void>((resolve, reject) => {
      const claim = {
        role: session.user,
        roleLimit,
        groups,
        pool: poolOf(groups),
        hasOwnThreads: !!share?.cpuPercent,
        lane,
      };
      const ticket: Ticket = {
        ...claim,
        session,
        idleChecks: 0,
        isIdle: false,
        admit: () => (stopListening(), resolve()),
      };
      this.#queue.add(ticket);
      const stopListening = onAbort(activity.signal, () => {
        this.#queue.delete(ticket);
        reject(activity.signal.reason);
      });
      this.#admitWaiting();
    });
    const waits = (activity.isQueued = !this.#running.has(session));
    await admitted.finally(() => {
      activity.isQueued = false;
      activity.queuedMilliseconds += activity.milliseconds - before;
    });
    return waits;
  }

  /** One that waits for a lock may be waiting for one in the queue, so its place is lent out, first to the holder. */
  #admitWaiting(lockWaits: readonly LockWait[] = []): void {
    const working = [...this.#running.values()].filter(
      ({ session }) => !lockWaits.some(({ waiter }) => waiter === session.id),
    );
    const holds = ({ session }: Ticket): boolean => lockWaits.some(({ holder }) => holder === session.id);
    for (let next; (next = chooseNext(this.#queue, working, this.#places, holds));) {
      this.#queue.delete(next);
      this.#running.set(next.session, next);
      working.push(next);
      next.admittedAt = performance.now();
      next.admit();
    }
    if (this.#queue.size === 0 || this.#isCheckDue) return;
    this.#isCheckDue = true;
    setTimeout(() => void this.#checkRunning(), CHECK_MS).unref();
  }

  async #checkRunning(): Promise<void> {
    const tickets = [...this.#running.values()];
    const busy = tickets.find(({ session }) => session.backend.isBusy)?.session;
    const lockWaits = busy ? await this.#lockWaits(busy.database) : [];
    for (const ticket of tickets) {
      ticket.idleChecks = ticket.session.client?.isAwaited() ? ticket.idleChecks + 1 : 0;
      ticket.isIdle = ticket.idleChecks >= IDLE_CHECKS;
      if (performance.now() - ticket.admittedAt! > LONGEST_SHORT_MS) ticket.lane = "long";
    }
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

async function readLimits(session: LiveSession): Promise<RoleLimits> {
  const [roleLimit, groups] = await Promise.all([queryLimitOf(session, session.user), groupsOf(session, session.user)]);
  const shares = groups.map(({ name, limits: { concurrency: _, ...share } }) => ({ group: name, ...share }));
  return { roleLimit, groups, share: shares.find((share) => Object.keys(share).length > 1) };
}
