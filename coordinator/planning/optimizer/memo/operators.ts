// What the memo's operators read and compute.
import type { PhysicalOperator } from "../../../base/plan/physical.ts";
import type { CommonOperator } from "../../../base/plan/relation.ts";
import { columnsIn, reference, type Column, type ColumnId, type Scalar } from "../../../base/plan/scalar.ts";
import type { JoinGraph } from "./join-graph.ts";

export type JoinOperator = Extract<PhysicalOperator, { kind: "join" }>;

/** A `multiJoin` stands for all the orders of a set of joins. Rules expand it; it is never implemented itself. */
export type MemoOperator = CommonOperator | JoinOperator | Readonly<{ kind: "multiJoin"; graph: JoinGraph }>;

export type OperatorOf<Kind extends (MemoOperator | PhysicalOperator)["kind"]> = Extract<
  MemoOperator | PhysicalOperator,
  { kind: Kind }
>;

/** Every expression that an operator evaluates and every input column that it names. */
export function scalarsOf(operator: PhysicalOperator): readonly Scalar[] {
  const references = (...columns: (Column | undefined)[]): Scalar[] =>
    columns.filter((column) => column !== undefined).map(reference);
  const sorted = (order: readonly { column: Column }[] = []): Scalar[] => order.map(({ column }) => reference(column));
  const optional = (scalar: Scalar | undefined): Scalar[] => (scalar ? [scalar] : []);
  switch (operator.kind) {
    case "scan":
    case "foreignScan":
    case "cteScan":
    case "securityBarrier":
    case "sequence":
      return [];
    case "values":
      return operator.rows.flat();
    case "filter":
      return operator.conditions;
    case "project":
      return operator.computed.map(({ value }) => value);
    case "expand":
      return operator.calls.map(({ value }) => value);
    case "aggregate":
      return [
        ...references(...operator.keys),
        ...operator.calls.flatMap((call) => [...call.args, ...optional(call.filter), ...sorted(call.order)]),
      ];
    case "window":
      return [
        ...references(...operator.partition),
        ...sorted(operator.order),
        ...operator.calls.flatMap(({ args, filter, frame }) => [
          ...args,
          ...optional(filter),
          ...[frame.start, frame.end].flatMap((bound) => ("offset" in bound ? [bound.offset] : [])),
        ]),
      ];
    case "unionAll":
    case "recursiveUnion":
      return operator.inputColumns.flat().map(reference);
    case "limit":
    case "sort":
      return sorted(operator.order);
    case "with":
      return references(...operator.columns);
    case "assert":
      return operator.checks.flatMap(({ violated, error }) => [violated, error]);
    case "host":
      return references(...operator.arguments);
    case "insert":
      return references(...operator.values, operator.partition, operator.replaces);
    case "delete":
      return references(operator.segment, operator.stripe, operator.row, operator.rowId, ...operator.keys);
    case "foreignInsert":
      return references(...operator.values, ...operator.hashedBy);
    case "join":
      return [...operator.keys.flatMap((key) => references(key.left, key.right)), ...operator.residual];
    case "motion": {
      const { target } = operator;
      const routing = target.kind === "hash" ? target.keys : target.kind === "explicit" ? [target.segment] : [];
      return [...references(...routing), ...sorted(operator.merge)];
    }
    case "keepOwn":
    case "filterProducer":
    case "filterConsumer":
      return references(...operator.keys);
  }
}

export function idsIn(scalars: readonly Scalar[]): Set<ColumnId> {
  const found = new Map<ColumnId, Column>();
  for (const scalar of scalars) columnsIn(scalar, found);
  return new Set(found.keys());
}

export function idsOf(columns: readonly Column[]): Set<ColumnId> {
  return new Set(columns.map(({ id }) => id));
}
