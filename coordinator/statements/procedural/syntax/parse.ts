// Finds a body's structure. The host checks its syntax, and libpg-query's own reader keeps no spans.
import { LRUCache } from "lru-cache";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { readArguments, readLeaf, readQuery, readTargets } from "./leaves.ts";
import { TokenCursor } from "../../../base/syntax/token-cursor.ts";
import type { Action, Branch, Declaration, LoopHead, Parameter, Program, Step, StepOf } from "./steps.ts";

const ENDS_OF_LISTS = ["end", "exception", "when", "else", "elsif", "elseif"];
const QUERY_WORDS = [
  "select",
  "with",
  "values",
  "table",
  "insert",
  "update",
  "delete",
  "merge",
  "explain",
  "show",
  "fetch",
];

const LOOP_TITLES: Readonly<Record<LoopHead["kind"], string>> = {
  forever: "LOOP",
  while: "WHILE",
  range: "FOR with integer loop variable",
  query: "FOR over SELECT rows",
  cursor: "FOR over cursor",
  array: "FOREACH over array",
};

const programs = new LRUCache<PgSql, Program>({
  maxSize: 8 * 1024 * 1024,
  sizeCalculation: (_program, text) => text.length + 1,
  memoMethod(text) {
    const source = new TokenCursor(text);
    while (source.accept("#")) source.index += 2;
    const options = source.slice(source.since(0));
    const block = readStep(source) as StepOf<"block">;
    if (block.kind !== "block" || source.peek() !== "") throw source.syntaxError();
    return { text, options, block };
  },
});

export function parseProgram(text: PgSql): Program {
  return programs.memo(text);
}

function readSteps(source: TokenCursor): Step[] {
  const steps: Step[] = [];
  while (!ENDS_OF_LISTS.includes(source.peek())) steps.push(readStep(source));
  return steps;
}

function readStep(source: TokenCursor): Step {
  const { start } = source.token;
  const label = source.accept("<<") ? source.identifier() : undefined;
  if (label !== undefined) source.expect(">>");
  const declarations = source.peek() === "declare" ? readDeclarations(source) : [];
  const { line } = source.token;
  const action = readCompound(source, label, declarations) ?? readLeaf(source);
  if (source.peek() !== "") source.expect(";");
  return { ...action, ...source.since(start), line };
}

function readCompound(
  source: TokenCursor,
  label: string | undefined,
  declarations: readonly Declaration[],
): (Action & { title: string }) | undefined {
  if (source.accept("begin")) {
    const body = readSteps(source);
    const handlers = source.accept("exception") ? readBranches(source, "when") : [];
    readEnd(source);
    return { kind: "block", title: "statement block", label, declarations, body, handlers };
  }
  if (source.peek() === "if" || source.accept("case")) {
    const kind = source.peek() === "if" ? "if" : "case";
    const operand = kind === "case" && source.peek() !== "when" ? source.until("when") : undefined;
    const branches =
      kind === "if" ? [readBranch(source), ...readBranches(source, "elsif", "elseif")] : readBranches(source, "when");
    const otherwise = source.accept("else") ? readSteps(source) : undefined;
    source.expect("end", kind);
    return { kind, title: kind.toUpperCase(), operand, branches, otherwise };
  }
  const head = readLoopHead(source);
  if (!head) return undefined;
  source.expect("loop");
  const body = readSteps(source);
  readEnd(source, "loop");
  const isDynamic = head.kind === "query" && head.query.kind === "dynamic";
  return { kind: "loop", title: isDynamic ? "FOR over EXECUTE statement" : LOOP_TITLES[head.kind], label, head, body };
}

function readEnd(source: TokenCursor, ...words: readonly string[]): void {
  source.expect("end", ...words);
  if (source.atName) source.identifier();
}

function readBranches(source: TokenCursor, ...openers: readonly string[]): Branch[] {
  const branches: Branch[] = [];
  while (openers.includes(source.peek())) branches.push(readBranch(source));
  return branches;
}

function readBranch(source: TokenCursor): Branch {
  source.skip();
  const condition = source.until("then");
  source.skip();
  return { condition, body: readSteps(source) };
}

function readLoopHead(source: TokenCursor): LoopHead | undefined {
  if (source.peek() === "loop") return { kind: "forever" };
  if (source.accept("while")) return { kind: "while", condition: source.until("loop") };
  if (source.accept("foreach")) {
    const targets = readTargets(source);
    const slice = source.accept("slice") ? pg`SLICE ${source.slice(source.until("in"))}` : pg``;
    source.expect("in", "array");
    return { kind: "array", targets, slice, array: source.until("loop") };
  }
  if (!source.accept("for")) return undefined;
  const variable = source.identifier();
  source.index--;
  const targets = readTargets(source);
  source.expect("in");
  const first = source.index;
  const isReverse = source.accept("reverse");
  const from = source.until("..", "loop");
  if (source.accept("..")) {
    const to = source.until("by", "loop");
    return { kind: "range", variable, isReverse, from, to, by: source.accept("by") ? source.until("loop") : undefined };
  }
  source.index = first;
  if (!source.atName || ["execute", ...QUERY_WORDS].includes(source.peek())) {
    return { kind: "query", targets, query: readQuery(source, "loop") };
  }
  return { kind: "cursor", variable, cursor: source.qualifiedName(), arguments: readArguments(source) };
}

function readDeclarations(source: TokenCursor): Declaration[] {
  const declarations: Declaration[] = [];
  while (source.peek() !== "begin") {
    if (source.accept("declare")) continue;
    declarations.push(readDeclaration(source));
    source.expect(";");
  }
  return declarations;
}

function readDeclaration(source: TokenCursor): Declaration {
  const { line } = source.token;
  const name = source.identifier();
  if (source.accept("alias", "for")) return { kind: "alias", name, line, of: source.qualifiedName() };
  const scroll = source.accept("no", "scroll") ? pg`NO SCROLL` : source.accept("scroll") ? pg`SCROLL` : pg``;
  if (source.accept("cursor")) {
    const parameters: Parameter[] = [];
    while (source.acceptOneOf("(", ",")) {
      parameters.push({ name: source.identifier(), type: source.slice(source.until(",", ")")) });
    }
    source.accept(")");
    source.acceptOneOf("for", "is");
    return { kind: "cursor", name, line, cursor: { scroll, parameters, query: source.until(";") } };
  }
  const isConstant = source.accept("constant");
  const ends = ["not", ":=", "=", "default", ";"];
  const type = source.slice(source.until("collate", ...ends));
  const collation = source.slice(source.until(...ends));
  const isNotNull = source.accept("not", "null");
  const initial = source.acceptOneOf(":=", "=", "default") ? source.until(";") : undefined;
  return { kind: "variable", name, line, type, isConstant, collation, isNotNull, initial };
}
