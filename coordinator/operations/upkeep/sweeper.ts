import { Counter } from "prom-client";
import type { Services, Session } from "../../context/session.ts";
import { flushLog, isGone, listDatabases, listLockedDatabases, readHorizon } from "../../data/catalog/databases.ts";
import type { Pins } from "../../data/storage/pins.ts";
import type { LiveFile } from "../../context/storage.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { readShortage } from "./history.ts";

const MOST_LISTINGS = 10;
/** History grows old in an idle cluster too. */
const EXPIRY_INTERVAL_MS = 300_000;

/** It is not complete while an open transaction has altered a database so that nobody can enter it. */
type Listing = Readonly<{ files: readonly LiveFile[]; isComplete: boolean }>;

/**
 * Given a `shortage`, it first lets each database's history expire. Starts again if a database goes meanwhile, because
 * it may only have been renamed.
 */
export async function listLiveFiles(services: Services, shortage?: number): Promise<Listing> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await readAllManifests(services, shortage);
    } catch (error) {
      if (!isGone(error) || attempt === MOST_LISTINGS) throw error;
    }
  }
}

async function readAllManifests(services: Services, shortage?: number): Promise<Listing> {
  const files = new Map<string, LiveFile>();
  const locked = await listLockedDatabases(services);
  for (const database of await listDatabases(services)) {
    if (locked.includes(database)) continue;
    const [current, past] = await readManifest(services, database, shortage);
    for (const one of current) files.set(one.file, one);
    for (const one of past) if (!files.has(one.file)) files.set(one.file, one);
  }
  return { files: [...files.values()], isComplete: locked.length === 0 };
}

async function readManifest(services: Services, database: string, shortage?: number): Promise<(readonly LiveFile[])[]> {
  const read = async (session: Session): Promise<(readonly LiveFile[])[]> => {
    const { stripes, history } = manifestOf(session);
    if (shortage !== undefined) await history.expire(shortage);
    // In this order, since a file goes from the first list to the second.
    return [await stripes.files(), await history.files()];
  };
  return services.withSession(database, read).catch((err) => {
    if (shortage === undefined || isGone(err)) throw err;
    // On a full disk the sweep must go on, to make room.
    services.log.warn({ err, database }, "could not let history expire");
    return readManifest(services, database);
  });
}

/**
 * Removes the files that no manifest names. A file goes in the second round that finds it so, and only if every
 * transaction and snapshot of the first round had ended before the second began.
 */
export class Sweeper {
  readonly #services: Services;
  readonly #pins: Pins;
  readonly #removedBytes: Counter;
  /** The files that the last round found dead, each with the host's next transaction when it was first found so. */
  #dead = new Map<string, bigint>();
  #lastRound = "";

  constructor(services: Services, pins: Pins) {
    this.#services = services;
    this.#pins = pins;
    this.#removedBytes = new Counter({
      name: "damson_swept_bytes_total",
      help: "The size of the dead files that were removed from the segments.",
      registers: [services.metrics],
    });
  }

  /** Rounds must not overlap. */
  async sweep(): Promise<void> {
    const { cluster, log } = this.#services;
    const { oldest, next } = await readHorizon(this.#services);
    const segments = cluster.describe().filter(({ up }) => up);
    const stored = await Promise.all(segments.map(({ segment }) => cluster.listFiles(segment)));
    // A file that is listed but not committed still has its prefix reserved, as long as this comes second.
    const isReserved = this.#pins.reservedNow();
    const names = stored.flat().flatMap(({ file }) => (isReserved(file) ? [] : [file]));
    const shortage = await readShortage(cluster, segments);
    const circumstances = `${names.length} ${shortage} ${Math.floor(Date.now() / EXPIRY_INTERVAL_MS)}`;
    if (`${oldest} ${next} ${circumstances}` === this.#lastRound && this.#dead.size === 0) return;
    // On a full disk this fails, and the sweep must go on to make room.
    await cluster.advanceEpoch().catch((err) => log.warn({ err }, "could not record the catalog's epoch"));
    // That was a commit too, and must not call for another round.
    const horizon = await readHorizon(this.#services);
    const round = `${horizon.oldest} ${horizon.next} ${circumstances}`;

    const listing = await listLiveFiles(this.#services, shortage);
    if (!listing.isComplete) return;
    const live = new Set(listing.files.map(({ file }) => file));
    const now = (await readHorizon(this.#services)).next;
    const earlier = this.#dead;
    this.#dead = new Map(names.filter((file) => !live.has(file)).map((file) => [file, earlier.get(file) ?? now]));
    this.#lastRound = round;

    const pinned = await this.#pins.pinned();
    const isRemovable = (file: string): boolean =>
      this.#dead.has(file) && earlier.has(file) && earlier.get(file)! <= oldest && !pinned.has(file);
    if (names.some(isRemovable)) await flushLog(this.#services);
    for (const [index, { segment }] of segments.entries()) {
      const files = stored[index].filter(({ file }) => isRemovable(file));
      if (files.length === 0 || this.#pins.isHoldingAll) continue;
      await cluster.removeFiles(
        segment,
        files.map(({ file }) => file),
      );
      this.#removedBytes.inc(files.reduce((sum, { bytes }) => sum + bytes, 0));
    }
  }
}
