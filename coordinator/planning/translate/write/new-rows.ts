// Completes and checks the rows that a statement is about to store.
import { SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import type { PgSql } from "../../../../proto/sql.ts";
import type { RelationColumn, RelationEntry } from "../../../data/catalog/relations.ts";
import type { Relation } from "../../../base/plan/relation.ts";
import { and, constant, isNull, not, reference, type Column, type Scalar } from "../../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM } from "../../../base/plan/table.ts";
import { bigint, isTrue } from "../../../base/plan/build.ts";
import { assert, Projection, raise } from "../build.ts";
import { toDomain, type Check } from "../domains.ts";
import { scalarOf } from "../expression.ts";
import { generatedValue, ownRules, rowExpression } from "../row-expressions.ts";
import type { Range, Scope } from "../scope.ts";
import type { Expr } from "../tree/nodes.ts";
import { leafOf } from "./routing.ts";

export type NewRows = Readonly<{
  relation: Relation;
  /** By attnum. */
  columns: ReadonlyMap<number, Column>;
  partition?: Column;
  range: Range;
}>;

export const CHECK_OPTION = { view: 0, insert: 1, update: 2, conflict: 3, mergeUpdate: 4, mergeDelete: 5 } as const;

/** A column with no value in `given` is NULL, or generated. `policy` is the kind of row security check that applies. */
export function newRows(
  input: Relation,
  oid: number,
  given: ReadonlyMap<number, Scalar>,
  scope: Scope,
  policy?: number,
): NewRows {
  const described = scope.catalog.relation(oid);
  const table = scope.catalog.tables.get(oid);
  if (!described.generatesAlike) {
    throw unsupported(
      `storing rows through "${described.name}", whose partitions compute a virtual column in their own way,`,
    );
  }
  const columns = new Map<number, Column>();
  const values = new Map<number, Scalar>([[SYSTEM_ATTNUM.tableOid, bigint(oid)]]);
  const add = (
    below: Relation,
    wanted: readonly RelationColumn[],
    valueOf: (column: RelationColumn) => Scalar,
  ): Relation => {
    const projection = new Projection(below, scope.translation.ids);
    for (const column of wanted) {
      const own = projection.columnFor(valueOf(column), column.name);
      columns.set(column.attnum, own);
      values.set(column.attnum, reference(own));
    }
    return projection.extended();
  };
  const overRow = (expression: Expr): Scalar => rowExpression(expression, values, scope);

  const plain = described.columns.filter(({ generated }) => !generated);
  let relation = add(input, plain, (column) => given.get(column.attnum) ?? nullFor(column, scope));
  let partition: Column | undefined;
  if (table?.partitioning) {
    const routing = new Projection(relation, scope.translation.ids);
    const keyValue = (part: number | PgSql): Scalar =>
      typeof part === "number" ? (values.get(part) as Scalar) : overRow(scope.catalog.sql(part, described));
    partition = routing.newColumn(leafOf(table, keyValue), "partition");
    values.set(SYSTEM_ATTNUM.tableOid, reference(partition));
    relation = routing.extended();
  }
  const generated = described.columns.filter((column) => column.generated);
  relation = add(relation, generated, (column) => generatedValue(described, column, values, partition, scope));

  const range = { values };
  const checks = [
    ...(policy === undefined ? [] : checkOptions(policy, range, scope)),
    ...(table ? constraints(described, values, scope) : []),
    ...ownRules(described, values, partition, scope).flatMap((leaf) =>
      constraints(leaf.partition, leaf.values, scope).map(({ violated, error }) => ({
        violated: and([leaf.isInside, violated]),
        error,
      })),
    ),
  ];
  if (table && described.partitionCondition) {
    const violated = not(isTrue(overRow(scope.catalog.sql(described.partitionCondition, described))));
    const message = `new row for relation "${described.name}" violates partition constraint`;
    checks.push({ violated, error: raise(SQLSTATE.checkViolation, message, { names: namesOf(described) }) });
  }
  return { relation: assert(relation, checks), columns, partition, range };
}

function nullFor({ oid, typmod, collation }: RelationColumn, scope: Scope): Scalar {
  return scope.translation.folder.fold(
    toDomain(() => constant(null, scope.type(oid, typmod, collation)), oid, scope, collation),
  );
}

function namesOf({ schema, name }: RelationEntry): { schema: string; table: string } {
  return { schema, table: name };
}

function constraints(table: RelationEntry, values: ReadonlyMap<number, Scalar>, scope: Scope): Check[] {
  const notNull = table.columns
    .filter((column) => column.notNull)
    .map(({ attnum, name }) => ({
      violated: isNull(values.get(attnum) as Scalar),
      error: raise(
        SQLSTATE.notNullViolation,
        `null value in column "${name}" of relation "${table.name}" violates not-null constraint`,
        {
          names: { ...namesOf(table), column: name },
        },
      ),
    }));
  const checks = table.checks.map(({ name, tree }) => ({
    violated: not(rowExpression(scope.catalog.stored(tree), values, scope)),
    error: raise(SQLSTATE.checkViolation, `new row for relation "${table.name}" violates check constraint "${name}"`, {
      names: { ...namesOf(table), constraint: name },
    }),
  }));
  return [...notNull, ...checks];
}

/** The row security policies, or the views WITH CHECK OPTION, that `row` of the statement's target must satisfy. */
export function checkOptions(kind: number, row: Range, scope: Scope): Check[] {
  const options = scope.query?.withCheckOptions.filter((option) => option.kind === kind) ?? [];
  return options.flatMap(({ qual, relname, polname }) => {
    // A view with no WHERE.
    if (!qual) return [];
    const violated = not(isTrue(scope.withTarget(row, () => scalarOf(qual, scope))));
    if (kind === CHECK_OPTION.view) {
      return {
        violated,
        error: raise(SQLSTATE.withCheckOptionViolation, `new row violates check option for view "${relname}"`),
      };
    }
    const subject = kind >= CHECK_OPTION.mergeUpdate ? "target" : "new";
    const policy = `policy${polname ? ` "${polname}"` : ""}${kind >= CHECK_OPTION.conflict ? " (USING expression)" : ""}`;
    const message = `${subject} row violates row-level security ${policy} for table "${relname}"`;
    return { violated, error: raise(SQLSTATE.insufficientPrivilege, message) };
  });
}
