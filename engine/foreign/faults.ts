import { SqlError, SQLSTATE, type ErrorData } from "../../proto/errors.ts";

/** The table as errors name it, such as `COPY orders`, and the file within it. */
export type Origin = Readonly<{ subject: string; file?: string }>;

export function formatFault(message: string, hint?: string): ErrorData {
  return { code: SQLSTATE.badCopyFileFormat, message, hint };
}

export function describeLine({ subject, file }: Origin, line: number): string {
  return `${subject}, line ${line}${file === undefined ? "" : ` of ${file}`}`;
}

export function errorAtLine(error: ErrorData, origin: Origin, line: number): SqlError {
  return SqlError.fromData({ ...error, context: describeLine(origin, line) });
}
