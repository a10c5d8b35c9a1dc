import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import type { WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";

/** The named columns, or all. Undefined, after a warning, if the user may not analyze the table. */
export async function columnsToAnalyze<Column extends Readonly<{ name: string }>>(
  session: WithHost & WithStatement,
  table: Readonly<{ oid: number; name: string; columns: readonly Column[] }>,
  names: readonly string[],
): Promise<Column[] | undefined> {
  const unknown = names.find((name) => !table.columns.some((column) => column.name === name));
  if (unknown !== undefined) {
    throw new SqlError(SQLSTATE.undefinedColumn, `column "${unknown}" of relation "${table.name}" does not exist`);
  }
  const { rows } = await session.host.query(
    pg`SELECT pg_catalog.has_table_privilege($1::pg_catalog.oid, 'MAINTAIN') OR pg_catalog.pg_has_role('pg_database_owner', 'USAGE')`,
    [table.oid],
  );
  if (rows[0][0] === "t") return table.columns.filter(({ name }) => names.length === 0 || names.includes(name));
  const message = `permission denied to analyze "${table.name}", skipping it`;
  session.notice({ severity: "WARNING", code: "01000", message });
  return undefined;
}
