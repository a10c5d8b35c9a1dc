import { setTimeout as sleep } from "node:timers/promises";
import type { MemberRole, Roster } from "../../../proto/succession.ts";
import { within } from "../../../runtime/abort.ts";
import type { HostServer } from "../../context/host/server.ts";
import { StandbyGate } from "../../context/host/standby-gate.ts";
import { hasServed } from "../../operations/backup/restore.ts";
import { startCoordinator, type CoordinatorOptions, type RunningCoordinator } from "../main.ts";
import { forgetCopy, promoteCopy } from "./follower.ts";

/** How long a handover waits, with everything still served, for the transactions that were open when it was asked. */
const LONG_TRANSACTIONS_MS = 30_000;
/** New clients may still arrive for a moment after they were diverted. */
const DIVERSION_MS = 300;
const LAST_TRANSACTIONS_MS = 1_000;
const STOP_WAIT_MS = 5_000;

/** A member's time as the cluster's coordinator, from one start to one stop. */
export class Leader {
  role: MemberRole = "starting";
  failure = "";
  isQuiet = false;
  readonly gate = new StandbyGate();
  /** While it runs. */
  host?: HostServer;
  readonly started: Promise<RunningCoordinator | undefined>;
  readonly #options: CoordinatorOptions;
  readonly #metricsBefore: ReadonlySet<string>;
  #handover = "";
  #stopping?: Promise<void>;

  /** `vacated` resolves once nothing else uses the folder. */
  constructor(options: CoordinatorOptions, roster: Roster, vacated: Promise<unknown>) {
    this.#options = options;
    this.#metricsBefore = new Set(options.metrics.getMetricsAsArray().map(({ name }) => name));
    this.gate.waitFor(roster.standby);
    this.started = this.#start(roster, vacated).catch((error: Error) => {
      [this.role, this.failure] = ["failed", error.message];
      this.#cleanUp();
      return undefined;
    });
  }

  get isStopping(): boolean {
    return this.#stopping !== undefined;
  }

  obey({ standby, handover }: Roster): void {
    this.gate.waitFor(standby);
    if (handover === this.#handover || this.role !== "leading") return;
    this.#handover = handover;
    this.isQuiet = false;
    if (handover === "asked") void this.#quieten();
    if (handover === "diverted") this.#stopping ??= this.#retire();
  }

  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  async #start(roster: Roster, vacated: Promise<unknown>): Promise<RunningCoordinator> {
    const { dataDirectory, log } = this.#options;
    await vacated;
    if (roster.hasServed && !hasServed(dataDirectory)) {
      throw new Error(`the cluster's catalog is missing in "${dataDirectory}": bring it back, or restore a backup`);
    }
    const running = await startCoordinator(this.#options, {
      isTakingOver: await promoteCopy(dataDirectory, log),
      confirmCommits: () => this.gate.confirm(),
      attach: (host) => this.gate.attach((this.host = host)),
    });
    await forgetCopy(dataDirectory).catch((error) => running.stop().then(() => Promise.reject(error)));
    this.role = "leading";
    log.info({ term: roster.term }, "leading");
    return running;
  }

  async #quieten(): Promise<void> {
    await (await this.started)?.outlastTransactions(LONG_TRANSACTIONS_MS);
    this.isQuiet = this.#handover === "asked";
  }

  async #retire(): Promise<void> {
    await sleep(DIVERSION_MS);
    await (await this.started)?.dismissClients(LAST_TRANSACTIONS_MS);
    await this.#stop();
    this.role = "retired";
  }

  async #stop(): Promise<void> {
    const stopped = this.started.then((running) => running?.stop());
    await within(STOP_WAIT_MS, stopped);
    // Work that waits for an absent standby ends only with the host.
    this.gate.close();
    await this.host?.stop();
    await within(STOP_WAIT_MS, stopped);
    this.#cleanUp();
  }

  #cleanUp(): void {
    const { metrics } = this.#options;
    this.gate.close();
    this.host = undefined;
    for (const { name } of metrics.getMetricsAsArray()) {
      if (!this.#metricsBefore.has(name)) metrics.removeSingleMetric(name);
    }
  }
}
