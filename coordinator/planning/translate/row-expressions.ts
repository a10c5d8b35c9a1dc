// The expressions that the catalog holds over a table's row.
import { compare, reference, type Column, type Scalar } from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM } from "../../base/plan/table.ts";
import type { RelationColumn, RelationEntry } from "../../data/catalog/relations.ts";
import { bigint, choose } from "../../base/plan/build.ts";
import { scalarOf } from "./expression.ts";
import { Scope } from "./scope.ts";
import type { Expr } from "./tree/nodes.ts";

/** Translates an expression from the catalog, in which the table is the first and only range. */
export function rowExpression(expression: Expr, values: ReadonlyMap<number, Scalar>, { translation }: Scope): Scalar {
  const scope = new Scope(translation);
  scope.ranges.set(1, { values });
  return scalarOf(expression, scope);
}

/** `leaf` holds the row's partition, if the table has any. */
export function generatedValue(
  table: RelationEntry,
  { name, expression }: RelationColumn,
  values: ReadonlyMap<number, Scalar>,
  leaf: Column | undefined,
  scope: Scope,
): Scalar {
  const usual = rowExpression(scope.catalog.stored(expression as string), values, scope);
  const branches = ownRules(table, values, leaf, scope).flatMap((rules) => {
    const own = rules.partition.columns.find((column) => column.name === name) as RelationColumn;
    return [rules.isInside, rowExpression(scope.catalog.stored(own.expression as string), rules.values, scope)];
  });
  return choose(usual.type, ...branches, usual);
}

/** The partitions with rules of their own. Each has its parent's columns by name, and may number them differently. */
export function ownRules(
  parent: RelationEntry,
  values: ReadonlyMap<number, Scalar>,
  leaf: Column | undefined,
  scope: Scope,
): { partition: RelationEntry; values: ReadonlyMap<number, Scalar>; isInside: Scalar }[] {
  if (!leaf) return [];
  const byName = new Map(parent.columns.map(({ name, attnum }) => [name, values.get(attnum) as Scalar]));
  return parent.partitions
    .filter(({ hasOwnRules }) => hasOwnRules)
    .map(({ oid }) => {
      const partition = scope.catalog.relation(oid);
      const own = new Map(partition.columns.map(({ name, attnum }) => [attnum, byName.get(name) as Scalar]));
      own.set(SYSTEM_ATTNUM.tableOid, bigint(oid));
      return { partition, values: own, isInside: compare("=", reference(leaf), bigint(oid)) };
    });
}
