import type { Node, ObjectType, RangeVar } from "libpg-query";
import { pg } from "../../proto/sql.ts";
import { namesOf, nodesOf } from "../base/syntax/tree.ts";
import type { WithStatement } from "../context/session.ts";
import type { WithHost } from "../context/host/host.ts";
import { nameOf, quoteName } from "../data/catalog/names.ts";

const TABLES: readonly (ObjectType | undefined)[] = ["OBJECT_TABLE", "OBJECT_MATVIEW", "OBJECT_FOREIGN_TABLE"];

const FULL_NAMES = pg`SELECT object_names[1], object_names[2]
  FROM pg_catalog.unnest($1::pg_catalog.text[]) given, pg_catalog.to_regclass(given) found,
    pg_catalog.pg_identify_object_as_address('pg_catalog.pg_class'::pg_catalog.regclass, found, 0)
  WHERE found IS NOT NULL`;

/** Notes for the history the tables that a command is about to make, change or drop. A query notes its own. */
export async function noteTargets(session: WithHost & WithStatement, ast: Node): Promise<void> {
  const { host, current } = session;
  const created = createdBy(ast);
  if (created) {
    const given = created.relpersistence === "t" ? "pg_temp" : created.schemaname;
    const schema = given ?? (await host.query(pg`SELECT CURRENT_SCHEMA`)).rows[0][0];
    if (schema) current.noteTable("written", { schema, name: created.relname! });
  }
  const names = changedBy(ast).map((table) => quoteName(nameOf(table)));
  if (names.length === 0) return;
  for (const [schema, name] of (await host.query(FULL_NAMES, [names])).rows) {
    current.noteTable("written", { schema: schema!, name: name! });
  }
}

function createdBy(ast: Node): RangeVar | undefined {
  if ("CreateStmt" in ast) return ast.CreateStmt.relation;
  if ("CreateForeignTableStmt" in ast) return ast.CreateForeignTableStmt.base!.relation;
  if ("CreateTableAsStmt" in ast) return ast.CreateTableAsStmt.into!.rel;
  return "SelectStmt" in ast ? ast.SelectStmt.intoClause?.rel : undefined;
}

function changedBy(ast: Node): RangeVar[] {
  if ("TruncateStmt" in ast) return nodesOf(ast.TruncateStmt.relations, "RangeVar");
  if ("RefreshMatViewStmt" in ast) return [ast.RefreshMatViewStmt.relation!];
  if ("CopyStmt" in ast && ast.CopyStmt.is_from) return [ast.CopyStmt.relation!];
  if ("AlterTableStmt" in ast && TABLES.includes(ast.AlterTableStmt.objtype)) return [ast.AlterTableStmt.relation!];
  if (!("DropStmt" in ast) || !TABLES.includes(ast.DropStmt.removeType)) return [];
  return nodesOf(ast.DropStmt.objects, "List").map(({ items }) => {
    const [relname, schemaname] = namesOf(items).reverse();
    return { relname, schemaname };
  });
}
