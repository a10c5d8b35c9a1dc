// With `standard_conforming_strings` off, a backslash escapes in every string. Our parser always reads as if it were on.
import { unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { applyEdits, type Edit } from "./token-cursor.ts";

/** The settings that the host has reported. */
type Reported = ReadonlyMap<string, string>;

const LETTER = String.raw`a-z_\u0080-\uffff`;
/** Two strings with a line's end between them are one. */
const GAP = String.raw`'[ \t\f]*(?:--.*)?[\n\r](?:\s|--.*[\n\r])*'`;
const TOKEN = new RegExp(
  [
    String.raw`(?<prefix>[ebxn]|u&)?'(?<content>(?:[^'\\]+|\\[^]|''|${GAP})*)'?`,
    String.raw`(?<dollars>\$(?:[${LETTER}][${LETTER}\d]*)?\$)`,
    String.raw`[${LETTER}][${LETTER}\d$]*|"[^"]*"?|--[^\n\r]*|/\*`,
  ].join("|"),
  "gi",
);

/** Makes `E'...'` of each string that the two readings disagree on. */
function respellings(sql: string, reported: Reported): Edit[] {
  const edits: Edit[] = [];
  if (reported.get("standard_conforming_strings") !== "off" || !sql.includes("\\")) return edits;
  const tokens = new RegExp(TOKEN);
  for (let token; (token = tokens.exec(sql));) {
    const { prefix = "", content, dollars } = token.groups!;
    if (dollars) {
      const end = sql.indexOf(dollars, tokens.lastIndex);
      tokens.lastIndex = end < 0 ? sql.length : end + dollars.length;
    } else if (token[0] === "/*") tokens.lastIndex = endOfComment(sql, token.index);
    else if (content?.includes("\\") && /^n?$/i.test(prefix)) {
      edits.push({ start: token.index, end: token.index + prefix.length, text: prefix ? pg`NCHAR E` : pg` E` });
    }
  }
  return edits;
}

function endOfComment(sql: string, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  for (let depth = 0, mark; (mark = marks.exec(sql));) {
    depth += mark[0] === "/*" ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  return sql.length;
}

/** A client's text, spelled so that the host and our parser read it alike. */
export function withStandardStrings(sql: PgSql, reported: Reported): PgSql {
  const edits = respellings(sql, reported);
  return edits.length === 0 ? sql : applyEdits(sql, edits);
}

/** For all other SQL, such as a routine's statement or a stored expression, which may be written for either reading. */
export function requireStandardStrings(sql: PgSql, reported: Reported): void {
  if (respellings(sql, reported).length === 0) return;
  throw unsupported("a backslash in a string of a routine or a definition, while standard_conforming_strings is off,", {
    hint: "SET standard_conforming_strings = on.",
  });
}
