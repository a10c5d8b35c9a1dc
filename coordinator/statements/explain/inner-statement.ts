import type { ExplainStmt } from "libpg-query";
import type { PgSql } from "../../../proto/sql.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import type { Statement } from "../../base/syntax/parse.ts";

/** EXPLAIN with its options, and the statement that it explains, blanked in front so that positions hold. */
export function splitExplain(
  statement: Statement,
  { options = [], query }: ExplainStmt,
): Readonly<{ head: PgSql; inner: Statement }> {
  const tokens = new Tokens(statement.hostText);
  tokens.index = 1;
  if (options.length > 0 && tokens.at("(")) tokens.group();
  else tokens.index += options.length;
  const head = tokens.text(0, tokens.index);
  tokens.blank(0);
  return { head, inner: { ...statement, hostText: tokens.edited(), ast: query! } };
}
