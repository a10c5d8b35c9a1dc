// Changes the number of segments, one table at a time, while users go on working.
import { setTimeout as sleep } from "node:timers/promises";
import { Counter, Gauge } from "prom-client";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { sharedController } from "../../../runtime/abort.ts";
import type { ManagedCluster } from "../../data/cluster/connect.ts";
import type { Services } from "../../context/session.ts";
import { listDatabases } from "../../data/catalog/databases.ts";
import { moveTable } from "./move-table.ts";
import { oldestTransaction } from "../../data/catalog/transactions.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

const RETRY_PAUSE_MS = 1_000;
const WAIT_PAUSE_MS = 100;

export type ResizeProgress = {
  tablesDone: number;
  tablesTotal: number;
  movedRows: number;
  blockedBy?: string;
  lastError?: string;
};

/** What else must be true before segments may go. */
export type Retirement = Readonly<{ isBackingUp(): boolean; mirrorAll(signal: AbortSignal): Promise<void> }>;

type Misplaced = Readonly<{ database: string; root: number }>;

/** Brings all tables to the topology's target. Its only state is the manifest, so it resumes after any crash. */
export class Resizer {
  readonly #services: Services;
  readonly #cluster: ManagedCluster;
  readonly #retirement: Retirement;
  readonly #movedRows: Counter;
  #progress: ResizeProgress = { tablesDone: 0, tablesTotal: 0, movedRows: 0 };
  #controller = sharedController();
  #running = Promise.resolve();

  constructor(services: Services, cluster: ManagedCluster, retirement: Retirement) {
    this.#services = services;
    this.#cluster = cluster;
    this.#retirement = retirement;
    const registers = [services.metrics];
    const gauge = (name: string, help: string, read: () => number): Gauge =>
      new Gauge({
        name: `damson_resize_${name}`,
        help,
        registers,
        collect() {
          this.set(read());
        },
      });
    gauge("in_progress", "Whether a resize is under way.", () => Number(cluster.membership.topology.isResizing));
    gauge("tables_done", "Tables that the latest resize has moved.", () => this.#progress.tablesDone);
    gauge("tables_total", "Tables that the latest resize has to move.", () => this.#progress.tablesTotal);
    const help = "Rows that resizes have sent to another segment.";
    this.#movedRows = new Counter({ name: "damson_resize_moved_rows_total", help, registers });
  }

  get progress(): Readonly<ResizeProgress> {
    return this.#progress;
  }

  /** Gives up the work for an earlier target, and starts on the present one. */
  restart(): void {
    const stopped = this.stop();
    const { signal } = (this.#controller = sharedController());
    const progress = (this.#progress = { tablesDone: 0, tablesTotal: 0, movedRows: 0 });
    this.#running = stopped.then(() => this.#run(progress, signal));
  }

  stop(): Promise<void> {
    this.#controller.abort(new SqlError(SQLSTATE.queryCanceled, "the resize was stopped"));
    return this.#running;
  }

  async #run(progress: ResizeProgress, signal: AbortSignal): Promise<void> {
    const { log } = this.#services;
    while (!signal.aborted && this.#cluster.membership.topology.isResizing) {
      try {
        await this.#resize(this.#cluster.segments, progress, signal);
      } catch (err) {
        if (signal.aborted) return;
        const { message } = err as Error;
        if (message !== progress.lastError) log.warn({ err }, "a step of the resize failed; it will be tried again");
        progress.lastError = message;
        await sleep(RETRY_PAUSE_MS, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  async #resize(target: number, progress: ResizeProgress, signal: AbortSignal): Promise<void> {
    const { membership } = this.#cluster;
    const isShrinking = membership.topology.segments.length > target;
    let misplaced = await this.#misplaced(target);
    do {
      progress.tablesTotal = progress.tablesDone + misplaced.length;
      for (const table of misplaced) await this.#move(table, target, progress, signal);
      await this.#outwait(isShrinking, progress, signal);
    } while ((misplaced = await this.#misplaced(target)).length > 0);
    if (isShrinking) await this.#carryHistory(target, signal);
    await this.#retirement.mirrorAll(signal);
    for (; (progress.blockedBy = this.#usersPast(target)); await sleep(WAIT_PAUSE_MS, undefined, { signal }));
    await membership.update((topology) => {
      signal.throwIfAborted();
      if (topology.target !== target || this.#usersPast(target)) return topology;
      return { segments: topology.segments.slice(0, target), target, settled: target, isResizing: false };
    });
    progress.lastError = undefined;
    this.#services.log.info({ segments: target, movedRows: progress.movedRows }, "the resize has ended");
  }

  async #move(
    { database, root }: Misplaced,
    target: number,
    progress: ResizeProgress,
    signal: AbortSignal,
  ): Promise<void> {
    const onMoved = (rows: number): void => {
      progress.movedRows += rows;
      this.#movedRows.inc(rows);
    };
    const onBlocked = (by: string | undefined): void => void (progress.blockedBy = by);
    await this.#services.withSession(database, (session) =>
      moveTable({ session, cluster: this.#cluster, root, target, signal, onMoved, onBlocked }),
    );
    progress.tablesDone++;
    progress.lastError = undefined;
  }

  /** Past files are read wherever they are, so they only move off the segments that are to go. */
  async #carryHistory(target: number, signal: AbortSignal): Promise<void> {
    const release = this.#services.storage.holdFiles();
    try {
      for (const database of await listDatabases(this.#services)) {
        await this.#services.withSession(database, async (session) => {
          const { history } = manifestOf(session);
          for (const { file, checksum, segment } of await history.files(target)) {
            signal.throwIfAborted();
            await this.#cluster.files.fetch(segment % target, file, checksum);
          }
          await history.foldInto(target);
        });
      }
    } finally {
      release();
    }
  }

  async #misplaced(target: number): Promise<Misplaced[]> {
    const found: Misplaced[] = [];
    for (const database of await listDatabases(this.#services)) {
      const roots = await this.#services.withSession(database, (session) =>
        manifestOf(session).tables.misplaced(target),
      );
      found.push(...roots.map((root) => ({ database, root })));
    }
    return found;
  }

  /**
   * Waits for the transactions that may be making a table for the old count. Before segments go, it waits for all
   * that are open, since their snapshots and plans may still lead there.
   */
  async #outwait(isShrinking: boolean, progress: ResizeProgress, signal: AbortSignal): Promise<void> {
    await this.#services.withSession("postgres", async (session) => {
      for (;;) {
        progress.blockedBy = await oldestTransaction(session, isShrinking);
        if (!progress.blockedBy) return;
        await sleep(WAIT_PAUSE_MS, undefined, { signal });
      }
    });
  }

  /** Who still needs the segments that are to go. */
  #usersPast(target: number): string | undefined {
    const { membership, openQueries } = this.#cluster;
    const leaving = membership.links.slice(target).map(({ options }) => options.segment);
    if (leaving.length > 0 && this.#retirement.isBackingUp()) return "a backup";
    const isUsed = [...openQueries].some((query) => leaving.some((segment) => query.uses(segment)));
    return isUsed ? "a query that runs on a segment that is to go" : undefined;
  }
}
