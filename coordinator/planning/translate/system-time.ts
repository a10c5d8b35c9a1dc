// FOR SYSTEM_TIME AS OF, in the form that base/syntax gives it for the host.
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { SYSTEM_TIME_MARK } from "../../base/syntax/greenplum/system-time.ts";
import type { StatementCatalog } from "./catalog.ts";
import { scalarOf } from "./expression.ts";
import type { Scope } from "./scope.ts";
import type { Expr, FromItem, QueryNode } from "./tree/nodes.ts";

/** The range table entry that the item reads in the past, and the time as a timestamptz's canonical text. */
export function systemTimeOf(item: FromItem, scope: Scope): Readonly<{ index: number; asOf: string }> | undefined {
  if (item.tag !== "JOINEXPR" || item.quals?.tag !== "FUNCEXPR" || !isMark(item.quals, scope.catalog)) return undefined;
  if (item.larg.tag !== "RANGETBLREF") throw noHistory();
  const time = scalarOf(item.quals.args[0], scope);
  if (time.kind !== "constant") throw unsupported("FOR SYSTEM_TIME AS OF a time that varies within the statement");
  if (time.value === null && !scope.translation.folder.awaits(time))
    throw new SqlError(SQLSTATE.nullValueNotAllowed, "the time of FOR SYSTEM_TIME AS OF cannot be null");
  return { index: item.larg.rtindex, asOf: time.value ?? "infinity" };
}

function isMark(condition: Expr | undefined, catalog: StatementCatalog): boolean {
  const fn = condition?.tag === "FUNCEXPR" ? catalog.function(condition.funcid).ref : undefined;
  return fn?.schema === "pg_damson" && fn.name === SYSTEM_TIME_MARK;
}

/** The stored tables that the query's own FROM reads in the past. */
export function pastTablesOf({ jointree, rtable }: QueryNode, catalog: StatementCatalog): number[] {
  const within = (item: FromItem): number[] => {
    if (item.tag === "FROMEXPR") return item.fromlist.flatMap(within);
    if (item.tag !== "JOINEXPR") return [];
    if (item.larg.tag === "RANGETBLREF" && isMark(item.quals, catalog)) return [rtable[item.larg.rtindex - 1].relid];
    return [item.larg, item.rarg].flatMap(within);
  };
  return jointree ? within(jointree).filter((oid) => catalog.tables.has(oid)) : [];
}

export function noHistory(): SqlError {
  return unsupported("FOR SYSTEM_TIME AS OF on a relation that keeps no history");
}
