// A scan for constant keys needs only those keys' part of the write buffer.
import type { PlanNode } from "../../base/plan/physical.ts";
import { lookupColumns, lookupKey } from "../../base/plan/row-keys.ts";
import { conjunctsOf, type Column, type Scalar } from "../../base/plan/scalar.ts";
import type { PgType } from "../../base/plan/type.ts";
import { hashFamily } from "../../base/types/index.ts";
import type { TableRead } from "../../context/storage.ts";
import type { Scan } from "./stripes.ts";

const MOST_KEYS = 1_000;

export function readsOf(nodes: readonly PlanNode[]): TableRead[] {
  const conditions = new Map(
    nodes.flatMap((node) => (node.kind === "filter" ? [[node.inputs[0], node.conditions]] : [])),
  );
  return nodes.flatMap((node) =>
    node.kind === "scan" ? [{ ...node, keys: keysOf(node, conditions.get(node) ?? []) }] : [],
  );
}

function keysOf({ table, columns }: Scan, conditions: readonly Scalar[]): string[] | undefined {
  const needed = lookupColumns(table);
  let keys: string[][] = [[]];
  for (const { attnum } of needed) {
    const column = columns.find((each) => each.attnum === attnum)?.column;
    const values = column && valuesOf(column, conditions);
    if (!values || keys.length * values.length > MOST_KEYS) return undefined;
    keys = keys.flatMap((key) => values.map((value) => [...key, value]));
  }
  return needed.length > 0 ? keys.map((key) => lookupKey(table, (column) => key[needed.indexOf(column)])) : undefined;
}

/** Whether equal values of the two types have one spelling in a key. */
export function spellAlike(a: PgType, b: PgType): boolean {
  const family = hashFamily(a);
  return family !== undefined && family === hashFamily(b) && (family !== "float" || a.kind === b.kind);
}

/** The constants that one of the conditions allows the column. */
export function valuesOf(column: Column, conditions: readonly Scalar[]): string[] | undefined {
  const isColumn = (scalar: Scalar): boolean =>
    scalar.kind === "convert" && scalar.via === "relabel"
      ? spellAlike(scalar.type, column.type) && isColumn(scalar.args[0])
      : scalar.kind === "column" && scalar.column.id === column.id;
  for (const condition of conditions.flatMap(conjunctsOf)) {
    const isEquality = condition.kind === "compare" && condition.op === "=";
    if (!isEquality && condition.kind !== "in") continue;
    const [subject, ...others] =
      isEquality && condition.args[0].kind === "constant" ? condition.args.toReversed() : condition.args;
    const constants = others
      .filter((other) => other.kind === "constant")
      .filter(({ type }) => spellAlike(type, column.type));
    if (isColumn(subject) && constants.length === others.length) return constants.flatMap(({ value }) => value ?? []);
  }
  return undefined;
}
