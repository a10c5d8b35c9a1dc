// Writes to a community wrapper's table, with rows that come from distributed tables. The host does the writing.
import { unsupported } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { quoteName } from "../../../data/catalog/names.ts";
import { hostStep } from "../../optimizer/isolate/operators.ts";
import { columnName } from "../../../base/host-sql/scalar-sql.ts";
import { reference, uniqueColumns, type Column, type Scalar } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { Projection } from "../build.ts";
import { translateFrom } from "../from.ts";
import { ROW_POINTER_ATTNUM, selectedColumns } from "../scans.ts";
import type { Scope } from "../scope.ts";
import { COMMAND, type QueryNode } from "../tree/nodes.ts";
import { assignments, returning } from "./changes.ts";
import type { Write } from "../common-tables.ts";

export function writeOnHost(query: QueryNode, oid: number, scope: Scope): Write {
  const described = scope.catalog.relation(oid);
  refuseUnlessPlain(query, described.kind, described.name, scope);
  const { relation, values } = assignments(translateFrom(query.jointree, scope).relation, query.targetList, scope);
  const projection = new Projection(relation, scope.translation.ids);
  const assigned = described.columns
    .filter(({ attnum, generated }) => values.has(attnum) && !generated)
    .map(({ attnum, name }) => ({
      name: pg.identifier(name),
      column: projection.columnFor(values.get(attnum) as Scalar, name),
    }));
  const pointer = scope.ranges.get(query.resultRelation)?.values.get(ROW_POINTER_ATTNUM);
  const identity = pointer && projection.columnFor(pointer);

  const wanted = query.returningList.length > 0 ? selectedColumns(query.rtable[query.resultRelation - 1], scope) : [];
  const columns = [scope.column("written", TYPES.bool), ...wanted.map(({ column }) => column)];
  const results = [pg`true`, ...wanted.map(({ column }) => pg`target.${pg.identifier(column.name)}`)];
  const sql = pg`${statementSql(query, pg`${quoteName(described)} AS target`, assigned, identity)} RETURNING ${results}`;
  const args = uniqueColumns([...assigned.map(({ column }) => column), ...(identity ? [identity] : [])]);
  const reason = `the wrapper of ${described.name} runs in the host`;
  const written = hostStep("whole", projection.narrowed(args), sql, args, columns, { reason, volatile: true });
  const row = { values: new Map(wanted.map(({ attnum, column }) => [attnum, reference(column)])) };
  const rows =
    query.commandType === COMMAND.delete
      ? returning(written, row, undefined, scope)
      : returning(written, undefined, row, scope);
  // Without RETURNING there is still a row for each one written, which is how they are counted.
  const output = rows.returned.length > 0 ? rows.returned : [columns[0]];
  return { enclose: (body) => body, alone: () => written, returning: { relation: rows.relation, output, order: [] } };
}

function refuseUnlessPlain(query: QueryNode, kind: string, name: string, scope: Scope): void {
  const obstacle =
    (kind !== "f" && "a write") ||
    (scope.parent && "a write in WITH") ||
    (query.commandType === COMMAND.merge && "MERGE") ||
    (query.withCheckOptions.length > 0 && "a write WITH CHECK OPTION") ||
    (query.onConflict?.arbiterElems.length && "a conflict target") ||
    (query.commandType !== COMMAND.insert && query.returningList.length > 0 && "RETURNING from UPDATE or DELETE");
  if (obstacle) throw unsupported(`${obstacle} on "${name}" in a statement that also names distributed tables`);
}

function statementSql(
  query: QueryNode,
  target: PgSql,
  assigned: readonly { name: PgSql; column: Column }[],
  identity?: Column,
): PgSql {
  const valueOf = (column: Column): PgSql => pg`input.${columnName(column)}`;
  if (!identity) {
    const names = assigned.map(({ name }) => name);
    const rows = pg`SELECT ${assigned.map(({ column }) => valueOf(column))} FROM input`;
    return pg`INSERT INTO ${target} (${names}) OVERRIDING SYSTEM VALUE ${rows}${query.onConflict ? " ON CONFLICT DO NOTHING" : ""}`;
  }
  // A wrapper would apply each of a row's matches, where PostgreSQL's own tables take one.
  const matches = pg`(SELECT DISTINCT ON (${columnName(identity)}) * FROM input) input WHERE target.ctid = ${valueOf(identity)}`;
  if (query.commandType === COMMAND.delete) return pg`DELETE FROM ${target} USING ${matches}`;
  return pg`UPDATE ${target} SET ${assigned.map(({ name, column }) => pg`${name} = ${valueOf(column)}`)} FROM ${matches}`;
}
