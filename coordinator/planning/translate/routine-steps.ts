// Calls of functions that use distributed tables, which the coordinator makes while the statement runs.
import { unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { canonicalSql, fromTextSql, isReadable, scalarSql } from "../../base/host-sql/scalar-sql.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { reference, type Column, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import type { CalledRoutine } from "../../base/plan/routine.ts";
import { hostLateral, hostPerRow, type HostOperator } from "../optimizer/isolate/operators.ts";
import { substitute } from "../optimizer/normalize/expressions.ts";
import { oneRow } from "../../base/plan/build.ts";
import { hostSql, Projection } from "./build.ts";
import type { Scope } from "./scope.ts";
import { scalarSubquery } from "./subqueries.ts";

/** `apply` gives the call with other arguments. */
export type SteppedCall = Readonly<{
  routine: CalledRoutine;
  args: readonly Scalar[];
  apply(args: readonly Scalar[]): Scalar;
}>;

/** As a subquery, the call is made once for each distinct argument, and only for the rows that reach it. */
export function steppedValue(stepped: SteppedCall, scope: Scope): Scalar {
  const { input, call, finish } = prepare(stepped, scope);
  const column = scope.column(stepped.routine.name, call.type);
  const step = finish(
    hostPerRow(input, [{ column, value: call }], ""),
    (sql) => pg`SELECT ${canonicalSql(sql, call.type)}`,
  );
  return { ...scalarSubquery(step, reference(column)), ...(step.volatile && { isPerRow: true }) };
}

/** `definitions` are the types of a column definition list. Without `columns`, each result is one value. */
export function steppedRows(
  stepped: SteppedCall,
  columns: readonly Column[] | undefined,
  definitions: readonly PgSql[],
  scope: Scope,
): { relation: Relation; output: readonly Column[]; ordinality: Column } {
  const { input, call, finish } = prepare(stepped, scope);
  const output = columns ?? [scope.column(stepped.routine.name, call.type)];
  const ordinality = scope.column("ordinality", TYPES.int8);
  const names = output.map((_, at) => pg`r${at}`);
  const heading = pg.join(
    names.map((name, at) => pg`${name} ${definitions[at] ?? ""}`),
    ", ",
  );
  const rows = (sql: PgSql): PgSql =>
    columns ? pg`SELECT * FROM ${sql} AS called${heading && pg` (${heading})`}` : pg`SELECT ${sql} AS r0`;
  const numbered = (sql: PgSql, items: readonly PgSql[]): PgSql =>
    pg`SELECT ${[...items, pg`pg_catalog.row_number() OVER ()`]} FROM (${rows(sql)}) results`;
  const from = pg`(${numbered(scalarSql(call, { bare: true }), names)})`;
  const relation = finish(hostLateral(input, from, [call], [...output, ordinality], ""), (sql) =>
    numbered(
      sql,
      output.map(({ type }, at) => canonicalSql(names[at], type)),
    ),
  );
  return { relation, output, ordinality };
}

type Prepared = Readonly<{
  input: Relation;
  call: Scalar;
  /** `statement` gives a query for the step's columns, given the SQL of one call. */
  finish(step: Relation, statement: (call: PgSql) => PgSql): HostOperator;
}>;

function prepare({ routine, args, apply }: SteppedCall, scope: Scope): Prepared {
  const { ids, folder, catalog } = scope.translation;
  if (!args.every(({ type }) => isReadable(type))) {
    throw unsupported(`passing an anonymous row to ${routine.name}, which uses distributed tables,`);
  }
  const projection = new Projection(oneRow(), ids);
  const call = apply(args.map((arg) => reference(projection.newColumn(folder.fold(arg), "argument"))));
  // Without effects, even a volatile function repeats itself, unless it can see what its statement writes.
  const volatile = routine.isVolatile && (routine.hasEffects || catalog.written.length > 0);
  const finish: Prepared["finish"] = (relation, statement) => {
    const step = relation as HostOperator;
    const parameters = step.arguments.map(({ id, type }, at) => {
      const parameter = hostSql([fromTextSql(pg`$${at + 1}::pg_catalog.text`, type)], type, []);
      return [id, parameter] as const;
    });
    const sql = statement(scalarSql(substitute(call, new Map(parameters)), { bare: true }));
    const reason = `function ${routine.name} uses distributed tables`;
    return {
      ...step,
      volatile,
      reason,
      reliance: undefined,
      routine: { name: routine.name, sql, isAlone: catalog.routines.tableCalls <= 1 },
    };
  };
  return { input: projection.extended(), call, finish };
}
