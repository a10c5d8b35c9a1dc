import { pg } from "../../../proto/sql.ts";
import type { Host } from "../../context/host/host.ts";

/** PostgreSQL's four strengths, numbered as its query trees number them. */
export const STRENGTH = { keyShare: 1, share: 2, noKeyUpdate: 3, update: 4 } as const;

/** A lock on a row, by its id, or on a unique key, by its hash. Claims of one `place` are granted together. */
export type Claim = Readonly<{ leaf: number; id: string; strength: number; moves?: boolean; place?: number }>;

/** What others have changed since a snapshot: some of the claimed rows, a whole leaf, or nothing. */
export type Changes = "rows" | "leaf" | undefined;

const CLAIMS = "pg_damson.read_claims($1::json)";

/**
 * Locks on rows, keys and leaves (context/host/schema/row-locks.sql), which last until the transaction or savepoint
 * ends. Under REPEATABLE READ and SERIALIZABLE, a change that the snapshot does not show is error 40001.
 */
export class ManifestLocks {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  async take(claims: readonly Claim[]): Promise<void> {
    await this.#host.trusted(pg`SELECT pg_damson.take_locks(${CLAIMS})`, [JSON.stringify(claims)]);
  }

  /** Waits for those who hold them, and keeps no lock. */
  async awaitFree(claims: readonly Claim[]): Promise<void> {
    await this.#host.trusted(pg`SELECT pg_damson.await_locks(${CLAIMS})`, [JSON.stringify(claims)]);
  }

  /** Gives the first places that need no waiting. */
  async tryTo(claims: readonly Claim[], wanted: number): Promise<number[]> {
    const sql = pg`SELECT pg_damson.try_locks(${CLAIMS}, $2::bigint)`;
    return (await this.#host.trusted(sql, [JSON.stringify(claims), wanted])).map(([place]) => Number(place));
  }

  async changesTo(claims: readonly Claim[], seen: string): Promise<Changes> {
    const sql = pg`SELECT pg_damson.changes_to(${CLAIMS}, $2::pg_snapshot, false)`;
    return ((await this.#host.trusted(sql, [JSON.stringify(claims), seen]))[0][0] ?? undefined) as Changes;
  }

  /** Gives the transaction's snapshot, if it keeps one. */
  async takeLeaves(leaves: readonly number[], mode: "shared" | "exclusive"): Promise<string | undefined> {
    const [[kept]] = await this.#host.trusted(
      pg`SELECT CASE WHEN pg_damson.keeps_snapshot() THEN pg_current_snapshot() END
       FROM pg_damson.lock_leaves($1::oid[], $2::boolean)`,
      [leaves, mode === "exclusive"],
    );
    return kept ?? undefined;
  }

  /** The host's own locks, whatever the session's privileges. Gives the transaction's snapshot, if it keeps one. */
  async lockTables(oids: readonly number[], mode: "ROW SHARE" | "SHARE"): Promise<string | undefined> {
    return (
      (await this.#host.trusted(pg`SELECT pg_damson.lock_relations($1::oid[], $2)`, [oids, mode]))[0][0] ?? undefined
    );
  }

  /** The transaction's snapshot, if it keeps one. */
  async keptSnapshot(): Promise<string | undefined> {
    const [row] = await this.#host.trusted(pg`SELECT pg_current_snapshot() WHERE pg_damson.keeps_snapshot()`);
    return row?.[0] ?? undefined;
  }

  /** Whether it got all of them exclusively, without waiting. */
  async tryLeaves(leaves: readonly number[]): Promise<boolean> {
    const sql = pg`SELECT bool_and(pg_try_advisory_xact_lock(pg_damson.leaf_locks(), leaf::int)) FROM unnest($1::oid[]) leaf`;
    return (await this.#host.trusted(sql, [leaves]))[0][0] === "t";
  }

  /** Whether others have changed any row or key of the leaves since `seen`. Needs READ COMMITTED. */
  async haveChanged(leaves: readonly number[], seen: string): Promise<boolean> {
    const sql = pg`SELECT FROM pg_damson.row_marks
      WHERE relation = ANY ($1::oid[]) AND pg_damson.is_unseen(changed_by, $2::pg_snapshot) LIMIT 1`;
    return (await this.#host.trusted(sql, [leaves, seen])).length > 0;
  }

  /** Tells other writers that any row of the leaves may have changed. */
  async markLeaves(leaves: readonly number[]): Promise<void> {
    const claims = leaves.map((leaf): Claim => ({ leaf, id: "0", strength: STRENGTH.noKeyUpdate }));
    await this.#host.trusted(pg`SELECT pg_damson.mark_changes(${CLAIMS})`, [JSON.stringify(claims)]);
  }

  /** Drops the marks of transactions before `horizon`. Gives the host's own horizon now, if any mark is left. */
  async forgetMarks(horizon = "0"): Promise<string | undefined> {
    await this.#host.trusted(
      pg`DELETE FROM pg_damson.row_marks WHERE ctid = ANY (ARRAY(
         SELECT ctid FROM pg_damson.row_marks WHERE changed_by < $1::xid8 FOR UPDATE SKIP LOCKED))`,
      [horizon],
    );
    const [row] = await this.#host.trusted(pg`SELECT pg_damson.oldest_snapshot(true) FROM pg_damson.row_marks LIMIT 1`);
    return row?.[0] ?? undefined;
  }
}
