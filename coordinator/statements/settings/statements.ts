// SET, RESET and SHOW of Damson's settings, wherever they appear in a statement.
import type { Node, RoleSpec, VariableSetStmt } from "libpg-query";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { asWritten, pg, type PgSql } from "../../../proto/sql.ts";
import { rowsStatement, textField } from "../commands.ts";
import type { StatementHandler } from "../../context/session.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { hostName } from "../../context/settings/definitions.ts";
import { requireEffect, requireEffectiveLibraries } from "../../context/settings/refused.ts";
import { canonicalValue, ownSetting } from "../../context/settings/values.ts";

export const showHandler: StatementHandler = async (session, { ast }) => {
  const name = "VariableShowStmt" in ast ? ownSetting(ast.VariableShowStmt.name) : undefined;
  if (!name) return undefined;
  return rowsStatement([textField(name)], () => session.host.query(pg`SHOW ${pg.identifier(hostName(name))}`));
};

/** The text that the host runs. A value is checked here, since the host takes any for a name with a dot. */
export function withHostSettingNames({ ast, hostText }: Statement): PgSql {
  requireEffectOf(ast);
  const [prefix, set] = findSet(ast) ?? [];
  const clause = set && hostSetClause(set);
  return clause ? pg`${prefix!} ${clause}` : hostText;
}

export function requireEffectOf(ast: Node): void {
  if ("LoadStmt" in ast) requireEffectiveLibraries(ast.LoadStmt.filename ?? "");
  const [, set] = findSet(ast) ?? [];
  if (set?.kind === "VAR_SET_VALUE") requireEffect(set.name!, set.args!.map(valueOf).join(", "));
}

/** Undefined for one of PostgreSQL's own settings. */
export function hostSetClause(set: VariableSetStmt): PgSql | undefined {
  checkRoleLimit(set);
  const name = ownSetting(set.name?.replace(/^damson\./i, ""));
  if (!name) return undefined;
  if (set.kind === "VAR_RESET") return pg`RESET ${pg.identifier(hostName(name))}`;
  const start = pg`SET ${set.is_local ? "LOCAL" : ""} ${pg.identifier(hostName(name))}`;
  if (set.kind === "VAR_SET_DEFAULT") return pg`${start} TO DEFAULT`;
  if (set.kind === "VAR_SET_CURRENT") return pg`${start} FROM CURRENT`;
  const values = (set.args ?? []).map(valueOf);
  if (values.length > 1 && name !== "optimizer_disabled_rules") {
    throw new SqlError(SQLSTATE.invalidParameterValue, `SET ${name} takes only one argument`);
  }
  return pg`${start} TO ${pg.literal(canonicalValue(name, values.join(", ")))}`;
}

/** Admission would take anything else for no limit. */
function checkRoleLimit({ name, args }: VariableSetStmt): void {
  const value = args?.map(valueOf).join(", ");
  if (name?.toLowerCase() !== hostName("max_role_queries") || value === undefined || /^\d{1,9}$/.test(value)) return;
  throw new SqlError(SQLSTATE.invalidParameterValue, `invalid value for parameter "${name}": "${value}"`);
}

function findSet(ast: Node): [prefix: PgSql, set?: VariableSetStmt] | undefined {
  if ("VariableSetStmt" in ast) return [pg``, ast.VariableSetStmt];
  if ("AlterSystemStmt" in ast) return [pg`ALTER SYSTEM`, ast.AlterSystemStmt.setstmt];
  if ("AlterDatabaseSetStmt" in ast) {
    const { dbname = "", setstmt } = ast.AlterDatabaseSetStmt;
    return [pg`ALTER DATABASE ${pg.identifier(dbname)}`, setstmt];
  }
  if (!("AlterRoleSetStmt" in ast)) return undefined;
  const { role, database, setstmt } = ast.AlterRoleSetStmt;
  return [pg`ALTER ROLE ${spellRole(role)} ${database ? pg`IN DATABASE ${pg.identifier(database)}` : ""}`, setstmt];
}

function spellRole(role: RoleSpec | undefined): PgSql {
  if (!role) return pg`ALL`;
  return role.rolename ? pg.identifier(role.rolename) : asWritten(role.roletype!.replace("ROLESPEC_", ""));
}

function valueOf(node: Node): string {
  if (!("A_Const" in node)) return "";
  const { sval, fval, ival } = node.A_Const;
  return sval ? (sval.sval ?? "") : (fval?.fval ?? String(ival?.ival ?? 0));
}
