// Changes to the catalog that the host has no statement for, or would refuse on a shadow table.
import { pg } from "../../../proto/sql.ts";
import type { WithHost } from "../../context/host/host.ts";
import { withSetting } from "../../context/host/local-setting.ts";

export async function markPopulated(session: WithHost, oid: number): Promise<void> {
  await session.host.trusted(pg`UPDATE pg_class SET relispopulated = true WHERE oid = $1::oid`, [oid]);
}

export async function clearOwnOptions({ host }: WithHost, oid: number): Promise<void> {
  await host.trusted(pg`SELECT pg_damson.set_own_options($1::oid, '{}')`, [oid]);
}

/**
 * For work that must reach all rows of a table. Its owner does, even under FORCE ROW LEVEL SECURITY. For any other role,
 * a policy that would hide rows is an error.
 */
export async function reachingAllRows<T>(session: WithHost, oid: number, work: () => Promise<T>): Promise<T> {
  const wasForced = await forceRowSecurity(session, oid, false);
  const result = await withSetting(session, "row_security", "off", work);
  if (wasForced) await forceRowSecurity(session, oid, true);
  return result;
}

/** Says whether that changed anything. */
async function forceRowSecurity({ host }: WithHost, oid: number, isOn: boolean): Promise<boolean> {
  return (
    (
      await host.trusted(
        pg`UPDATE pg_class SET relforcerowsecurity = $2::boolean
       WHERE oid = $1::oid AND relforcerowsecurity <> $2::boolean RETURNING oid`,
        [oid, isOn],
      )
    ).length > 0
  );
}

export async function setRowCount({ host }: WithHost, schema: string, name: string, rows: number): Promise<void> {
  await host.trusted(
    pg`SELECT pg_restore_relation_stats('schemaname', $1::text, 'relname', $2::text, 'reltuples', $3::real)`,
    [schema, name, rows],
  );
}
