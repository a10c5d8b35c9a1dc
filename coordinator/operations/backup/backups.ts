// Backups: the host's catalog, with the files that its manifests name.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { Gauge } from "prom-client";
import { writeDurably } from "../../../runtime/durable.ts";
import type { Services } from "../../context/session.ts";
import { takeBackup, type BackupSource, type BackupSummary } from "./take-backup.ts";

/** Holds the time, so that the metric outlasts a restart. */
const LAST_BACKUP_FILE = "last-backup";

/** Takes a cluster's backups, one at a time. */
export class Backups {
  readonly #services: Services;
  readonly #source: Pick<BackupSource, "cluster" | "host">;
  readonly #queue = pLimit(1);
  readonly #lastSuccess: Gauge;
  readonly #path: string;

  constructor(services: Services, source: Pick<BackupSource, "cluster" | "host">) {
    this.#services = services;
    this.#source = source;
    this.#path = join(services.dataDirectory, LAST_BACKUP_FILE);
    this.#lastSuccess = new Gauge({
      name: "damson_backup_last_success_timestamp_seconds",
      help: "When the latest complete backup ended, or 0.",
      registers: [services.metrics],
    });
    if (existsSync(this.#path)) this.#lastSuccess.set(Number(readFileSync(this.#path, "utf8")) || 0);
  }

  get isRunning(): boolean {
    return this.#queue.activeCount > 0;
  }

  take(location: string, signal: AbortSignal): Promise<BackupSummary> {
    return this.#queue(async () => {
      const { storage, log } = this.#services;
      const summary = await takeBackup({ ...this.#source, storage, signal }, location);
      const now = Math.floor(Date.now() / 1000);
      await writeDurably(this.#path, `${now}\n`);
      this.#lastSuccess.set(now);
      log.info(summary, "took a backup");
      return summary;
    });
  }
}
