import { once, EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Counter, Gauge } from "prom-client";
import { SqlError, SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import type { Services } from "../../context/session.ts";
import { isGone, listDatabases } from "../../data/catalog/databases.ts";
import { isAnySnapshotKept } from "../../data/catalog/transactions.ts";
import { BUFFER_TABLES, type Backlog } from "../../data/manifest/buffer.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import type { Pins } from "../../data/storage/pins.ts";
import { flushLeaf } from "./flush.ts";
import type { LeafTurns } from "./leaf-turns.ts";

const PAUSE_MS = 250;
/** A database is looked at after this many entries, or this long after any. */
const ROUND = { entries: 1_000, milliseconds: 10_000, patience: 1_000 };
/** With fewer entries a table waits for a timed round, and a partition until the buffer is half full. */
const WORTH_A_FILE = 400;
/** Of one database. Writers wait above it. */
const MOST_ENTRIES = 100_000;

type Database = {
  /** Committed entries that the last round left, and those that have come since it began. */
  left: number;
  added: number;
  /** Of `left`, those of sealed tables. Their holder may be the very writer who would wait. */
  sealed: number;
  dueAt?: number;
  round?: Promise<void>;
  failure?: unknown;
  /** Marks before `horizon` may go once `isPast` says that the coordinator's own older snapshots are closed. */
  marks?: Readonly<{ horizon: string; isPast(): boolean }>;
};

/** Keeps each database's write buffer small. */
export class Flusher {
  readonly #services: Services;
  readonly #pins: Pins;
  readonly #turns: LeafTurns;
  readonly #databases = new Map<string, Database>();
  readonly #rounds = new EventEmitter().setMaxListeners(0);
  readonly #flushed: Counter;
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;

  constructor(services: Services, pins: Pins, turns: LeafTurns) {
    [this.#services, this.#pins, this.#turns] = [services, pins, turns];
    const registers = [services.metrics];
    const help = "Rows that were moved from the write buffer to the segments.";
    this.#flushed = new Counter({ name: "damson_flushed_rows_total", help, registers });
    const entries: Gauge = new Gauge({
      name: "damson_write_buffer_entries",
      help: "Committed changes to rows that wait in the write buffer.",
      registers,
      collect: () => entries.set([...this.#databases.values()].reduce((sum, { left, added }) => sum + left + added, 0)),
    });
    this.#running = this.#run();
  }

  /** Tells of a transaction's entries, or with none, of its locks and marks. */
  noteWrite(database: string, entries: number): void {
    const state = this.#databases.get(database) ?? { left: 0, added: 0, sealed: 0 };
    this.#databases.set(database, state);
    state.added += entries;
    state.dueAt ??= Date.now() + ROUND.milliseconds;
  }

  /** Fails with the flush's error if the buffer is full and cannot be emptied. */
  async awaitRoom(database: string, signal: AbortSignal): Promise<void> {
    for (let waits = 0; isFull(this.#databases.get(database)); waits++) {
      const { failure } = this.#databases.get(database)!;
      if (failure && waits > 0) throw failure;
      await once(this.#rounds, "end", { signal });
    }
  }

  /** Flushes the tables whole. */
  async flush(database: string, roots: readonly number[], signal: AbortSignal): Promise<void> {
    const backlog = await this.#services.withSession(database, (session) => manifestOf(session).buffer.backlog(roots));
    for (const { leaf } of backlog)
      await this.#turns.take(database, leaf, () => this.#flushLeaf(database, leaf, signal));
    this.noteWrite(database, 0);
  }

  async stop(): Promise<void> {
    this.#stopping.abort(new SqlError(SQLSTATE.queryCanceled, "the flush was stopped"));
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    // What was written before a restart is not known.
    for (const database of await listDatabases(this.#services).catch(() => [])) this.noteWrite(database, 0);
    while (await sleep(PAUSE_MS, true, { signal }).catch(() => false)) {
      for (const [database, state] of this.#databases) {
        const isTimed = Date.now() >= (state.dueAt ?? Infinity);
        if (state.round || (!isTimed && state.added < ROUND.entries && !isFull(state))) continue;
        state.round = this.#round(database, state, isTimed)
          .catch((error) => this.#noteFailure(database, state, error))
          .finally(() => {
            state.round = undefined;
            this.#rounds.emit("end");
          });
        // A database that cannot be entered must not hold up the others.
        await Promise.race([state.round, sleep(ROUND.patience, undefined, { ref: false })]);
      }
    }
  }

  #noteFailure(database: string, state: Database, err: unknown): void {
    if (isGone(err)) return void this.#databases.delete(database);
    if (!state.failure && !this.#stopping.signal.aborted)
      this.#services.log.warn({ err, database }, "could not flush the write buffer");
    state.failure = err;
    this.noteWrite(database, 0);
  }

  async #round(database: string, state: Database, isTimed: boolean): Promise<void> {
    const isBusy = state.added >= ROUND.entries;
    Object.assign(state, { left: state.left + state.added, added: 0, dueAt: isTimed ? undefined : state.dueAt });
    const [backlog, isWatched] = await this.#services.withSession(database, async (session) => {
      const { buffer, locks } = manifestOf(session);
      if (state.marks?.isPast() ?? true) {
        const horizon = await locks.forgetMarks(state.marks?.horizon);
        state.marks = horizon === undefined ? undefined : { horizon, isPast: this.#pins.openNow() };
      }
      return Promise.all([buffer.backlog(), isAnySnapshotKept(session)]);
    });
    // A flush that can wait does, since it would fail an older snapshot's ALTER of the table.
    const takesAll = isTimed && !isWatched;
    Object.assign(state, { left: backlog.reduce((sum, { entries }) => sum + entries, 0), sealed: 0 });
    const isWanted = ({ entries, isPartition }: Backlog): boolean =>
      entries >= WORTH_A_FILE || (takesAll && !isPartition) || state.left - state.sealed > MOST_ENTRIES / 2;
    let [isUnfinished, failure]: [boolean, unknown] = [state.marks !== undefined, undefined];
    for (const each of backlog) {
      if (!isWanted(each)) continue;
      const { leaf, entries } = each;
      const flush = (): Promise<boolean> => this.#flushLeaf(database, leaf, this.#stopping.signal);
      // One table's failure spares the rest.
      const isDone = await this.#turns.tryToTake(database, leaf, flush)?.catch((error) => void (failure = error));
      if (isDone) state.left -= entries;
      else isUnfinished = true;
      if (isDone === false) state.sealed += entries;
    }
    if (isUnfinished || (!takesAll && state.left > 0)) this.noteWrite(database, 0);
    if (failure) throw failure;
    state.failure = undefined;
    // Autovacuum comes once a minute, and until then each dead entry slows every lookup.
    if (isBusy) await this.#services.vacuumOnHost(database, BUFFER_TABLES);
  }

  /** False if a user holds the table. */
  #flushLeaf(database: string, leaf: number, signal: AbortSignal): Promise<boolean> {
    return this.#services
      .withSession(database, async (session) => {
        await session.host.query(pg`SET LOCAL lock_timeout = '200ms'`);
        if (!(await manifestOf(session).tables.tryToKeep(leaf))) return false;
        this.#flushed.inc(await flushLeaf(session, leaf, signal));
        return true;
      })
      .catch((error) => (toSqlError(error).code === SQLSTATE.lockNotAvailable ? false : Promise.reject(error)));
  }
}

function isFull(state: Database | undefined): boolean {
  return state !== undefined && state.left - state.sealed + state.added > MOST_ENTRIES;
}
