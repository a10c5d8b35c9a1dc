import type { Session } from "../../context/session.ts";
import { withSetting } from "../../context/host/local-setting.ts";

/**
 * Runs a step of an ALTER, which must reach all rows of the table. Its owner does, even under FORCE ROW LEVEL SECURITY.
 * For any other role, a policy that would hide rows is an error.
 */
export async function runOnAllRows(session: Session, oid: number, sql: string): ReturnType<Session["run"]> {
  const force = (isOn: boolean): Promise<readonly unknown[]> =>
    session.host.trusted(
      `UPDATE pg_class SET relforcerowsecurity = $2::boolean
       WHERE oid = $1::oid AND relforcerowsecurity <> $2::boolean RETURNING oid`,
      [oid, isOn],
    );
  const wasForced = (await force(false)).length > 0;
  const result = await withSetting(session, "row_security", "off", () => session.run(sql));
  if (wasForced) await force(true);
  return result;
}
