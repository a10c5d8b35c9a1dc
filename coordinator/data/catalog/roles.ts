// Roles' privileges and settings.
import { quoteName } from "./names.ts";
import type { RelationName } from "../../base/plan/table.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { deparsed, pg } from "../../../proto/sql.ts";
import type { WithHost } from "../../context/host/host.ts";

const PRIVILEGES = pg`
  SELECT string_agg(privilege_type, ', '), CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, is_grantable
  FROM pg_class, aclexplode(relacl) WHERE oid = $1::oid AND grantee <> relowner GROUP BY grantee, is_grantable`;

export async function copyPrivileges(session: WithHost, from: number, to: readonly RelationName[]): Promise<void> {
  for (const [privileges, grantee, isGrantable] of await session.host.trusted(PRIVILEGES, [from])) {
    const option = isGrantable === "t" ? "WITH GRANT OPTION" : "";
    await session.host.query(
      pg`GRANT ${deparsed(privileges!)} ON ${to.map(quoteName)} TO ${deparsed(grantee!)} ${option}`,
    );
  }
}

/** What PostgreSQL checks before it loads a table. */
export async function checkMayLoad(
  session: WithHost,
  table: Readonly<{ oid: number; name: string }>,
  columns: readonly Readonly<{ attnum: number }>[],
): Promise<void> {
  const [[role]] = (await session.host.query(pg`SELECT CURRENT_USER`)).rows;
  const [[hasRowSecurity]] = (
    await session.host.query(pg`SELECT pg_catalog.row_security_active($1::pg_catalog.oid)`, [table.oid])
  ).rows;
  const [[mayInsert, isReadOnly]] = await session.host.trusted(
    pg`SELECT has_any_column_privilege($1::name, oid, 'INSERT')
              AND true = ALL (SELECT has_column_privilege($1::name, oid, attnum, 'INSERT') FROM unnest($3::int2[]) AS attnum),
            current_setting('transaction_read_only')::boolean AND relpersistence <> 't'
     FROM pg_class WHERE oid = $2::oid`,
    [role, table.oid, columns.map(({ attnum }) => attnum)],
  );
  if (mayInsert !== "t")
    throw new SqlError(SQLSTATE.insufficientPrivilege, `permission denied for table ${table.name}`);
  if (hasRowSecurity === "t") {
    const hint = "Use INSERT statements instead.";
    throw new SqlError(SQLSTATE.featureNotSupported, "COPY FROM not supported with row-level security", { hint });
  }
  if (isReadOnly === "t") {
    throw new SqlError(SQLSTATE.readOnlySqlTransaction, "cannot execute COPY FROM in a read-only transaction");
  }
}

export async function queryLimitOf({ host }: WithHost, role: string): Promise<number> {
  return (
    Number(
      (
        await host.trusted(
          pg`
  SELECT substring(entry FROM '=([0-9]{1,9})$') FROM pg_db_role_setting, unnest(setconfig) entry
  WHERE setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = $1))
    AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
    AND entry ILIKE 'damson.max\_role\_queries=%'
  ORDER BY setrole DESC, setdatabase DESC LIMIT 1`,
          [role],
        )
      )[0]?.[0],
    ) || Infinity
  );
}

/** The role and all that it is a member of. Being a superuser does not count. */
export async function rolesOfMember({ host }: WithHost, role: string): Promise<string[]> {
  const rows = await host.trusted(
    pg`WITH RECURSIVE held (role) AS (
       SELECT oid FROM pg_roles WHERE rolname = $1::name UNION SELECT roleid FROM held JOIN pg_auth_members ON member = role)
     SELECT pg_get_userbyid(role) FROM held`,
    [role],
  );
  return rows.map(([name]) => name!);
}
