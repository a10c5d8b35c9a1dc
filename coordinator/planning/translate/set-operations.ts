// UNION, INTERSECT and EXCEPT.
import { pg } from "../../../proto/sql.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { compare, reference, type Column, type Scalar } from "../../base/plan/scalar.ts";
import type { PgType } from "../../base/plan/type.ts";
import { call, join } from "../../base/plan/build.ts";
import { distinct, hostSql, numbered, Projection, relabel } from "./build.ts";
import { entryAt } from "./from.ts";
import type { Rows, Scope } from "./scope.ts";
import { translateSelect } from "./select.ts";
import type { RangeReference, SetOperation } from "./tree/nodes.ts";
import { withFieldsOf } from "./row-values.ts";

type Operand = SetOperation | RangeReference;

const [UNION, INTERSECT] = [1, 2];

/** The select list of a set operation names the columns of its first operand. */
export function firstOperand(node: Operand): number {
  return node.tag === "RANGETBLREF" ? node.rtindex : firstOperand(node.larg);
}

export function resultColumns(node: SetOperation, scope: Scope): Column[] {
  const names = entryAt(firstOperand(node), scope).eref.colnames;
  return node.colTypes.map((oid, at) =>
    scope.column(names[at], scope.type(oid, node.colTypmods[at], node.colCollations[at])),
  );
}

/** Tells columns of anonymous rows the fields that they have in all of the operands. */
export function withRowFields(columns: readonly Column[], operands: readonly Rows[]): Column[] {
  const typesAt = (at: number): PgType[] => operands.map(({ output }) => output[at].type);
  return columns.map((column, at) => ({ ...column, type: withFieldsOf(column.type, typesAt(at)) }));
}

export function translateSetOperation(node: SetOperation, scope: Scope): Rows {
  const columns = resultColumns(node, scope);
  if (node.op === UNION) {
    const branches = unionOperands(node, node).map((operand) => operandRows(operand, columns, scope));
    const inputs = branches.map(({ relation }) => relation);
    const output = withRowFields(columns, branches);
    const all: Relation = {
      kind: "unionAll",
      columns: output,
      inputColumns: branches.map(({ output }) => output),
      inputs,
    };
    return { relation: node.all ? all : distinct(all, output), output, order: [] };
  }
  const [left, right] = [node.larg, node.rarg].map((operand) => operandRows(operand, columns, scope));
  // With ALL, the nth copy of a row on the left matches the nth copy on the right.
  const [kept, other] = [left, right].map(({ relation, output }) => {
    if (!node.all) return { relation, keys: output };
    const copies = numbered(relation, scope.translation.ids, "row_number", output);
    return { relation: copies.relation, keys: [...output, copies.column] };
  });
  const on = kept.keys.map((key, at) => compare("notDistinct", reference(key), reference(other.keys[at])));
  const candidates = node.all ? kept.relation : distinct(kept.relation, left.output);
  return {
    relation: join(node.op === INTERSECT ? "semi" : "anti", candidates, other.relation, on),
    output: left.output,
    order: [],
  };
}

function unionOperands(node: Operand, top: SetOperation, found: Operand[] = []): Operand[] {
  const merges =
    node.tag === "SETOPERATIONSTMT" &&
    node.op === UNION &&
    (node.all || !top.all) &&
    node.colTypes.every((oid, at) => oid === top.colTypes[at] && node.colCollations[at] === top.colCollations[at]);
  if (!merges) found.push(node);
  else for (const operand of [node.larg, node.rarg]) unionOperands(operand, top, found);
  return found;
}

/** An operand's rows, converted to the types of `columns`. */
export function operandRows(operand: Operand, columns: readonly Column[], scope: Scope): Rows {
  const rows =
    operand.tag === "RANGETBLREF"
      ? translateSelect(entryAt(operand.rtindex, scope).subquery, scope)
      : translateSetOperation(operand, scope);
  const projection = new Projection(rows.relation, scope.translation.ids);
  const output = rows.output.map((column, at) => {
    const value = implicitCast(reference(column), columns[at].type, scope);
    return projection.newColumn(value, columns[at].name);
  });
  return { relation: projection.narrowed(output), output, order: [] };
}

function implicitCast(value: Scalar, type: PgType, scope: Scope): Scalar {
  const cast = value.type.oid === type.oid ? 0 : scope.catalog.implicitCast(value.type.oid, type.oid);
  if (cast === 0) return relabel(value, type);
  if (cast === undefined) return hostSql([pg`(`, pg`)::${type.sqlName}`], type, [value], "stable");
  return call({ ...scope.catalog.function(cast).ref, isCast: true }, type, [value]);
}
