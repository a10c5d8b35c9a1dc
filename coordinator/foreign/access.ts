import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { Session } from "../session/session.ts";

export type ServerRole = "pg_read_server_files" | "pg_write_server_files" | "pg_execute_server_program";

/** `action` completes "permission denied to". */
export async function requireServerRole(session: Session, role: ServerRole, action: string, hint?: string): Promise<void> {
  const { rows } = await session.host.query("SELECT pg_catalog.pg_has_role($1::pg_catalog.name, 'USAGE')", [role]);
  if (rows[0][0] === "t") return;
  throw new SqlError(SQLSTATE.insufficientPrivilege, `permission denied to ${action}`, {
    detail: `Only roles with privileges of the "${role}" role may ${action}.`,
    hint,
  });
}
