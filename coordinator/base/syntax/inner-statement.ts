import type { PgSql } from "../../../proto/sql.ts";
import { Tokens } from "./greenplum/tokens.ts";
import type { Statement } from "./parse.ts";

/** The statement that follows `keyword` in a PREPARE or a DECLARE. Blanks replace the rest, so that positions hold. */
export function textAfter({ hostText }: Statement, keyword: "as" | "for" | "where"): PgSql {
  const tokens = new Tokens(hostText);
  tokens.seek(keyword);
  tokens.blank(0, tokens.index + 1);
  return tokens.edited();
}
