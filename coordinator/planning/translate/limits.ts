import { SqlError, SQLSTATE } from "../../../proto/errors.ts";

/** Characters in a statement's analysed tree. A constant takes about 140. */
export const MAX_TREE_LENGTH = 128 * 1024 * 1024;
/** Levels of nesting in that tree: operators, joins, set operations and subqueries together. */
export const MAX_TREE_DEPTH = 1000;
/** Expression nodes after translation. */
export const MAX_EXPRESSION_NODES = 2_000_000;
/** Those among them that are copies of large operands. */
export const MAX_REPEATED_NODES = 30_000;

export function tooComplex(detail: string): SqlError {
  return new SqlError(SQLSTATE.statementTooComplex, "statement is too complex to plan", {
    detail,
    hint: "Split it into several statements, or load long lists of values into a table with COPY.",
  });
}

/** The depth limit cannot bound every recursion: a flat list of tables or CTEs also becomes a deep plan. */
export function withinStack<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof RangeError && error.message.includes("call stack"))
      throw tooComplex("It is nested too deeply.");
    throw error;
  }
}
