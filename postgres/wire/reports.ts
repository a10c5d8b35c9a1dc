// ErrorResponse and NoticeResponse, in both directions.
import { SqlError, SQLSTATE, type ErrorData } from "../../proto/errors.ts";
import { lenient, type Encoding } from "./encoding.ts";
import { cstring, FieldReader, frame } from "./frames.ts";

/** The place in PostgreSQL's source is kept, because drivers decide by the routine whether to retry. */
export type Report = ErrorData & Readonly<{ severity: string; file?: string; line?: string; routine?: string }>;

/** Marks the refusals of the guards on shadows. They are raised as cancellations, which `WHEN OTHERS` does not catch. */
export const SHADOW_CONSTRAINT = "pg_damson_shadow";

const FIELDS = {
  S: "severity",
  V: "severity",
  C: "code",
  M: "message",
  D: "detail",
  H: "hint",
  P: "position",
  p: "internalPosition",
  q: "internalQuery",
  W: "context",
  s: "schema",
  t: "table",
  c: "column",
  d: "dataType",
  n: "constraint",
  F: "file",
  L: "line",
  R: "routine",
} as const satisfies Record<string, keyof Report>;

/** An error with its severity and its source. After a FATAL one the connection ends. */
export class ReportedError extends SqlError {
  readonly report: Report;

  constructor(report: Report) {
    const { severity, file, line, routine, code, message, ...fields } = report;
    super(code, message, fields);
    this.report = report;
  }
}

export function fatal(code: string, message: string, hint?: string): ReportedError {
  return new ReportedError({ severity: "FATAL", code, message, hint });
}

export function reportOf(error: SqlError): Report {
  return error instanceof ReportedError ? error.report : { ...error.toData(), severity: "ERROR" };
}

export function isFatal(error: SqlError): boolean {
  return reportOf(error).severity !== "ERROR";
}

export function readReport(message: Buffer, encoding: Encoding): Report {
  const reader = new FieldReader(message);
  const { decode } = lenient(encoding);
  const report: Record<string, string | number> = {};
  for (let tag = reader.byte(); tag !== 0; tag = reader.byte()) {
    const name = FIELDS[String.fromCharCode(tag) as keyof typeof FIELDS];
    const value = decode(reader.cstring());
    if (name) report[name] = name === "position" || name === "internalPosition" ? Number(value) : value;
  }
  if (report.constraint === SHADOW_CONSTRAINT) report.code = SQLSTATE.featureNotSupported;
  return report as unknown as Report;
}

export function reportMessage(type: "E" | "N", report: Report, encoding: Encoding): Buffer {
  const { encode } = lenient(encoding);
  const fields = Object.entries(FIELDS)
    .filter(([, name]) => (report[name] ?? undefined) !== undefined)
    .map(([tag, name]) => cstring(encode(`${tag}${report[name]}`.replaceAll("\0", "\\0"))));
  return frame(type, ...fields, Buffer.of(0));
}
