// Under most collations only the order of strings is special. Their groups are those of the bytes, which segments find.
// The same goes for the types that have one text for each value.
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import { reference, type Column, type Computed, type IdSource, type Scalar } from "../../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../../base/plan/type.ts";
import { equalsAsText } from "../../../base/types/index.ts";

type Grouped = Extract<Relation, { kind: "aggregate" | "window" }>;

/** `above` gives the rewritten operator the original's columns again. */
export type Regrouped = Readonly<{ relation: Grouped; above(relation: Relation): Relation }>;

function relabel(value: Scalar, type: PgType): Scalar {
  return { kind: "convert", via: "relabel", type, args: [value] };
}

export function asBytes(value: Scalar): Scalar {
  if (equalsAsText(value.type)) return relabel(value, TYPES.text);
  const { collation: _, equalsByBytes, ...type } = value.type;
  return equalsByBytes ? relabel(value, type) : value;
}

export function groupByBytes(grouped: Grouped, ids: IdSource): Regrouped {
  const keys = (grouped.kind === "window" ? grouped.partition : grouped.keys).filter(
    ({ type }) => type.equalsByBytes || equalsAsText(type),
  );
  const computed = keys.map((key): Computed => {
    const value = asBytes(reference(key));
    return { column: ids.column(key.name, value.type), value };
  });
  const standIn = (key: Column): Column => computed[keys.findIndex(({ id }) => id === key.id)]?.column ?? key;
  const inputs = [project(grouped.inputs[0], outputOf(grouped.inputs[0]), computed)];
  if (grouped.kind === "window") {
    return { relation: { ...grouped, partition: grouped.partition.map(standIn), inputs }, above: (same) => same };
  }
  const relation: Grouped = {
    ...grouped,
    keys: grouped.keys.map(standIn),
    calls: grouped.calls.map((call) =>
      call.fn.schema === "pg_catalog" && call.fn.name === "count" ? { ...call, args: call.args.map(asBytes) } : call,
    ),
    sets: grouped.sets?.map((set) => set.map(standIn)),
    groupings: grouped.groupings?.map(({ column, of }) => ({ column, of: of.map(standIn) })),
    inputs,
  };
  const kept = outputOf(grouped).filter((column) => standIn(column) === column);
  const restored = keys.map((column) => ({ column, value: relabel(reference(standIn(column)), column.type) }));
  return { relation, above: (result) => project(result, kept, restored) };
}

function project(input: Relation, keep: readonly Column[], computed: readonly Computed[]): Relation {
  return computed.length > 0 ? { kind: "project", keep, computed, inputs: [input] } : input;
}
