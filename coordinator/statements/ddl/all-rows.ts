import type { Session } from "../../context/session.ts";
import { withSetting } from "../../context/host/local-setting.ts";
import { forceRowSecurity } from "../../data/catalog/overrides.ts";

/**
 * Runs a step of an ALTER, which must reach all rows of the table. Its owner does, even under FORCE ROW LEVEL SECURITY.
 * For any other role, a policy that would hide rows is an error.
 */
export async function runOnAllRows(session: Session, oid: number, sql: string): ReturnType<Session["run"]> {
  const wasForced = await forceRowSecurity(session, oid, false);
  const result = await withSetting(session, "row_security", "off", () => session.run(sql));
  if (wasForced) await forceRowSecurity(session, oid, true);
  return result;
}
