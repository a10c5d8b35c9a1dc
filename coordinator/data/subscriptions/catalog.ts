// Subscriptions and their tables, as the host records them.
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import type { WithHost } from "../../context/host/host.ts";
import { parseConninfo } from "./conninfo.ts";
import { parseLsn, printLsn, type Lsn } from "./lsn.ts";
import type { PublishedTable, TableName } from "./published.ts";
import type { Login } from "./publisher.ts";

export type Subscription = Login &
  Readonly<{
    oid: number;
    owner: string;
    isEnabled: boolean;
    slot: string | null;
    publications: readonly string[];
    origin: string;
    runsAsOwner: boolean;
    disablesOnError: boolean;
    createsTables: boolean;
    /** The commit of a transaction that is not to be applied. */
    skipped: Lsn;
  }>;

/** A source table as last seen. `types` has each column's type OID and modifier there. */
export type Shape = Pick<PublishedTable, "oid" | "file" | "lastColumn"> &
  Readonly<{ types: readonly (readonly [name: string, type: string])[] }>;

export type LocalColumn = Readonly<{ name: string; type: PgSql; isArray: boolean }>;

export type SubscribedTable = TableName &
  Readonly<{
    oid: number;
    owner: string;
    /** Whether the subscription's owner may act as the table's. */
    mayActAsOwner: boolean;
    isCopied: boolean;
    /** Whether another subscription fills it too. */
    isShared: boolean;
    shape: Shape | null;
    /** Without the generated ones. */
    columns: readonly LocalColumn[];
    primaryKey: readonly string[];
  }>;

export async function readSubscription(
  { host }: WithHost,
  which: Readonly<{ oid?: number; name?: string }>,
): Promise<Subscription | undefined> {
  const [found] = await host.trusted(
    pg`SELECT json_build_object('oid', s.oid::int8, 'name', subname, 'owner', rolname, 'isEnabled', subenabled,
       'slot', subslotname, 'publications', subpublications, 'origin', suborigin, 'runsAsOwner', subrunasowner,
       'disablesOnError', subdisableonerr, 'createsTables', coalesce(creates_tables, false),
       'needsPassword', subpasswordrequired AND NOT rolsuper), subconninfo, password, subskiplsn
     FROM pg_subscription s JOIN pg_roles r ON r.oid = subowner JOIN pg_database d ON d.oid = subdbid
     LEFT JOIN pg_damson.subscriptions o ON o.subscription = s.oid
     LEFT JOIN pg_damson.subscription_passwords p ON p.subscription = s.oid
     WHERE datname = current_database() AND (s.oid = $1::oid OR subname = $2::name)`,
    [which.oid ?? null, which.name ?? null],
  );
  if (!found) return undefined;
  const [fields, conninfo, password, skipped] = found;
  return {
    ...JSON.parse(fields!),
    conninfo: { ...parseConninfo(conninfo!), ...(password !== null && { password }) },
    skipped: parseLsn(skipped!),
  };
}

/** Of all databases. */
export async function listEnabled({ host }: WithHost): Promise<{ oid: number; name: string; database: string }[]> {
  const sql = pg`SELECT s.oid, subname, datname FROM pg_subscription s JOIN pg_database d ON d.oid = subdbid WHERE subenabled`;
  return (await host.trusted(sql)).map(([oid, name, database]) => ({
    oid: Number(oid),
    name: name!,
    database: database!,
  }));
}

export async function disable({ host }: WithHost, oid: number): Promise<void> {
  await host.trusted(pg`UPDATE pg_subscription SET subenabled = false WHERE oid = $1::oid`, [oid]);
}

export async function recordCreation({ host }: WithHost, oid: number, createsTables: boolean): Promise<void> {
  await host.trusted(pg`INSERT INTO pg_damson.subscriptions VALUES ($1::oid, $2::boolean)`, [oid, createsTables]);
}

export async function storePassword({ host }: WithHost, oid: number, password: string | undefined): Promise<void> {
  await host.trusted(pg`DELETE FROM pg_damson.subscription_passwords WHERE subscription = $1::oid`, [oid]);
  if (password)
    await host.trusted(pg`INSERT INTO pg_damson.subscription_passwords VALUES ($1::oid, $2)`, [oid, password]);
}

export async function forgetSubscription(session: WithHost, oid: number): Promise<void> {
  await keepTables(session, oid, []);
  await storePassword(session, oid, undefined);
  await session.host.trusted(pg`DELETE FROM pg_damson.subscriptions WHERE subscription = $1::oid`, [oid]);
}

/** Waits for a batch that is still committing. */
export async function readPosition({ host }: WithHost, oid: number): Promise<Lsn | undefined> {
  const [[position]] = await host.trusted(
    pg`INSERT INTO pg_damson.subscriptions AS s VALUES ($1::oid)
     ON CONFLICT (subscription) DO UPDATE SET position = s.position RETURNING position`,
    [oid],
  );
  return position === null ? undefined : parseLsn(position);
}

export async function storePosition({ host }: WithHost, oid: number, position: Lsn): Promise<void> {
  await host.trusted(pg`UPDATE pg_damson.subscriptions SET position = $2::pg_lsn WHERE subscription = $1::oid`, [
    oid,
    printLsn(position),
  ]);
}

export async function readTables({ host }: WithHost, oid: number): Promise<SubscribedTable[]> {
  const rows = await host.trusted(
    pg`SELECT json_build_object('oid', c.oid::int8, 'schema', nspname, 'name', relname, 'owner', pg_get_userbyid(relowner),
       'mayActAsOwner', pg_has_role(subowner, relowner, 'SET'), 'isCopied', srsubstate = 'r', 'shape', shape,
       'isShared', EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = c.oid AND srsubid <> s.oid),
       'columns', (SELECT coalesce(json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod),
           'isArray', typcategory = 'A') ORDER BY attnum), '[]')
         FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = c.oid AND attnum > 0 AND attgenerated = ''),
       'primaryKey', ARRAY(SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
         WHERE conrelid = c.oid AND contype = 'p'))
     FROM pg_subscription s JOIN pg_subscription_rel ON srsubid = s.oid JOIN pg_class c ON c.oid = srrelid
     JOIN pg_namespace n ON n.oid = relnamespace
     LEFT JOIN pg_damson.subscribed_tables ON subscription = s.oid AND relation = c.oid
     WHERE s.oid = $1::oid ORDER BY c.oid`,
    [oid],
  );
  return rows.map(([table]) => JSON.parse(table!));
}

/** Adds the tables that the subscription lacks, and forgets those that are not among these. */
export async function keepTables(
  { host }: WithHost,
  oid: number,
  tables: readonly number[],
  areCopied = false,
): Promise<void> {
  await host.trusted(
    pg`WITH entries AS (DELETE FROM pg_subscription_rel WHERE srsubid = $1::oid AND srrelid <> ALL ($2::oid[])),
       shapes AS (DELETE FROM pg_damson.subscribed_tables WHERE subscription = $1::oid AND relation <> ALL ($2::oid[]))
     INSERT INTO pg_subscription_rel (srsubid, srrelid, srsubstate)
     SELECT $1::oid, relation, $3::"char" FROM unnest($2::oid[]) relation
     WHERE NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srsubid = $1::oid AND srrelid = relation)`,
    [oid, tables, areCopied ? "r" : "i"],
  );
}

export async function markCopied({ host }: WithHost, oid: number, table: number, isCopied: boolean): Promise<void> {
  await host.trusted(
    pg`UPDATE pg_subscription_rel SET srsubstate = $3::"char" WHERE srsubid = $1::oid AND srrelid = $2::oid`,
    [oid, table, isCopied ? "r" : "i"],
  );
}

export async function storeShape({ host }: WithHost, oid: number, table: number, shape: Shape): Promise<void> {
  await host.trusted(
    pg`INSERT INTO pg_damson.subscribed_tables VALUES ($1::oid, $2::oid, $3::json)
     ON CONFLICT (subscription, relation) DO UPDATE SET shape = excluded.shape`,
    [oid, table, JSON.stringify(shape)],
  );
}

/** The first of a source's type names that this database has too, or else text, which holds any value. */
export async function localType({ host }: WithHost, names: readonly string[]): Promise<PgSql> {
  const [found] = await host.trusted(
    pg`SELECT format_type(to_regtype(name), to_regtypemod(name)) FROM unnest($1::text[]) WITH ORDINALITY n (name, place)
     WHERE to_regtype(name) IS NOT NULL ORDER BY place LIMIT 1`,
    [names],
  );
  return found?.[0] ? deparsed(found[0]) : pg`text`;
}
