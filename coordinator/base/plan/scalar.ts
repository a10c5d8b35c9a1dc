import type { PgSql } from "../../../proto/sql.ts";
import type { Relation } from "./relation.ts";
import { TYPES, type PgType } from "./type.ts";

export type ColumnId = number;

/** An id is defined by exactly one operator of a query. The name is only for EXPLAIN. */
export type Column = Readonly<{ id: ColumnId; name: string; type: PgType }>;

export type FunctionRef = Readonly<{
  /** `pg_catalog` for built-in functions, `damson` for those that exist only inside plans. */
  schema: string;
  /** `pg_proc.proname`, so an operator appears as `int4pl` and a cast as `float8`. */
  name: string;
  /** Only for a function that PostgreSQL does not come with. */
  oid?: number | null;
  volatility: "immutable" | "stable" | "volatile";
  strict: boolean;
  leakproof: boolean;
  /** How the user wrote it, for EXPLAIN and for SQL that the host passes on to a wrapper. */
  operator?: string;
  isCast?: boolean;
  /** The last argument is the array of a VARIADIC parameter. */
  variadic?: boolean;
  /** It fails only on extreme values, and this plan must reckon with those. */
  isSuspect?: boolean;
}>;

export type Comparison = "=" | "<>" | "<" | "<=" | ">" | ">=" | "notDistinct";

/** Every operand is in `args`, so that one traversal serves all kinds. */
export type Scalar = Readonly<
  { type: PgType; args: readonly Scalar[] } & (
    | { kind: "column"; column: Column }
    /** Canonical text: PostgreSQL's output under DateStyle ISO, UTC, shortest exact floats and hex bytea. */
    | { kind: "constant"; value: string | null }
    /** A constant that is not NULL, and that the optimizer is not told. It is put back before the plan runs. */
    | { kind: "parameter"; index: number }
    | { kind: "call"; fn: FunctionRef }
    /** The default ordering of two values of one kind, or of two integers. Any other operator is a `call`. */
    | { kind: "compare"; op: Comparison }
    | { kind: "and" | "or" | "not" | "isNull" | "coalesce" | "greatest" | "least" | "array" }
    /** Conditions and their results in turn, then the ELSE result. */
    | { kind: "case" }
    /** The first operand equals one of the others. */
    | { kind: "in" }
    /** A cast with no function: the same bytes under another type or collation, or output followed by input. */
    | { kind: "convert"; via: "relabel" | "text" }
    /** Fails the statement. The operands are the message and, optionally, the detail. */
    | {
        kind: "raise";
        code: string;
        names?: Readonly<{ schema?: string; table?: string; column?: string; constraint?: string }>;
      }
    /** Computes each operand once, and then `body`, which has no subquery and names no columns but `parameters`. */
    | { kind: "apply"; parameters: readonly Column[]; body: Scalar }
    /** PostgreSQL SQL that only the host evaluates: `parts[0]`, `args[0]`, `parts[1]` and so on. */
    | { kind: "hostSql"; parts: readonly PgSql[]; volatility: FunctionRef["volatility"] }
    /**
     * Gone after normalization. `query` may name columns of enclosing operators. The one operand is an expression over
     * the query's columns: the value of a `scalar`, or the test of an `any`, which names enclosing columns too.
     * One that `isPerRow` stands for a volatile call, and runs for each row even if it names no enclosing column.
     */
    | { kind: "subquery"; form: "exists" | "scalar" | "any"; query: Relation; isPerRow?: boolean }
  )
>;

export type SortKey = Readonly<{ column: Column; descending: boolean; nullsFirst: boolean }>;
export type Computed = Readonly<{ column: Column; value: Scalar }>;

export type AggregateCall = Readonly<{
  column: Column;
  fn: FunctionRef;
  /** For an ordered-set aggregate, its direct arguments; `order` then holds the aggregated ones. */
  args: readonly Scalar[];
  distinct: boolean;
  filter?: Scalar;
  order: readonly SortKey[];
  withinGroup?: boolean;
}>;

export type FrameBound = Readonly<
  | { kind: "unboundedPreceding" | "currentRow" | "unboundedFollowing" }
  | { kind: "preceding" | "following"; offset: Scalar }
>;

export type WindowCall = Readonly<{
  column: Column;
  fn: FunctionRef;
  args: readonly Scalar[];
  filter?: Scalar;
  frame: Readonly<{
    unit: "rows" | "range" | "groups";
    start: FrameBound;
    end: FrameBound;
    exclude?: "currentRow" | "group" | "ties";
  }>;
}>;

export function reference(column: Column): Scalar {
  return { kind: "column", column, type: column.type, args: [] };
}

export function constant(value: string | null, type: PgType): Scalar {
  return { kind: "constant", value, type, args: [] };
}

export const TRUE: Scalar = constant("t", TYPES.bool);
export const FALSE: Scalar = constant("f", TYPES.bool);

export function compare(op: Comparison, left: Scalar, right: Scalar): Scalar {
  return { kind: "compare", op, type: TYPES.bool, args: [left, right] };
}

export function not(operand: Scalar): Scalar {
  return { kind: "not", type: TYPES.bool, args: [operand] };
}

export function isNull(operand: Scalar): Scalar {
  return { kind: "isNull", type: TYPES.bool, args: [operand] };
}

export function and(args: readonly Scalar[]): Scalar {
  return args.length > 1 ? { kind: "and", type: TYPES.bool, args } : (args[0] ?? TRUE);
}

export function or(args: readonly Scalar[]): Scalar {
  return args.length > 1 ? { kind: "or", type: TYPES.bool, args } : (args[0] ?? FALSE);
}

export function conjunctsOf(scalar: Scalar): Scalar[] {
  return scalar.kind === "and" ? scalar.args.flatMap(conjunctsOf) : [scalar];
}

/** An immutable, strict function of `pg_catalog`. */
export function builtInFunction(name: string): FunctionRef {
  return { schema: "pg_catalog", name, volatility: "immutable", strict: true, leakproof: false };
}

/** Whether it is neither PostgreSQL's own nor one that exists only inside plans. */
export function isUserDefined({ schema }: FunctionRef): boolean {
  return schema !== "pg_catalog" && schema !== "damson";
}

/** Does not look inside a subquery's relation. */
export function someScalar(scalar: Scalar, test: (part: Scalar) => boolean): boolean {
  return test(scalar) || scalar.args.some((arg) => someScalar(arg, test)) || someInBody(scalar, test);
}

/** Passes over the parameters, which are no columns of the query. */
export function someInBody(scalar: Scalar, test: (part: Scalar) => boolean): boolean {
  return scalar.kind === "apply" && someScalar(scalar.body, (part) => part.kind !== "column" && test(part));
}

/** Rebuilds from the leaves up. Does not look inside a subquery's relation. */
export function mapScalar(scalar: Scalar, change: (part: Scalar) => Scalar): Scalar {
  const args = scalar.args.map((arg) => mapScalar(arg, change));
  return change(args.every((arg, index) => arg === scalar.args[index]) ? scalar : { ...scalar, args });
}

/** Does not look inside a subquery's relation. */
export function columnsIn(scalar: Scalar, found = new Map<ColumnId, Column>()): Map<ColumnId, Column> {
  if (scalar.kind === "column") found.set(scalar.column.id, scalar.column);
  for (const arg of scalar.args) columnsIn(arg, found);
  return found;
}

export function isVolatile(scalar: Scalar): boolean {
  return someScalar(
    scalar,
    (part) =>
      (part.kind === "call" && part.fn.volatility === "volatile") ||
      (part.kind === "hostSql" && part.volatility === "volatile") ||
      (part.kind === "subquery" && part.isPerRow === true),
  );
}

/** Hands out the ids of one query's columns and CTEs. */
export class IdSource {
  next: number;

  constructor(next = 1) {
    this.next = next;
  }

  id(): number {
    return this.next++;
  }

  column(name: string, type: PgType): Column {
    return { id: this.id(), name, type };
  }
}

export function uniqueColumns(columns: readonly Column[]): Column[] {
  return [...new Map(columns.map((column) => [column.id, column])).values()];
}
