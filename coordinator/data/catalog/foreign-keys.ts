import { pg, type PgSql } from "../../../proto/sql.ts";
import type { WithHost } from "../../context/host/host.ts";

/** No action, restrict, cascade, set null and set default, as the catalog spells them. */
export type KeyAction = "a" | "r" | "c" | "n" | "d";

/** The members are a table and its partitions. `operators` are SQL, and take the parent's value first. */
export type ForeignKey = Readonly<{
  oid: number;
  name: string;
  schema: string;
  child: number;
  parent: number;
  childMembers: readonly number[];
  parentMembers: readonly number[];
  childColumns: readonly string[];
  parentColumns: readonly string[];
  /** Those that ON DELETE SET NULL or SET DEFAULT changes. */
  resetColumns: readonly string[];
  operators: readonly PgSql[];
  childOwner: string;
  matchesFull: boolean;
  onDelete: KeyAction;
  onUpdate: KeyAction;
  isValidated: boolean;
  isDeferrable: boolean;
  isDeferred: boolean;
}>;

/** The enforced keys from and to a table, its partitions and its parents. A replica's writes were checked at their source. */
export async function foreignKeysOf(
  { host }: WithHost,
  oid: number,
  purpose: "write" | "validation",
): Promise<ForeignKey[]> {
  const rows = await host.trusted(
    pg`SELECT * FROM pg_damson.foreign_keys_of($1::oid) WHERE $2 <> 'write' OR current_setting('session_replication_role') <> 'replica'`,
    [oid, purpose],
  );
  return rows.map(([definition]) => JSON.parse(definition!));
}
