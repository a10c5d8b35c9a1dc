import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { ADMIN_ADDRESS_FILE } from "../proto/admin.ts";
import {
  askCoordinator,
  COORDINATOR_LOST,
  type BackupOrder,
  type BackupSummary,
  type Health,
  type Status,
} from "./admin-client.ts";
import type { LocalCluster } from "./local-cluster.ts";

const WATCH_INTERVAL_MS = 500;

/** Does for a local cluster what the operator does for pods: starts and ends segments around a resize. */
export class LocalAdmin {
  readonly #cluster: LocalCluster;
  readonly #oneAtATime = pLimit(1);
  #isWatching = false;

  constructor(cluster: LocalCluster) {
    this.#cluster = cluster;
  }

  /** Resolves when the resize has begun. */
  scale(count: number): Promise<Status> {
    return this.#oneAtATime(async () => {
      try {
        await this.#cluster.growTo(count);
        const { segments, anserWorkers } = this.#cluster.addresses;
        const wanted = { segments: segments.slice(0, count), anserWorkers };
        return await this.#ask<Status>((client, done) => client.configure(wanted, done));
      } finally {
        void this.watch();
      }
    });
  }

  /** Also ends the segments that the coordinator no longer needs. */
  status(): Promise<Status> {
    return this.#oneAtATime(async () => {
      const status = await this.#ask<Status>((client, done) => client.status({}, done));
      await this.#cluster.shrinkTo(status.segmentsInUse);
      return status;
    });
  }

  backUp(order: BackupOrder, signal: AbortSignal): Promise<BackupSummary> {
    return this.#ask<BackupSummary>((client, done) => client.backup(order, done), signal);
  }

  async switchOver(): Promise<Readonly<{ leader: string }>> {
    const { pair } = this.#cluster;
    if (!pair) throw new Error("the cluster has no standby: start it with --standby");
    return { leader: await pair.switchOver() };
  }

  health(): Promise<Health> {
    return this.#ask<Health>((client, done) => client.health({}, done));
  }

  /** Sees a resize to its end, whether or not whoever asked for it still waits. */
  async watch(): Promise<void> {
    if (this.#isWatching) return;
    this.#isWatching = true;
    // The coordinator may be restarting.
    while ((await this.status().catch(() => undefined))?.resizing !== false) await sleep(WATCH_INTERVAL_MS);
    this.#isWatching = false;
  }

  async #ask<Reply extends Status | BackupSummary | Health>(
    start: Parameters<typeof askCoordinator<Reply>>[2],
    signal?: AbortSignal,
  ): Promise<Reply> {
    const { coordinatorDirectory, secret } = this.#cluster;
    // The file is written in place, which needs no room on a full disk, so for a moment it is empty.
    const address = await readFile(join(coordinatorDirectory, ADMIN_ADDRESS_FILE), "utf8").catch(() => "");
    if (!address) throw new Error(`${COORDINATOR_LOST} "${coordinatorDirectory}", which is starting`);
    return askCoordinator(address, { secret }, start, signal);
  }
}
