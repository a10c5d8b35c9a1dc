import pLimit from "p-limit";
import { SQLSTATE, toSqlError } from "../../proto/errors.ts";
import { duck, type DuckSql } from "../../proto/sql.ts";
import type { Database } from "./database.ts";
import type { Store } from "./store.ts";

/** The one table in a stripe's file. */
export const STRIPE_TABLE = "stripe";

const ATTACHED_AT_ONCE = 4;

/** `attached` gives the rows in the file. */
type Attachment = { readonly alias: DuckSql; readonly attached: Promise<number>; users: number };

/** Keeps recently used stripes attached, read-only. Each holds a descriptor and about 70 KB. */
export class AttachedStripes {
  readonly #database: Database;
  readonly #store: Store;
  readonly #capacity: number;
  /** From the least recently used to the most. */
  readonly #attachments = new Map<string, Attachment>();
  /** DuckDB refuses to attach a file whose detachment has not finished. */
  readonly #detaching = new Map<string, Promise<unknown>>();

  constructor(database: Database, store: Store, capacity: number) {
    this.#database = database;
    this.#store = store;
    this.#capacity = capacity;
  }

  /** Attaches several at a time, where one after the other would wait on the disk. `acquire` reports any failure. */
  async attachAhead(stripes: readonly Readonly<{ file: string }>[], signal: AbortSignal): Promise<void> {
    const missing = stripes.slice(0, this.#capacity).filter(({ file }) => !this.#attachments.has(file));
    if (missing.length < 2) return;
    const attach = async ({ file }: (typeof missing)[number]): Promise<void> => {
      if (!signal.aborted)
        await this.acquire(file).then(
          ({ release }) => release(),
          () => undefined,
        );
    };
    await pLimit(ATTACHED_AT_ONCE).map(missing, attach);
  }

  /** Gives the stripe's table, which stays attached until `release`. */
  async acquire(file: string): Promise<Readonly<{ table: DuckSql; rows: number; release(): Promise<void> }>> {
    const attachment = this.#attachments.get(file) ?? this.#attach(file);
    this.#attachments.delete(file);
    this.#attachments.set(file, attachment);
    attachment.users++;
    try {
      await attachment.attached;
    } catch (error) {
      if (this.#attachments.get(file) === attachment) this.#attachments.delete(file);
      throw error;
    }
    return {
      table: duck`${attachment.alias}.main.${STRIPE_TABLE}`,
      rows: await attachment.attached,
      release: async () => {
        attachment.users--;
        await this.#evict();
      },
    };
  }

  /** Lets go of a file that is about to be removed. A scan that is running survives this. */
  async detach(file: string): Promise<void> {
    const attachment = this.#attachments.get(file);
    if (!attachment) return;
    this.#attachments.delete(file);
    const detaching = attachment.attached.then(
      () => this.#database.run(duck`DETACH ${attachment.alias}`),
      () => undefined,
    );
    this.#detaching.set(file, detaching);
    await detaching.finally(() => this.#detaching.get(file) === detaching && this.#detaching.delete(file));
  }

  /** Forgets what was read of a file that has been replaced or repaired. */
  async detachIfUnused(file: string): Promise<void> {
    if (this.#attachments.get(file)?.users === 0) await this.detach(file);
  }

  #attach(file: string): Attachment {
    // Another query may be fetching the file, so after a failed ATTACH it is too late to learn that it was missing.
    this.#store.requireFile(file);
    const alias = this.#database.newAlias();
    const path = duck.literal(this.#store.pathOf(file));
    const attach = async (): Promise<number> => {
      await this.#detaching.get(file);
      try {
        const [[rows]] = await this.#database.run(duck`ATTACH ${path} AS ${alias} (TYPE duckdb, READ_ONLY);
          SELECT count(*) FROM ${alias}.main.${STRIPE_TABLE}`);
        return Number(rows);
      } catch (error) {
        await this.#database.run(duck`DETACH DATABASE IF EXISTS ${alias}`);
        this.#store.requireFile(file);
        const { code, message } = toSqlError(error);
        throw code === SQLSTATE.dataCorrupted ? this.#store.damaged(file, message) : error;
      }
    };
    return { alias, attached: attach(), users: 0 };
  }

  async #evict(): Promise<void> {
    const detaching: Promise<void>[] = [];
    for (const [file, { users }] of this.#attachments) {
      if (this.#attachments.size <= this.#capacity) break;
      if (users === 0) detaching.push(this.detach(file));
    }
    await Promise.all(detaching);
  }
}
