import type { GrantRoleStmt } from "libpg-query";
import { pg } from "../../../proto/sql.ts";
import type { WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { nodesOf } from "../../base/syntax/tree.ts";

/**
 * Greenplum's dumps say who granted each membership. PostgreSQL 18 wants that role to hold the ADMIN option, which
 * Greenplum did not, so a superuser who restores the dump grants it in its own name.
 */
export async function grantRole(
  session: WithHost & WithStatement,
  { hostText }: Statement,
  grant: GrantRoleStmt,
): Promise<string> {
  const grantor = grant.grantor!.rolename!;
  const { rows } = await session.host.query(
    pg`SELECT FROM pg_catalog.pg_roles r, pg_catalog.pg_roles g
     WHERE r.rolname = ANY ($1) AND g.rolname = $2 AND pg_catalog.current_setting('is_superuser') = 'on'
       AND NOT EXISTS (SELECT FROM pg_catalog.pg_auth_members WHERE roleid = r.oid AND member = g.oid AND admin_option)`,
    [nodesOf(grant.granted_roles, "AccessPriv").map(({ priv_name }) => priv_name!), grantor],
  );
  const tokens = new Tokens(hostText);
  if (rows.length > 0 && tokens.seek("granted", "by")) {
    tokens.blank(tokens.index, tokens.length);
    const message = `GRANTED BY has no effect: role "${grantor}" does not hold the ADMIN option`;
    session.notice({ severity: "NOTICE", code: "00000", message });
  }
  return (await session.host.query(tokens.edited())).tag;
}
