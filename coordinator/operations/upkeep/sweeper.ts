import { Counter } from "prom-client";
import type { NodeId } from "../../../proto/task.ts";
import type { Services } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { flushLog, isGone, readHorizon } from "../../data/catalog/databases.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import type { Pins } from "../../data/storage/pins.ts";
import { readShortage } from "./history.ts";
import { inEachDatabase, liveAmong } from "./live-files.ts";

/** History grows old in an idle cluster too. */
const EXPIRY_INTERVAL_MS = 300_000;
/** For files that came or died unnoticed. */
const FULL_INTERVAL_MS = 3_600_000;

/**
 * Removes the files that no manifest names. A file goes in the second round that finds it so, and only if every
 * transaction and snapshot of the first round had ended before the second began.
 *
 * A round looks up only suspects: files that are new on a segment, or have left a manifest. Whenever some of those may
 * have been missed, every stored file is one.
 */
export class Sweeper {
  readonly #services: Services;
  readonly #pins: Pins;
  readonly #removedBytes: Counter;
  readonly #checkedFiles: Counter;
  readonly #suspects = new Set<string>();
  /** The suspects that the last round found dead, each with the host's next transaction when it was first found so. */
  #dead = new Map<string, bigint>();
  /** The circumstances under which no suspect has been missed. */
  #covered?: string;
  #lastRound = "";

  constructor(services: Services, pins: Pins) {
    this.#services = services;
    this.#pins = pins;
    this.#removedBytes = new Counter({
      name: "damson_swept_bytes_total",
      help: "The size of the dead files that were removed from the segments.",
      registers: [services.metrics],
    });
    this.#checkedFiles = new Counter({
      name: "damson_sweep_checked_files_total",
      help: "Files that sweeps looked up in the manifests.",
      registers: [services.metrics],
    });
  }

  /** Has the next round that begins look at every stored file. */
  suspectAll(): void {
    this.#covered = undefined;
  }

  /** Rounds must not overlap. */
  async sweep(): Promise<void> {
    const { cluster, log } = this.#services;
    const { oldest, next, databases } = await readHorizon(this.#services);
    const up = cluster.describe().filter((each) => each.up);
    const segments = up.map(({ segment }) => segment);
    const shortage = await readShortage(cluster, up);
    // A dropped database releases nothing, and a segment that was away has missed removals.
    const circumstances = `${databases} ${segments.join()} ${Math.floor(performance.now() / FULL_INTERVAL_MS)}`;
    const isFull = circumstances !== this.#covered;
    this.#covered = circumstances;
    const conditions = `${shortage} ${Math.floor(Date.now() / EXPIRY_INTERVAL_MS)}`;
    try {
      for (const files of await Promise.all(segments.map(cluster.takeNewFiles))) this.#suspect(files);
      if (!isFull && `${oldest} ${next} ${conditions}` === this.#lastRound && this.#unreserved().length === 0) return;
      // On a full disk this fails, and the sweep must go on to make room.
      await cluster.advanceEpoch().catch((err) => log.warn({ err }, "could not record the catalog's epoch"));
      // That was a commit too, and must not call for another round.
      const horizon = await readHorizon(this.#services);
      const hasAllReleased = await this.#takeReleased(shortage);
      this.#lastRound = hasAllReleased ? `${horizon.oldest} ${horizon.next} ${conditions}` : "";
      if (isFull || !hasAllReleased) {
        for (const files of await Promise.all(segments.map(cluster.listFiles)))
          this.#suspect(files.map(({ file }) => file));
      }
    } catch (error) {
      this.suspectAll();
      throw error;
    }
    await this.#removeDead(segments, oldest);
  }

  #suspect(files: readonly string[]): void {
    for (const file of files) this.#suspects.add(file);
  }

  /** A file that is stored but not committed still has its prefix reserved. */
  #unreserved(): string[] {
    const isReserved = this.#pins.reservedNow();
    return [...this.#suspects].filter((file) => !isReserved(file));
  }

  /** First lets history expire. Says whether that worked in every database that it entered. */
  async #takeReleased(shortage: number): Promise<boolean> {
    let hasAll = true;
    const take = async (session: WithHost): Promise<void> => {
      const { stripes, history } = manifestOf(session);
      await history.expire(shortage);
      this.#suspect(await stripes.takeReleased());
    };
    await inEachDatabase(this.#services, (database) =>
      this.#services.withSession(database, take).catch((err) => {
        if (isGone(err)) throw err;
        // On a full disk the sweep must go on, to make room.
        this.#services.log.warn({ err, database }, "could not let history expire");
        hasAll = false;
      }),
    );
    return hasAll;
  }

  async #removeDead(segments: readonly NodeId[], oldest: bigint): Promise<void> {
    const names = this.#unreserved();
    const live = names.length > 0 && (await liveAmong(this.#services, names));
    if (!live) return;
    this.#checkedFiles.inc(names.length);
    for (const file of live) this.#suspects.delete(file);
    const now = (await readHorizon(this.#services)).next;
    const earlier = this.#dead;
    this.#dead = new Map(names.filter((file) => !live.has(file)).map((file) => [file, earlier.get(file) ?? now]));

    const pinned = await this.#pins.pinned();
    const files = [...this.#dead.keys()].filter(
      (file) => earlier.has(file) && earlier.get(file)! <= oldest && !pinned.has(file),
    );
    if (files.length === 0) return;
    await flushLog(this.#services);
    for (const segment of segments) {
      if (this.#pins.isHoldingAll) return;
      this.#removedBytes.inc(await this.#services.cluster.removeFiles(segment, files));
    }
    for (const file of files) {
      this.#suspects.delete(file);
      this.#dead.delete(file);
    }
  }
}
