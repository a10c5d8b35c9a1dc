// Takes a gateway's own frames out of what the host reports.
import { toSqlError, type SqlError } from "../../../proto/errors.ts";
import { ReportedError, reportOf } from "../../../postgres/wire/reports.ts";

const FRAMES =
  /(?:^|\n)PL\/pgSQL function inline_code_block [^\n]*\nSQL statement "DO \/\* gateway \*\/ [^\n]*\n[^\n]*$/;

/** A context as it would be if `statement` had not been run by a gateway. */
export function withoutGateway(context: string, statement: string): string {
  if (!FRAMES.test(context)) return context;
  const inner = context.replace(FRAMES, "");
  const own = `SQL statement "${statement}"`;
  return inner.endsWith(own) ? inner.slice(0, -own.length).trimEnd() : inner;
}

/** Whether a notice comes from the statement itself, and not from a function that it calls. */
export function isFromStatement(context: string | undefined, statement: string): boolean {
  return context?.replace(FRAMES, "") === `SQL statement "${statement}"`;
}

/** `statement` starts with `prefix`, which the error's position must not count. */
export function asIfSentAlone(thrown: unknown, statement: string, prefix: string): SqlError {
  const error = toSqlError(thrown);
  const report = reportOf(error);
  if (report.context === undefined) return error;
  const context = withoutGateway(report.context, statement) || undefined;
  if (report.internalQuery !== statement) return new ReportedError({ ...report, context });
  const position = Math.max(0, (report.internalPosition ?? 0) - [...prefix].length) || undefined;
  return new ReportedError({ ...report, context, position, internalQuery: undefined, internalPosition: undefined });
}
