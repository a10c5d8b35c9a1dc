// What the catalog says of a relation's columns.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import type { WithHost } from "../../context/host/host.ts";

export async function keyTypes(session: WithHost, oid: number, columns: readonly string[]): Promise<PgSql[]> {
  const found = await session.host.trusted(
    pg`SELECT name, format_type(pg_basetype(atttypid), -1) FROM unnest($2::name[]) WITH ORDINALITY k (name, place)
     LEFT JOIN pg_attribute ON attrelid = $1::oid AND attname = name ORDER BY place`,
    [oid, columns],
  );
  return found.map(([name, type]) => {
    if (type !== null) return deparsed(type);
    throw new SqlError(SQLSTATE.undefinedColumn, `column "${name}" named in partition key does not exist`);
  });
}

/** As a list in SQL. */
export async function writableColumns({ host }: WithHost, oid: number): Promise<PgSql> {
  const [[names]] = await host.trusted(
    pg`SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
     WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''`,
    [oid],
  );
  return deparsed(names!);
}

export async function columnTypes({ host }: WithHost, oid: number): Promise<ColumnType[]> {
  return (
    await host.trusted(
      pg`SELECT attnum, format_type(atttypid, atttypmod), typtype = 'd'
     FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = $1::oid AND attnum > 0`,
      [oid],
    )
  ).map(([attnum, definition, isDomain]) => ({
    attnum: Number(attnum),
    definition: deparsed(definition!),
    isDomain: isDomain === "t",
  }));
}

/** A column that the statement keeps, with its definition afterwards. */
export type ColumnType = Readonly<{ attnum: number; definition: PgSql; isDomain: boolean }>;

export async function columnNames({ host }: WithHost, oid: number, attnums: readonly number[]): Promise<string[]> {
  return (await host.trusted(pg`SELECT unnest(pg_damson.column_names($1::oid, $2::int2[]))`, [oid, attnums])).map(
    ([name]) => name!,
  );
}

/** With the dropped ones. */
export async function columnCount({ host }: WithHost, oid: number): Promise<string | null> {
  return (await host.trusted(pg`SELECT max(relnatts) FROM pg_class WHERE oid = $1::oid`, [oid]))[0][0];
}

export async function listColumns(
  { host }: WithHost,
  oid: number,
): Promise<Readonly<{ attnum: number; name: string; isGenerated: boolean }>[]> {
  return (
    await host.trusted(
      pg`SELECT attnum, attname, attgenerated <> '' FROM pg_attribute
     WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
      [oid],
    )
  ).map(([attnum, name, generated]) => ({ attnum: Number(attnum), name: name!, isGenerated: generated === "t" }));
}
