// Statements of Greenplum's dumps that are not about tables.
import type { Node, RoleSpec } from "libpg-query";
import { pg } from "../../../proto/sql.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Session } from "../../context/session.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { adaptFunction } from "./function-options.ts";
import { changedSetting, hasNoEffect } from "../../context/settings/without-effect.ts";
import { nodesOf } from "../../base/syntax/tree.ts";
import { assignPools, changePool, resetAllButPools } from "../settings/resource-pools.ts";

/** Extensions whose objects are built in here, or that only reach into Greenplum's own storage. */
const GREENPLUM_EXTENSIONS = new Set([
  "gp_toolkit",
  "gp_exttable_fdw",
  "gp_internal_tools",
  "gp_ao_co_diagnostics",
  "gp_array_agg",
  "gp_percentile_agg",
  "pxf",
  "pxf_fdw",
]);

type Skipped = Readonly<{ notice: string; tag: string }>;

/** A statement that PostgreSQL can parse, and that only Greenplum has a use for. */
function skipped(ast: Node): Skipped | undefined {
  const extension = (name: string | undefined, tag: string): Skipped | undefined =>
    GREENPLUM_EXTENSIONS.has(name ?? "") ? { notice: `extension "${name}" needs no installing`, tag } : undefined;
  if ("CreateExtensionStmt" in ast) return extension(ast.CreateExtensionStmt.extname, "CREATE EXTENSION");
  if ("CommentStmt" in ast && ast.CommentStmt.objtype === "OBJECT_EXTENSION") {
    return extension(nodesOf([ast.CommentStmt.object!], "String")[0].sval, "COMMENT");
  }
  const setting = changedSetting(ast);
  return setting && hasNoEffect(setting.name)
    ? { notice: `setting "${setting.name}" has no effect`, tag: setting.tag }
    : undefined;
}

/** What a statement asks for in vain. */
export function ignoredClauses(statement: Statement): readonly string[] {
  const notice = skipped(statement.ast)?.notice;
  return notice ? [notice] : [...(statement.greenplum.ignored ?? []), ...(adaptFunction(statement)?.notices ?? [])];
}

export function isForGreenplumAlone(statement: Statement): boolean {
  const { poolChange, rolePools } = statement.greenplum;
  if (resetRole(statement.ast)) return true;
  return ignoredClauses(statement).length > 0 || (poolChange ?? rolePools ?? adaptFunction(statement)) !== undefined;
}

export async function runGreenplumStatement(session: Session, statement: Statement): Promise<string> {
  const { ast, greenplum } = statement;
  for (const message of ignoredClauses(statement)) session.notice({ severity: "NOTICE", code: "00000", message });
  if (greenplum.poolChange) return changePool(session, greenplum.poolChange);
  const reset = resetRole(ast);
  if (reset) return resetAllButPools(session, await nameOf(session, reset), statement.hostText);
  const tag = skipped(ast)?.tag ?? (await session.host.query(adaptFunction(statement)?.text ?? statement.hostText)).tag;
  if (greenplum.rolePools?.length) await assignPools(session, await roleOf(session, ast), greenplum.rolePools);
  return tag;
}

/** The role of `ALTER ROLE … RESET ALL`. */
function resetRole(ast: Node): RoleSpec | undefined {
  const [{ role, database, setstmt } = {}] = nodesOf([ast], "AlterRoleSetStmt");
  return setstmt?.kind === "VAR_RESET_ALL" && !database ? role : undefined;
}

async function roleOf(session: WithHost, ast: Node): Promise<string> {
  return "CreateRoleStmt" in ast ? ast.CreateRoleStmt.role! : nameOf(session, nodesOf([ast], "AlterRoleStmt")[0].role!);
}

async function nameOf({ host }: WithHost, { rolename, roletype }: RoleSpec): Promise<string> {
  const own = roletype === "ROLESPEC_SESSION_USER" ? pg`SELECT session_user` : pg`SELECT current_user`;
  return rolename ?? (await host.query(own)).rows[0][0]!;
}
