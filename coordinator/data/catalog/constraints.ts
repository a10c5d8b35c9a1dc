// Constraints and indexes, as the catalog has them.
import { pg } from "../../../proto/sql.ts";
import type { WithHost } from "../../context/host/host.ts";

/** `id` tells a constraint from one that was dropped and made again. */
export type Constraint = Readonly<{
  kind: "notNull" | "check" | "unique" | "foreignKey" | "notValid";
  id: string;
  name: string;
  attnums: readonly number[];
}>;

/** The constraints that rows are held to meet, NOT NULL first. */
export async function listConstraints(session: WithHost, oid: number): Promise<Constraint[]> {
  const found = await session.host.trusted(
    pg`SELECT 'notNull', 'column ' || attnum, attname, to_json(ARRAY[attnum])
     FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
     WHERE conrelid = $1::oid AND contype = 'n' AND convalidated
     UNION ALL
     SELECT 'notValid', 'not valid ' || oid, conname, '[]'
     FROM pg_constraint WHERE conrelid = $1::oid AND contype IN ('c', 'n', 'f') AND conenforced AND NOT convalidated
     UNION ALL
     SELECT 'check', oid::text, conname, '[]' FROM pg_constraint WHERE conrelid = $1::oid AND contype = 'c' AND convalidated
     UNION ALL
     SELECT 'foreignKey', oid::text, conname, '[]' FROM pg_constraint
     WHERE contype = 'f' AND convalidated AND conparentid = 0
       AND conrelid IN (SELECT $1::oid UNION SELECT relid FROM pg_partition_ancestors($1::oid))
     UNION ALL
     SELECT 'unique', oid::text, relname, to_json((indkey::int2[])[0:indnkeyatts - 1])
     FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = $1::oid AND indisunique AND indisvalid`,
    [oid],
  );
  return found.map(([kind, id, name, attnums]) => ({
    kind: kind as Constraint["kind"],
    id: id!,
    name: name!,
    attnums: JSON.parse(attnums!) as number[],
  }));
}

export async function withMoreKeys({ host }: WithHost, oids: readonly number[], keys: number): Promise<number[]> {
  return (
    await host.trusted(
      pg`SELECT indrelid FROM pg_index i WHERE indrelid = ANY ($1::oid[]) AND indisunique
     GROUP BY 1 HAVING count(*) > $2::int OR bool_or(pg_damson.is_computed(i))`,
      [oids, keys],
    )
  ).map(([oid]) => Number(oid));
}

export async function uniqueKeyName({ host }: WithHost, oid: number, attnums: readonly number[]): Promise<string> {
  return (
    await host.trusted(
      pg`SELECT relname FROM pg_index i JOIN pg_class ON oid = indexrelid
     WHERE indrelid = $1::oid AND indisunique AND NOT pg_damson.is_computed(i) AND (indkey::int2[])[0:indnkeyatts - 1] = $2::int2[] ORDER BY oid`,
      [oid, attnums],
    )
  )[0][0]!;
}

/** All that decides which rows a key refuses, and when. */
export type KeyRule = Readonly<{
  isPrimary: boolean;
  columns: readonly string[];
  nullsMatch: boolean;
  isDeferrable: boolean;
  isDeferred: boolean;
}>;

/** The index of such a key that a partition got from its parent. */
export async function inheritedKeyIndex(
  { host }: WithHost,
  oid: number,
  { isPrimary, columns, nullsMatch, isDeferrable, isDeferred }: KeyRule,
): Promise<Readonly<{ schema: string; name: string }> | undefined> {
  const [row] = await host.trusted(
    pg`SELECT nspname, conname FROM pg_constraint JOIN pg_namespace n ON n.oid = connamespace JOIN pg_index ON indexrelid = conindid
     WHERE conrelid = $1::oid AND conparentid <> 0 AND contype = $2::"char"
       AND pg_damson.column_names(conrelid, conkey)::text[] = $3::text[]
       AND indnullsnotdistinct = $4::bool AND condeferrable = $5::bool AND condeferred = $6::bool`,
    [oid, isPrimary ? "p" : "u", columns, nullsMatch, isDeferrable, isDeferred],
  );
  return row && { schema: row[0]!, name: row[1]! };
}

/** The table's indexes whose names are taken in `schema`. */
export async function clashingIndexes(
  { host }: WithHost,
  oid: number,
  schema: string,
): Promise<Readonly<{ index: string; oid: string }>[]> {
  return (
    await host.trusted(
      pg`SELECT relname, oid FROM pg_index JOIN pg_class ON oid = indexrelid
       WHERE indrelid = $1::oid AND to_regclass(format('%I.%I', $2, relname)) IS NOT NULL`,
      [oid, schema],
    )
  ).map(([index, oid]) => ({ index: index!, oid: oid! }));
}

export async function indexKey(
  { host }: WithHost,
  oid: number,
  index?: string,
): Promise<Readonly<{ columns: string[]; hasExpression: boolean }> | undefined> {
  const [row] = await host.trusted(
    pg`SELECT to_json(pg_damson.column_names(indrelid, (indkey::int2[])[0:indnkeyatts - 1])), indexprs IS NOT NULL
     FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = $1::oid AND relname = $2`,
    [oid, index ?? null],
  );
  return row && { columns: JSON.parse(row[0]!) as string[], hasExpression: row[1] === "t" };
}

/** The validated ones. */
export async function domainConstraints({ host }: WithHost, type: string | null): Promise<string[]> {
  return (await host.trusted(pg`SELECT oid FROM pg_constraint WHERE contypid = $1::oid AND convalidated`, [type])).map(
    ([oid]) => oid!,
  );
}
