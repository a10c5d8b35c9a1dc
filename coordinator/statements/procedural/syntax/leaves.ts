// The statements that hold no others. Each reader stops before the semicolon.
import { asWritten, pg, type PgSql } from "../../../../proto/sql.ts";
import { applyEdits, blanks, type Span, type TokenCursor } from "../../../base/syntax/token-cursor.ts";
import type { Action, Argument, Into, Query } from "./steps.ts";

type Leaf = Action & Readonly<{ title: string }>;

const READERS = new Map<string, (source: TokenCursor, start: number) => Leaf>([
  ["null", () => ({ kind: "simple", title: "NULL", expressions: [] })],
  ["assert", (source) => ({ kind: "simple", title: "ASSERT", expressions: source.itemsUntil(";") })],
  ["raise", readRaise],
  ["exit", (source) => readJump(source, "exit")],
  ["continue", (source) => readJump(source, "continue")],
  ["return", readReturn],
  ["perform", (source) => ({ kind: "perform", title: "PERFORM", sql: pg`SELECT ${source.slice(source.until(";"))}` })],
  [
    "call",
    (source, start) => ({ kind: "call", title: "CALL", sql: source.slice({ start, end: source.until(";").end }) }),
  ],
  ["execute", readExecute],
  ["get", readDiagnostics],
  ["open", readOpen],
  ["fetch", (source) => readFetch(source, "FETCH")],
  ["move", (source) => readFetch(source, "MOVE")],
  ["close", (source) => ({ kind: "close", title: "CLOSE", cursor: source.qualifiedName() })],
  ["commit", (source) => readTransactionEnd(source, "commit")],
  ["rollback", (source) => readTransactionEnd(source, "rollback")],
]);

/** In these, INTO is a part of the SQL. */
const TAKES_NO_TARGETS = ["import", "alter", "create"];

export function readLeaf(source: TokenCursor): Leaf {
  const first = source.index;
  const { start, word } = source.token;
  if (source.atName) {
    source.qualifiedName();
    while (source.peek() === "[" || (source.accept(".") && source.atName)) source.skip();
    if (source.acceptOneOf(":=", "=")) return { kind: "simple", title: "assignment", expressions: [source.until(";")] };
  }
  const read = READERS.get(word);
  source.index = read ? first + 1 : first;
  return read ? read(source, start) : readSql(source);
}

export function readTargets(source: TokenCursor): PgSql {
  const { start } = source.token;
  do source.qualifiedName();
  while (source.accept(","));
  return source.slice(source.since(start));
}

export function readQuery(source: TokenCursor, end: string): Query {
  if (!source.accept("execute")) return { kind: "static", sql: source.until(end) };
  return {
    kind: "dynamic",
    sql: source.until("using", end),
    using: source.accept("using") ? source.itemsUntil(end) : [],
  };
}

/** The arguments of a call or of a cursor, if a parenthesis comes next. */
export function readArguments(source: TokenCursor): Argument[] {
  const found: Argument[] = [];
  if (source.accept("(", ")") || !source.accept("(")) return found;
  do {
    source.accept("variadic");
    const name = [":=", "=>"].includes(source.peek(1)) ? source.identifier() : undefined;
    if (name !== undefined) source.skip();
    found.push({ name, value: source.until(",", ")") });
  } while (source.accept(","));
  source.expect(")");
  return found;
}

function readInto(source: TokenCursor): Into {
  return { isStrict: source.accept("strict"), targets: readTargets(source) };
}

function readSql(source: TokenCursor): Leaf {
  const { start, word } = source.token;
  let into: Into | undefined;
  let clause: Span = { start, end: start };
  while (source.peek() !== ";") {
    const { start: at } = source.token;
    const mayBeTargets = !TAKES_NO_TARGETS.includes(word) && !["insert", "merge"].includes(source.peek(-1));
    if (mayBeTargets && source.accept("into"))
      [into, clause] = [readInto(source), { start: at, end: source.token.start }];
    else source.skip();
  }
  const blank = { ...clause, text: blanks(" ", clause.end - clause.start) };
  const sql = asWritten(applyEdits(source.sql, [blank], { start, end: source.token.start }).trimEnd());
  return { kind: "sql", title: "SQL statement", sql, into };
}

function readRaise(source: TokenCursor): Leaf {
  if (source.peek() === ";") return { kind: "reraise", title: "RAISE" };
  source.until(",", "using", ";");
  const expressions = source.accept(",") ? source.itemsUntil("using", ";") : [];
  while (source.acceptOneOf("using", ",")) {
    source.index += 2;
    expressions.push(source.until(",", ";"));
  }
  return { kind: "simple", title: "RAISE", expressions };
}

function readJump(source: TokenCursor, kind: "exit" | "continue"): Leaf {
  const label = ["when", ";"].includes(source.peek()) ? undefined : source.identifier();
  return { kind, title: kind.toUpperCase(), label, condition: source.accept("when") ? source.until(";") : undefined };
}

function readReturn(source: TokenCursor): Leaf {
  if (source.accept("query")) return { kind: "returnQuery", title: "RETURN QUERY", query: readQuery(source, ";") };
  const isNext = source.accept("next");
  const value = source.peek() === ";" ? undefined : source.until(";");
  return isNext ? { kind: "returnNext", title: "RETURN NEXT", value } : { kind: "return", title: "RETURN", value };
}

function readExecute(source: TokenCursor): Leaf {
  const sql = source.until("into", "using", ";");
  let into: Into | undefined;
  let using: Span[] = [];
  while (source.peek() !== ";") {
    if (source.accept("into")) into = readInto(source);
    else if (source.accept("using")) using = source.itemsUntil("into", ";");
    else throw source.syntaxError();
  }
  return { kind: "execute", title: "EXECUTE", query: { kind: "dynamic", sql, using }, into };
}

function readDiagnostics(source: TokenCursor): Leaf {
  const isStacked = source.acceptOneOf("current", "stacked") === "stacked";
  const items: { target: PgSql; item: string }[] = [];
  while (source.acceptOneOf("diagnostics", ",")) {
    const target = source.slice(source.until(":=", "="));
    source.skip();
    items.push({ target, item: source.identifier() });
  }
  return { kind: "diagnostics", title: isStacked ? "GET STACKED DIAGNOSTICS" : "GET DIAGNOSTICS", isStacked, items };
}

function readOpen(source: TokenCursor): Leaf {
  const cursor = source.qualifiedName();
  const given = readArguments(source);
  const scroll = source.slice(source.until("for", ";"));
  const query = source.accept("for") ? readQuery(source, ";") : undefined;
  return { kind: "open", title: "OPEN", cursor, scroll, query, arguments: given };
}

function readFetch(source: TokenCursor, title: string): Leaf {
  const word = source.acceptOneOf("next", "prior", "first", "last", "absolute", "relative", "forward", "backward");
  const direction = pg`${word ?? ""} ${source.acceptOneOf("all") ?? ""}`;
  const first = source.index;
  const passed = source.until("from", "in", "into", ";");
  const hasPreposition = source.acceptOneOf("from", "in") !== undefined;
  if (!hasPreposition) source.index = first;
  const count = hasPreposition && passed.end > passed.start ? passed : undefined;
  const cursor = source.qualifiedName();
  return {
    kind: "fetch",
    title,
    cursor,
    direction,
    count,
    targets: source.accept("into") ? readTargets(source) : undefined,
  };
}

function readTransactionEnd(source: TokenCursor, kind: "commit" | "rollback"): Leaf {
  source.accept("and", "no", "chain");
  return { kind, title: kind.toUpperCase(), chains: source.accept("and", "chain") };
}
