import { unsupported } from "../../../../proto/errors.ts";
import { type GreenplumClauses, checkRejectLimit, type RejectLimit } from "./clauses.ts";
import type { Tokens } from "./tokens.ts";

/** Greenplum's additions to COPY. */
export function readCopy(tokens: Tokens): GreenplumClauses | undefined {
  if (!tokens.accept("copy")) return undefined;
  const options: [string, string][] = [];
  let rejects: RejectLimit | undefined;
  while (!tokens.atEnd) {
    const start = tokens.index;
    if (tokens.at("on", "segment")) {
      throw unsupported("COPY ON SEGMENT", { hint: "External tables read and write on all segments at once." });
    } else if (tokens.at("log", "errors") || tokens.at("segment", "reject")) {
      rejects = readRejects(tokens);
    } else if (tokens.accept("fill", "missing", "fields")) {
      options.push(["fill_missing_fields", "true"]);
    } else if (tokens.accept("newline", "as") || (tokens.peek(1).startsWith("'") && tokens.accept("newline"))) {
      options.push(["newline", tokens.string()]);
    } else if (!tokens.accept("ignore", "external", "partitions")) {
      tokens.skip();
      continue;
    }
    tokens.blank(start);
  }
  return { ...(rejects && { rejects }), ...(options.length > 0 && { copyOptions: options }) };
}

/** Reads `[LOG ERRORS [PERSISTENTLY]] SEGMENT REJECT LIMIT n [ROWS | PERCENT]` if it comes next. */
export function readRejects(tokens: Tokens): RejectLimit | undefined {
  const logErrors = tokens.accept("log", "errors");
  if (!logErrors && !tokens.at("segment")) return undefined;
  const persistently = logErrors && tokens.accept("persistently");
  // Old dumps name an error table, which the log has replaced.
  if (logErrors && tokens.accept("into")) tokens.qualifiedName();
  tokens.expect("segment", "reject", "limit");
  const rejects = {
    limit: tokens.integer(),
    unit: tokens.acceptOneOf("rows", "percent") ?? "rows",
    logErrors,
    persistently,
  };
  checkRejectLimit(rejects);
  return rejects;
}
