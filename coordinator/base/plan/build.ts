// Constructors for the operators and expressions that translation and rewrites introduce.
import { outputOf, type JoinType, type Relation } from "./relation.ts";
import {
  and,
  builtInFunction,
  conjunctsOf,
  constant,
  FALSE,
  type AggregateCall,
  type Column,
  type Computed,
  type FunctionRef,
  type IdSource,
  type Scalar,
  type WindowCall,
} from "./scalar.ts";
import { TYPES, type PgType } from "./type.ts";

export type RelationOf<Kind extends Relation["kind"]> = Extract<Relation, { kind: Kind }>;

export const DEFAULT_FRAME = {
  unit: "range",
  start: { kind: "unboundedPreceding" },
  end: { kind: "currentRow" },
} as const;
export const UNKNOWN: Scalar = constant(null, TYPES.bool);

export function oneRow(): Relation {
  return { kind: "values", columns: [], rows: [[]], inputs: [] };
}

export function noRows(columns: readonly Column[]): Relation {
  return { kind: "values", columns, rows: [], inputs: [] };
}

export function filter(input: Relation, conditions: readonly Scalar[]): Relation {
  return conditions.length === 0
    ? input
    : { kind: "filter", conditions: conditions.flatMap(conjunctsOf), inputs: [input] };
}

/** Adds columns to those of `input`. */
export function extend(input: Relation, computed: readonly Computed[]): Relation {
  return computed.length === 0 ? input : { kind: "project", keep: outputOf(input), computed, inputs: [input] };
}

export function padWithNulls(input: Relation, columns: readonly Column[]): Relation {
  return extend(
    input,
    columns.map((column) => ({ column, value: constant(null, column.type) })),
  );
}

export function join(
  type: JoinType,
  left: Relation,
  right: Relation,
  on: readonly Scalar[],
  { mark, lateral }: Readonly<{ mark?: Column; lateral?: boolean }> = {},
): Relation {
  const conditions = on.flatMap(conjunctsOf);
  return {
    kind: "join",
    type,
    on: conditions,
    ...(mark && { mark }),
    ...(lateral && { lateral }),
    inputs: [left, right],
  };
}

export function aggregate(
  input: Relation,
  keys: readonly Column[],
  calls: readonly AggregateCall[],
): RelationOf<"aggregate"> {
  return { kind: "aggregate", phase: "single", keys, calls, inputs: [input] };
}

export function aggregateCall(
  ids: IdSource,
  name: string,
  args: readonly Scalar[],
  type: PgType,
  columnName = name,
): AggregateCall {
  return { column: ids.column(columnName, type), fn: builtInFunction(name), args, distinct: false, order: [] };
}

export function rowNumber(ids: IdSource): WindowCall {
  return {
    column: ids.column("row_number", TYPES.int8),
    fn: builtInFunction("row_number"),
    args: [],
    frame: DEFAULT_FRAME,
  };
}

export function call(fn: FunctionRef | string, type: PgType, args: readonly Scalar[]): Scalar {
  return { kind: "call", fn: typeof fn === "string" ? builtInFunction(fn) : fn, type, args };
}

export function bigint(value: number): Scalar {
  return constant(BigInt(value).toString(), TYPES.int8);
}

export function coalesce(first: Scalar, second: Scalar): Scalar {
  return { kind: "coalesce", type: first.type, args: [first, second] };
}

export function isTrue(condition: Scalar): Scalar {
  return coalesce(condition, FALSE);
}

/** NULL, with no evaluation of `value`, unless the conditions hold. */
export function onlyIf(conditions: readonly Scalar[], value: Scalar): Scalar {
  return conditions.length === 0 ? value : caseOf(and(conditions), value, constant(null, value.type));
}

/** Conditions and their results in turn, then the ELSE result. */
export function choose(type: PgType, ...args: readonly Scalar[]): Scalar {
  return args.length === 1 ? args[0] : { kind: "case", type, args };
}

/** The same, with the type of the ELSE result. */
export function caseOf(...args: readonly Scalar[]): Scalar {
  return choose(args.at(-1)!.type, ...args);
}
