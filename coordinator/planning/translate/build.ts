// The scalars and operators that only translation makes. `base/plan/build.ts` has those that rewrites make too.
import { pg, type PgSql } from "../../../proto/sql.ts";
import { DEFAULT_FRAME, extend } from "../../base/plan/build.ts";
import { outputOf, type Relation } from "../../base/plan/relation.ts";
import { builtInFunction, constant, reference, uniqueColumns } from "../../base/plan/scalar.ts";
import type { Column, Computed, FunctionRef, IdSource, Scalar, SortKey } from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";

export function distinct(input: Relation, keys: readonly Column[]): Relation {
  if (keys.length === 0) return { kind: "limit", phase: "single", order: [], count: 1, offset: 0, inputs: [input] };
  return { kind: "aggregate", phase: "single", keys: uniqueColumns(keys), calls: [], inputs: [input] };
}

/** Gives values columns of their own on top of a relation. */
export class Projection {
  readonly computed: Computed[] = [];
  private readonly input: Relation;
  private readonly ids: IdSource;
  private readonly available: Set<number>;

  constructor(input: Relation, ids: IdSource) {
    this.input = input;
    this.ids = ids;
    this.available = new Set(outputOf(input).map(({ id }) => id));
  }

  /** A column of the input serves as it is. One of an enclosing query does not. */
  columnFor(value: Scalar, name = "?column?"): Column {
    return value.kind === "column" && this.available.has(value.column.id) ? value.column : this.newColumn(value, name);
  }

  newColumn(value: Scalar, name: string): Column {
    const column = this.ids.column(name, value.type);
    this.computed.push({ column, value });
    return column;
  }

  /** The input with the new columns added. */
  extended(): Relation {
    return extend(this.input, this.computed);
  }

  /** Only the new columns, and those of `columns` that come from the input. */
  narrowed(columns: readonly Column[]): Relation {
    const keep = uniqueColumns(columns).filter(({ id }) => this.available.has(id));
    return { kind: "project", keep, computed: this.computed, inputs: [this.input] };
  }
}

/** Adds `row_number()`, `rank()` or, with no order, `count(*)` over the partition. */
export function numbered(
  input: Relation,
  ids: IdSource,
  name: "row_number" | "rank" | "count",
  partition: readonly Column[],
  order: readonly SortKey[] = [],
): { relation: Relation; number: Scalar; column: Column } {
  const column = ids.column(name, TYPES.int8);
  const calls = [{ column, fn: builtInFunction(name), args: [], frame: DEFAULT_FRAME }];
  const relation: Relation = { kind: "window", partition: uniqueColumns(partition), order, calls, inputs: [input] };
  return { relation, number: reference(column), column };
}

/** Adds an aggregate of each row's whole partition. */
export function overPartition(
  input: Relation,
  name: string,
  column: Column,
  args: readonly Scalar[],
  partition: readonly Column[],
): Relation {
  const calls = [{ column, fn: builtInFunction(name), args, frame: DEFAULT_FRAME }];
  return { kind: "window", partition: uniqueColumns(partition), order: [], calls, inputs: [input] };
}

export function ascending(column: Column): SortKey {
  return { column, descending: false, nullsFirst: false };
}

export function hostSql(
  parts: readonly PgSql[],
  type: PgType,
  args: readonly Scalar[],
  volatility: FunctionRef["volatility"] = "immutable",
): Scalar {
  return { kind: "hostSql", parts, volatility, type, args };
}

/** The parts of `before a, b, c after`. */
export function listParts(before: PgSql, count: number, after: PgSql): PgSql[] {
  return count === 0 ? [pg`${before}${after}`] : [before, ...Array<PgSql>(count - 1).fill(pg`, `), after];
}

export function text(value: string): Scalar {
  return constant(value, TYPES.text);
}

export function raise(
  code: string,
  message: string,
  { type = TYPES.bool, detail, names }: { type?: PgType; detail?: Scalar; names?: ErrorNames } = {},
): Scalar {
  return {
    kind: "raise",
    code,
    type,
    args: detail ? [text(message), detail] : [text(message)],
    ...(names && { names }),
  };
}

export type ErrorNames = NonNullable<Extract<Scalar, { kind: "raise" }>["names"]>;

export function assert(input: Relation, checks: readonly Readonly<{ violated: Scalar; error: Scalar }>[]): Relation {
  return checks.length > 0 ? { kind: "assert", checks, inputs: [input] } : input;
}

/** The same value under another type that has the same bytes, or under another collation. */
export function relabel(value: Scalar, type: PgType): Scalar {
  if (value.type.oid === type.oid && value.type.collation === type.collation) return value;
  const sameValues = value.type.oid === type.oid;
  return {
    kind: "convert",
    via: "relabel",
    type: sameValues ? { ...type, typmod: value.type.typmod } : type,
    args: [value],
  };
}

/** A choice among values keeps their length or precision only if they all have the same. */
export function withCommonTypmod(type: PgType, values: readonly Scalar[]): PgType {
  const typmods = new Set(
    values.filter((value) => value.kind !== "constant" || value.value !== null).map((value) => value.type.typmod),
  );
  const [typmod] = typmods;
  return typmods.size === 1 && typmod !== type.typmod && !type.element ? { ...type, typmod } : type;
}
