// FOR SYSTEM_TIME AS OF, in the form that base/syntax gives it for the host.
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { SYSTEM_TIME_MARK } from "../../base/syntax/greenplum/system-time.ts";
import { scalarOf } from "./expression.ts";
import type { Scope } from "./scope.ts";
import type { FromItem } from "./tree/nodes.ts";

/** The range table entry that the item reads in the past, and the time as a timestamptz's canonical text. */
export function systemTimeOf(item: FromItem, scope: Scope): Readonly<{ index: number; asOf: string }> | undefined {
  if (item.tag !== "JOINEXPR" || item.quals?.tag !== "FUNCEXPR") return undefined;
  const { schema, name } = scope.catalog.function(item.quals.funcid).ref;
  if (schema !== "pg_damson" || name !== SYSTEM_TIME_MARK) return undefined;
  if (item.larg.tag !== "RANGETBLREF") throw noHistory();
  const time = scalarOf(item.quals.args[0], scope);
  if (time.kind !== "constant") throw unsupported("FOR SYSTEM_TIME AS OF a time that varies within the statement");
  if (time.value === null && !scope.translation.folder.awaits(time))
    throw new SqlError(SQLSTATE.nullValueNotAllowed, "the time of FOR SYSTEM_TIME AS OF cannot be null");
  return { index: item.larg.rtindex, asOf: time.value ?? "infinity" };
}

export function noHistory(): SqlError {
  return unsupported("FOR SYSTEM_TIME AS OF on a relation that keeps no history");
}
