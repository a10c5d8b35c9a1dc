// `gp_segment_id` is not a column of the host's shadows, so it is rewritten to one that every table has.
import { parse, scan } from "libpg-query";
import type { WithHost } from "../../context/host/host.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { asWritten, pg, type PgSql } from "../../../proto/sql.ts";
import { SEGMENT_ID_SPELLING } from "../../planning/translate/variables.ts";
import { orElse } from "../../context/host/savepoint.ts";

const NAME = "gp_segment_id";

type Edit = Readonly<{ position: number; growth: number }>;

/**
 * Runs `attempt` on `sql`. A subquery or a table may have a real column of that name, so only the references that the host
 * fails to find are rewritten, one for each new attempt.
 */
export async function withSegmentIds<T>(
  session: WithHost,
  sql: PgSql,
  attempt: (sql: PgSql) => Promise<T>,
): Promise<T> {
  if (!sql.toLowerCase().includes(NAME)) return attempt(sql);
  const attemptWith = (text: PgSql, edits: readonly Edit[]): Promise<T> =>
    orElse(
      session.host,
      () => attempt(text),
      async (error) => {
        const { position } = error.fields;
        if (!position) throw error;
        const rewritten = error.code === SQLSTATE.undefinedColumn ? await rewriteAt(text, position) : undefined;
        if (!rewritten) throw atWrittenPosition(error, position, edits);
        return attemptWith(rewritten, [{ position, growth: rewritten.length - text.length }, ...edits]);
      },
    );
  return attemptWith(sql, []);
}

/** Undefined unless a reference to gp_segment_id starts at the 1-based character `position`. */
async function rewriteAt(sql: PgSql, position: number): Promise<PgSql | undefined> {
  const start = Buffer.byteLength([...sql].slice(0, position - 1).join(""));
  const tokens = (await scan(sql)).tokens.filter((token) => token.start >= start);
  let last = 0;
  while (tokens[last + 1]?.text === ".") last += 2;
  if (tokens[last]?.text.toLowerCase().replaceAll('"', "") !== NAME) return undefined;
  const alias = isUnnamedResult(await parse(sql), start) ? ` AS ${NAME}` : "";
  const bytes = Buffer.from(sql);
  const [before, after] = [bytes.subarray(0, tokens[last].start), bytes.subarray(tokens[last].end)]
    .map(String)
    .map(asWritten);
  return pg`${before}${SEGMENT_ID_SPELLING}${alias}${after}`;
}

function isUnnamedResult(ast: unknown, location: number): boolean {
  if (typeof ast !== "object" || ast === null) return false;
  const {
    name,
    location: own,
    val,
  } = (ast as { ResTarget?: { name?: string; location?: number; val?: { ColumnRef?: object } } }).ResTarget ?? {};
  return (
    (own === location && !name && val?.ColumnRef !== undefined) ||
    Object.values(ast).some((part) => isUnnamedResult(part, location))
  );
}

function atWrittenPosition(error: SqlError, position: number, edits: readonly Edit[]): SqlError {
  const original = edits.reduce(
    (at, edit) => (at > edit.position ? Math.max(edit.position, at - edit.growth) : at),
    position,
  );
  const isOurs = edits.some((edit) => edit.position === position);
  const message = isOurs ? error.message.replace("cmax", NAME) : error.message;
  return new SqlError(error.code, message, isOurs ? { position: original } : { ...error.fields, position: original });
}
