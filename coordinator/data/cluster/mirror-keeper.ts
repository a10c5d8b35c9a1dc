import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { Gauge } from "prom-client";
import type { NodeId } from "../../../proto/task.ts";
import { sharedController } from "../../../runtime/abort.ts";
import type { Services } from "../../context/session.ts";
import type { LiveFile } from "../../context/storage.ts";
import type { ManagedCluster } from "./connect.ts";

const WATCH_INTERVAL_MS = 250;
const RETRY_INTERVAL_MS = 5_000;
/** Catches the files that were written while a segment was down, and committed after it was refilled. */
const ROUTINE_INTERVAL_MS = 60_000;
const COPIES_AT_ONCE = 4;

/** Refills segments that were away or are empty, so that every file is on its segment and on that one's mirror. */
export class MirrorKeeper {
  /** As of the last round. */
  unmirroredFiles = 0;
  readonly #services: Services;
  readonly #cluster: ManagedCluster;
  readonly #stopping = sharedController();
  readonly #running: Promise<void>;

  constructor(services: Services, cluster: ManagedCluster) {
    this.#services = services;
    this.#cluster = cluster;
    const gauge: Gauge = new Gauge({
      name: "damson_unmirrored_files",
      help: "Files that a mirrored cluster lacks on their segment or on its mirror, or has there out of reach.",
      registers: [services.metrics],
      collect: () => gauge.set(this.unmirroredFiles),
    });
    this.#running = cluster.membership.options.mirrors ? this.#run() : Promise.resolve();
  }

  /** Rejects unless every file then has its copies. */
  async mirrorAll(signal: AbortSignal): Promise<void> {
    if (!this.#cluster.membership.options.mirrors) return;
    const failure = await this.#refill(signal);
    if (failure) throw failure;
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    let [seen, due, lastFailure] = ["", 0, ""];
    do {
      const { links } = this.#cluster.membership;
      const state = links.map(({ current }) => current?.lease).join();
      if (state === seen && Date.now() < due) continue;
      seen = state;
      const failure = await this.#refill(signal).catch((error: Error) => error);
      if (failure && failure.message !== lastFailure && !signal.aborted) {
        this.#services.log.warn({ files: this.unmirroredFiles, reason: failure.message }, "some files lack a copy");
      }
      lastFailure = failure?.message ?? "";
      due = Date.now() + (failure ? RETRY_INTERVAL_MS : ROUTINE_INTERVAL_MS);
    } while (await sleep(WATCH_INTERVAL_MS, true, { signal }).catch(() => false));
  }

  /** Copies what it can, and gives one reason why it could not copy the rest. */
  async #refill(signal: AbortSignal): Promise<Error | undefined> {
    const { membership, files } = this.#cluster;
    const live = await this.#services.storage.liveFiles();
    const held = await Promise.all(
      membership.links.map(
        async ({ current }) => current && new Set((await files.list(current.node)).map(({ file }) => file)),
      ),
    );
    const wanting = live
      .map((file) => ({ ...file, lacking: this.#homesOf(file).filter((segment) => !held[segment]?.has(file.file)) }))
      .filter(({ lacking }) => lacking.length > 0);
    let remaining = (this.unmirroredFiles = wanting.length);
    let failure: Error | undefined;
    await pLimit(COPIES_AT_ONCE).map(wanting, async ({ file, checksum, lacking }) => {
      try {
        signal.throwIfAborted();
        for (const segment of lacking.filter((segment) => held[segment])) await files.fetch(segment, file, checksum);
        const down = lacking.find((segment) => !held[segment]);
        if (down !== undefined) throw new Error(`segment ${down} is down`);
        this.unmirroredFiles = --remaining;
      } catch (error) {
        failure = error as Error;
      }
    });
    return failure;
  }

  /** Any two copies of a replicated table's file will do; the others are fetched when they are read. */
  #homesOf({ segment = 0 }: LiveFile): NodeId[] {
    const { membership } = this.#cluster;
    return segment < membership.links.length ? [segment, membership.mirrorOf(segment)!] : [];
  }
}
