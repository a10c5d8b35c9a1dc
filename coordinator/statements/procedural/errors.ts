import { SQLSTATE, toSqlError, type SqlError } from "../../../proto/errors.ts";
import { ReportedError, reportOf, SHADOW_CONSTRAINT } from "../../../postgres/wire/reports.ts";

export function withContext(thrown: unknown, line: string): SqlError {
  const report = reportOf(toSqlError(thrown));
  const error = new ReportedError({ ...report, context: report.context ? `${report.context}\n${line}` : line });
  error.cause = toSqlError(thrown).cause;
  return error;
}

/** As in PostgreSQL, an error that has a position shows the statement with it, and any other names the statement. */
export function inStatement(
  thrown: unknown,
  sql: string,
  { positionsHold = true, noun = "SQL statement" } = {},
): SqlError {
  const report = reportOf(toSqlError(thrown));
  if (report.position === undefined) return withContext(thrown, `${noun} "${sql}"`);
  const internalPosition = positionsHold ? report.position : undefined;
  return new ReportedError({ ...report, position: undefined, internalQuery: sql, internalPosition });
}

/** An error that PostgreSQL would not have raised. Code that swallowed it would give another answer than there. */
export function isRefusal(error: SqlError): boolean {
  const { code, routine, constraint } = reportOf(error);
  return code === SQLSTATE.featureNotSupported && (routine === undefined || constraint === SHADOW_CONSTRAINT);
}
