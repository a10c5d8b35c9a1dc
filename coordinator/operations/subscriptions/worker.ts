// Keeps one subscription in step, and starts again from its stored position after any error.
import { setTimeout as sleep } from "node:timers/promises";
import { SqlError, SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import type { Services, Session } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import * as catalog from "../../data/subscriptions/catalog.ts";
import { ChangeStream, type StreamMessage } from "../../data/subscriptions/change-stream.ts";
import { parseLsn, printLsn, type Lsn } from "../../data/subscriptions/lsn.ts";
import { readSlotPosition } from "../../data/subscriptions/published.ts";
import { withPublisher, type Publisher } from "../../data/subscriptions/publisher.ts";
import { Batch } from "./batch.ts";
import { NeedsCopy } from "./shapes.ts";

/** A batch ends at the first commit after this long, which bounds both the lag and the rate of Damson's commits. */
const BATCH_MS = 400;
/** Changes are written once so many wait, also in the middle of one of the publisher's transactions. */
const MOST_WAITING = { changes: 50_000, bytes: 16 * 2 ** 20 };
/** How often a position that only other databases' or tables' commits have moved is stored, which frees the publisher's log. */
const IDLE_STORE_MS = 10_000;
const RETRY_MS = { first: 500, most: 30_000 };

export type Followed = Readonly<{ oid: number; name: string; database: string }>;

export class Worker {
  readonly followed: Followed;
  state: "starting" | "copying" | "streaming" | "stopped" = "starting";
  error?: string;
  changes = 0;
  stream?: ChangeStream;
  applied?: Readonly<{ position: Lsn; at: Date }>;
  readonly ended: Promise<void>;
  readonly #services: Pick<Services, "withSession" | "log">;
  readonly #stopping = new AbortController();
  /** The time of the oldest commit that may not have been applied. */
  #behindSince?: number = Date.now();
  /** Just past the commit of the publisher's latest transaction that was begun here. An error shows until it is passed. */
  #lastCommit: Lsn = 0n;
  #retryMs = RETRY_MS.first;

  constructor(services: Pick<Services, "withSession" | "log">, followed: Followed) {
    this.#services = services;
    this.followed = followed;
    this.ended = this.#run();
  }

  get lagSeconds(): number {
    return Math.max(0, Date.now() - (this.#behindSince ?? Infinity)) / 1000;
  }

  stop(): Promise<void> {
    this.#stopping.abort(new SqlError(SQLSTATE.queryCanceled, "the subscription was stopped"));
    return this.ended;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    const { oid } = this.followed;
    while (!signal.aborted) {
      let subscription: catalog.Subscription | undefined;
      try {
        const read = (subscription = await this.#transact((session) => catalog.readSubscription(session, { oid })));
        if (!read?.isEnabled) return;
        await withPublisher(read, signal, (publisher) => this.#follow(read, publisher));
      } catch (error) {
        if (signal.aborted) return;
        await this.#recover(error, subscription).catch(() => undefined);
        await sleep(this.#retryMs, undefined, { signal }).catch(() => undefined);
        this.#retryMs = Math.min(2 * this.#retryMs, RETRY_MS.most);
      }
    }
  }

  async #recover(thrown: unknown, subscription?: catalog.Subscription): Promise<void> {
    const { oid, name, database } = this.followed;
    this.#behindSince ??= this.stream?.heardAt.getTime();
    if (thrown instanceof NeedsCopy) {
      this.#services.log.info({ database, subscription: name }, thrown.message);
      return this.#transact((session) => catalog.markCopied(session, oid, thrown.table, false));
    }
    const { code, message, fields } = toSqlError(thrown);
    const error = [message, fields.detail, fields.context, fields.hint].filter(Boolean).join("\n");
    if (error !== this.error)
      this.#services.log.warn({ database, subscription: name, code }, `a subscription stopped: ${message}`);
    [this.state, this.error] = ["stopped", error];
    const passes = /^(08|40|57|58)/.test(code);
    if (subscription?.disablesOnError && !passes) await this.#transact((session) => catalog.disable(session, oid));
  }

  async #follow(subscription: catalog.Subscription, publisher: Publisher): Promise<never> {
    const { oid, publications, origin } = subscription;
    const slot = subscription.slot!;
    const kept = await readSlotPosition(publisher, slot);
    this.stream = undefined;
    const open = (from: Lsn): ChangeStream =>
      (this.stream = new ChangeStream(publisher, { slot, publications, origin }, from));
    let position = await this.#transact(async (session) => {
      const stored = (await catalog.readPosition(session, oid)) ?? kept;
      const batch = await Batch.begin(session, oid);
      if (this.state !== "stopped") this.state = "copying";
      const copied = await batch.copy(publisher);
      if (!copied?.isAll && kept > stored) throw lostChanges(slot, stored, kept);
      const from = copied?.isAll ? copied.point : stored;
      // The stream opens after the commit, since it confirms the position that it starts from.
      if (copied?.isAll || !copied) return catalog.storePosition(session, oid, from).then(() => from);
      // Readers must not see the new tables ahead of the others.
      return this.#fill(session, batch, open(from), from, copied.point);
    });

    const stream = this.stream ?? open(position);
    for (let seen = position; ;) {
      this.applied = { position, at: new Date() };
      stream.confirm(position);
      let first: StreamMessage;
      do {
        first = (await stream.next(Infinity))!;
        if (first.tag !== "progress" || first.lsn < seen) continue;
        seen = first.lsn;
        if (seen < this.#lastCommit) continue;
        this.#behindSince = undefined;
        this.#succeed();
      } while (first.tag !== "begin" && (seen === position || Date.now() - this.applied.at.getTime() < IDLE_STORE_MS));
      seen = position = await this.#transact(async (session) => {
        if (first.tag === "begin")
          return this.#fill(session, await Batch.begin(session, oid), stream, seen, seen, first);
        return catalog.storePosition(session, oid, seen).then(() => seen);
      });
      this.#succeed();
    }
  }

  /** Applies whole transactions of the publisher's, at least up to `least`, and stores the position after them. */
  async #fill(
    session: WithHost,
    batch: Batch,
    stream: ChangeStream,
    from: Lsn,
    least: Lsn,
    first?: StreamMessage,
  ): Promise<Lsn> {
    const deadline = Date.now() + BATCH_MS;
    let position = from;
    let commit: Lsn | undefined;
    let flushed = { changes: this.changes, bytes: stream.bytes };
    let isOldest = true;
    for (let message = first ?? (await stream.next(Infinity)); message;) {
      if (message.tag === "begin") {
        commit = parseLsn(message.commitLsn!);
        this.#lastCommit = commit + 1n;
        if (isOldest) this.#behindSince = Number(message.commitTime) / 1000;
        isOldest = false;
      } else if (message.tag === "commit") {
        [position, commit] = [parseLsn(message.commitEndLsn!), undefined];
      } else if (message.tag === "progress") {
        if (commit === undefined && message.lsn > position) position = message.lsn;
      } else if (
        message.tag === "insert" ||
        message.tag === "update" ||
        message.tag === "delete" ||
        message.tag === "truncate"
      ) {
        await batch.take(message, commit!);
        this.changes++;
      }
      if (
        this.changes - flushed.changes >= MOST_WAITING.changes ||
        stream.bytes - flushed.bytes >= MOST_WAITING.bytes
      ) {
        await batch.flush();
        flushed = { changes: this.changes, bytes: stream.bytes };
      }
      const mayEnd = commit === undefined && position >= least;
      if (mayEnd && Date.now() >= deadline) break;
      message = await stream.next(mayEnd ? deadline - Date.now() : Infinity);
    }
    await batch.flush();
    await catalog.storePosition(session, this.followed.oid, position);
    return position;
  }

  #succeed(): void {
    [this.state, this.error, this.#retryMs] = ["streaming", undefined, RETRY_MS.first];
  }

  #transact<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.#services.withSession(this.followed.database, work, this.#stopping.signal);
  }
}

function lostChanges(slot: string, stored: Lsn, kept: Lsn): SqlError {
  return new SqlError(
    SQLSTATE.objectNotInPrerequisiteState,
    `replication slot "${slot}" has moved on to ${printLsn(kept)}, and the tables are as of ${printLsn(stored)}`,
    {
      hint: "The cluster was restored, or another reader used the slot. Drop the subscription, empty its tables and subscribe again.",
    },
  );
}
