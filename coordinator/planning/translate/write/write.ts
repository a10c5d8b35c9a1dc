// INSERT, UPDATE, DELETE and MERGE.
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import type { Relation } from "../../../base/plan/relation.ts";
import { compare, isVolatile } from "../../../base/plan/scalar.ts";
import { bigint, filter } from "../../../base/plan/build.ts";
import { distinct, numbered } from "../build.ts";
import { translateCommonTables, type Write } from "../common-tables.ts";
import { entryAt, translateFrom } from "../from.ts";
import { inOrder } from "../limit.ts";
import { Scope, type Range, type Translation } from "../scope.ts";
import { SetCalls } from "../set-calls.ts";
import { COMMAND, type QueryNode } from "../tree/nodes.ts";
import { someNode } from "../tree/walk.ts";
import { assemble, assignments, deletedColumns, deletion, insertion, replacement, rowIdentity } from "./changes.ts";
import { writeOnHost } from "./host-tables.ts";
import { translateMerge } from "./merge.ts";
import { CHECK_OPTION, newRows } from "./new-rows.ts";
import { resolveConflicts } from "./on-conflict.ts";

const CURRVAL_AND_LASTVAL = [1575, 2559];

/** `parent` is the statement that has this one in its WITH list. */
export function translateWrite(query: QueryNode, translation: Translation, parent?: Scope): Write {
  refuseSequenceState(query);
  const scope = new Scope(translation, query, parent);
  const enclose = translateCommonTables(scope);
  const write = writeOf(query, scope, !parent);
  return { ...write, enclose: (body) => enclose(write.enclose(body)), alone: () => enclose(write.alone()) };
}

/** RETURNING is computed once all rows are numbered, so each row would get the last number. */
function refuseSequenceState({ jointree, returningList }: QueryNode): void {
  const readsState = someNode(
    returningList,
    (node) => node.tag === "FUNCEXPR" && CURRVAL_AND_LASTVAL.includes(node.funcid),
  );
  if (!readsState || jointree.fromlist.length === 0) return;
  throw unsupported("currval or lastval in the RETURNING of several rows", { hint: "Return the column itself." });
}

function writeOf(query: QueryNode, scope: Scope, counted: boolean): Write {
  const { relid: oid, relkind, eref } = entryAt(query.resultRelation, scope);
  const { tables, foreignTables } = scope.catalog;
  if (relkind === "m") {
    throw new SqlError(
      SQLSTATE.wrongObjectType,
      `cannot change materialized view "${scope.catalog.relation(oid).name}"`,
    );
  }
  if (relkind === "v")
    throw unsupported(`writing to view "${eref.aliasname}" through a trigger, beside distributed tables,`);
  if (!tables.has(oid) && !foreignTables.has(oid)) return writeOnHost(query, oid, scope);
  if (!tables.has(oid) && (query.commandType !== COMMAND.insert || query.onConflict)) {
    throw unsupported(`changing the rows of foreign table "${scope.catalog.relation(oid).name}"`);
  }
  if (query.commandType === COMMAND.merge) return translateMerge(query, oid, counted, scope);

  const source = translateFrom(query.jointree, scope);
  if (query.commandType === COMMAND.insert) {
    const setCalls = (scope.setCalls = new SetCalls(scope));
    const { relation: unexpanded, values } = assignments(source.relation, query.targetList, scope);
    const relation = setCalls.apply(unexpanded);
    const { order } = source;
    // A sequence numbers sorted rows in their order.
    const input: Relation =
      order.length > 0 && [...values.values()].some(isVolatile) ? inOrder(relation, order) : relation;
    const rows = newRows(input, oid, values, scope, CHECK_OPTION.insert);
    if (query.onConflict) return resolveConflicts(query.onConflict, rows, order, oid, counted, scope);
    return assemble([insertion(rows, order, scope)], oid, counted, scope);
  }
  const old = scope.ranges.get(query.resultRelation) as Range;
  const matched = query.jointree.fromlist.length > 1 ? onceEach(source.relation, old, query, scope) : source.relation;
  const change =
    query.commandType === COMMAND.delete
      ? deletion(matched, old, scope)
      : replacement(matched, oid, old, query.targetList, scope);
  return assemble([change], oid, counted, scope);
}

/** A row that joins with several others is changed once, by any one of them. */
function onceEach(joined: Relation, target: Range, query: QueryNode, scope: Scope): Relation {
  const identity = rowIdentity(target);
  if (query.commandType === COMMAND.delete && query.returningList.length === 0)
    return distinct(joined, deletedColumns(target, scope));
  const { relation, number } = numbered(joined, scope.translation.ids, "row_number", identity);
  return filter(relation, [compare("=", number, bigint(1))]);
}
