import { SqlError, SQLSTATE, type ErrorData } from "../../proto/errors.ts";

/** A row that cannot be read. With `column`, it is well formed but that column's type refuses `value`. */
export type BadRow = Readonly<{
  file?: string;
  line: number;
  error: ErrorData;
  /** Absent when the row is not valid text. */
  raw?: string;
  column?: string;
  value?: string;
  /** How many rows this node has read, up to and including this one. */
  rowsRead: number;
}>;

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
