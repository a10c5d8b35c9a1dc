import type { Node } from "libpg-query";
import { unsupported } from "../../../proto/errors.ts";
import { nodesOf } from "../../base/syntax/tree.ts";

/** The host is set up through one of these at each start, and dead files are found through the other. */
const OWN_DATABASES = ["template1", "postgres"];

export function protectOwnDatabases(ast: Node): void {
  const closes =
    "AlterDatabaseStmt" in ast &&
    nodesOf(ast.AlterDatabaseStmt.options, "DefElem").some(({ defname }) => defname === "allow_connections");
  const database = closes ? ast.AlterDatabaseStmt.dbname : removedDatabase(ast);
  if (database === undefined || !OWN_DATABASES.includes(database)) return;
  throw unsupported(`${closes ? "setting ALLOW_CONNECTIONS of" : "dropping or renaming"} database "${database}"`, {
    hint: "Damson itself connects to it. To keep users out, revoke CONNECT.",
  });
}

/** The database that the statement needs to have no sessions. */
export function databaseToLeave(ast: Node): string | undefined {
  if (!("CreatedbStmt" in ast)) return removedDatabase(ast);
  const template = nodesOf(ast.CreatedbStmt.options, "DefElem").find(({ defname }) => defname === "template")?.arg;
  return template && "String" in template ? template.String.sval : "template1";
}

/** Whether the statement may change a database's row in the catalog. */
export function altersDatabase(ast: Node): boolean {
  if ("GrantStmt" in ast) return ast.GrantStmt.objtype === "OBJECT_DATABASE";
  if ("AlterOwnerStmt" in ast) return ast.AlterOwnerStmt.objectType === "OBJECT_DATABASE";
  const kinds = ["AlterDatabaseStmt", "AlterDatabaseRefreshCollStmt", "ReassignOwnedStmt", "DropOwnedStmt"];
  return kinds.some((kind) => kind in ast) || removedDatabase(ast) !== undefined;
}

function removedDatabase(ast: Node): string | undefined {
  if ("DropdbStmt" in ast) return ast.DropdbStmt.dbname;
  return "RenameStmt" in ast && ast.RenameStmt.renameType === "OBJECT_DATABASE" ? ast.RenameStmt.subname : undefined;
}
