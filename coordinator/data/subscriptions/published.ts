// What a publisher has: its tables' definitions and rows, and the slots that keep its changes.
import { randomBytes } from "node:crypto";
import { to as copyTo } from "pg-copy-streams";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import { quoteName } from "../catalog/names.ts";
import { parseLsn, type Lsn } from "./lsn.ts";
import { publisherError, type Publisher } from "./publisher.ts";

export type TableName = Readonly<{ schema: string; name: string }>;

export type PublishedColumn = Readonly<{
  name: string;
  number: number;
  typeOid: number;
  typmod: number;
  /** The type's name, and then that of a domain's base type. */
  typeNames: readonly string[];
  /** The value in the rows that are older than the column, if adding it rewrote nothing. */
  olderValue: string | null;
}>;

export type PublishedTable = TableName &
  Readonly<{
    oid: number;
    /** Changes when the table is rewritten. A partitioned table has none. */
    file: number | null;
    lastColumn: number;
    filter: string | null;
    key: readonly string[];
    columns: readonly PublishedColumn[];
  }>;

function textArray(texts: readonly string[]): PgSql {
  return pg`ARRAY[${texts.map(pg.literal)}]::text[]`;
}

/** Goes through JSON, since column lists and row filters are younger than the oldest PostgreSQL that can publish. */
export function listPublished(publisher: Publisher, publications: readonly string[]): Promise<PublishedTable[]> {
  return publisher.query<PublishedTable>(pg`
    WITH listed AS (
      SELECT c.oid, schemaname, tablename, to_jsonb(p) AS entry
      FROM pg_publication_tables p JOIN pg_namespace n ON nspname = schemaname
      JOIN pg_class c ON relname = tablename AND relnamespace = n.oid WHERE pubname = ANY (${textArray(publications)})
    ), published AS (
      SELECT oid, schemaname, tablename, min(entry->>'attnames')::jsonb AS names,
        CASE WHEN every(entry->>'rowfilter' IS NOT NULL) THEN string_agg(entry->>'rowfilter', ' OR ') END AS filter
      FROM listed l
      WHERE NOT EXISTS (SELECT FROM pg_partition_ancestors(l.oid) a JOIN listed u ON u.oid = a.relid AND u.oid <> l.oid)
      GROUP BY 1, 2, 3)
    SELECT p.oid, schemaname AS schema, tablename AS name, nullif(relfilenode, 0) AS file, relnatts AS "lastColumn", filter,
      (SELECT coalesce(json_agg(attname ORDER BY array_position(indkey::int2[], attnum)), '[]')
       FROM pg_attribute JOIN (
         SELECT indkey[0:indnkeyatts - 1] FROM pg_index WHERE indrelid = p.oid AND (indisreplident OR indisprimary)
         ORDER BY indisreplident DESC LIMIT 1) i ON attnum = ANY (indkey)
       WHERE attrelid = p.oid) AS key,
      (SELECT coalesce(json_agg(json_build_object(
         'name', attname, 'number', attnum, 'typeOid', atttypid::int8, 'typmod', atttypmod,
         'typeNames', ARRAY[format_type(atttypid, atttypmod), format_type(nullif(typbasetype, 0), typtypmod)],
         'olderValue', CASE WHEN atthasmissing THEN array_to_string(attmissingval, '') END) ORDER BY attnum), '[]')
       FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
       WHERE attrelid = p.oid AND attnum > 0 AND coalesce(names ? attname, true)
         AND (attgenerated = '' OR current_setting('server_version_num')::int >= 180000)) AS columns
    FROM published p JOIN pg_class USING (oid) ORDER BY 2, 3`);
}

export async function missingPublications(publisher: Publisher, publications: readonly string[]): Promise<string[]> {
  const sql = pg`SELECT unnest(${textArray(publications)}) AS name EXCEPT SELECT pubname FROM pg_publication`;
  return (await publisher.query<{ name: string }>(sql)).map(({ name }) => name);
}

/** In COPY's text format. */
export async function* readPublished(publisher: Publisher, table: PublishedTable): AsyncGenerator<Buffer> {
  const columns = table.columns.map(({ name }) => pg.identifier(name));
  const from = pg`${table.file === null ? "" : "ONLY "}${quoteName(table)}`;
  try {
    yield* publisher.client.query(
      copyTo(
        pg`COPY (SELECT ${columns} FROM ${from} WHERE ${table.filter === null ? true : deparsed(table.filter)}) TO STDOUT`,
      ),
    );
  } catch (error) {
    throw publisher.signal.reason ?? publisherError(error);
  }
}

/** `work` reads exactly the transactions whose commits lie before `point`. */
export async function withSnapshot<T>(publisher: Publisher, work: (point: Lsn) => Promise<T>): Promise<T> {
  const slot = `damson_copy_${randomBytes(8).toString("hex")}`;
  await publisher.query(pg`BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ`);
  const [{ consistent_point }] = await publisher.query<{ consistent_point: string }>(
    pg`CREATE_REPLICATION_SLOT ${pg.identifier(slot)} TEMPORARY LOGICAL pgoutput USE_SNAPSHOT`,
  );
  const result = await work(parseLsn(consistent_point));
  await publisher.query(pg`COMMIT`);
  await dropSlot(publisher, slot);
  return result;
}

export async function createSlot(publisher: Publisher, slot: string): Promise<void> {
  await publisher.query(pg`CREATE_REPLICATION_SLOT ${pg.identifier(slot)} LOGICAL pgoutput NOEXPORT_SNAPSHOT`);
}

export async function dropSlot(publisher: Publisher, slot: string): Promise<void> {
  await publisher.query(pg`DROP_REPLICATION_SLOT ${pg.identifier(slot)} WAIT`).catch((error: SqlError) => {
    if (error.code !== SQLSTATE.undefinedObject) throw error;
  });
}

/** The slot can give no change from before this position. */
export async function readSlotPosition(publisher: Publisher, slot: string): Promise<Lsn> {
  const [found] = await publisher.query<{ lsn: string }>(
    pg`SELECT confirmed_flush_lsn AS lsn FROM pg_replication_slots
     WHERE slot_name = ${pg.literal(slot)} AND database = current_database()`,
  );
  if (!found)
    throw new SqlError(SQLSTATE.undefinedObject, `replication slot "${slot}" does not exist on the publisher`);
  return parseLsn(found.lsn);
}
