import type { ConstraintsSetStmt } from "libpg-query";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { nodesOf } from "../../base/syntax/tree.ts";
import type { Session } from "../../context/session.ts";

/** All of a name in the first schema that has any. */
const FIND = pg`SELECT c.oid FROM pg_catalog.pg_constraint c JOIN pg_catalog.pg_namespace n ON n.oid = connamespace,
  pg_catalog.array_position(coalesce($2::pg_catalog.name[], pg_catalog.current_schemas(true)), nspname) place
  WHERE conname = $1 AND place IS NOT NULL ORDER BY place FETCH FIRST 1 ROW WITH TIES`;

/** The host checks the names, and Damson runs the checks. */
export async function setConstraints(
  session: Session,
  text: PgSql,
  { constraints, deferred = false }: ConstraintsSetStmt,
): Promise<string> {
  const { tag } = await session.host.query(text);
  const found = await Promise.all(
    nodesOf(constraints, "RangeVar").map(({ schemaname, relname }) =>
      session.host.query(FIND, [relname!, schemaname ? [schemaname] : null]),
    ),
  );
  await session.deferral.set(constraints && found.flatMap(({ rows }) => rows.map(([oid]) => Number(oid))), deferred);
  return tag;
}
