// References to the columns and rows of range table entries.
import { unsupported } from "../../../proto/errors.ts";
import { isAnonymousRow } from "../../base/host-sql/scalar-sql.ts";
import { constant, isNull, not, type Scalar } from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM } from "../../base/plan/table.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { externalLeavesOf } from "../../data/storage/partition-tree.ts";
import { call, choose } from "../../base/plan/build.ts";
import { relabel } from "./build.ts";
import { operandOf } from "./expression.ts";
import { rowPointer } from "./row-pointer.ts";
import { ROW_POINTER_ATTNUM } from "./scans.ts";
import { fieldsOfType, makeRow } from "./row-values.ts";
import type { Range, Scope } from "./scope.ts";
import { RTE, type Expr, type ExprOf, type Var } from "./tree/nodes.ts";

/** `gp_segment_id` reaches the host's analysis as this, which is found by the same rules as any system column. */
export const SEGMENT_ID_SPELLING = "cmax::pg_catalog.text::pg_catalog.int4";
const CMAX_ATTNUM = -5;
const SYSTEM_COLUMNS = ["ctid", "xmin", "cmin", "xmax", "cmax", "tableoid"];
const RETURNING = { old: 1, new: 2 } as const;

export function variable(node: Var, scope: Scope): Scalar {
  return node.varattno === 0 ? wholeRow(node, scope) : columnValue(node, node.varattno, scope);
}

function rangeOf({ varno, varreturningtype }: Var, owner: Scope): Range | undefined {
  const range = owner.ranges.get(varno);
  return (varreturningtype === RETURNING.old ? range?.old : varreturningtype === RETURNING.new && range?.new) || range;
}

function columnValue(node: Var, attnum: number, scope: Scope): Scalar {
  const owner = scope.up(node.varlevelsup);
  const entry = owner.query?.rtable[node.varno - 1];
  if (entry?.rtekind === RTE.join) return operandOf(entry.joinaliasvars[attnum - 1] as Expr, owner);
  const values = rangeOf(node, owner)?.values;
  if (attnum === ROW_POINTER_ATTNUM && values?.has(SYSTEM_ATTNUM.id)) {
    const table = entry && scope.catalog.tables.get(entry.relid);
    if (table && externalLeavesOf(table).length > 0) throw unsupported("ctid of a table with an external partition");
    return rowPointer(columnValue(node, SYSTEM_ATTNUM.id, scope), scope.type(node.vartype));
  }
  const value = values?.get(attnum);
  if (!value) {
    const name = attnum < 0 ? `system column ${SYSTEM_COLUMNS[-attnum - 1] ?? "gp_segment_id"}` : `column ${attnum}`;
    throw unsupported(`${name} of "${entry?.eref.aliasname}" in this statement on distributed tables`);
  }
  const grouped = entry?.rtekind === RTE.group ? value : (owner.grouping?.ungrouped(value) ?? value);
  if (grouped !== value && owner.pastRanges.has(node.varno))
    throw unsupported("naming a column of the past that is not in GROUP BY");
  return attnum === SYSTEM_ATTNUM.tableOid ? asOid(grouped, scope.type(node.vartype)) : grouped;
}

function asOid(value: Scalar, oid: PgType): Scalar {
  return value.type.oid === oid.oid ? value : { kind: "convert", via: "text", type: oid, args: [value] };
}

/** Recognises `SEGMENT_ID_SPELLING`. */
export function segmentNumber({ arg, resulttype }: ExprOf<"COERCEVIAIO">, scope: Scope): Scalar | undefined {
  const column = resulttype === TYPES.int4.oid && arg.tag === "COERCEVIAIO" ? arg.arg : undefined;
  if (column?.tag !== "VAR" || column.varattno !== CMAX_ATTNUM) return undefined;
  const value = columnValue(column, SYSTEM_ATTNUM.segment, scope);
  return value.type.kind === "int4" ? value : call("int4", TYPES.int4, [value]);
}

function attnumsOfWholeRow(node: Var, scope: Scope): { attnum: number; name: string }[] {
  const type = scope.type(node.vartype);
  if (!isAnonymousRow(type) && scope.catalog.types.entry(type.oid).fields) return [...fieldsOfType(type, scope)];
  const names = scope.up(node.varlevelsup).query?.rtable[node.varno - 1].eref.colnames ?? [];
  return names.map((name, at) => ({ attnum: at + 1, name })).filter(({ name }) => name !== "");
}

export function fieldsOfWholeRow(node: Var, scope: Scope): Scalar[] {
  return attnumsOfWholeRow(node, scope).map(({ attnum }) => columnValue(node, attnum, scope));
}

/** Not NULL exactly where the whole row is not. */
export function presenceOf(node: Var, scope: Scope): Scalar | undefined {
  const owner = scope.up(node.varlevelsup);
  if (owner.query?.rtable[node.varno - 1].rtekind === RTE.join && node.varnullingrels.length > 0) {
    throw unsupported("a whole-row reference to a join on the nullable side of an outer join");
  }
  const present = rangeOf(node, owner)?.present;
  return present && (owner.grouping?.ungrouped(present) ?? present);
}

function wholeRow(node: Var, scope: Scope): Scalar {
  const type = scope.type(node.vartype);
  const fields = fieldsOfWholeRow(node, scope);
  // The row of a function that returns a scalar is that scalar.
  if (!isAnonymousRow(type) && !scope.catalog.types.entry(type.oid).fields) return relabel(fields[0], type);
  const names = attnumsOfWholeRow(node, scope).map(({ name }) => name);
  return ifPresent(presenceOf(node, scope), makeRow(type, fields, names));
}

function ifPresent(present: Scalar | undefined, value: Scalar): Scalar {
  return present ? choose(value.type, not(isNull(present)), value, constant(null, value.type)) : value;
}

/** A view's computed column under OLD or NEW, which is NULL where there is no such row. */
export function returningValue(node: ExprOf<"RETURNINGEXPR">, scope: Scope): Scalar {
  const owner = scope.up(node.retlevelsup);
  const target = owner.ranges.get(owner.query?.resultRelation ?? 0);
  return ifPresent((node.retold ? target?.old : target?.new)?.present, operandOf(node.retexpr, scope));
}
