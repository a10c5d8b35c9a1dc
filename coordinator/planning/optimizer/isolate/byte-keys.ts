// Under most collations only the order of strings is special. Their groups are those of the bytes, which segments find.
// The same goes for the types that have one text for each value, and for jsonb once its numbers are trimmed.
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import {
  builtInFunction,
  reference,
  type AggregateCall,
  type Column,
  type Computed,
  type IdSource,
  type Scalar,
} from "../../../base/plan/scalar.ts";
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

const isJsonb = ({ type }: Column): boolean => type.kind === "jsonb";

function jsonbKeyOf(column: Column): Scalar {
  const fn = { ...builtInFunction("jsonb_key"), schema: "damson" };
  return { kind: "call", fn, type: TYPES.text, args: [reference(column)] };
}

/** A jsonb value cannot be made of its key again, so any one of the group's is kept. */
function anyValueOf(column: Column): AggregateCall {
  return { column, fn: builtInFunction("any_value"), args: [reference(column)], distinct: false, order: [] };
}

export function groupByBytes(grouped: Grouped, ids: IdSource): Regrouped {
  const hasSets = grouped.kind === "aggregate" && (grouped.sets !== undefined || !!grouped.groupings?.length);
  const keys = (grouped.kind === "window" ? grouped.partition : grouped.keys).filter(
    (key) => key.type.equalsByBytes || equalsAsText(key.type) || (isJsonb(key) && !hasSets),
  );
  const computed = keys.map((key): Computed => {
    const value = isJsonb(key) ? jsonbKeyOf(key) : asBytes(reference(key));
    return { column: ids.column(key.name, value.type), value };
  });
  const standIn = (key: Column): Column => computed[keys.findIndex(({ id }) => id === key.id)]?.column ?? key;
  const inputs = [project(grouped.inputs[0], outputOf(grouped.inputs[0]), computed)];
  if (grouped.kind === "window") {
    return { relation: { ...grouped, partition: grouped.partition.map(standIn), inputs }, above: (same) => same };
  }
  const calls = grouped.calls.map((call) =>
    call.fn.schema === "pg_catalog" && call.fn.name === "count" ? { ...call, args: call.args.map(asBytes) } : call,
  );
  const relation: Grouped = {
    ...grouped,
    keys: grouped.keys.map(standIn),
    calls: [...calls, ...keys.filter(isJsonb).map(anyValueOf)],
    sets: grouped.sets?.map((set) => set.map(standIn)),
    groupings: grouped.groupings?.map(({ column, of }) => ({ column, of: of.map(standIn) })),
    inputs,
  };
  const kept = outputOf(grouped).filter((column) => standIn(column) === column || isJsonb(column));
  const restored = keys
    .filter((key) => !isJsonb(key))
    .map((column) => ({ column, value: relabel(reference(standIn(column)), column.type) }));
  return { relation, above: (result) => project(result, kept, restored) };
}

function project(input: Relation, keep: readonly Column[], computed: readonly Computed[]): Relation {
  return computed.length > 0 ? { kind: "project", keep, computed, inputs: [input] } : input;
}
