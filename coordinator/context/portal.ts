import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import { abortable, onAbort } from "../../runtime/abort.ts";
import { measureRows } from "../base/wire/rows.ts";
import type { Activity } from "./activity.ts";
import type { Execution } from "./session.ts";

/** Takes whole protocol messages. The sender waits for a returned promise. */
export type Sink = (messages: Buffer) => void | Promise<void>;

/** A statement with its parameters, which runs as far as its rows are asked for. */
export interface Portal {
  /** Sends at most `limit` rows. Resolves to the command tag, or to undefined if it stopped at the limit. */
  fetch(limit: number, sink: Sink): Promise<string | undefined>;
  close(): Promise<void>;
}

type Running = Readonly<{ current: Activity }>;

/** Reads an execution in steps. Between them its query stays open, held back by backpressure. */
export class ExecutionPortal implements Portal {
  readonly #session: Running;
  readonly #execution: Execution;
  readonly #rows: AsyncIterator<Buffer>;
  /** The statement that started the execution, to whose signal it listens. */
  readonly #owner: Activity;
  #unread: Buffer = Buffer.alloc(0);
  #state: "fresh" | "suspended" | "ended" | "closed" = "fresh";

  constructor(session: Running, execution: Execution) {
    this.#session = session;
    this.#execution = execution;
    this.#rows = execution.rows[Symbol.asyncIterator]();
    this.#owner = session.current;
  }

  async fetch(limit: number, sink: Sink): Promise<string | undefined> {
    if (this.#state === "closed") throw new SqlError(SQLSTATE.objectNotInPrerequisiteState, "portal cannot be run");
    const { signal } = this.#session.current;
    const unlink = onAbort(signal, () => this.#owner.abort(signal.reason));
    const isFirst = this.#state === "fresh";
    let sent = 0;
    try {
      while (sent < limit && (await this.#fill())) {
        signal.throwIfAborted();
        const takesAll = isFirst && limit === Infinity;
        const { count, end } = takesAll
          ? { count: 0, end: this.#unread.length }
          : measureRows(this.#unread, limit - sent);
        const busy = sink(this.#unread.subarray(0, end));
        this.#unread = this.#unread.subarray(end);
        sent += count;
        if (busy) await abortable(busy, signal);
      }
    } catch (error) {
      await this.close();
      throw error;
    } finally {
      unlink();
    }
    if (this.#state !== "ended") return void (this.#state = "suspended");
    // As in PostgreSQL, the tag counts the rows of the last step alone.
    return isFirst ? this.#execution.tag() : this.#execution.tag().replace(/ \d+$/, ` ${sent}`);
  }

  async close(): Promise<void> {
    if (this.#state === "ended" || this.#state === "closed") return;
    this.#state = "closed";
    if (this.#owner !== this.#session.current) {
      this.#owner.abort(new SqlError(SQLSTATE.queryCanceled, "the portal was closed"));
    }
    await this.#rows.return?.().catch(() => undefined);
  }

  async #fill(): Promise<boolean> {
    while (this.#unread.length === 0 && this.#state !== "ended") {
      const next = await this.#rows.next();
      if (next.done) this.#state = "ended";
      else this.#unread = next.value;
    }
    return this.#unread.length > 0;
  }
}
