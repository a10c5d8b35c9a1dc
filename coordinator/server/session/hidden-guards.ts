import { asWritten } from "../../../proto/sql.ts";
import type { Statement } from "../../base/syntax/parse.ts";

const CATALOG = "pg_catalog";
/** As long as the name that it replaces, so that positions hold. */
const FILTERED = "pg_damson ";

/**
 * A shadow's guard is a statistics object, which psql's \d would list. A query of that catalog alone reads a view that
 * leaves the guards out.
 */
export function withoutGuards(statement: Statement): Statement {
  const select = "SelectStmt" in statement.ast ? statement.ast.SelectStmt : undefined;
  // pg_dump asks with no condition. It forbids itself views, and leaves out the guards by their schema.
  const from = select?.whereClause && select.fromClause;
  const table = from?.length === 1 && "RangeVar" in from[0] ? from[0].RangeVar : undefined;
  if (table?.schemaname !== CATALOG || table.relname !== "pg_statistic_ext") return statement;
  const bytes = Buffer.from(statement.hostText);
  if (bytes.indexOf(`${CATALOG}.`, table.location) !== table.location) return statement;
  bytes.write(FILTERED, table.location ?? 0);
  return { ...statement, hostText: asWritten(bytes.toString()) };
}
