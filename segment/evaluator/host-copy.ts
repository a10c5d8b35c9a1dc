// One life of an evaluator: a hot standby that is copied, used while it follows the host, and thrown away.
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";
import { BATCH_FOLDER } from "../../postgres/batches.ts";
import { findPostgres } from "../../postgres/binaries.ts";
import { copyHost, followingSettings, keepingWal } from "../../postgres/copy.ts";
import { Postmaster } from "../../postgres/postmaster.ts";
import { openHostLink, type HostLink } from "../../postgres/replication.ts";
import { handOver } from "../../postgres/user.ts";
import { onAbort } from "../../runtime/abort.ts";
import type { Credentials } from "../../runtime/grpc.ts";
import { Backends } from "./backends.ts";

/** A copy that takes longer has lost the WAL that it needs. */
const START_MILLISECONDS = 600_000;
const FOLLOWING_MARK = "following";

/** These win over the host's own configuration, which the copy otherwise keeps: it needs as many locks and backends. */
const SETTINGS = {
  shared_buffers: "16MB",
  work_mem: "32MB",
  huge_pages: "off",
  io_method: "sync",
  max_wal_size: "64MB",
  min_wal_size: "32MB",
  fsync: "off",
  restart_after_crash: "off",
  archive_mode: "off",
  logging_collector: "off",
  log_destination: "stderr",
  // Vacuum on the host would otherwise cancel any call that is running.
  hot_standby_feedback: "on",
  wal_receiver_status_interval: "1s",
  max_standby_streaming_delay: "1s",
  recovery_min_apply_delay: "0",
  recovery_target_timeline: "current",
  // A standby turns to this when its stream breaks, and ends on such a status. So it outlives neither host nor segment.
  restore_command: `test -e ${FOLLOWING_MARK} && exit 126; exit 1`,
};

export type CopyOptions = Credentials & Readonly<{ directory: string; follower: string; log: Logger }>;

export class HostCopy {
  readonly lease: string;
  /** Rejects if the copy cannot be made. */
  readonly started: Promise<Backends>;
  /** Set from the start of service to its end. */
  backends?: Backends;
  readonly #options: CopyOptions;
  readonly #controller = new AbortController();
  #link?: HostLink;
  #postmaster?: Postmaster;
  #stopping?: Promise<void>;

  /** Begins once `earlier`, the last use of the directory, is over. */
  constructor(
    options: CopyOptions,
    { address, lease }: Readonly<{ address: string; lease: string }>,
    earlier: Promise<unknown>,
  ) {
    this.#options = options;
    this.lease = lease;
    this.started = earlier.then(() => this.#start(address));
    this.started.catch(() => this.stop());
  }

  get hasEnded(): boolean {
    return this.#controller.signal.aborted;
  }

  stop(): Promise<void> {
    this.#controller.abort(new Error("the evaluator was stopped"));
    return (this.#stopping ??= this.#cleanUp().catch((err) =>
      this.#options.log.error({ err }, "could not remove the evaluator"),
    ));
  }

  async #start(address: string): Promise<Backends> {
    const { directory, follower, log } = this.#options;
    const { signal } = this.#controller;
    const timer = setTimeout(() => void this.stop(), START_MILLISECONDS).unref();
    try {
      const binaries = await findPostgres(log);
      const link = (this.#link = await openHostLink(address, this.#options, follower));
      const onEnd = (): void => {
        log.warn("the evaluator has ended, and will be copied anew when it is next needed");
        void this.stop();
      };
      const postmaster = new Postmaster(binaries, directory, log, {
        settings: { ...followingSettings(link), ...SETTINGS },
        onEnd,
      });
      this.#postmaster = postmaster;
      onAbort(signal, () => void Promise.allSettled([postmaster.stop(), link.close()]));
      await keepingWal(link, async () => {
        await copyHost(directory, { binaries, link, isDurable: false, signal });
        // Only this process and PostgreSQL can reach the socket, and the coordinator has checked the session's password.
        await writeFile(join(directory, "pg_hba.conf"), "local all all trust\n");
        await mkdir(join(directory, BATCH_FOLDER));
        await handOver(join(directory, BATCH_FOLDER));
        await postmaster.start();
        await writeFile(join(directory, FOLLOWING_MARK), "");
      });
      signal.throwIfAborted();
      log.debug("the evaluator is ready");
      return (this.backends = new Backends(postmaster.socketPath));
    } finally {
      clearTimeout(timer);
    }
  }

  async #cleanUp(): Promise<void> {
    await this.started.catch(() => undefined);
    this.backends?.close();
    this.backends = undefined;
    await this.#postmaster?.stop();
    await this.#link?.close();
    await rm(this.#options.directory, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** A copy is not made durable, so none that an earlier process left can be trusted. */
export async function removeLeftovers({ directory, log }: CopyOptions): Promise<void> {
  if (!existsSync(directory)) return;
  await new Postmaster("", directory, log).endOrphan();
  await rm(directory, { recursive: true, force: true, maxRetries: 5 });
}
