// INSERT ... ON CONFLICT. A join finds the conflicts, and the statement runs again if another adds a key meanwhile.
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import type { RelationEntry } from "../../../data/catalog/relations.ts";
import type { Relation } from "../../../base/plan/relation.ts";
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
import { TYPES } from "../../../base/plan/type.ts";
import { assert, bigint, choose, extend, filter, isTrue, join, numbered, overPartition, raise } from "../build.ts";
import { conditionsOf } from "../expression.ts";
import { scanOfTable } from "../scans.ts";
import type { Range, Scope } from "../scope.ts";
import type { OnConflict } from "../tree/nodes.ts";
import { assemble, insertion, replacement, shareRows } from "./changes.ts";
import type { Write } from "../common-tables.ts";
import { CHECK_OPTION, checkOptions, type NewRows } from "./new-rows.ts";

type UniqueKey = RelationEntry["uniqueKeys"][number];

const DO_NOTHING = 1;

export function resolveConflicts(
  clause: OnConflict,
  proposed: NewRows,
  order: readonly SortKey[],
  oid: number,
  counted: boolean,
  scope: Scope,
): Write {
  const keys = arbiters(clause, scope.catalog.relation(oid));
  if (clause.action === DO_NOTHING) {
    const fresh = keys.reduce(
      (input, key) => withExisting("anti", input, proposed, key, oid, scope).relation,
      proposed.relation,
    );
    const relation = firstOfEachKey(fresh, proposed, keys, order, scope);
    return assemble([insertion({ ...proposed, relation }, order, scope)], oid, counted, scope);
  }
  const target = scope.query?.resultRelation ?? 0;
  const { relation: joined, existing } = withExisting("left", proposed.relation, proposed, keys[0], oid, scope);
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
  const shared = shareRows(refuseSecondChange(decided, affects, proposed, keys[0], order, scope), order, scope);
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
    return { ...replacement(visible, oid, old, clause.onConflictSet, scope), order: ownOrder };
  });
  return assemble([inserted, updated], oid, counted, scope, shared.enclose);
}

function arbiters({ arbiterElems, constraint }: OnConflict, { uniqueKeys }: RelationEntry): readonly UniqueKey[] {
  const named = new Set(arbiterElems.map(({ expr }) => (expr.tag === "VAR" ? expr.varattno : 0)));
  if (uniqueKeys.some(({ attnums }) => attnums.includes(0)))
    throw unsupported("ON CONFLICT with a unique index on an expression");
  if (!constraint && named.size === 0) return uniqueKeys;
  const keys = uniqueKeys.filter((key) =>
    constraint
      ? key.constraint === constraint
      : new Set(key.attnums).size === named.size && key.attnums.every((attnum) => named.has(attnum)),
  );
  if (keys.length > 0) return [keys.find(({ nullsMatch }) => nullsMatch) ?? keys[0]];
  const message = "there is no unique or exclusion constraint matching the ON CONFLICT specification";
  throw new SqlError(SQLSTATE.invalidColumnReference, message);
}

function keyColumns({ columns }: NewRows, { attnums }: UniqueKey): Column[] {
  return attnums.map((attnum) => columns.get(attnum) as Column);
}

function canConflict(rows: NewRows, key: UniqueKey): Scalar {
  return key.nullsMatch ? TRUE : and(keyColumns(rows, key).map((column) => not(isNull(reference(column)))));
}

function withExisting(
  type: "anti" | "left",
  input: Relation,
  rows: NewRows,
  key: UniqueKey,
  oid: number,
  scope: Scope,
): { relation: Relation; existing: Range } {
  const table = scope.catalog.table(oid);
  const scan = scanOfTable(table, table.name, type === "left", scope);
  const values = new Map(scan.columns.map(({ attnum, column }) => [attnum, reference(column)]));
  const on = keyColumns(rows, key).map((column, at) =>
    compare(key.nullsMatch ? "notDistinct" : "=", reference(column), values.get(key.attnums[at]) as Scalar),
  );
  return { relation: join(type, input, scan.relation, on), existing: { values } };
}

/** Of proposed rows that conflict with each other, the first is stored. */
function firstOfEachKey(
  input: Relation,
  rows: NewRows,
  keys: readonly UniqueKey[],
  given: readonly SortKey[],
  scope: Scope,
): Relation {
  const { ids } = scope.translation;
  // With several keys, all must agree on which row is first.
  const position = keys.length > 1 && given.length === 0 ? numbered(input, ids, "row_number", []) : undefined;
  const order = position ? [{ column: position.column, descending: false, nullsFirst: false }] : given;
  let relation = position?.relation ?? input;
  const isFirst = keys.map((key) => {
    const copies = numbered(relation, ids, "row_number", keyColumns(rows, key), order);
    relation = copies.relation;
    return or([compare("=", copies.number, bigint(1)), not(canConflict(rows, key))]);
  });
  if (keys.length <= 1) return filter(relation, isFirst);
  // A row that conflicts only with rows that are themselves skipped would be stored by PostgreSQL.
  const isSettled = keys.map((key) => {
    const column = scope.column("taken", TYPES.bool);
    relation = overPartition(relation, "bool_or", column, [and(isFirst)], keyColumns(rows, key));
    return and([reference(column), canConflict(rows, key)]);
  });
  const message =
    "ON CONFLICT DO NOTHING with new rows that conflict with each other in a chain of different keys is not supported";
  const violated = not(or([and(isFirst), ...isSettled]));
  return filter(assert(relation, [{ violated, error: raise(SQLSTATE.featureNotSupported, message) }]), isFirst);
}

function refuseSecondChange(
  input: Relation,
  affects: Scalar,
  rows: NewRows,
  key: UniqueKey,
  order: readonly SortKey[],
  scope: Scope,
): Relation {
  const { ids } = scope.translation;
  const position = numbered(input, ids, "row_number", keyColumns(rows, key), order);
  const copies = numbered(position.relation, ids, "count", keyColumns(rows, key));
  const violated = and([affects, compare("<", position.number, copies.number), canConflict(rows, key)]);
  const error = raise(SQLSTATE.cardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time");
  return assert(copies.relation, [{ violated, error }]);
}
