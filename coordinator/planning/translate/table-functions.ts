// JSON_TABLE and XMLTABLE.
import { scalarSql } from "../../base/host-sql/scalar-sql.ts";
import { reference } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import { hostLateral } from "../optimizer/isolate/operators.ts";
import { oneRow } from "../../base/plan/build.ts";
import { Projection } from "./build.ts";
import { spelled } from "./expression.ts";
import type { Rows, Scope } from "./scope.ts";
import type { RangeEntry } from "./tree/nodes.ts";

export function scanTableFunction({ tablefunc, eref }: RangeEntry, scope: Scope): Rows {
  const { coltypes, coltypmods, colcollations, functype } = tablefunc;
  const output = coltypes.map((oid, at) =>
    scope.column(eref.colnames[at], scope.type(oid, coltypmods[at], colcollations[at])),
  );
  const operands = new Projection(oneRow(), scope.translation.ids);
  const written = spelled(tablefunc, TYPES.text, scope);
  const call = {
    ...written,
    args: written.args.map((arg) => reference(operands.columnFor(scope.translation.folder.fold(arg)))),
  };
  const reason = functype === 0 ? "XMLTABLE" : "JSON_TABLE";
  return {
    relation: hostLateral(operands.extended(), scalarSql(call, { bare: true }), [call], output, reason),
    output,
    order: [],
  };
}
