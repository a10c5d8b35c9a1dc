// Makes a write take its parameters from the rows of a VALUES list, and return with each row the number of its source.
import { TYPES } from "../../../base/plan/type.ts";
import { RTE, type Expr, type QueryNode, type RangeEntry, type TargetEntry } from "./nodes.ts";
import { walk } from "./walk.ts";

const UNPLACED = { start: 0, end: 0 };

/** The new statement's parameters are, for each of `count` executions in turn, its own and then its number. */
export function overRows(statement: QueryNode, types: readonly number[], count: number, isOrdered: boolean): QueryNode {
  const varno = statement.rtable.length + 1;
  const all = [...types, TYPES.int8.oid];
  const collations = new Map<number, number>();
  walk(statement, (node) => node.tag !== "PARAM" || !collations.set(node.paramid - 1, node.paramcollid));
  const column = (at: number): Expr => ({
    tag: "VAR",
    ...UNPLACED,
    ...{ varno, varattno: at + 1, vartype: all[at], vartypmod: -1, varcollid: 0 },
    ...{ varnullingrels: [], varlevelsup: 0, varreturningtype: 0 },
  });
  const cell = (row: number, at: number): Expr => ({
    tag: "PARAM",
    ...UNPLACED,
    ...{
      paramkind: 0,
      paramid: row * all.length + at + 1,
      paramtype: all[at],
      paramtypmod: -1,
      paramcollid: collations.get(at) ?? 0,
    },
  });
  const values: Partial<RangeEntry> = {
    tag: "RANGETBLENTRY",
    rtekind: RTE.values,
    eref: { tag: "ALIAS", ...UNPLACED, aliasname: "batch", colnames: [] },
    values_lists: Array.from({ length: count }, (_, row) => all.map((_, at) => cell(row, at))),
    isUnordered: !isOrdered,
  };
  const rewritten = replaceParameters(statement, column) as QueryNode;
  const number: TargetEntry = {
    tag: "TARGETENTRY",
    ...UNPLACED,
    expr: column(types.length),
    resno: 0,
    ressortgroupref: 0,
    resjunk: false,
  };
  const fromlist = [...rewritten.jointree.fromlist, { tag: "RANGETBLREF", ...UNPLACED, rtindex: varno } as const];
  return {
    ...rewritten,
    rtable: [...rewritten.rtable, values as RangeEntry],
    jointree: { ...rewritten.jointree, fromlist },
    returningList: [...rewritten.returningList, number],
  };
}

/** A part without parameters stays the same object, since the statement's catalog knows some by identity. */
function replaceParameters(part: unknown, column: (at: number) => Expr): unknown {
  if (typeof part !== "object" || part === null || Buffer.isBuffer(part)) return part;
  const node = part as Expr;
  if (node.tag === "PARAM") return column(node.paramid - 1);
  const entries = Object.entries(part).map(([key, value]) => [key, value, replaceParameters(value, column)] as const);
  if (entries.every(([, before, after]) => before === after)) return part;
  return Array.isArray(part)
    ? entries.map(([, , after]) => after)
    : Object.fromEntries(entries.map(([key, , after]) => [key, after]));
}
