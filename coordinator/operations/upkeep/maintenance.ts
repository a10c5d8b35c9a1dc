import { Flusher } from "./flusher.ts";
import { LeafTurns } from "./leaf-turns.ts";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { SqlError, SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import { abortable } from "../../../runtime/abort.ts";
import type { Services } from "../../context/session.ts";
import { Compactor } from "./compactor.ts";
import { isGone, listDatabases } from "../../data/catalog/databases.ts";
import type { Pins } from "../../data/storage/pins.ts";
import { Sweeper } from "./sweeper.ts";

const PAUSE_MS = 3_000;
const ROUNDS_BETWEEN_SWEEPS = 5;
/** A merge's result can be merged again in the next pass, so these reduce millions of stripes to one. */
const MOST_VACUUM_PASSES = 4;

/** Schedules flushes, compaction and sweeping, in the background and for VACUUM. */
export class Maintenance {
  readonly flusher: Flusher;
  readonly sweeper: Sweeper;
  readonly #services: Services;
  readonly #compactor: Compactor;
  /** Two passes over one table would write the same merge twice. */
  readonly #oneCompaction = pLimit(1);
  readonly #oneSweep = pLimit(1);
  readonly #written = new Set<string>();
  readonly #running: Promise<void>;
  readonly #stopping = new AbortController();
  #waitingSweep?: Promise<void>;
  #background?: Readonly<{ database: string; interruption: AbortController }>;

  constructor(services: Services, pins: Pins) {
    this.#services = services;
    const turns = new LeafTurns();
    this.flusher = new Flusher(services, pins, turns);
    this.#compactor = new Compactor(services, turns);
    this.sweeper = new Sweeper(services, pins);
    this.#running = this.#run();
  }

  noteWrite(database: string): void {
    this.#written.add(database);
  }

  leaveDatabase(database: string): void {
    if (this.#background?.database === database) this.#interrupt();
  }

  spare(database: string, stripes: readonly number[]): () => void {
    // A pass that is under way has already chosen its stripes.
    this.leaveDatabase(database);
    return this.#compactor.spare(database, stripes);
  }

  async vacuum(database: string, relations: readonly number[], signal: AbortSignal): Promise<void> {
    this.#interrupt();
    const compact = async (): Promise<void> => {
      await this.flusher.flush(database, relations, signal);
      for (let passes = 0; passes < MOST_VACUUM_PASSES; passes++) {
        if ((await this.#compactor.pass(database, signal, relations)).merged === 0) return;
      }
    };
    const sweep = (): Promise<unknown> => abortable(this.#sweepTwice(), signal);
    await abortable(this.#oneCompaction(compact), signal).catch(async (error) => {
      if (toSqlError(error).code !== SQLSTATE.diskFull) throw error;
      // Dead files may take the room that a merge needs.
      await sweep();
      await abortable(this.#oneCompaction(compact), signal);
    });
    await sweep();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#interrupt();
    await Promise.all([this.#running, this.flusher.stop()]);
  }

  /** With no reason, the merge's session would log an internal error. */
  #interrupt(): void {
    this.#background?.interruption.abort(new SqlError(SQLSTATE.queryCanceled, "the merge was interrupted"));
  }

  /** A round covers the cluster, so one that has not begun serves all who ask, and cancelled VACUUMs leave no queue. */
  #sweep(): Promise<void> {
    return (this.#waitingSweep ??= this.#oneSweep(() => {
      this.#waitingSweep = undefined;
      return this.sweeper.sweep();
    }));
  }

  /** A file goes in the second round that finds it dead. */
  async #sweepTwice(): Promise<void> {
    await this.#sweep();
    await this.#sweep();
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    for (let round = 1; await sleep(PAUSE_MS, true, { signal }).catch(() => false); round++) {
      try {
        // What was written before a restart is not known.
        if (round === 1) for (const database of await listDatabases(this.#services)) this.noteWrite(database);
        for (const database of [...this.#written]) await this.#oneCompaction(() => this.#compact(database));
        if (round % ROUNDS_BETWEEN_SWEEPS === 0 && !signal.aborted) await this.#sweep();
      } catch (err) {
        if (!isGone(err)) this.#services.log.warn({ err }, "could not maintain the stored files");
      }
    }
  }

  async #compact(database: string): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    const interruption = new AbortController();
    this.#background = { database, interruption };
    this.#written.delete(database);
    try {
      if ((await this.#compactor.pass(database, interruption.signal)).isUnfinished) this.noteWrite(database);
    } catch (error) {
      if (!interruption.signal.aborted) throw error;
      this.noteWrite(database);
    } finally {
      this.#background = undefined;
    }
  }
}
