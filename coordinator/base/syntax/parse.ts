// PostgreSQL's own parser, after Greenplum's clauses are taken out of the text.
import { hasSqlDetails, loadModule, parseSync, type RawStmt, type Node } from "libpg-query";
import { LRUCache } from "lru-cache";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { asWritten, type PgSql } from "../../../proto/sql.ts";
import type { GreenplumClauses } from "./greenplum/clauses.ts";
import { withoutDistinctCases } from "./greenplum/distinct-cases.ts";
import { CLAUSE_READERS } from "./greenplum/readers.ts";
import { Tokens } from "./greenplum/tokens.ts";
import { splitAtSemicolons, type Span } from "./split.ts";
import { hasLocation, withoutLocation } from "./tablespaces.ts";
import { isQueryOrWrite } from "./tree.ts";

type Parsed = Omit<Statement, "offset">;

/** The library drops the SQLSTATE, so the wording must tell. The first entry is for messages that quote the user's text. */
const GRAMMAR_CODES: readonly (readonly [RegExp, string])[] = [
  [/ at or near "/, SQLSTATE.syntaxError],
  [/^frame (start|end)/, SQLSTATE.windowingError],
  [/^role name ".*" is reserved|cannot be used as a role name/, SQLSTATE.reservedName],
  [/^(precision for type float|column number must be|unrecognized JSON encoding)/, SQLSTATE.invalidParameterValue],
  [/for hash partition provided more than once/, SQLSTATE.duplicateObject],
  [/not (yet )?(implemented|supported)|no longer supported|constraints cannot be /, SQLSTATE.featureNotSupported],
];

/** A query that comes again is the same object, so what others have learned of its tree still holds. */
const recentQueries = new LRUCache<string, Statement>({
  max: 500,
  maxSize: 2 ** 18,
  maxEntrySize: 2 ** 14,
  sizeCalculation: (_, text) => text.length,
});

/** Splits and parses a client's text. No statement's text ends with its semicolon. */
export async function parseStatements(text: PgSql): Promise<Statement[]> {
  const recent = recentQueries.get(text);
  if (recent) return [recent];
  await loadModule();
  const bytes = Buffer.from(text);
  const parsed = tryParse(text);
  const spans =
    parsed instanceof SqlError ? splitOrThrow(text, parsed) : parsed.map((raw) => spanOf(raw, bytes.length));
  if (spans.length === 1 && Array.isArray(parsed) && !hasLocation(parsed[0].stmt!)) {
    const own = asWritten(bytes.toString("utf8", 0, spans[0].end));
    const statement = { text: own, hostText: own, ast: parsed[0].stmt!, greenplum: {}, offset: 0 };
    if (isQueryOrWrite(statement)) recentQueries.set(text, statement);
    return [statement];
  }
  let offset = 0;
  let counted = 0;
  return spans.map(({ start, end }, index) => {
    if (index === 0) start = 0;
    offset += [...bytes.toString("utf8", counted, start)].length;
    counted = start;
    try {
      return { ...parseOne(asWritten(bytes.toString("utf8", start, end))), offset };
    } catch (error) {
      if (!(error instanceof SqlError) || error.fields.position === undefined) throw error;
      throw new SqlError(error.code, error.message, { ...error.fields, position: error.fields.position + offset });
    }
  });
}

function spanOf({ stmt_location: start = 0, stmt_len: length }: RawStmt, textLength: number): Span {
  return { start, end: length ? start + length : textLength };
}

function splitOrThrow(text: string, parseError: SqlError): Span[] {
  if (parseError.code !== SQLSTATE.syntaxError) throw parseError;
  try {
    return splitAtSemicolons(text);
  } catch (error) {
    throw toParseError(error);
  }
}

function parseOne(text: PgSql): Parsed {
  const plain = tryParse(text);
  if (Array.isArray(plain) && hasLocation(plain[0].stmt!)) return { ...parseOne(withoutLocation(text)), text };
  if (Array.isArray(plain)) return { text, hostText: text, ast: plain[0].stmt!, greenplum: {} };
  const respelled = /\bcase\b/i.test(text) ? withoutDistinctCases(text) : text;
  if (respelled !== text) return parseOne(respelled);
  const tokens = new Tokens(text);
  let greenplum: GreenplumClauses = {};
  for (const read of CLAUSE_READERS) {
    tokens.index = 0;
    greenplum = { ...greenplum, ...read(tokens) };
  }
  const hostText = tokens.edited();
  const parsed = hostText === text ? plain : tryParse(hostText);
  if (parsed instanceof SqlError) {
    const { position } = parsed.fields;
    throw new SqlError(parsed.code, parsed.message, { position: position && tokens.originalPosition(position) });
  }
  return { text, hostText, ast: parsed[0].stmt!, greenplum };
}

function tryParse(text: string): RawStmt[] | SqlError {
  try {
    return text.trim() === "" ? [] : (parseSync(text).stmts ?? []);
  } catch (error) {
    return toParseError(error);
  }
}

function toParseError(error: unknown): SqlError {
  if (error instanceof RangeError || (error instanceof Error && /stack depth|memory exhausted/.test(error.message))) {
    return new SqlError(SQLSTATE.statementTooComplex, "statement is nested too deeply to parse");
  }
  if (!hasSqlDetails(error)) throw error;
  const code = GRAMMAR_CODES.find(([wording]) => wording.test(error.message))?.[1] ?? SQLSTATE.syntaxError;
  return new SqlError(code, error.message, { position: error.sqlDetails!.cursorPosition + 1 });
}

export type Statement = Readonly<{
  /** As the user wrote it. */
  text: PgSql;
  /** With Greenplum's clauses blanked out, so that PostgreSQL parses it and positions hold. */
  hostText: PgSql;
  /** The raw parse tree of `hostText`. Its locations count bytes from the start of `hostText`. */
  ast: Node;
  greenplum: GreenplumClauses;
  /** The characters that come before `text` in what the client sent. */
  offset: number;
}>;
