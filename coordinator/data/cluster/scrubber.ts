import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Counter, Gauge } from "prom-client";
import { SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import type { NodeId } from "../../../proto/task.ts";
import { abortable, sharedController } from "../../../runtime/abort.ts";
import type { Services } from "../../context/session.ts";
import type { LiveFile } from "../../context/storage.ts";
import type { ManagedCluster } from "./connect.ts";

/** For each segment. */
const BYTES_PER_MS = (16 * 2 ** 20) / 1000;
const LEAST_MS_PER_FILE = 10;
/** A pass is followed by a rest ten times as long, so that a cluster scrubs for a tenth of its time at most. */
const REST_FACTOR = 10;
const BEYOND_REPAIR: readonly string[] = [SQLSTATE.dataCorrupted, SQLSTATE.undefinedFile];

/** Has every copy of every live file read and compared with its checksum, and a bad one replaced by a good one. */
export class Scrubber {
  readonly #services: Services;
  readonly #cluster: ManagedCluster;
  readonly #stopping = sharedController();
  readonly #running: Promise<void>;
  readonly #damaged: Gauge;
  readonly #lastPass: Gauge;
  readonly #bytes: Counter;

  constructor(services: Services, cluster: ManagedCluster, leastRestSeconds: number) {
    this.#services = services;
    this.#cluster = cluster;
    const registers = [services.metrics];
    this.#damaged = new Gauge({
      name: "damson_damaged_files",
      help: "Files that the last scrub found damaged or missing, with no good copy.",
      registers,
    });
    this.#lastPass = new Gauge({
      name: "damson_scrub_last_pass_timestamp_seconds",
      help: "When the last scrub of all files ended, or 0.",
      registers,
    });
    this.#bytes = new Counter({ name: "damson_scrubbed_bytes_total", help: "What scrubs have read.", registers });
    this.#running = this.#run(leastRestSeconds * 1000);
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.#running;
  }

  async #run(leastRest: number): Promise<void> {
    const { signal } = this.#stopping;
    const longestTimer = 2 ** 31 - 1;
    for (let rest = leastRest; await sleep(Math.min(rest, longestTimer), true, { signal }).catch(() => false);) {
      const started = performance.now();
      await abortable(this.#pass(signal), signal).catch(
        (err) => signal.aborted || this.#services.log.warn({ err }, "could not scrub the stored files"),
      );
      rest = Math.max(leastRest, (performance.now() - started) * REST_FACTOR);
    }
  }

  async #pass(signal: AbortSignal): Promise<void> {
    const { storage, log } = this.#services;
    const { links } = this.#cluster.membership;
    const live = new Map((await storage.liveFiles()).map((file) => [file.file, file]));
    const up = links.flatMap(({ current }) => current?.node ?? []);
    const unseen = new Set(up.length === links.length ? live.keys() : []);
    const bad = new Set<string>();
    await Promise.all(
      up.map(async (segment) => {
        const held = (await this.#cluster.files.list(segment)).flatMap(({ file }) => live.get(file) ?? []);
        for (const { file } of held) unseen.delete(file);
        // Frequent restarts must not keep the same files from ever being read.
        const first = randomInt(held.length + 1);
        for (const file of [...held.slice(first), ...held.slice(0, first)]) {
          if (!(await this.#check(segment, file, signal))) bad.add(file.file);
        }
      }),
    );
    // A file may have died, and been swept, during the pass.
    const suspects = bad.size + unseen.size > 0 ? await storage.liveFiles() : [];
    const damaged = suspects.flatMap(({ file }) => (bad.has(file) || unseen.has(file) ? [file] : []));
    if (damaged.length > 0) log.error({ files: damaged.slice(0, 100) }, "files are damaged, and have no good copy");
    this.#damaged.set(damaged.length);
    this.#lastPass.setToCurrentTime();
  }

  /** False if the copy is bad and stays so. A segment that is lost meanwhile is left to the next pass. */
  async #check(segment: NodeId, file: LiveFile, signal: AbortSignal): Promise<boolean> {
    const { files, membership } = this.#cluster;
    if (!membership.links[segment]?.current) return true;
    const pause = Math.max(LEAST_MS_PER_FILE, file.bytes / BYTES_PER_MS);
    await sleep(pause, undefined, { signal });
    try {
      await files.scrub(segment, file);
      this.#bytes.inc(file.bytes);
      return true;
    } catch (error) {
      return !BEYOND_REPAIR.includes(toSqlError(error).code);
    }
  }
}
