// Backups: the host's catalog, with the files that its manifests name.
import pLimit from "p-limit";
import { Gauge } from "prom-client";
import { abortable } from "../../../runtime/abort.ts";
import type { Services } from "../../context/session.ts";
import type { Progress } from "./copying.ts";
import { expireBackups, type Retention } from "./expiry.ts";
import { openRepository } from "./repository.ts";
import { takeBackup, type BackupSource, type BackupSummary } from "./take-backup.ts";

export type BackupOutcome = BackupSummary & Readonly<{ expired: string[] }>;

/** Takes a cluster's backups, one at a time. */
export class Backups {
  /** Of the one that is running. */
  progress?: Progress;
  readonly #services: Services;
  readonly #source: Pick<BackupSource, "cluster" | "host">;
  readonly #queue = pLimit(1);
  readonly #lastSuccess: Gauge;

  constructor(services: Services, source: Pick<BackupSource, "cluster" | "host">) {
    this.#services = services;
    this.#source = source;
    this.#lastSuccess = new Gauge({
      name: "damson_backup_last_success_timestamp_seconds",
      help: "When the latest complete backup ended, or 0.",
      registers: [services.metrics],
    });
    this.#lastSuccess.set(Number(source.cluster.membership.options.state.get("lastBackup")) || 0);
  }

  async lastSuccess(): Promise<Date | undefined> {
    const seconds = (await this.#lastSuccess.get()).values[0]?.value;
    return seconds ? new Date(seconds * 1000) : undefined;
  }

  get isRunning(): boolean {
    return this.#queue.activeCount > 0;
  }

  /** A backup that is cancelled gives way to the next at once, even if its destination holds a call for good. */
  take(location: string, retention: Retention, caller: AbortSignal): Promise<BackupOutcome> {
    return this.#queue(async () => {
      const { storage, log } = this.#services;
      const ended = new AbortController();
      const signal = AbortSignal.any([caller, ended.signal]);
      const release = storage.holdFiles();
      try {
        const repository = await openRepository(location, signal);
        const onProgress = (progress: Progress): void => void (signal.aborted || (this.progress = progress));
        const summary = await abortable(
          takeBackup({ ...this.#source, storage, signal, onProgress }, repository),
          signal,
        );
        release();
        await this.#noteSuccess();
        log.info(summary, "took a backup");
        return { ...summary, expired: await abortable(expireBackups(repository, retention, summary.name), signal) };
      } finally {
        ended.abort();
        release();
        this.progress = undefined;
      }
    });
  }

  async #noteSuccess(): Promise<void> {
    const now = Math.floor(Date.now() / 1000);
    await this.#source.cluster.membership.options.state.set("lastBackup", String(now));
    this.#lastSuccess.set(now);
  }
}
