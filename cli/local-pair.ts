import { existsSync } from "node:fs";
import { readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { hasServed } from "../coordinator/operations/backup/restore.ts";
import { otherMember, RosterSchema, type Roster } from "../proto/succession.ts";
import { Authority } from "../runtime/authority.ts";
import { Door } from "../runtime/door.ts";
import { syncPath, writeDurably } from "../runtime/durable.ts";
import type { SupervisedProcess } from "./supervised-process.ts";

/** The members' processes and folders. They keep their names when the standby takes over. */
export const MEMBER_NAMES = ["coordinator", "standby"] as const;

/** While the data directory has this file, the cluster has a standby. */
const ROSTER_FILE = "roster.json";
const POLL_MS = 20;
const STANDBY_WAIT_MS = 30_000;

export type PairOptions = Readonly<{
  dataDirectory: string;
  listen: string;
  port: number;
  secret: string;
  /** Where the members' Succession services listen. */
  hostOf(member: number): string;
  log: Logger;
}>;

/** A coordinator and its standby on one machine. The supervisor owns their port, and hands each client to the leader. */
export class LocalPair {
  readonly processes: readonly SupervisedProcess[];
  port: number;
  readonly #options: PairOptions;
  readonly #door = new Door();
  #authority?: Authority;
  #listener?: Readonly<{ stop(): Promise<void> }>;
  #isStopped = false;

  constructor(processes: readonly SupervisedProcess[], options: PairOptions) {
    this.processes = processes;
    this.port = options.port;
    this.#options = options;
  }

  get roster(): Roster | undefined {
    return this.#authority?.roster;
  }

  get leader(): SupervisedProcess {
    return this.processes[this.roster?.leader ?? 0];
  }

  /** Resolves when the leader serves, and the standby is ready or has had its time. */
  async start(): Promise<void> {
    const { dataDirectory, secret, hostOf, log } = this.#options;
    const listener = (this.#listener = await this.#door.listen(this.#options, log));
    this.port = listener.port;
    await Promise.all(this.processes.map((member) => member.start()));
    if (this.#isStopped) throw new Error("the cluster was stopped");
    for (const member of this.processes) member.onExit = () => this.#divert();
    const authority = (this.#authority = new Authority({
      roster: await readRoster(dataDirectory),
      places: () => this.processes.map(({ port, isUp }, at) => ({ address: `${hostOf(at)}:${port}`, isGone: !isUp })),
      credentials: () => ({ secret }),
      record: (roster) => writeDurably(join(dataDirectory, ROSTER_FILE), `${JSON.stringify(roster)}\n`),
      onChange: (previous) => this.#follow(previous),
      log,
    }));
    await this.#until(() => authority.leader?.role === "leading");
    const deadline = performance.now() + STANDBY_WAIT_MS;
    await this.#until(() => this.roster!.isStandbyReady || performance.now() > deadline);
  }

  /** Resolves, with the new leader's name, once that serves. */
  async switchOver(): Promise<string> {
    const authority = this.#authority!;
    const { term, isStandbyReady } = this.roster!;
    if (!isStandbyReady) throw new Error("the standby is not ready to take over: try again once it is");
    authority.handOver(term);
    await this.#until(() => this.roster!.term > term || !this.roster!.isStandbyReady);
    if (this.roster!.term === term) {
      authority.handOver(undefined);
      throw new Error("the standby was lost before it took over");
    }
    await this.#until(() => authority.leader?.role === "leading");
    return this.leader.name;
  }

  /** The standby goes last, since the leader's last commits wait for it. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.all([this.#listener?.stop(), this.#authority?.stop()]);
    await this.leader.stop();
    await this.processes[otherMember(this.roster?.leader ?? 0)].stop();
  }

  #follow(previous: Roster | undefined): void {
    const hasFailedOver = previous && this.roster!.term > previous.term;
    // A frozen leader would keep its clients waiting.
    if (hasFailedOver && this.#authority!.sightings[previous.leader].isLost) this.processes[previous.leader].kill();
    this.#divert();
  }

  #divert(): void {
    const { leader } = this;
    const isServing =
      leader.isUp && this.#authority!.leader?.role === "leading" && this.roster!.handover !== "diverted";
    if (isServing) this.#door.open((socket) => leader.handOver(socket));
    else this.#door.close();
    this.#authority!.wake();
  }

  #mayFailOver(): boolean {
    const { leader, standby, isStandbyReady } = this.roster!;
    const { report } = this.#authority!.sightings[otherMember(leader)];
    return isStandbyReady && (!report || report.copy === standby);
  }

  async #until(isDone: () => boolean): Promise<void> {
    while (!isDone()) {
      const said = this.#authority!.leader;
      if (this.#isStopped) throw new Error("the cluster was stopped");
      if (said?.role === "failed" && !this.#mayFailOver()) throw new Error(said.failure);
      await sleep(POLL_MS);
    }
  }
}

/** Once asked for, the standby stays until it is declined. Then the leader's folder becomes the coordinator's. */
export async function storedStandby(dataDirectory: string, requested: boolean | undefined): Promise<boolean> {
  const roster = await readRoster(dataDirectory);
  if (requested !== false || !roster) return requested ?? roster !== undefined;
  const [first, second] = MEMBER_NAMES.map((name) => join(dataDirectory, name));
  const leader = [first, second][roster.leader];
  if (roster.hasServed && !hasServed(leader)) {
    throw new Error(
      `the leader's catalog is missing in "${leader}": start once with --standby, so that that takes over`,
    );
  }
  await forgetRoster(dataDirectory);
  await rm(leader === first ? second : first, { recursive: true, force: true });
  if (leader === second) await rename(second, first);
  await syncPath(dataDirectory);
  return false;
}

export async function forgetRoster(dataDirectory: string): Promise<void> {
  await rm(join(dataDirectory, ROSTER_FILE), { force: true });
  await syncPath(dataDirectory);
}

async function readRoster(dataDirectory: string): Promise<Roster | undefined> {
  const path = join(dataDirectory, ROSTER_FILE);
  if (!existsSync(path)) return undefined;
  const text = await readFile(path, "utf8");
  try {
    return RosterSchema.parse(JSON.parse(text));
  } catch {
    throw new Error(`"${path}" is damaged: remove it, and start with --standby`);
  }
}
