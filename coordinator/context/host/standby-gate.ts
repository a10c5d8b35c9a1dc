import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { SQLSTATE } from "../../../proto/errors.ts";
import { quoteIdentifier } from "../../../proto/quote.ts";
import type { MemberReport } from "../../../proto/succession.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { quoteConfiguration } from "../../../postgres/directory.ts";
import { handOver } from "../../../postgres/user.ts";
import { fatal } from "../../../postgres/wire/reports.ts";
import type { Backend } from "../../../postgres/backend.ts";
import { standbyConfigurationPath } from "./directory.ts";
import type { HostServer } from "./server.ts";
import { runScript } from "./system-session.ts";

/** Begins the name of every standby's copy, which is also its `application_name`. */
export const STANDBY_PREFIX = "standby_";

const STALL_MS = 3_000;
const LONGEST_POLL_MS = 50;

/** The snapshot changes whenever a transaction that wrote ends. The standby's columns are null while none follows. */
const PREPARE = pg`PREPARE positions AS
  SELECT pg_current_snapshot(), pg_current_wal_insert_lsn() - '0/0', pg_current_wal_flush_lsn() - '0/0', standby.*
  FROM (SELECT) LEFT JOIN (
    SELECT application_name, flush_lsn - '0/0', w.state = 'streaming'
    FROM pg_stat_get_wal_senders() w, pg_stat_get_activity(w.pid)
    WHERE flush_lsn IS NOT NULL AND starts_with(application_name, '${STANDBY_PREFIX}')
    ORDER BY backend_start DESC LIMIT 1) standby ON true`;

type Follower = Readonly<{ copy: string; flushed: bigint; isCaughtUp: boolean }>;
type Positions = Readonly<{ snapshot: string; inserted: bigint; flushed: bigint; follower?: Follower }>;

export type GateReport = Pick<MemberReport, "follower" | "isSynchronous" | "isStalled" | "lagBytes">;

/**
 * Holds back the news of a commit until the standby has it. PostgreSQL's own wait keeps others from seeing a commit too
 * soon, but it ends with a mere warning on a cancel, any role can turn it off, and a restart forgets it.
 */
export class StandbyGate {
  /** As of the last `probe`. */
  follower?: Follower;
  readonly #oneChange = pLimit(1);
  #host?: HostServer;
  #connection?: Promise<Backend>;
  #awaited = "";
  /** The copy that PostgreSQL itself has been told to wait for. */
  #configured = "";
  #changes = 0;
  #isSynchronous = false;
  /** All that it shows as committed is on the standby. */
  #confirmedSnapshot = "";
  #round: Promise<unknown> = Promise.resolve();
  #nextRound?: Promise<void>;
  #stuck?: Readonly<{ at: bigint | undefined; since: number }>;
  #isClosed = false;

  /** Resolves once the standby has all that the host shows, some of which may never have been sent. */
  async attach(host: HostServer): Promise<void> {
    this.#host = host;
    await this.#configure();
    await this.confirm();
  }

  /** Has commits wait for this copy from now on, or with "" for none. PostgreSQL hears of it with the next `probe`. */
  waitFor(copy: string): void {
    if (copy === this.#awaited) return;
    this.#awaited = copy;
    this.#changes++;
    [this.#isSynchronous, this.#confirmedSnapshot, this.#stuck] = [false, "", undefined];
  }

  /** Resolves once every commit so far is on the standby's disk or, while there is no standby, on the host's own. */
  confirm(): Promise<void> {
    // A round that is under way may have looked before the caller's commit.
    return (this.#nextRound ??= this.#round.then(() => {
      this.#nextRound = undefined;
      const round = this.#awaitStandby();
      this.#round = round.catch(() => undefined);
      return round;
    }));
  }

  /** Rejects, or hangs, if the host does. */
  async probe(): Promise<GateReport> {
    if (!this.#host) return { follower: "", isSynchronous: false, isStalled: false, lagBytes: 0 };
    await this.#configure();
    const { flushed, follower } = await this.#read();
    this.follower = follower;
    const at = follower?.copy === this.#awaited ? follower.flushed : undefined;
    if (this.#awaited === "" || (at !== undefined && at >= flushed)) this.#stuck = undefined;
    else if (!this.#stuck || this.#stuck.at !== at) this.#stuck = { at, since: performance.now() };
    if (this.#awaited !== "" && !this.#isSynchronous && !this.#nextRound) this.confirm().catch(() => undefined);
    return {
      follower: follower?.isCaughtUp ? follower.copy : "",
      isSynchronous: this.#isSynchronous,
      isStalled: this.#stuck !== undefined && performance.now() - this.#stuck.since >= STALL_MS,
      lagBytes: follower ? Math.max(0, Number(flushed - follower.flushed)) : 0,
    };
  }

  /** What still waits is never acknowledged. */
  close(): void {
    this.#isClosed = true;
    this.#disconnect();
  }

  #configure(): Promise<void> {
    return this.#oneChange(async () => {
      const copy = this.#awaited;
      if (!this.#host || this.#configured === copy) return;
      const path = standbyConfigurationPath(this.#host.directory);
      const line = `synchronous_standby_names = ${quoteConfiguration(copy && quoteIdentifier(copy))}\n`;
      // Emptying the file needs no room on the disk.
      await writeFile(path, copy && line);
      await handOver(path);
      await this.#run(pg`SELECT pg_reload_conf()`);
      this.#configured = copy;
    });
  }

  async #awaitStandby(): Promise<void> {
    let goal: Readonly<{ snapshot: string; position: bigint; changes: number }> | undefined;
    for (let pause = 1; ; pause = Math.min(pause * 1.2, LONGEST_POLL_MS)) {
      try {
        const changes = this.#changes;
        const { snapshot, inserted, flushed, follower } = await this.#read();
        if (changes !== this.#changes) continue;
        if (snapshot === this.#confirmedSnapshot) return;
        const durable = this.#awaited === "" ? flushed : follower?.copy === this.#awaited ? follower.flushed : -1n;
        const has = (position: bigint): boolean => durable >= position;
        if (has(inserted)) return this.#noteConfirmed(snapshot);
        if (goal?.changes !== changes) goal = { snapshot, position: await this.#flush(), changes };
        else if (has(goal.position)) return this.#noteConfirmed(goal.snapshot);
        else await sleep(pause);
      } catch {
        if (this.#isClosed) throw fatal(SQLSTATE.transactionResolutionUnknown, "the coordinator no longer leads");
        // The host may be restarting.
        goal = undefined;
        await sleep(LONGEST_POLL_MS);
      }
    }
  }

  #noteConfirmed(snapshot: string): void {
    this.#confirmedSnapshot = snapshot;
    this.#isSynchronous = this.#awaited !== "";
  }

  /** Only WAL that the host has flushed is sent. */
  async #flush(): Promise<bigint> {
    const [[position]] = await this.#run(pg`SELECT pg_logical_emit_message(false, 'damson', ''::text, true) - '0/0'`);
    return BigInt(position!);
  }

  async #read(): Promise<Positions> {
    const [[snapshot, inserted, flushed, copy, copyFlushed, isCaughtUp]] = await this.#run(pg`EXECUTE positions`);
    const follower = copy ? { copy, flushed: BigInt(copyFlushed!), isCaughtUp: isCaughtUp === "t" } : undefined;
    return { snapshot: snapshot!, inserted: BigInt(inserted!), flushed: BigInt(flushed!), follower };
  }

  async #run(sql: PgSql): ReturnType<typeof runScript> {
    if (this.#isClosed) throw new Error("the coordinator has stopped");
    const connection = (this.#connection ??= this.#connect());
    try {
      return await runScript(await connection, sql);
    } catch (error) {
      if (this.#connection === connection) this.#disconnect();
      throw error;
    }
  }

  async #connect(): Promise<Backend> {
    const backend = await this.#host!.connectAsSystem("postgres");
    await runScript(backend, PREPARE);
    return backend;
  }

  #disconnect(): void {
    this.#connection?.then((backend) => backend.close()).catch(() => undefined);
    this.#connection = undefined;
  }
}
