import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Appointment } from "../proto/generated/damson/v1/Appointment.ts";
import type { MemberReport__Output } from "../proto/generated/damson/v1/MemberReport.ts";
import type { SuccessionClient } from "../proto/generated/damson/v1/Succession.ts";
import { Succession } from "../proto/services.ts";
import { MEMBERS, otherMember, type MemberReport, type Roster } from "../proto/succession.ts";
import { deferred, within } from "./abort.ts";
import { dial, request, type Credentials } from "./grpc.ts";
import { nextRoster, type Sighting } from "./next-roster.ts";

const PAUSE_MS = { settled: 500, changing: 50 };
/** How long a round waits for an answer. One that comes later counts in a later round. */
const ROUND_MS = 250;
const CALL_MS = 3_000;
/** Of the time in which the authority itself ran, so that its own pause is nobody's death. */
const SILENCE_MS = 6_000;

/** `address` is of the member's Succession service. `isGone` is for one that is known not to run. */
export type MemberPlace = Readonly<{ address?: string; isGone: boolean }>;

export type AuthorityOptions = Readonly<{
  roster: Roster | undefined;
  places(): readonly MemberPlace[];
  credentials(): Credentials;
  /** Must be durable, and must fail if another authority has recorded anything since. */
  record(roster: Roster): Promise<void>;
  /** After each round that has changed the roster or a member's role, before the members hear of it. */
  onChange(previous: Roster | undefined): void | Promise<void>;
  log: Logger;
}>;

/** One member as the authority knows it. */
class Line {
  report?: MemberReport;
  silentMs = 0;
  #open?: Readonly<{ address: string; client: SuccessionClient }>;
  #call?: Promise<void>;

  /** At most one call is under way. */
  call(address: string, credentials: Credentials, appointment: Appointment): Promise<void> {
    if (this.#open?.address !== address) this.close();
    const line = (this.#open ??= { address, client: dial(Succession, address, credentials) });
    const deadline = Date.now() + CALL_MS;
    const finish = (report?: MemberReport): void => {
      if (this.#open !== line) return;
      [this.report, this.#call] = [report, undefined];
      if (report) this.silentMs = 0;
      else this.close();
    };
    return (this.#call ??= request<MemberReport__Output>((done) =>
      line.client.appoint(appointment, { deadline }, done),
    ).then(finish, () => finish()));
  }

  close(): void {
    this.#open?.client.close();
    this.#open = this.#call = this.report = undefined;
  }
}

/** The one that promotes: `damson start` for its processes, and the leading operator for its pods. */
export class Authority {
  roster: Roster | undefined;
  sightings: readonly Sighting[] = MEMBERS.map(() => ({ isLost: false }));
  readonly #options: AuthorityOptions;
  readonly #lines = MEMBERS.map(() => new Line());
  readonly #running: Promise<void>;
  #handoverTerm?: number;
  #alarm = deferred();
  #isStopped = false;

  constructor(options: AuthorityOptions) {
    this.#options = options;
    this.roster = options.roster;
    this.#running = this.#run();
  }

  /** What the leader last said, if it answers. */
  get leader(): MemberReport | undefined {
    return this.roster && this.sightings[this.roster.leader].report;
  }

  /** Has the standby take over from the leader of this term, as soon as it is ready. Undefined withdraws the wish. */
  handOver(term: number | undefined): void {
    this.#handoverTerm = term;
    this.wake();
  }

  /** Starts the next round at once. */
  wake(): void {
    this.#alarm.resolve();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    this.wake();
    await this.#running;
    for (const line of this.#lines) line.close();
  }

  async #run(): Promise<void> {
    for (let pause = 0; !this.#isStopped;) {
      this.#alarm = deferred();
      const hasChanged = await this.#round(pause).catch(async (err) => {
        this.#options.log.warn({ err }, "could not record which coordinator leads");
        await sleep(PAUSE_MS.settled);
      });
      const isJoining = this.roster?.standby && !this.roster.isStandbyReady;
      const isSettled = this.leader?.role === "leading" && !this.roster!.handover && !isJoining;
      pause = hasChanged ? 0 : PAUSE_MS[isSettled ? "settled" : "changing"];
      await within(pause, this.#alarm.promise);
    }
  }

  async #round(pause: number): Promise<boolean> {
    const { record, onChange, log } = this.#options;
    const [previous, before] = [this.roster, this.sightings];
    this.sightings = await this.#ask(pause);
    if (this.#isStopped) return false;
    const mayHandOver = previous !== undefined && previous.term === this.#handoverTerm;
    const next = nextRoster(previous, this.sightings, { mayHandOver, now: Date.now() });
    if (next && next !== previous) {
      await record(next);
      this.roster = next;
      const news = describeChange(previous, next);
      if (news) log[news.isWarning ? "warn" : "info"]({ term: next.term, leader: next.leader }, news.message);
    }
    const hasNewRole = this.sightings.some(({ report }, member) => report?.role !== before[member].report?.role);
    if (next !== previous || hasNewRole) await onChange(previous);
    return next !== previous;
  }

  async #ask(pause: number): Promise<Sighting[]> {
    const places = this.#options.places();
    const started = performance.now();
    const calls = this.#lines.map((line, member) => {
      const { address } = places[member];
      if (!address) return line.close();
      const partner = places[otherMember(member)].address;
      return line.call(address, this.#options.credentials(), { roster: this.roster, partner, member });
    });
    await within(ROUND_MS, Promise.all(calls));
    const elapsed = pause + Math.min(performance.now() - started, ROUND_MS);
    return this.#lines.map((line, member) => {
      line.silentMs += elapsed;
      const isLost = places[member].isGone || line.silentMs >= SILENCE_MS;
      return { report: isLost ? undefined : line.report, isLost };
    });
  }
}

export type RosterNews = Readonly<{ reason: string; message: string; isWarning: boolean }>;

/** What a person wants to hear of a change, if anything. */
export function describeChange(previous: Roster | undefined, next: Roster): RosterNews | undefined {
  const [leader, other] = [next.leader, otherMember(next.leader)];
  if (previous && next.term > previous.term) {
    return previous.handover === "diverted"
      ? { reason: "SwitchedOver", message: `coordinator ${leader} takes over, as planned`, isWarning: false }
      : { reason: "FailedOver", message: `coordinator ${other} is lost, and ${leader} takes over`, isWarning: true };
  }
  if (next.isStandbyReady === (previous?.isStandbyReady ?? false)) return undefined;
  return next.isStandbyReady
    ? { reason: "StandbyReady", message: `coordinator ${other} is ready to take over`, isWarning: false }
    : { reason: "StandbyLost", message: `commits go on without the standby, coordinator ${other}`, isWarning: true };
}
