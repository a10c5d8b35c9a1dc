// Statements of Greenplum's dumps that are not about tables.
import type { Node } from "libpg-query";
import type { Session, Statement } from "../session/session.ts";
import { assignPools, changePool } from "./resource-pools.ts";

/** Extensions whose objects are built in here, or that only reach into Greenplum's own storage. */
const GREENPLUM_EXTENSIONS = new Set([
  "gp_toolkit",
  "gp_exttable_fdw",
  "gp_internal_tools",
  "gp_ao_co_diagnostics",
  "pxf",
  "pxf_fdw",
]);

function greenplumExtensionOf(ast: Node): Readonly<{ name: string; tag: string }> | undefined {
  const found = (name: string | undefined, tag: string): ReturnType<typeof greenplumExtensionOf> =>
    name !== undefined && GREENPLUM_EXTENSIONS.has(name) ? { name, tag } : undefined;
  if ("CreateExtensionStmt" in ast) return found(ast.CreateExtensionStmt.extname, "CREATE EXTENSION");
  if (!("CommentStmt" in ast) || ast.CommentStmt.objtype !== "OBJECT_EXTENSION") return undefined;
  const object = ast.CommentStmt.object!;
  return found("String" in object ? object.String.sval : undefined, "COMMENT");
}

/** What a statement asks for in vain. */
export function ignoredClauses({ ast, greenplum }: Statement): readonly string[] {
  const extension = greenplumExtensionOf(ast);
  return extension ? [`extension "${extension.name}" needs no installing`] : (greenplum.ignored ?? []);
}

export function isForGreenplumAlone(statement: Statement): boolean {
  const { poolChange, rolePools } = statement.greenplum;
  return ignoredClauses(statement).length > 0 || poolChange !== undefined || rolePools !== undefined;
}

export async function runGreenplumStatement(session: Session, statement: Statement): Promise<string> {
  const { ast, hostText, greenplum } = statement;
  for (const message of ignoredClauses(statement)) session.notice({ severity: "NOTICE", code: "00000", message });
  if (greenplum.poolChange) return changePool(session, greenplum.poolChange);
  const tag = greenplumExtensionOf(ast)?.tag ?? (await session.host.query(hostText)).tag;
  const role =
    "CreateRoleStmt" in ast ? ast.CreateRoleStmt.role : "AlterRoleStmt" in ast && ast.AlterRoleStmt.role?.rolename;
  if (role && greenplum.rolePools?.length) await assignPools(session, role, greenplum.rolePools);
  return tag;
}
