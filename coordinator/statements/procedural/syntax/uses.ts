// What a piece of code may do, judged by its text. A wrong guess costs speed, or a refusal by the host's guards.
import { parseSync, type FuncCall, type Node, type RangeVar, type SelectStmt } from "libpg-query";
import { isGreenplumCall } from "../../dumps/greenplum-calls.ts";
import { nodesOf, namesOf, QUERY_KINDS } from "../../../base/syntax/tree.ts";
import type { Span } from "../../../base/syntax/token-cursor.ts";
import { childrenOf, type Program, type Query, type Step } from "./steps.ts";

export type Uses = Readonly<{
  /** It names a table, runs a statement that is made later, or does what only a top-level statement can. */
  needsCoordinator: boolean;
  /** The functions and procedures that it calls, without their schemas. */
  calls: readonly string[];
  /** It may write, or send a notice. */
  hasEffects?: boolean;
}>;

const ALWAYS: Uses = { needsCoordinator: true, calls: [], hasEffects: true };
const WRITES = ["InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt", "intoClause", "lockingClause"];
const NOTICE = /^raise\b[^']*\b(debug|log|info|notice|warning)\b/i;
const ANALYSED_KINDS = [...QUERY_KINDS, "CallStmt"];
const COORDINATORS_STEPS = ["execute", "open", "fetch", "close", "commit", "rollback"];

/** A part of a parse tree, and the names that WITH clauses give there. */
type Scoped = readonly [part: unknown, common: readonly string[]];

export function usesOfTree(tree: unknown): Uses {
  const calls = new Set<string>();
  let [needsCoordinator, hasEffects] = [false, false];
  for (const pending: Scoped[] = [[tree, []]]; pending.length > 0;) {
    const [part, common] = pending.pop()!;
    if (typeof part !== "object" || part === null) continue;
    if ("funcname" in part) {
      calls.add(namesOf(part.funcname as Node[]).at(-1) ?? "");
      needsCoordinator ||= isGreenplumCall(part as FuncCall);
    }
    hasEffects ||= WRITES.some((kind) => kind in part);
    if ("relname" in part) needsCoordinator ||= mayBeTable(part as RangeVar, common);
    for (const inner of partsWithin(part, common)) pending.push(inner);
  }
  return { needsCoordinator, calls: [...calls], hasEffects };
}

function partsWithin(part: object, outer: readonly string[]): Scoped[] {
  const { ctes = [], recursive } = (part as SelectStmt).withClause ?? {};
  const names = nodesOf(ctes, "CommonTableExpr").map(({ ctename }) => ctename!);
  const common = names.length > 0 ? [...outer, ...names] : outer;
  return Object.entries(part).flatMap(([key, inner]): Scoped[] => {
    if (key === "withClause")
      return ctes.map((cte, at) => [cte, recursive ? common : [...outer, ...names.slice(0, at)]]);
    // A write's target is a table, whatever else has its name.
    return [[inner, key === "relation" ? [] : common]];
  });
}

function mayBeTable({ schemaname, relname = "" }: RangeVar, common: readonly string[]): boolean {
  if (schemaname) return !["pg_catalog", "information_schema"].includes(schemaname);
  return !relname.startsWith("pg_") && !common.includes(relname);
}

export function usesOfSql(sql: string): Uses {
  try {
    const statements = sql.trim() === "" ? [] : (parseSync(sql).stmts ?? []);
    return statements.every(({ stmt = {} }) => ANALYSED_KINDS.some((kind) => kind in stmt))
      ? usesOfTree(statements)
      : ALWAYS;
  } catch {
    // It may be in Greenplum's syntax.
    return ALWAYS;
  }
}

const ofSpans = new WeakMap<Span, Uses>();

export function usesOfExpression({ text }: Program, span: Span): Uses {
  const uses = ofSpans.get(span) ?? usesOfSql(`SELECT ${text.slice(span.start, span.end)}`);
  ofSpans.set(span, uses);
  return uses;
}

/** Includes the statements inside it. */
export function usesOfStep(program: Program, step: Step): Uses {
  const known = ofSpans.get(step);
  if (known) return known;
  const parts = [...ownUses(program, step), ...childrenOf(step).map((child) => usesOfStep(program, child))];
  const uses = {
    needsCoordinator: parts.some(({ needsCoordinator }) => needsCoordinator),
    calls: [...new Set(parts.flatMap(({ calls }) => calls))],
    hasEffects: parts.some(({ hasEffects }) => hasEffects),
  };
  ofSpans.set(step, uses);
  return uses;
}

function ownUses(program: Program, step: Step): Uses[] {
  const ofExpressions = (...spans: (Span | undefined)[]): Uses[] =>
    spans.flatMap((span) => (span ? [usesOfExpression(program, span)] : []));
  const ofQuery = ({ kind, sql }: Query): Uses[] => [
    kind === "static" ? usesOfSql(program.text.slice(sql.start, sql.end)) : ALWAYS,
  ];
  if (COORDINATORS_STEPS.includes(step.kind)) return [ALWAYS];
  if ("sql" in step) return [usesOfSql(step.sql)];
  if ("query" in step && step.query) return ofQuery(step.query);
  if ("branches" in step) return ofExpressions(step.operand, ...step.branches.map(({ condition }) => condition));
  if (step.kind === "simple" && NOTICE.test(program.text.slice(step.start, step.end))) {
    return [{ needsCoordinator: false, calls: [], hasEffects: true }, ...ofExpressions(...step.expressions)];
  }
  if ("expressions" in step) return ofExpressions(...step.expressions);
  if ("condition" in step) return ofExpressions(step.condition);
  if ("value" in step) return ofExpressions(step.value);
  if (step.kind === "block") {
    return step.declarations.flatMap((each) => (each.kind === "variable" ? ofExpressions(each.initial) : []));
  }
  if (step.kind !== "loop") return [];
  const { head } = step;
  switch (head.kind) {
    case "forever":
      return [];
    case "while":
      return ofExpressions(head.condition);
    case "range":
      return ofExpressions(head.from, head.to, head.by);
    case "array":
      return ofExpressions(head.array);
    case "query":
      return ofQuery(head.query);
    case "cursor":
      return [ALWAYS];
  }
}
