import type { PgSql } from "../../../proto/sql.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { bodyOf } from "../../statements/procedural/definitions.ts";
import { parseProgram } from "../../statements/procedural/syntax/parse.ts";
import { countLineEnds, partOf, TokenCursor, type Span } from "../../base/syntax/token-cursor.ts";
import { withDescendants, type Step } from "../../statements/procedural/syntax/steps.ts";
import type { ScriptPart } from "./script.ts";

/** The SQL in the body of a function or a DO block, which starts on `line`. What EXECUTE runs cannot be known. */
export function sqlOfBody({ ast, hostText }: Statement, line: number): ScriptPart[] {
  const options = "CreateFunctionStmt" in ast ? ast.CreateFunctionStmt.options : "DoStmt" in ast ? ast.DoStmt.args : [];
  const { language = "plpgsql", text, location } = bodyOf(options);
  if (!text || !["sql", "plpgsql"].includes(language)) return [];
  const source = new TokenCursor(hostText);
  source.moveTo(location);
  source.accept("as");
  const first = line + source.token.line - 1;
  if (language === "sql") return [{ line: first, text }];
  const partAt = (start: number, sql: PgSql): ScriptPart => ({
    line: first + countLineEnds(text.slice(0, start)),
    text: sql,
  });
  return withDescendants(parseProgram(text).block).flatMap((step) =>
    "sql" in step
      ? [partAt(step.start, step.sql)]
      : queriesOf(step).map((span) => partAt(span.start, partOf(text, span))),
  );
}

function queriesOf(step: Step): Span[] {
  if (step.kind === "block")
    return step.declarations.flatMap((each) => (each.kind === "cursor" ? [each.cursor.query] : []));
  const holder = step.kind === "loop" ? step.head : step;
  return "query" in holder && holder.query?.kind === "static" ? [holder.query.sql] : [];
}
