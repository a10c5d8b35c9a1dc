// Makes `host` operators from a query that returns `columns` in order, after the number of an argument row where the mode
// needs one. The query reads the argument rows from `input`, whose columns are `n` and `c<id>` for each argument.
import type { Relation } from "../../../base/plan/relation.ts";
import {
  columnsIn,
  isVolatile,
  type Column,
  type ColumnId,
  type Computed,
  type Scalar,
} from "../../../base/plan/scalar.ts";
import { columnName, scalarSql } from "../../../base/host-sql/scalar-sql.ts";

export type HostOperator = Extract<Relation, { kind: "host" }>;

type Details = Readonly<{ reason: string; volatile?: boolean; rows?: number }>;

export function columnsOf(scalars: readonly Scalar[]): Column[] {
  const found = new Map<ColumnId, Column>();
  for (const scalar of scalars) columnsIn(scalar, found);
  return [...found.values()];
}

export function hostSource(sql: string, columns: readonly Column[], details: Details): HostOperator {
  return { kind: "host", mode: "source", sql, arguments: [], columns, volatile: false, ...details, inputs: [] };
}

export function hostWhole(
  input: Relation,
  sql: string,
  args: readonly Column[],
  columns: readonly Column[],
  details: Details,
): HostOperator {
  return {
    kind: "host",
    mode: "whole",
    ...overArguments(sql, args),
    columns,
    volatile: false,
    ...details,
    inputs: [input],
  };
}

export function hostPerRow(input: Relation, computed: readonly Computed[], reason: string): Relation {
  if (computed.length === 0) return input;
  const values = computed.map(({ value }) => value);
  const sql = `SELECT n, ${values.map((value) => scalarSql(value)).join(", ")} FROM input`;
  const columns = computed.map(({ column }) => column);
  const volatile = values.some(isVolatile);
  return {
    kind: "host",
    mode: "perRow",
    ...overArguments(sql, columnsOf(values)),
    columns,
    volatile,
    reason,
    inputs: [input],
  };
}

/** `from` is a FROM item that computes `calls`. */
export function hostLateral(
  input: Relation,
  from: string,
  calls: readonly Scalar[],
  columns: readonly Column[],
  reason: string,
): Relation {
  const sql = `SELECT input.n, produced.* FROM input, LATERAL ${from} produced`;
  const volatile = calls.some(isVolatile);
  return {
    kind: "host",
    mode: "lateral",
    ...overArguments(sql, columnsOf(calls)),
    columns,
    volatile,
    reason,
    inputs: [input],
  };
}

/** The SQL finds its arguments in `given` by position, so the optimizer may put other columns in their place. */
function overArguments(sql: string, args: readonly Column[]): Pick<HostOperator, "sql" | "arguments"> {
  return { sql: `WITH input (${["n", ...args.map(columnName)].join(", ")}) AS (TABLE given) ${sql}`, arguments: args };
}
