// One transaction of Damson's, which takes whole transactions of the publisher.
import type { Pgoutput } from "pg-logical-replication";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { actAs } from "../../context/act-as.ts";
import type { Session } from "../../context/session.ts";
import { quoteName } from "../../data/catalog/names.ts";
import * as catalog from "../../data/subscriptions/catalog.ts";
import type { Lsn } from "../../data/subscriptions/lsn.ts";
import * as published from "../../data/subscriptions/published.ts";
import { withPublisher, type Publisher } from "../../data/subscriptions/publisher.ts";
import { applyChanges, copyStatement, type Target } from "./apply.ts";
import { NetChanges } from "./net-changes.ts";
import { followShape, mismatch, NeedsCopy, prepareForCopy, shapeOf } from "./shapes.ts";

export type Change = Extract<Pgoutput.Message, { tag: "insert" | "update" | "delete" | "truncate" }>;

type Relation = Pgoutput.MessageRelation;
type Pending = Readonly<{ target: Target; changes: NetChanges }>;

/** Foreign keys were checked on the publisher, and a row that is replaced must not cascade. No policy may hide a row. */
const SETTINGS = pg`SELECT set_config('session_replication_role', 'replica', true), set_config('row_security', 'off', true),
  set_config('synchronous_commit', 'on', true), set_config('extra_float_digits', '3', true),
  set_config('DateStyle', 'ISO', true), set_config('IntervalStyle', 'postgres', true)`;

export class Batch {
  readonly #session: Session;
  readonly #subscription: catalog.Subscription;
  #tables: catalog.SubscribedTable[];
  /** The publisher sends a relation anew whenever it may have changed. Null for one that is not subscribed. */
  readonly #pending = new Map<Relation, Pending | null>();
  /** The tables that this batch copied hold every commit before this. */
  #copied?: Readonly<{ point: Lsn; names: ReadonlySet<string> }>;

  private constructor(session: Session, subscription: catalog.Subscription, tables: catalog.SubscribedTable[]) {
    this.#session = session;
    this.#subscription = subscription;
    this.#tables = tables;
  }

  static async begin(session: Session, oid: number): Promise<Batch> {
    await session.host.query(SETTINGS);
    return new Batch(
      session,
      (await catalog.readSubscription(session, { oid }))!,
      await catalog.readTables(session, oid),
    );
  }

  /** Copies the tables that wait for it. Says as of when, and whether others have yet to be brought that far. */
  async copy(publisher: Publisher): Promise<Readonly<{ point: Lsn; isAll: boolean }> | undefined> {
    const [session, { oid, publications }] = [this.#session, this.#subscription];
    const waiting = this.#tables.filter(({ isCopied }) => !isCopied);
    if (waiting.length === 0) return undefined;
    return published.withSnapshot(publisher, async (point) => {
      const sources = new Map(
        (await published.listPublished(publisher, publications)).map((table) => [quoteName(table), table]),
      );
      for (const table of waiting) {
        const from = sources.get(quoteName(table));
        if (!from)
          throw mismatch(table, "it is no longer published", "Run ALTER SUBSCRIPTION ... REFRESH PUBLICATION.");
        await this.#asOwner(table, async () => {
          await prepareForCopy(session, table, from);
          const columns = from.columns.map(({ name }) => name);
          await session.load(copyStatement(table, columns), published.readPublished(publisher, from));
        });
        await catalog.storeShape(session, oid, table.oid, shapeOf(from));
        await catalog.markCopied(session, oid, table.oid, true);
      }
      this.#tables = await catalog.readTables(session, oid);
      this.#copied = { point, names: new Set(waiting.map(quoteName)) };
      return { point, isAll: waiting.length === this.#tables.length };
    });
  }

  async take(change: Change, commit: Lsn): Promise<void> {
    if (commit === this.#subscription.skipped) return;
    if (change.tag === "truncate") return this.#truncate(change.relations.filter((one) => !this.#holds(one, commit)));
    if (this.#holds(change.relation, commit)) return;
    if (!this.#pending.has(change.relation)) await this.#meet(change.relation);
    const changes = this.#pending.get(change.relation)?.changes;
    if (change.tag === "insert") changes?.insert(change.new);
    else if (change.tag === "update") changes?.update(change.old ?? change.key ?? change.new, change.new);
    else changes?.delete((change.old ?? change.key)!);
  }

  async flush(isDue: (table: catalog.SubscribedTable) => boolean = () => true): Promise<void> {
    for (const [relation, pending] of this.#pending) {
      if (!pending || !isDue(pending.target.table)) continue;
      this.#pending.delete(relation);
      await this.#asOwner(pending.target.table, () => applyChanges(this.#session, pending.target, pending.changes));
    }
  }

  #holds(relation: Relation, commit: Lsn): boolean {
    return this.#copied !== undefined && commit < this.#copied.point && this.#copied.names.has(quoteName(relation));
  }

  async #truncate(relations: readonly Relation[]): Promise<void> {
    await this.flush();
    for (const table of relations.map((relation) => this.#find(relation))) {
      // TRUNCATE would keep readers waiting until the batch commits, and show older snapshots an empty table.
      if (table) await this.#asOwner(table, () => this.#session.run(pg`DELETE FROM ${quoteName(table)}`));
    }
  }

  #find({ schema, name, relationOid }: Relation): catalog.SubscribedTable | undefined {
    const named = this.#tables.find((table) => table.schema === schema && table.name === name);
    const renamed = this.#tables.find(({ shape }) => shape?.oid === relationOid >>> 0);
    if (renamed && renamed !== named) {
      throw mismatch(renamed, `the publisher calls it ${quoteName({ schema, name })}`, "Rename it here too.");
    }
    if (named?.shape && !renamed) throw new NeedsCopy(named);
    return named;
  }

  async #meet(relation: Relation): Promise<void> {
    const found = this.#find(relation);
    if (!found) return void this.#pending.set(relation, null);
    await this.flush(({ oid }) => oid === found.oid);
    const table = await this.#follow(found, relation);
    const columns = relation.columns.map(({ name }) => name);
    const missing = columns.find((name) => !table.columns.some((column) => column.name === name));
    if (missing) throw mismatch(table, `it has no column "${missing}" that can be written`, "Add the column.");
    const isFull = relation.replicaIdentity === "full";
    const usesOwnKey =
      isFull && table.primaryKey.length > 0 && table.primaryKey.every((name) => columns.includes(name));
    const key = usesOwnKey ? table.primaryKey : relation.keyColumns;
    const target = { table, published: columns, key, isKeyUnique: usesOwnKey || !isFull };
    this.#pending.set(relation, { target, changes: new NetChanges(relation.keyColumns) });
  }

  async #follow(table: catalog.SubscribedTable, relation: Relation): Promise<catalog.SubscribedTable> {
    const [session, subscription] = [this.#session, this.#subscription];
    const types = relation.columns.map(({ name, typeOid, typeMod }) => [name, `${typeOid >>> 0}/${typeMod}`] as const);
    const { shape: before } = table;
    if (JSON.stringify(before?.types) === JSON.stringify(types)) return table;
    const describe = (): Promise<published.PublishedTable | undefined> =>
      withPublisher(subscription, session.current.signal, async (publisher) =>
        (await published.listPublished(publisher, subscription.publications)).find(
          ({ oid }) => oid === relation.relationOid >>> 0,
        ),
      );
    const shape = before
      ? await this.#asOwner(table, () => followShape(session, table, before, types, describe))
      : {
          file: null,
          lastColumn: 0,
          ...(await describe().then((now) => now && shapeOf(now))),
          oid: relation.relationOid >>> 0,
          types,
        };
    await catalog.storeShape(session, subscription.oid, table.oid, shape);
    this.#tables = await catalog.readTables(session, subscription.oid);
    return this.#tables.find(({ oid }) => oid === table.oid)!;
  }

  /** A table's defaults and checks are its owner's code, and must not run with more rights than that role's. */
  #asOwner<T>(table: catalog.SubscribedTable, work: () => Promise<T>): Promise<T> {
    const { runsAsOwner, owner } = this.#subscription;
    if (!runsAsOwner && !table.mayActAsOwner) {
      throw new SqlError(SQLSTATE.insufficientPrivilege, `role "${owner}" cannot SET ROLE to "${table.owner}"`);
    }
    return actAs(this.#session, runsAsOwner ? owner : table.owner, work);
  }
}
