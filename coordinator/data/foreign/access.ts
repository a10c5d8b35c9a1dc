import type { Access } from "../../../engine/foreign/wrapper.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { HostValue, WithHost } from "../../context/host/host.ts";
import type { TableEntry } from "./catalog.ts";

export type ServerRole = "pg_read_server_files" | "pg_write_server_files" | "pg_execute_server_program";

/** `action` completes "permission denied to". */
export async function requireServerRole(
  session: WithHost,
  role: ServerRole,
  action: string,
  hint?: string,
): Promise<void> {
  const { rows } = await session.host.query(pg`SELECT pg_catalog.pg_has_role($1::pg_catalog.name, 'USAGE')`, [role]);
  if (rows[0][0] === "t") return;
  throw new SqlError(SQLSTATE.insufficientPrivilege, `permission denied to ${action}`, {
    detail: `Only roles with privileges of the "${role}" role may ${action}.`,
    hint,
  });
}

const ROLES = {
  readFiles: ["pg_read_server_files", "read the server's files"],
  writeFiles: ["pg_write_server_files", "write the server's files"],
  programs: ["pg_execute_server_program", "run programs on the server"],
} as const;

/**
 * A table acts with its owner's rights, so that a grant of SELECT is all a reader needs. They are checked at each use,
 * since options can also be changed where the coordinator does not see it.
 */
export async function checkOwnerAccess(
  session: WithHost,
  { owner, name, serverOid, wrapper }: TableEntry,
  server: string,
  access: readonly Access[],
): Promise<void> {
  for (const kind of new Set(access)) {
    // Anybody may use the built-in server, so there the grant is on its wrapper.
    const isOnWrapper = server === "gp_exttable_server";
    const [test, object]: [PgSql, HostValue] =
      kind !== "network"
        ? [pg`pg_has_role($1::oid, $2::name, 'USAGE')`, ROLES[kind][0]]
        : isOnWrapper
          ? [pg`has_foreign_data_wrapper_privilege($1::oid, $2, 'USAGE')`, wrapper]
          : [pg`has_server_privilege($1::oid, $2::oid, 'USAGE')`, serverOid];
    const [[isAllowed, role]] = await session.host.trusted(pg`SELECT ${test}, $1::oid::regrole`, [owner, object]);
    if (isAllowed === "t") continue;
    const usage = isOnWrapper ? `FOREIGN DATA WRAPPER ${wrapper}` : `FOREIGN SERVER ${pg.identifier(server)}`;
    const [grant, action] = kind === "network" ? [`USAGE ON ${usage}`, "reach the network"] : ROLES[kind];
    throw new SqlError(SQLSTATE.insufficientPrivilege, `permission denied for table ${name} to ${action}`, {
      hint: `The table's owner needs: GRANT ${grant} TO ${role}`,
    });
  }
}
