// A coordinator that has a standby, or is one.
import { existsSync } from "node:fs";
import { mkdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { Gauge } from "prom-client";
import { findPostgres } from "../../../postgres/binaries.ts";
import { checkSettings } from "../../../postgres/directory.ts";
import { replicationService } from "../../../postgres/replication.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { StandbyPlace__Output } from "../../../proto/generated/damson/v1/StandbyPlace.ts";
import type { SuccessionHandlers } from "../../../proto/generated/damson/v1/Succession.ts";
import { Succession } from "../../../proto/services.ts";
import { otherMember, type MemberReport, type Roster } from "../../../proto/succession.ts";
import { writeDurably } from "../../../runtime/durable.ts";
import { listen, replying } from "../../../runtime/grpc.ts";
import type { CoordinatorDescription } from "../../context/cluster.ts";
import { SYSTEM_ROLE } from "../../context/host/directory.ts";
import type { GateReport } from "../../context/host/standby-gate.ts";
import { readServerSettings } from "../../context/settings/server.ts";
import { hasServed } from "../../operations/backup/restore.ts";
import type { CoordinatorOptions } from "../main.ts";
import { listCarried, readCarried } from "./carried-files.ts";
import { Follower, storedCopy } from "./follower.ts";
import { Leader } from "./leader.ts";

const APPOINTMENT_FILE = "appointment.json";

/** After this a member goes by its last appointment, so that pods restart while no operator runs. */
const AUTHORITY_WAIT_MS = 3_000;
const RETRY_MS = 2_000;
const NOT_LEADING: GateReport = { follower: "", isSynchronous: false, isStalled: false, lagBytes: 0 };

type Appointment = Readonly<{ roster: Roster; partner: string }>;

export type MemberOptions = CoordinatorOptions &
  Readonly<{
    member: number;
    successionPort: number;
    /** Must end the process at once. */
    onFatal(reason: string): void;
  }>;

/** Starts one of two coordinators, which leads or stands by as the authority says. Gives its Succession port. */
export async function startMember(options: MemberOptions): Promise<Readonly<{ port: number; stop(): Promise<void> }>> {
  const { dataDirectory, internalHost: host, successionPort: port } = options;
  // A standby must not find out only when it takes over.
  await checkSettings(await findPostgres(options.log), readServerSettings(options.settings).host);
  await mkdir(dataDirectory, { recursive: true, mode: 0o700 });
  const path = join(dataDirectory, APPOINTMENT_FILE);
  const member = new Member(options, existsSync(path) ? JSON.parse(await readFile(path, "utf8")) : undefined);
  const handlers: SuccessionHandlers = {
    Appoint: replying(async ({ request: { roster, partner, member: callee } }) => {
      if (callee !== options.member) throw new Error(`the address of coordinator ${callee} is the other's`);
      if (roster) await member.appoint({ roster, partner });
      return member.report();
    }),
    ListCarried: replying(async ({ request }) => {
      const follower = member.meetStandby(request).gate.follower;
      return { files: await listCarried(dataDirectory), follower: follower?.copy, isCaughtUp: follower?.isCaughtUp };
    }),
    ReadCarried: replying(async ({ request }) => ({
      content: await readCarried(dataDirectory, request.path, request.offset),
    })),
  };
  const replication = replicationService(() => member.hostSocket, SYSTEM_ROLE);
  const listener = await listen({ ...options, host, port }, [[Succession.service, handlers], replication]);
  return { port: listener.port, stop: () => member.stop().finally(() => listener.stop()) };
}

/** For a folder that runs without a standby, since its roster no longer holds. */
export async function forgetAppointment(dataDirectory: string): Promise<void> {
  await rm(join(dataDirectory, APPOINTMENT_FILE), { force: true });
}

class Member {
  readonly #options: MemberOptions;
  readonly #path: string;
  readonly #oneChange = pLimit(1);
  #appointment?: Appointment;
  #leader?: Leader;
  #follower?: Follower;
  /** The roster that it last acted on. */
  #acted?: Roster;
  #standby?: StandbyPlace__Output;
  #lastReport = NOT_LEADING;
  #isStopped = false;

  constructor(options: MemberOptions, stored: Appointment | undefined) {
    this.#options = options;
    this.#path = join(options.dataDirectory, APPOINTMENT_FILE);
    this.#appointment = stored;
    this.#registerMetrics();
    // Whatever is recorded now, it can commit only with a standby that has not been promoted.
    void sleep(AUTHORITY_WAIT_MS, undefined, { ref: false }).then(() => this.#oneChange(() => this.#takeUpRole()));
  }

  get hostSocket(): string | undefined {
    return this.#leader?.host?.socketPath;
  }

  appoint(given: Appointment): Promise<void> {
    return this.#oneChange(async () => {
      const held = this.#appointment;
      if (held && !existsSync(this.#path)) return this.#die(`"${this.#options.dataDirectory}" has been removed`);
      if (held && given.roster.version < held.roster.version) return;
      const appointment = { ...given, partner: given.partner || (held?.partner ?? "") };
      if (appointment.roster.version !== held?.roster.version || appointment.partner !== held.partner) {
        await writeDurably(this.#path, JSON.stringify(appointment)).catch((error) => {
          // On a full disk, forgetting that a standby was given up only makes a restart wait for it again.
          if (given.roster.standby !== "" || given.roster.term !== held?.roster.term) throw error;
        });
      }
      this.#appointment = appointment;
      await this.#takeUpRole();
    });
  }

  async report(): Promise<MemberReport> {
    // The probe must be of the roster that is reported.
    const [roster, leader, follower] = [this.#appointment?.roster, this.#leader, this.#follower];
    const isServing = leader?.host !== undefined && !leader.isStopping;
    const gate = (this.#lastReport = isServing ? await leader.gate.probe() : NOT_LEADING);
    return {
      ...gate,
      roster,
      role: leader?.role ?? (follower ? "following" : "waiting"),
      failure: (leader ?? follower)?.failure ?? "",
      hasCatalog: hasServed(this.#options.dataDirectory),
      copy: follower?.copy ?? "",
      isQuiet: leader?.isQuiet ?? false,
    };
  }

  meetStandby(place: StandbyPlace__Output): Leader {
    if (this.#leader?.role !== "leading" && this.#leader?.role !== "retired") {
      throw new SqlError(SQLSTATE.cannotConnectNow, "the leader is not serving");
    }
    this.#standby = place;
    return this.#leader;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.all([this.#leader?.stop(), this.#follower?.stop()]);
  }

  async #takeUpRole(): Promise<void> {
    if (!this.#appointment || this.#isStopped) return;
    const { roster } = this.#appointment;
    const leader = this.#leader;
    const isNewTerm = roster.term !== this.#acted?.term;
    const isOver = leader?.role === "retired" || leader?.role === "failed";
    if (leader && !isOver && isNewTerm) return this.#die("another coordinator has taken over");
    if (roster.leader !== this.#options.member) {
      if (!this.#follower || isNewTerm) await this.#follow(roster);
    } else if (!leader || isNewTerm || (leader.role === "retired" && !roster.handover)) {
      this.#lead(roster);
    } else leader.obey(roster);
    this.#acted = roster;
  }

  #lead(roster: Roster): void {
    const follower = this.#follower;
    const wasPlanned = this.#acted?.handover === "diverted";
    const vacate = async (): Promise<void> => {
      await follower?.stop(true);
      if (wasPlanned) await follower?.fetchLastFiles().catch(() => undefined);
    };
    const leader = new Leader({ ...this.#options, describeCoordinators: () => this.#describe() }, roster, vacate());
    [this.#leader, this.#follower] = [leader, undefined];
    void leader.started.then(async (running) => {
      if (running) return;
      this.#options.log.error({ reason: leader.failure }, "could not lead");
      await sleep(RETRY_MS);
      await this.#oneChange(() => this.#leader === leader && !this.#isStopped && this.#lead(this.#appointment!.roster));
    });
  }

  async #follow({ term }: Roster): Promise<void> {
    await this.#follower?.stop();
    const copy = await storedCopy(this.#options.dataDirectory, term);
    const leader = (): string => this.#appointment!.partner;
    const awaited = (): string => this.#appointment!.roster.standby;
    this.#follower = new Follower({ ...this.#options, term, leader, awaited }, copy);
    this.#leader = undefined;
  }

  /** Its clients must lose their connections, and nothing of it may linger, so it starts afresh. */
  async #die(reason: string): Promise<void> {
    this.#isStopped = true;
    this.#options.door.close();
    this.#leader?.gate.close();
    await Promise.all([this.#leader?.host?.stop(true), this.#follower?.stop()]).finally(() =>
      this.#options.onFatal(reason),
    );
  }

  #describe(): CoordinatorDescription {
    const { member } = this.#options;
    return {
      member,
      standby: {
        member: otherMember(member),
        host: this.#standby?.hostname ?? null,
        dataDirectory: this.#standby?.dataDirectory ?? null,
        isUp: this.#leader?.gate.follower !== undefined,
        isReady: this.#appointment!.roster.isStandbyReady,
      },
    };
  }

  #registerMetrics(): void {
    const gauge = (name: string, help: string, read: () => number | boolean | undefined): Gauge =>
      new Gauge({
        name,
        help,
        registers: [this.#options.metrics],
        collect() {
          const value = read();
          if (value === undefined) this.remove();
          else this.set(Number(value));
        },
      });
    const asLeader = <T>(value: T): T | undefined => (this.#leader?.role === "leading" ? value : undefined);
    gauge("damson_coordinator_leader", "Whether this coordinator leads.", () => asLeader(true) ?? false);
    gauge("damson_coordinator_term", "Grows by one with each takeover.", () => this.#appointment?.roster.term);
    gauge("damson_standby_ready", "Whether the standby has every acknowledged commit, and may take over.", () =>
      asLeader(this.#appointment?.roster.isStandbyReady),
    );
    gauge("damson_standby_lag_bytes", "WAL that the leader has flushed and a following standby has not.", () =>
      asLeader(this.#lastReport.lagBytes),
    );
  }
}
