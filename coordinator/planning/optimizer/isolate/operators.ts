// Makes `host` operators from a query that returns `columns` in order, after the number of an argument row where the mode
// needs one. The query reads the argument rows from `input`, whose columns are `n` and `c<id>` for each argument.
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { relianceOf } from "../../../base/host-sql/portability.ts";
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

type Details = Pick<HostOperator, "reason" | "rows" | "reliance" | "together" | "broadcastable"> &
  Readonly<{ volatile?: boolean }>;

export function columnsOf(scalars: readonly Scalar[]): Column[] {
  const found = new Map<ColumnId, Column>();
  for (const scalar of scalars) columnsIn(scalar, found);
  return [...found.values()];
}

export function hostSource(sql: PgSql, columns: readonly Column[], details: Details): HostOperator {
  return { kind: "host", mode: "source", sql, arguments: [], columns, volatile: false, ...details, inputs: [] };
}

export function hostStep(
  mode: HostOperator["mode"],
  input: Relation,
  sql: PgSql,
  args: readonly Column[],
  columns: readonly Column[],
  details: Details,
): HostOperator {
  const over = pg`WITH ${argumentsAs(pg`input`, 0, args)} ${sql}`;
  return { kind: "host", mode, sql: over, arguments: args, columns, volatile: false, ...details, inputs: [input] };
}

/** `sql` reads the second input from `other`. */
export function hostPair(
  inputs: readonly Relation[],
  sql: PgSql,
  [first, second]: readonly (readonly Column[])[],
  columns: readonly Column[],
  details: Details,
): HostOperator {
  const over = pg`WITH ${argumentsAs(pg`input`, 0, first)}, ${argumentsAs(pg`other`, 1, second)} ${sql}`;
  return {
    kind: "host",
    mode: "whole",
    sql: over,
    arguments: [...first, ...second],
    columns,
    volatile: false,
    ...details,
    inputs,
  };
}

export function hostPerRow(input: Relation, computed: readonly Computed[], reason: string): Relation {
  if (computed.length === 0) return input;
  const values = computed.map(({ value }) => value);
  const sql = pg`SELECT n, ${values.map((value) => scalarSql(value))} FROM input`;
  const columns = computed.map(({ column }) => column);
  const details = { reason, volatile: values.some(isVolatile), reliance: relianceOf(values) };
  return hostStep("perRow", input, sql, columnsOf(values), columns, details);
}

/** `from` is a FROM item that computes `calls`. */
export function hostLateral(
  input: Relation,
  from: PgSql,
  calls: readonly Scalar[],
  columns: readonly Column[],
  reason: string,
): Relation {
  const sql = pg`SELECT input.n, produced.* FROM input, LATERAL ${from} produced`;
  const reliance = relianceOf(
    calls,
    [],
    columns.map(({ type }) => type),
  );
  return hostStep("lateral", input, sql, columnsOf(calls), columns, {
    reason,
    volatile: calls.some(isVolatile),
    reliance,
  });
}

/** The SQL finds its arguments by position, so the optimizer may put other columns in their place. */
function argumentsAs(name: PgSql, input: number, args: readonly Column[]): PgSql {
  return pg`${name} (${[pg`n`, ...args.map(columnName)]}) AS (TABLE given${input})`;
}
