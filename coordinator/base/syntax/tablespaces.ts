// A tablespace holds no rows, and is kept inside the host's directory. A folder elsewhere would be missing for a copy
// of the host on another machine, and be written to by both on the same one.
import type { Node } from "libpg-query";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { Tokens } from "./greenplum/tokens.ts";

export function hasLocation(ast: Node): boolean {
  return "CreateTableSpaceStmt" in ast && Boolean(ast.CreateTableSpaceStmt.location);
}

/** The location is the first string of a CREATE TABLESPACE. */
export function withoutLocation(text: PgSql): PgSql {
  const tokens = new Tokens(text);
  while (!tokens.atString) tokens.skip();
  tokens.replace(tokens.index, tokens.index + 1, pg`''`);
  return tokens.edited();
}
