// INSERT ... ON CONFLICT. A join finds the conflicts, and the statement runs again if another adds a key meanwhile.
import { SQLSTATE } from "../../../../proto/errors.ts";
import type { UniqueKey } from "../../../data/catalog/relations.ts";
import type { Relation } from "../../../base/plan/relation.ts";
import { isSpelled } from "../../../base/plan/row-keys.ts";
import {
  and,
  compare,
  FALSE,
  isNull,
  not,
  or,
  reference,
  TRUE,
  type Column,
  type Scalar,
  type SortKey,
} from "../../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM } from "../../../base/plan/table.ts";
import { SPELLED_ONE_WAY, TYPES } from "../../../base/plan/type.ts";
import { bigint, choose, extend, filter, isTrue, join } from "../../../base/plan/build.ts";
import { assert, numbered, overPartition, Projection, raise } from "../build.ts";
import { conditionsOf } from "../expression.ts";
import { scanOfTable } from "../scans.ts";
import type { Range, Scope } from "../scope.ts";
import type { OnConflict } from "../tree/nodes.ts";
import { arbiters } from "./arbiters.ts";
import { indexedParts, keyValues } from "./keys.ts";
import { assemble, insertion, replacement, shareRows } from "./changes.ts";
import type { Write } from "../common-tables.ts";
import { CHECK_OPTION, checkOptions, type NewRows } from "./new-rows.ts";

/** A unique key of the proposed rows. Those that conflict with each other are equal in `columns`. */
type Key = Readonly<{ definition: UniqueKey; columns: readonly Column[]; canConflict: Scalar }>;

const DO_NOTHING = 1;

export function resolveConflicts(
  clause: OnConflict,
  given: NewRows,
  order: readonly SortKey[],
  oid: number,
  counted: boolean,
  scope: Scope,
): Write {
  const projection = new Projection(given.relation, scope.translation.ids);
  const keys = arbiters(clause, scope.catalog.relation(oid).uniqueKeys, given.range, scope).map((key) =>
    proposedKey(key, given, projection, scope),
  );
  const proposed = { ...given, relation: projection.extended() };
  if (clause.action === DO_NOTHING) {
    const fresh = keys.reduce((input, key) => withExisting("anti", input, key, oid, scope).relation, proposed.relation);
    const relation = firstOfEachKey(fresh, keys, order, scope);
    return assemble([insertion({ ...proposed, relation }, order, scope)], oid, counted, scope);
  }
  const target = scope.query?.resultRelation ?? 0;
  const { relation: joined, existing } = withExisting("left", proposed.relation, keys[0], oid, scope);
  scope.ranges.set(target, existing);
  scope.ranges.set(clause.exclRelIndex, proposed.range);
  const isNew = isNull(existing.values.get(SYSTEM_ATTNUM.row) as Scalar);
  const [inserts, updates] = ["inserts", "updates"].map((name) => scope.column(name, TYPES.bool));
  const decided = extend(joined, [
    { column: inserts, value: isNew },
    {
      column: updates,
      value: choose(TYPES.bool, isNew, FALSE, isTrue(and(conditionsOf(clause.onConflictWhere, scope)))),
    },
  ]);
  const affects = or([reference(inserts), reference(updates)]);
  const shared = shareRows(refuseSecondChange(decided, affects, keys[0], order, scope), order, scope);
  const inserted = shared.branch(({ relation, copyOf, order: ownOrder }) => {
    const columns = new Map([...proposed.columns].map(([attnum, column]) => [attnum, copyOf(column)]));
    const rows = {
      relation: filter(relation, [reference(copyOf(inserts))]),
      columns,
      partition: proposed.partition && copyOf(proposed.partition),
      range: scope.ranges.get(clause.exclRelIndex) as Range,
    };
    return insertion(rows, ownOrder, scope);
  });
  const updated = shared.branch(({ relation, copyOf, order: ownOrder }) => {
    const old = scope.ranges.get(target) as Range;
    const visible = assert(
      filter(relation, [reference(copyOf(updates))]),
      checkOptions(CHECK_OPTION.conflict, old, scope),
    );
    const matched = [...(scope.ranges.get(clause.exclRelIndex) as Range).values].filter(
      ([attnum, { type }]) =>
        keys[0].definition.attnums.includes(attnum) && SPELLED_ONE_WAY.includes(type.kind) && isSpelled(type),
    );
    return { ...replacement(visible, oid, old, clause.onConflictSet, scope, new Map(matched)), order: ownOrder };
  });
  return assemble([inserted, updated], oid, counted, scope, shared.enclose);
}

/** Gives the rows columns for the key's expressions. */
function proposedKey(definition: UniqueKey, { range }: NewRows, projection: Projection, scope: Scope): Key {
  const values = keyValues(definition, range.values, scope);
  const columns = indexedParts(values).map((part) => projection.columnFor(part, "key"));
  if (!definition.nullsMatch)
    return { definition, columns, canConflict: and(columns.map((column) => not(isNull(reference(column))))) };
  const isIndexed = values.predicate && projection.columnFor(isTrue(values.predicate), "indexed");
  return {
    definition,
    columns: isIndexed ? [...columns, isIndexed] : columns,
    canConflict: isIndexed ? reference(isIndexed) : TRUE,
  };
}

function withExisting(
  type: "anti" | "left",
  input: Relation,
  key: Key,
  oid: number,
  scope: Scope,
): { relation: Relation; existing: Range } {
  const table = scope.catalog.table(oid);
  const scan = scanOfTable(table, table.name, type === "left", scope);
  const values = new Map(scan.columns.map(({ attnum, column }) => [attnum, reference(column)]));
  const stored = keyValues(key.definition, values, scope);
  const { nullsMatch } = key.definition;
  const on = indexedParts(stored).map((part, at) =>
    compare(nullsMatch ? "notDistinct" : "=", reference(key.columns[at]), part),
  );
  const partial = stored.predicate ? [stored.predicate, key.canConflict] : [];
  return { relation: join(type, input, scan.relation, [...on, ...partial]), existing: { values } };
}

/** Of proposed rows that conflict with each other, the first is stored. */
function firstOfEachKey(input: Relation, keys: readonly Key[], given: readonly SortKey[], scope: Scope): Relation {
  const { ids } = scope.translation;
  // With several keys, all must agree on which row is first.
  const position = keys.length > 1 && given.length === 0 ? numbered(input, ids, "row_number", []) : undefined;
  const order = position ? [{ column: position.column, descending: false, nullsFirst: false }] : given;
  let relation = position?.relation ?? input;
  const isFirst = keys.map((key) => {
    const copies = numbered(relation, ids, "row_number", key.columns, order);
    relation = copies.relation;
    return or([compare("=", copies.number, bigint(1)), not(key.canConflict)]);
  });
  if (keys.length <= 1) return filter(relation, isFirst);
  // A row that conflicts only with rows that are themselves skipped would be stored by PostgreSQL.
  const isSettled = keys.map((key) => {
    const column = scope.column("taken", TYPES.bool);
    relation = overPartition(relation, "bool_or", column, [and(isFirst)], key.columns);
    return and([reference(column), key.canConflict]);
  });
  const message =
    "ON CONFLICT DO NOTHING with new rows that conflict with each other in a chain of different keys is not supported";
  const violated = not(or([and(isFirst), ...isSettled]));
  return filter(assert(relation, [{ violated, error: raise(SQLSTATE.featureNotSupported, message) }]), isFirst);
}

function refuseSecondChange(
  input: Relation,
  affects: Scalar,
  key: Key,
  order: readonly SortKey[],
  scope: Scope,
): Relation {
  const { ids } = scope.translation;
  const position = numbered(input, ids, "row_number", key.columns, order);
  const copies = numbered(position.relation, ids, "count", key.columns);
  const violated = and([affects, compare("<", position.number, copies.number), key.canConflict]);
  const error = raise(SQLSTATE.cardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time");
  return assert(copies.relation, [{ violated, error }]);
}
