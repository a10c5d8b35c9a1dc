import type { Column, ColumnId, Scalar } from "../../../base/plan/scalar.ts";
import { hashFamily } from "../../../base/types/index.ts";
import type { JoinOperator } from "./operators.ts";
import { keepsInputColumns, type CommonOperator } from "../../../base/plan/relation.ts";

/**
 * Classes of columns that in every row are equal or all NULL, and that hash alike. Rows hashed on one member are
 * hashed on all. Columns that are no longer returned stay in, since a distribution may still be named by them.
 */
export class Equivalences {
  static readonly NONE = new Equivalences(new Map());
  private readonly leaders: ReadonlyMap<ColumnId, ColumnId>;

  private constructor(leaders: ReadonlyMap<ColumnId, ColumnId>) {
    this.leaders = leaders;
  }

  leader(column: Column): ColumnId {
    return this.leaders.get(column.id) ?? column.id;
  }

  same(a: Column, b: Column): boolean {
    return a.id === b.id || this.leader(a) === this.leader(b);
  }

  /** For each key an equal column among `available`, or undefined if some key has none. */
  translate(keys: readonly Column[], available: readonly Column[]): Column[] | undefined {
    const found: Column[] = [];
    for (const key of keys) {
      const leader = this.leader(key);
      const match = available.find((column) => this.leader(column) === leader);
      if (!match) return undefined;
      found.push(match);
    }
    return found;
  }

  /** One column of each class. */
  independent(columns: readonly Column[]): Column[] {
    return [...new Map(columns.map((column) => [this.leader(column), column])).values()];
  }

  /** `other` describes different columns. */
  beside(other: Equivalences): Equivalences {
    if (other.leaders.size === 0) return this;
    return this.leaders.size === 0 ? other : new Equivalences(new Map([...this.leaders, ...other.leaders]));
  }

  adding(pairs: readonly (readonly [Column, Column])[]): Equivalences {
    if (pairs.length === 0) return this;
    const leaders = new Map(this.leaders);
    for (const [a, b] of pairs) {
      if (!hashAlike(a, b)) continue;
      const [kept, merged] = [leaders.get(a.id) ?? a.id, leaders.get(b.id) ?? b.id];
      if (leaders.has(b.id)) for (const [id, leader] of leaders) if (leader === merged) leaders.set(id, kept);
      leaders.set(a.id, kept).set(b.id, kept);
    }
    return new Equivalences(leaders);
  }
}

export function isHashable(column: Column): boolean {
  return hashFamily(column.type) !== undefined;
}

export function hashAlike(a: Pick<Column, "type">, b: Pick<Column, "type">): boolean {
  const family = hashFamily(a.type);
  return family !== undefined && family === hashFamily(b.type);
}

const INTEGERS = ["int2", "int4", "int8"];

/** The column that an expression returns unchanged, perhaps under another type that hashes alike. */
export function plainColumn(scalar: Scalar): Column | undefined {
  if (scalar.kind === "column") return scalar.column;
  const [operand] = scalar.args;
  const keepsValue =
    (scalar.kind === "convert" && scalar.via === "relabel") ||
    (scalar.kind === "call" &&
      scalar.fn.schema === "pg_catalog" &&
      INTEGERS.includes(scalar.fn.name) &&
      INTEGERS.includes(operand.type.kind));
  return keepsValue && hashAlike(scalar, operand) ? plainColumn(operand) : undefined;
}

export function deriveEquivalences(
  operator: CommonOperator | JoinOperator,
  inputs: readonly Equivalences[],
): Equivalences {
  const [input] = inputs;
  const pair = (a: Column | undefined, b: Column | undefined): (readonly [Column, Column])[] =>
    a && b ? [[a, b]] : [];
  switch (operator.kind) {
    case "filter":
      return input.adding(
        operator.conditions.flatMap((condition) =>
          condition.kind === "compare" && (condition.op === "=" || condition.op === "notDistinct")
            ? pair(plainColumn(condition.args[0]), plainColumn(condition.args[1]))
            : [],
        ),
      );
    case "project":
      return input.adding(operator.computed.flatMap(({ column, value }) => pair(plainColumn(value), column)));
    case "join": {
      if (operator.type === "semi" || operator.type === "anti" || operator.type === "mark") return input;
      // An outer join pads a whole side with NULLs, which keeps that side's classes but not the keys' equality.
      const both = input.beside(inputs[1]);
      return operator.type === "inner" ? both.adding(operator.keys.map(({ left, right }) => [left, right])) : both;
    }
    case "aggregate":
      return operator.sets ? Equivalences.NONE : input;
    case "host":
      return keepsInputColumns(operator.mode) ? input : Equivalences.NONE;
    case "expand":
    case "window":
    case "limit":
    case "assert":
    case "securityBarrier":
    case "with":
    case "sequence":
      return inputs[inputs.length - 1];
    case "scan":
    case "foreignScan":
    case "values":
    case "cteScan":
    case "unionAll":
    case "recursiveUnion":
    case "insert":
    case "delete":
    case "foreignInsert":
      return Equivalences.NONE;
  }
}

const SPELLED_BY_TYPMOD = ["numeric", "bpchar"];
const SPELLED_FREELY = ["float4", "float8", "interval", "jsonb", "array", "opaque"];

/** Whether equal values can still differ, as 1.0 and 1.00 do, so that an expression could tell them apart. */
export function hasSeveralSpellings({ type }: Column): boolean {
  if (type.collation) return true;
  return SPELLED_BY_TYPMOD.includes(type.kind) ? type.typmod < 0 : SPELLED_FREELY.includes(type.kind);
}
