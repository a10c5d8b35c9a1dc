// Walking and rebuilding relations. An unchanged part keeps its identity, and so what is cached about it.
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import {
  columnsIn,
  reference,
  type Column,
  type ColumnId,
  type FrameBound,
  type Scalar,
} from "../../../base/plan/scalar.ts";
import { idsOf, scalarsOf } from "../memo/operators.ts";

/** Remembers a function's result for each relation. */
export function cached<Result>(compute: (relation: Relation) => Result): (relation: Relation) => Result {
  const known = new WeakMap<Relation, Result>();
  return (relation) => {
    if (!known.has(relation)) known.set(relation, compute(relation));
    return known.get(relation) as Result;
  };
}

export const outputIds: (relation: Relation) => ReadonlySet<ColumnId> = cached((relation) => idsOf(outputOf(relation)));

export function withInputs(relation: Relation, inputs: readonly Relation[]): Relation {
  return inputs.every((input, index) => input === relation.inputs[index]) ? relation : { ...relation, inputs };
}

export function mapInputs(relation: Relation, change: (input: Relation) => Relation): Relation {
  return withInputs(
    relation,
    relation.inputs.map((input) => change(input)),
  );
}

/** The expressions that an operator evaluates, and the input columns that it names. */
export function ownScalars(relation: Relation): readonly Scalar[] {
  return relation.kind === "join" ? relation.on : scalarsOf(relation);
}

/** Changes each whole expression of one operator. */
export function mapOwnScalars(relation: Relation, change: (scalar: Scalar) => Scalar): Relation {
  let isChanged = false;
  const changed = rebuild(relation, (scalar) => {
    const result = change(scalar);
    isChanged ||= result !== scalar;
    return result;
  });
  return isChanged ? changed : relation;
}

function rebuild(relation: Relation, change: (scalar: Scalar) => Scalar): Relation {
  const computed = <Item extends { value: Scalar }>(item: Item): Item => ({ ...item, value: change(item.value) });
  const called = <Call extends { args: readonly Scalar[]; filter?: Scalar }>(call: Call): Call => ({
    ...call,
    args: call.args.map(change),
    ...(call.filter && { filter: change(call.filter) }),
  });
  const bound = (edge: FrameBound): FrameBound => ("offset" in edge ? { ...edge, offset: change(edge.offset) } : edge);
  switch (relation.kind) {
    case "values":
      return { ...relation, rows: relation.rows.map((row) => row.map(change)) };
    case "filter":
      return { ...relation, conditions: relation.conditions.map(change) };
    case "join":
      return { ...relation, on: relation.on.map(change) };
    case "project":
      return { ...relation, computed: relation.computed.map(computed) };
    case "expand":
      // A set-returning call is not a value, so only its operands may change.
      return {
        ...relation,
        calls: relation.calls.map((call) => ({ ...call, value: { ...call.value, args: call.value.args.map(change) } })),
      };
    case "aggregate":
      return { ...relation, calls: relation.calls.map(called) };
    case "window":
      return {
        ...relation,
        calls: relation.calls.map(({ frame, ...call }) => ({
          ...called(call),
          frame: { ...frame, start: bound(frame.start), end: bound(frame.end) },
        })),
      };
    case "assert":
      return {
        ...relation,
        checks: relation.checks.map(({ violated, error }) => ({ violated: change(violated), error: change(error) })),
      };
    default:
      return relation;
  }
}

export function subqueriesIn(scalar: Scalar, found: Relation[] = []): Relation[] {
  if (scalar.kind === "subquery") found.push(scalar.query);
  for (const arg of scalar.args) subqueriesIn(arg, found);
  return found;
}

/** An operator's inputs, and the relations of the subqueries in its expressions. */
export const childrenOf: (relation: Relation) => readonly Relation[] = cached((relation) =>
  ownScalars(relation).reduce((found, scalar) => subqueriesIn(scalar, found), [...relation.inputs]),
);

export const operatorCount: (relation: Relation) => number = cached((relation) =>
  childrenOf(relation).reduce((count, child) => count + operatorCount(child), 1),
);

export function someRelation(relation: Relation, test: (part: Relation) => boolean): boolean {
  return test(relation) || childrenOf(relation).some((child) => someRelation(child, test));
}

/** The columns of enclosing operators that a relation names. */
export const freeColumns: (relation: Relation) => ReadonlyMap<ColumnId, Column> = cached((relation) => {
  const free = new Map<ColumnId, Column>();
  const children = childrenOf(relation);
  for (const scalar of ownScalars(relation)) columnsIn(scalar, free);
  for (const child of children) for (const [id, column] of freeColumns(child)) free.set(id, column);
  for (const id of free.keys()) if (children.some((child) => outputIds(child).has(id))) free.delete(id);
  return free;
});

/** The columns that expressions name, in their subqueries too. */
export function namedBy(scalars: readonly Scalar[]): ColumnId[] {
  return [...freeColumns({ kind: "filter", conditions: scalars, inputs: [] }).keys()];
}

export function dependsOn(relation: Relation, ids: ReadonlySet<ColumnId>): boolean {
  return [...freeColumns(relation).keys()].some((id) => ids.has(id));
}

/** Changes the column in each field of one operator that holds one, and in its expressions. */
export function mapOwnColumns(relation: Relation, change: (column: Column) => Column): Relation {
  const visit = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(visit);
    if (typeof value !== "object" || value === null) return value;
    if ("id" in value && "type" in value) return change(value as Column);
    if ("kind" in value && value.kind === "column")
      return reference(change((value as Scalar & { kind: "column" }).column));
    if ("kind" in value && value.kind === "constant") return value;
    const fields: Record<string, unknown> = { ...value };
    for (const name in fields) if (!COLUMN_FREE_FIELDS.has(name)) fields[name] = visit(fields[name]);
    return fields;
  };
  return visit(relation) as Relation;
}

const COLUMN_FREE_FIELDS = new Set(["inputs", "query", "table", "foreign", "type", "fn", "partitions"]);
