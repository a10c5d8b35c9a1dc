// New tables from rows that are already stored: CLONE and UNDROP, and the DROP that must leave enough for UNDROP.
import type { DropStmt } from "libpg-query";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { RelationName } from "../../base/plan/table.ts";
import type { GreenplumClauses } from "../../base/syntax/greenplum/clauses.ts";
import { namesOf, nodesOf } from "../../base/syntax/tree.ts";
import type { Session, StatementHandler, WithSql, WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { findRelation, quoteName } from "../../data/catalog/names.ts";
import { NOW, type TableDefinition } from "../../data/manifest/history.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { command } from "../commands.ts";
import { Access } from "./access.ts";
import { rebuild, type Original } from "./rebuild.ts";

type Request = NonNullable<GreenplumClauses["fromHistory"]>;

export const historyHandler: StatementHandler = async (session, { ast, greenplum, hostText }) => {
  const request = greenplum.fromHistory;
  if (request) {
    const tag = `${request.verb === "clone" ? "CREATE" : "UNDROP"} ${request.object.toUpperCase()}`;
    const run = request.verb === "clone" ? clone : undrop;
    return command(() => run(session, request).then(() => tag, withoutPosition));
  }
  if (!("DropStmt" in ast) || !["OBJECT_TABLE", "OBJECT_SCHEMA"].includes(ast.DropStmt.removeType!)) return undefined;
  return command(() => drop(session, ast.DropStmt, hostText));
};

/** It would point into a statement that the user never wrote. */
function withoutPosition(error: unknown): never {
  throw error instanceof SqlError ? SqlError.fromData({ ...error.toData(), position: undefined }) : error;
}

function nameFrom(parts: readonly string[]): RelationName {
  return { schema: parts.at(-2), name: parts.at(-1)! };
}

async function drop(session: WithHost, { objects, behavior }: DropStmt, text: PgSql): Promise<string> {
  const tables = nodesOf(objects, "List").map(({ items }) => findRelation(session, nameFrom(namesOf(items))));
  const schemas = behavior === "DROP_CASCADE" ? nodesOf(objects, "String").map(({ sval }) => sval!) : [];
  const oids = (await Promise.all(tables)).filter((oid) => oid !== undefined);
  await manifestOf(session).history.rememberBeforeDrop(oids, schemas);
  return (await session.host.query(text)).tag;
}

async function clone(session: Session, { object, source, target, moment: expression }: Request): Promise<void> {
  const moment = expression === undefined ? NOW : await evaluateMoment(session, expression);
  const { rows } = await session.host.query(
    pg`SELECT c.oid, pg_catalog.pg_has_role(relowner, 'USAGE'), relname, relkind FROM pg_catalog.pg_class c WHERE ${
      object === "table"
        ? "c.oid = $1::pg_catalog.regclass"
        : "relnamespace = $1::pg_catalog.regnamespace AND relkind IN ('r', 'p') AND NOT relispartition ORDER BY 1"
    }`,
    [quoteName(nameFrom(source))],
  );
  if (object === "schema") await session.run(pg`CREATE SCHEMA ${pg.identifier(target![0])}`);
  const originals: Original[] = [];
  for (const [oid, isOwner, name, kind] of rows) {
    if (isOwner !== "t")
      throw new SqlError(SQLSTATE.insufficientPrivilege, `must be owner of table ${name} to clone it`);
    if (kind !== "r" && kind !== "p") throw new SqlError(SQLSTATE.wrongObjectType, `"${name}" is not a table`);
    const definitions = await defineLocked(session, Number(oid), moment);
    originals.push({
      definitions,
      moment,
      name: object === "table" ? nameFrom(target!) : { schema: target![0], name: name! },
    });
  }
  await rebuild(session, originals, "clone");
}

async function evaluateMoment(session: WithSql, expression: PgSql): Promise<string> {
  const [[json]] = (
    await session.run(pg`SELECT pg_catalog.to_json(CAST((${expression}${"\n"}) AS pg_catalog.timestamptz))`)
  ).rows;
  if (json === null)
    throw new SqlError(SQLSTATE.nullValueNotAllowed, "the time of FOR SYSTEM_TIME AS OF cannot be null");
  return JSON.parse(json);
}

async function defineLocked(
  session: WithHost & WithStatement,
  oid: number,
  moment: string,
): Promise<TableDefinition[]> {
  const { history, tables } = manifestOf(session);
  const table = await tables.find(oid);
  if (!table) throw unsupported("cloning a table that is not distributed");
  session.current.noteTable("read", table);
  await session.host.query(pg`LOCK TABLE ${quoteName(table)} IN ACCESS SHARE MODE`);
  await tables.keepPlacements([oid]);
  if (moment !== NOW) await history.requireMoment(oid, moment);
  return history.define(oid);
}

async function undrop(session: Session, { object, source, target = source }: Request): Promise<void> {
  const { schema, name } = object === "table" ? nameFrom(source) : { schema: source[0], name: undefined };
  const path = schema
    ? [[schema]]
    : (await session.host.query(pg`SELECT pg_catalog.unnest(pg_catalog.current_schemas(false))`)).rows;
  const dropped = await manifestOf(session).history.takeDropped(
    path.map(([one]) => one!),
    name,
  );
  if (dropped.length === 0) {
    const code = object === "table" ? SQLSTATE.undefinedTable : SQLSTATE.invalidSchemaName;
    throw new SqlError(code, `no dropped ${object} "${source.join(".")}" of yours is kept`, {
      hint: "gp_table_history lists those that are.",
    });
  }
  const [access, newSchema] = [await Access.read(session), pg.identifier(target[0])];
  if (object === "schema") {
    if (!(await isOwnAndEmpty(session, target[0]))) await session.run(pg`CREATE SCHEMA ${newSchema}`);
    for (const sql of access.ownership(pg`SCHEMA ${newSchema}`, dropped[0].schema!.owner)) await session.run(sql);
  }
  const originals = dropped.slice(0, object === "table" ? 1 : undefined).map(({ definitions, moment }) => {
    const [own] = definitions;
    const chosen = object === "table" ? nameFrom(target) : { schema: target[0], name: own.name };
    return { definitions, moment, name: { schema: chosen.schema ?? own.schema, name: chosen.name } };
  });
  await rebuild(session, originals, "undrop");
  if (object === "schema")
    await access.restorePrivileges(session, { ...dropped[0].schema!, kind: "SCHEMA", name: newSchema });
}

/** The types and functions that the tables need may have been made there again. */
async function isOwnAndEmpty({ host }: WithHost, schema: string): Promise<boolean> {
  const { rows } = await host.query(
    pg`SELECT FROM pg_catalog.pg_namespace n WHERE nspname = $1 AND pg_catalog.pg_has_role(nspowner, 'USAGE')
     AND NOT EXISTS (SELECT FROM pg_catalog.pg_class WHERE relnamespace = n.oid AND relkind IN ('r', 'p'))`,
    [schema],
  );
  return rows.length > 0;
}
