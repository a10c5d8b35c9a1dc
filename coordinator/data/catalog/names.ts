import type { RangeVar } from "libpg-query";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import type { DistributedRelation } from "../manifest/tables.ts";
import type { RelationName } from "../../base/plan/table.ts";
import { manifestOf } from "../manifest/manifest.ts";
import type { WithHost } from "../../context/host/host.ts";

export function nameOf({ schemaname, relname }: RangeVar): RelationName {
  return { schema: schemaname, name: relname! };
}

export function quoteName({ schema, name }: RelationName): PgSql {
  return schema === undefined ? pg.identifier(name) : pg`${pg.identifier(schema)}.${pg.identifier(name)}`;
}

/** As it was written, with its database if it names one. */
export function spellRelation({ catalogname, schemaname, relname }: RangeVar): PgSql {
  return pg.join(
    [catalogname, schemaname, relname].flatMap((part) => (part === undefined ? [] : pg.identifier(part))),
    ".",
  );
}

/** Looks a relation up as the session's role does. */
export async function findRelation(session: WithHost, name: RelationName): Promise<number | undefined> {
  const { rows } = await session.host.query(pg`SELECT pg_catalog.to_regclass($1)::pg_catalog.oid`, [quoteName(name)]);
  return rows[0][0] === null ? undefined : Number(rows[0][0]);
}

/** Looks in the one schema where CREATE puts a relation of this name. */
export async function findCreated(session: WithHost, relation: RangeVar): Promise<number | undefined> {
  const { rows } = await session.host.query(
    pg`SELECT pg_catalog.to_regclass(pg_catalog.format('%I.%I', schema, $2::pg_catalog.text))::pg_catalog.oid
     FROM (VALUES (coalesce($1, pg_catalog.current_schema()))) chosen (schema) WHERE schema IS NOT NULL`,
    [relation.schemaname ?? (relation.relpersistence === "t" ? "pg_temp" : null), relation.relname!],
  );
  return rows[0]?.[0] ? Number(rows[0][0]) : undefined;
}

export async function findDistributed(session: WithHost, name: RelationName): Promise<DistributedRelation | undefined> {
  return manifestOf(session).tables.find(await findRelation(session, name));
}

/** The schema and name of any relation. */
export async function fullName(session: WithHost, oid: number): Promise<Required<RelationName>> {
  const [[schema, name]] = await session.host.trusted(
    pg`SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = $1::oid`,
    [oid],
  );
  return { schema: schema!, name: name! };
}

export async function ownerOf(session: WithHost, oid: number): Promise<string> {
  const [[owner]] = await session.host.trusted(pg`SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = $1::oid`, [
    oid,
  ]);
  return owner!;
}

/** Quoted. Undefined for what LOCK TABLE does not take. */
export async function lockableName({ host }: WithHost, oid: number): Promise<PgSql | undefined> {
  const sql = pg`SELECT oid::regclass::text FROM pg_class WHERE oid = $1::oid AND relkind IN ('r', 'p')`;
  const [found] = await host.trusted(sql, [oid]);
  return found && deparsed(found[0]!);
}

export async function isForeignTable({ host }: WithHost, oid?: number): Promise<boolean> {
  return (await host.trusted(pg`SELECT FROM pg_foreign_table WHERE ftrelid = $1::oid`, [oid ?? null])).length > 0;
}
