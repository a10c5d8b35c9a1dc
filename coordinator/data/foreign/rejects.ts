import { describeLine } from "../../../engine/foreign/faults.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { BadRow } from "../../../proto/questions.ts";
import type { NodeId } from "../../../proto/task.ts";
import type { RejectLimit } from "../../base/syntax/greenplum/clauses.ts";
import type { Session, WithStatement } from "../../context/session.ts";
import { ErrorLog, type LoggedTable } from "./error-log.ts";

const SHOWN_BYTES = 100;

/** PostgreSQL's `ON_ERROR ignore`, which skips only values that their type refuses. */
export type IgnoreErrors = Readonly<{ limit?: number; verbosity: "default" | "verbose" | "silent" }>;

/** Decides what becomes of one scan's bad rows. */
export interface RejectPolicy {
  readonly isTolerant: boolean;
  readonly count: number;
  /** Throws unless the rows may be skipped. */
  reject(rows: readonly BadRow[], node: NodeId): Promise<void>;
  /** Tells the client what was skipped. */
  finish(): void;
}

export function rejectNothing(subject: string): RejectPolicy {
  return {
    isTolerant: false,
    count: 0,
    reject: ([row]) => Promise.reject(rowError(row, subject)),
    finish: () => undefined,
  };
}

export function ignoreErrors(
  session: WithStatement,
  subject: string,
  { limit, verbosity }: IgnoreErrors,
): RejectPolicy {
  let count = 0;
  const notice = (message: string): void => session.notice({ severity: "NOTICE", code: "00000", message });
  return {
    isTolerant: true,
    get count() {
      return count;
    },
    async reject(rows) {
      for (const row of rows) {
        if (row.column === undefined) throw rowError(row, subject);
        if (verbosity === "verbose") {
          const input = row.value === undefined ? "null input" : `"${shorten(row.value)}"`;
          const where = `at line ${row.line} for column "${row.column}": ${input}`;
          notice(`skipping row due to data type incompatibility ${where}`);
        }
        if (++count <= (limit ?? Infinity)) continue;
        const message = `skipped more than REJECT_LIMIT (${limit}) rows due to data type incompatibility`;
        throw rowError({ ...row, error: { code: SQLSTATE.invalidTextRepresentation, message } }, subject);
      }
    },
    finish() {
      if (count === 0 || verbosity === "silent") return;
      notice(`${count} ${count === 1 ? "row was" : "rows were"} skipped due to data type incompatibility`);
    },
  };
}

/** Greenplum's SEGMENT REJECT LIMIT: each segment has a count of its own, which its workers share. */
export async function segmentRejectLimit(
  session: Session,
  subject: string,
  table: LoggedTable,
  { limit, unit, logErrors, persistently }: RejectLimit,
): Promise<RejectPolicy> {
  const settings = await session.settings();
  const initialLimit = Number(settings.gp_initial_bad_row_limit);
  const counts = new Map<NodeId, number>();
  let log: Promise<ErrorLog> | undefined;
  let count = 0;
  const excess = (rejected: number, read: number): string | undefined => {
    if (rejected === initialLimit && read === rejected) {
      return `all ${rejected} first rows in this segment were rejected, aborting operation regardless of REJECT LIMIT value`;
    }
    const isOver =
      unit === "rows"
        ? rejected >= limit
        : read > Number(settings.gp_reject_percent_threshold) && Math.floor((100 * rejected) / read) >= limit;
    return isOver ? "segment reject limit reached, aborting operation" : undefined;
  };
  // Workers report out of order, so a row's own position may lag behind what the segment has read.
  const furthest = new Map<NodeId, number>();
  return {
    isTolerant: true,
    get count() {
      return count;
    },
    async reject(rows, node) {
      let message: string | undefined;
      const last = rows.findIndex((row) => {
        count++;
        counts.set(node, (counts.get(node) ?? 0) + 1);
        furthest.set(node, Math.max(furthest.get(node) ?? 0, row.rowsRead));
        return (message = excess(counts.get(node)!, furthest.get(node)!));
      });
      const counted = last < 0 ? rows : rows.slice(0, last + 1);
      if (logErrors) await (await (log ??= ErrorLog.open(session, table, persistently))).append(counted);
      if (!message) return;
      const { error, column } = rows[last];
      const detail = `Last error was: ${error.message}${column === undefined ? "" : `, column ${column}`}`;
      throw rowError({ ...rows[last], error: { code: error.code, message, detail, hint: error.hint } }, subject);
    },
    finish() {
      if (count === 0) return;
      const message = `found ${count} data formatting errors (${count} or more input rows), rejected related input data`;
      session.notice({ severity: "NOTICE", code: "00000", message });
    },
  };
}

function rowError({ error, file, line, column, value, raw }: BadRow, subject: string): SqlError {
  const shown = column === undefined ? raw : value;
  const where = `${describeLine({ subject, file }, line)}${column === undefined ? "" : `, column ${column}`}`;
  const hint = error.hint ?? (column && value ? valueHint(error.code, line, column, value) : undefined);
  return SqlError.fromData({ ...error, hint, context: shown === undefined ? where : `${where}: "${shorten(shown)}"` });
}

function valueHint(code: string, line: number, column: string, value: string): string | undefined {
  if (line <= 5 && value.trim().toLowerCase().replace(/\W+/g, "_") === column.toLowerCase()) {
    return line === 1
      ? "The line looks like a header, which the HEADER option skips."
      : `The line looks like a header below a title: try SKIP_LINES ${line - 1} with HEADER.`;
  }
  if (code !== SQLSTATE.invalidDatetimeFormat && code !== SQLSTATE.datetimeFieldOverflow) return undefined;
  return "Dates are read in the order that DateStyle gives, such as SET DateStyle = 'ISO, DMY'.";
}

function shorten(text: string): string {
  const bytes = Buffer.from(text.slice(0, SHOWN_BYTES + 1));
  if (bytes.length <= SHOWN_BYTES) return text;
  return `${bytes.toString("utf8", 0, SHOWN_BYTES).replace(/\ufffd$/, "")}...`;
}
