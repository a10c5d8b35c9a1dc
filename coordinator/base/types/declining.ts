// A native form may decline a rare value with `refuse`. The query is then planned again without any such form.
import { isSql, type DuckSql } from "../../../proto/sql.ts";
import type { Settings } from "./form.ts";

/** Set for that second plan, and for the only plan of a statement that cannot run twice. */
export const NO_DECLINING_SETTING = "no declining";

/** Whether a plan may use what an implementation has made. */
export function isUsable(
  made: DuckSql | Readonly<{ sql: DuckSql } | { list: DuckSql }> | undefined,
  settings: Settings,
): boolean {
  if (made === undefined || !settings[NO_DECLINING_SETTING]) return made !== undefined;
  return !(isSql(made) ? made : "sql" in made ? made.sql : made.list).facts.mayDecline;
}
