// Finds the calls in a statement, and how often the statement would make each.
import type { FuncCall, Node, RangeFunction, SelectStmt } from "libpg-query";
import { nodesOf, partsOf } from "../../../base/syntax/tree.ts";

/** `perhaps` is once or never. */
export type Frequency = "once" | "perhaps" | "perRow";

export type CallSite = Readonly<{
  call: FuncCall;
  /** The call with what surrounds it, as the parse tree has it. */
  node: object;
  frequency: Frequency;
  /** For a call in FROM. */
  range?: RangeFunction;
  /** What follows `(call)`, such as `.*`. */
  selector?: readonly Node[];
}>;

const CONDITIONALS = ["CaseExpr", "CoalesceExpr", "BoolExpr"];
const SOURCES = ["fromClause", "usingClause", "sourceRelation", "withClause", "selectStmt", "query", "larg", "rarg"];

/** Outermost first, and otherwise in the order of the text. */
export function findCalls(statement: Node): CallSite[] {
  const sites: CallSite[] = [];
  const visit = (node: unknown, frequency: Frequency): void => {
    if (typeof node !== "object" || node === null) return;
    const [[kind, body] = ["", {}]] = Object.entries(node) as [string, Record<string, unknown>][];
    const lessOften = frequency === "once" ? "perhaps" : frequency;
    const call = soleCall(node as Node);
    if (call) {
      sites.push({ ...call, node: body, frequency: call.range ? "once" : frequency });
      visit(call.call.args, call.range ? "perRow" : frequency);
    } else if (kind === "RangeFunction") {
      // The functions of ROWS FROM advance in step, which only a plan can do.
      for (const { items = [] } of nodesOf((body as RangeFunction).functions, "List")) {
        visit("FuncCall" in items[0] ? items[0].FuncCall.args : items[0], "perRow");
      }
    } else if (kind === "SubLink") {
      visit(body.testexpr, frequency);
      // A subquery that refers to no outer row runs once.
      visit(body.subselect, frequency === "perRow" && !namesColumn(body.subselect) ? "once" : frequency);
    } else if (kind === "RangeSubselect") {
      visit(body.subquery, body.lateral ? "perRow" : frequency);
    } else if (kind === "JoinExpr" || kind.endsWith("Stmt")) {
      visitClauses(body, kind === "SelectStmt", frequency);
    } else {
      for (const part of Object.values(node)) visit(part, CONDITIONALS.includes(kind) ? lessOften : frequency);
    }
  };
  const visitClauses = (clauses: Record<string, unknown>, isSelect: boolean, frequency: Frequency): void => {
    const { fromClause, whereClause, havingClause, limitCount, limitOffset, groupClause, withClause } =
      clauses as SelectStmt;
    const isOneRow = isSelect && !fromClause && !groupClause;
    const mayBeEmpty = whereClause ?? havingClause ?? limitCount ?? limitOffset;
    for (const [name, clause] of Object.entries(clauses)) {
      if (isSelect && (name === "larg" || name === "rarg"))
        visitClauses(clause as Record<string, unknown>, true, frequency);
      else if (SOURCES.includes(name))
        visit(clause, name === "withClause" && withClause?.recursive ? "perRow" : frequency);
      else if (!isOneRow || name === "sortClause") visit(clause, "perRow");
      else visit(clause, mayBeEmpty && name === "targetList" && frequency === "once" ? "perhaps" : frequency);
    }
  };
  visit(statement, "once");
  return sites.toSorted((a, b) => (a.call.location ?? 0) - (b.call.location ?? 0));
}

function soleCall(node: Node): Omit<CallSite, "frequency" | "node"> | undefined {
  if ("FuncCall" in node)
    return node.FuncCall.over || node.FuncCall.agg_filter || node.FuncCall.agg_order
      ? undefined
      : { call: node.FuncCall };
  if ("A_Indirection" in node) {
    const { arg, indirection } = node.A_Indirection;
    return arg && "FuncCall" in arg && indirection?.every((part) => !("A_Indices" in part))
      ? { call: arg.FuncCall, selector: indirection }
      : undefined;
  }
  if (!("RangeFunction" in node) || node.RangeFunction.is_rowsfrom) return undefined;
  const [list] = node.RangeFunction.functions ?? [];
  const [first] = "List" in list ? (list.List.items ?? []) : [];
  return "FuncCall" in first ? { call: first.FuncCall, range: node.RangeFunction } : undefined;
}

function namesColumn(tree: unknown): boolean {
  return [...partsOf(tree)].some((part) => "ColumnRef" in part);
}
