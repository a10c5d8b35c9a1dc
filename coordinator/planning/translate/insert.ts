import { SQLSTATE } from "../../../proto/errors.ts";
import type { RelationColumn } from "../../data/catalog/relations.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import { and, not, reference, type Column, type IdSource, type Scalar } from "../../base/plan/scalar.ts";
import type { Table } from "../../base/plan/table.ts";
import type { Session } from "../../context/session.ts";
import { choose } from "../../base/plan/build.ts";
import { assert, raise } from "./build.ts";
import { nextValue } from "./calls.ts";
import { StatementCatalog } from "./catalog.ts";
import { domainChecks, toDomain } from "./domains.ts";
import { operandOf } from "./expression.ts";
import { Scope } from "./scope.ts";
import { translateUntilSettled } from "./translate.ts";
import { assemble, insertion } from "./write/changes.ts";
import { newRows } from "./write/new-rows.ts";
import { loadTarget } from "./write/target.ts";

/**
 * Stores the rows of `source`, with defaults, generated columns, constraints and partition routing. `supplied` gives
 * columns by attnum, of the table's types with their lengths applied. `takesDefault` gives booleans that put a column's default in
 * its value's place. Privileges on the table are the caller's to check.
 */
export async function buildInsert(
  session: Session,
  table: Table,
  source: Relation,
  supplied: ReadonlyMap<number, Column>,
  ids: IdSource,
  takesDefault: ReadonlyMap<number, Column> = new Map(),
): Promise<Query> {
  const catalog = new StatementCatalog(session, new Map([[table.oid, table]]));
  await catalog.loadCommonTypes();
  await loadTarget(table.oid, catalog, true);
  const query = await translateUntilSettled(session, { catalog, firstId: ids.next }, (translation) => {
    const scope = new Scope(translation);
    const values = new Map<number, Scalar>();
    const checks = [];
    for (const column of catalog.relation(table.oid).columns) {
      const given = supplied.get(column.attnum);
      const flag = takesDefault.get(column.attnum);
      const fallback = given && !flag ? undefined : defaultOf(column, scope);
      const own = given && reference(given);
      const value = own && flag && fallback ? choose(fallback.type, reference(flag), fallback, own) : (own ?? fallback);
      if (value) values.set(column.attnum, translation.folder.fold(value));
      if (flag && !fallback) checks.push({ violated: reference(flag), error: noDefault(column) });
      for (const { violated, error } of own ? domainChecks(() => own, column.oid, scope) : []) {
        checks.push({ violated: flag ? and([not(reference(flag)), violated]) : violated, error });
      }
    }
    const checked = assert(
      source,
      checks.map(({ violated, error }) => ({ violated: translation.folder.fold(violated), error })),
    );
    const rows = newRows(checked, table.oid, values, scope);
    return { relation: assemble([insertion(rows, [], scope)], table.oid, true, scope).alone(), output: [], order: [] };
  });
  ids.next = query.nextId;
  return query;
}

function noDefault({ name }: RelationColumn): Scalar {
  return raise(
    SQLSTATE.badCopyFileFormat,
    `unexpected default marker in COPY data: column "${name}" has no default value`,
  );
}

function defaultOf(
  { oid, collation, generated, expression, identitySequence }: RelationColumn,
  scope: Scope,
): Scalar | undefined {
  if (generated) return undefined;
  if (identitySequence) return nextValue(identitySequence, scope.type(oid));
  if (expression) return operandOf(scope.catalog.stored(expression), scope);
  const inherited = scope.catalog.types.entry(oid).domain?.default;
  return inherited
    ? toDomain(() => operandOf(scope.catalog.stored(inherited), scope), oid, scope, collation)
    : undefined;
}
