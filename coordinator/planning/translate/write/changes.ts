// Every write is a list of changes, each of which deletes some rows, stores some, or both.
import { oldColumns } from "../../../base/plan/row-keys.ts";
import { SQLSTATE } from "../../../../proto/errors.ts";
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import {
  compare,
  constant,
  mapScalar,
  reference,
  uniqueColumns,
  type Column,
  type Scalar,
  type SortKey,
} from "../../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM } from "../../../base/plan/table.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { bigint, extend, join } from "../../../base/plan/build.ts";
import { assert, numbered, Projection, raise } from "../build.ts";
import { defineCommonTable, readCommonTable, type Enclosure, type Write } from "../common-tables.ts";
import { scalarOf } from "../expression.ts";
import { requireStored } from "../external-partitions.ts";
import type { Range, Rows, Scope } from "../scope.ts";
import { translateSelect } from "../select.ts";
import { SUBLINK } from "../subqueries.ts";
import type { TargetEntry } from "../tree/nodes.ts";
import { CHECK_OPTION, checkOptions, newRows, type NewRows } from "./new-rows.ts";
import { isWrittenTwice, refuseOverlaps } from "./overlaps.ts";

export type Change = Readonly<{
  relation: Relation;
  /** `deletedColumns` of each row that goes. */
  deleted?: readonly Column[];
  stored?: Pick<NewRows, "columns" | "partition"> & Readonly<{ assigned?: readonly number[] }>;
  returned: readonly Column[];
  order: readonly SortKey[];
}>;

const IDENTITY = [SYSTEM_ATTNUM.segment, SYSTEM_ATTNUM.stripe, SYSTEM_ATTNUM.row];

function columnsAt({ values }: Range, attnums: readonly number[]): Column[] {
  return attnums.flatMap((attnum) => {
    const value = values.get(attnum);
    return value?.kind === "column" ? [value.column] : [];
  });
}

export function rowIdentity(row: Range): Column[] {
  return columnsAt(row, IDENTITY);
}

/** All that deleting a row of the statement's target needs: where it is, its id and its keys. */
export function deletedColumns(row: Range, { catalog, query }: Scope): Column[] {
  const keys = oldColumns(catalog.table(query!.rtable[query!.resultRelation - 1].relid));
  return [...rowIdentity(row), ...columnsAt(row, [SYSTEM_ATTNUM.id, ...keys.map(({ attnum }) => attnum)])];
}

/** The values that a target list assigns, by attnum, and the relation that they can be computed over. */
export function assignments(
  input: Relation,
  entries: readonly TargetEntry[],
  scope: Scope,
): { relation: Relation; values: Map<number, Scalar> } {
  let relation = input;
  const assigned = new Map<number, Scalar[]>();
  for (const { expr } of entries) {
    if (expr.tag !== "SUBLINK" || expr.subLinkType !== SUBLINK.assignment) continue;
    const rows = translateSelect(expr.subselect, scope);
    const counted = numbered(rows.relation, scope.translation.ids, "count", []);
    const error = raise(
      SQLSTATE.cardinalityViolation,
      "more than one row returned by a subquery used as an expression",
    );
    relation = assert(join("left", relation, counted.relation, [], { lateral: true }), [
      { violated: compare(">", counted.number, bigint(1)), error },
    ]);
    assigned.set(expr.subLinkId, rows.output.map(reference));
  }
  const settle = (value: Scalar): Scalar => {
    const column = scope.column("container", value.type);
    relation = extend(relation, [{ column, value: scope.translation.folder.fold(value) }]);
    return reference(column);
  };
  const values = scope.withPlaceholders({ assigned, settle }, () =>
    entries.filter(({ resjunk }) => !resjunk).map(({ resno, expr }) => [resno, scalarOf(expr, scope)] as const),
  );
  return { relation, values: new Map(values) };
}

export function insertion(rows: NewRows, order: readonly SortKey[], scope: Scope): Change {
  return { ...returning(withViewChecks(rows, scope), undefined, rows.range, scope), stored: rows, order };
}

/** `equals` has, by attnum, other columns that hold the very values of the old row. */
export function replacement(
  input: Relation,
  oid: number,
  old: Range,
  entries: readonly TargetEntry[],
  scope: Scope,
  equals?: ReadonlyMap<number, Scalar>,
): Change {
  const { relation, values } = assignments(input, entries, scope);
  const rows = newRows(relation, oid, new Map([...old.values, ...values]), scope, CHECK_OPTION.update);
  const generated = scope.catalog.relation(oid).columns.filter((column) => column.generated);
  const changed = [...values].filter(
    ([attnum, value]) => !isSameColumn(value, old.values.get(attnum)) && !isSameColumn(value, equals?.get(attnum)),
  );
  return {
    ...returning(withViewChecks(rows, scope), old, rows.range, scope),
    deleted: deletedColumns(old, scope),
    stored: { ...rows, assigned: [...changed.map(([attnum]) => attnum), ...generated.map(({ attnum }) => attnum)] },
    order: [],
  };
}

function isSameColumn(a: Scalar, b: Scalar | undefined): boolean {
  return a.kind === "column" && b?.kind === "column" && a.column.id === b.column.id;
}

export function deletion(input: Relation, old: Range, scope: Scope): Change {
  return { ...returning(input, old, undefined, scope), deleted: deletedColumns(old, scope), order: [] };
}

function withViewChecks({ relation, range }: NewRows, scope: Scope): Relation {
  return assert(relation, checkOptions(CHECK_OPTION.view, range, scope));
}

export function returning(
  input: Relation,
  old: Range | undefined,
  fresh: Range | undefined,
  scope: Scope,
): Pick<Change, "relation" | "returned"> {
  const { values } = (fresh ?? old) as Range;
  const missing: Range = {
    values: new Map([...values].map(([attnum, { type }]) => [attnum, constant(null, type)])),
    present: constant(null, TYPES.bool),
  };
  const projection = new Projection(input, scope.translation.ids);
  const returned = scope.withTarget({ values, old: old ?? missing, new: fresh ?? missing }, () =>
    (scope.query?.returningList ?? []).map(({ expr, resname }) => projection.columnFor(scalarOf(expr, scope), resname)),
  );
  return { relation: projection.extended(), returned };
}

/** Computes `input` once. `branch` reads it again, with the scope's ranges pointing at that reading while `work` runs. */
export function shareRows(
  input: Relation,
  order: readonly SortKey[],
  scope: Scope,
): { enclose: Enclosure; branch<T>(work: (rows: ReturnType<typeof readCommonTable>) => T): T } {
  const { table, enclose } = defineCommonTable(
    "matched rows",
    { relation: input, output: outputOf(input), order },
    "always",
    scope,
  );
  const ranges = [...scope.ranges];
  const branch = <T>(work: (rows: ReturnType<typeof readCommonTable>) => T): T => {
    const rows = readCommonTable(table, scope);
    const copy = (value: Scalar): Scalar =>
      mapScalar(value, (part) => (part.kind === "column" ? reference(rows.copyOf(part.column) ?? part.column) : part));
    for (const [index, { values, present }] of ranges) {
      scope.ranges.set(index, {
        values: new Map([...values].map(([attnum, value]) => [attnum, copy(value)])),
        present: present && copy(present),
      });
    }
    return work(rows);
  };
  return { enclose, branch };
}

/** `counted` says whether the changes make up the statement's row count. */
export function assemble(
  changes: readonly Change[],
  oid: number,
  counted: boolean,
  scope: Scope,
  outer: Enclosure = (body) => body,
): Write {
  const enclosures = [outer];
  const writes: Relation[] = [];
  const returned: Rows[] = [];
  for (const change of changes) {
    const { deleted, stored } = change;
    const identity = deleted && isWrittenTwice(oid, scope) ? deleted.slice(0, IDENTITY.length) : undefined;
    const relation = identity ? refuseOverlaps(change.relation, identity, oid, scope) : change.relation;
    const read = reader({ ...change, relation }, identity !== undefined, enclosures, scope);
    if (identity) {
      const identities = (): Omit<Rows, "order"> => {
        const { relation, copyOf } = read();
        return { relation, output: identity.map(copyOf) };
      };
      scope.translation.modified.push({ table: oid, read: identities });
    }
    if (deleted) writes.push(deleteOperator(oid, read(), deleted, counted && !stored, scope));
    if (stored) writes.push(insertOperator(oid, read(), stored, deleted?.[3], counted, scope));
    if (change.returned.length === 0) continue;
    const rows = read();
    returned.push({ relation: rows.relation, output: change.returned.map(rows.copyOf), order: rows.order });
  }
  const around = (inputs: readonly Relation[]): Relation =>
    enclosures.reduceRight<Relation>(
      (body, enclose) => enclose(body),
      inputs.length === 1 ? inputs[0] : { kind: "sequence", inputs },
    );
  return {
    enclose: (body) => around([...writes, body]),
    alone: () => around(writes),
    returning: allOf(returned, scope),
  };
}

type Reading = Pick<ReturnType<typeof readCommonTable>, "relation" | "order" | "copyOf">;

/** A change that has several uses is computed once. */
function reader(
  { relation, deleted, stored, returned, order }: Change,
  isReadElsewhere: boolean,
  enclosures: Enclosure[],
  scope: Scope,
): () => Reading {
  if ([deleted, stored, returned[0], isReadElsewhere].filter(Boolean).length === 1)
    return () => ({ relation, order, copyOf: (column) => column });
  const storedColumns = [...(stored?.columns.values() ?? []), ...(stored?.partition ? [stored.partition] : [])];
  const output = uniqueColumns([...(deleted ?? []), ...storedColumns, ...returned]);
  const { table, enclose } = defineCommonTable("changed rows", { relation, output, order }, "always", scope);
  enclosures.push(enclose);
  return () => readCommonTable(table, scope);
}

function deleteOperator(
  oid: number,
  rows: Reading,
  identity: readonly Column[],
  counted: boolean,
  scope: Scope,
): Relation {
  const [segment, stripe, row, rowId, ...keys] = identity.map(rows.copyOf);
  const table = scope.catalog.table(oid);
  const inputs = [requireStored(rows.relation, stripe, table)];
  return { kind: "delete", table, segment, stripe, row, rowId, keys, counted, inputs };
}

function insertOperator(
  oid: number,
  rows: Reading,
  stored: NonNullable<Change["stored"]>,
  replaces: Column | undefined,
  counted: boolean,
  scope: Scope,
): Relation {
  const valueOf = (attnum: number): Column => rows.copyOf(stored.columns.get(attnum) as Column);
  const inputs = [rows.relation];
  const planned = scope.translation.foreign.inserts.get(oid);
  if (planned) {
    const values = scope.catalog.relation(oid).columns.map(({ attnum }) => valueOf(attnum));
    return { kind: "foreignInsert", foreign: planned.foreign, values, hashedBy: planned.hashedBy.map(valueOf), inputs };
  }
  const table = scope.catalog.table(oid);
  const values = table.columns.map(({ attnum }) => valueOf(attnum));
  return {
    kind: "insert",
    table,
    values,
    ...(stored.partition && { partition: rows.copyOf(stored.partition) }),
    ...(scope.query?.onConflict && { onConflict: true }),
    ...(replaces && { replaces: rows.copyOf(replaces), assigned: stored.assigned }),
    counted,
    inputs,
  };
}

function allOf(branches: readonly Rows[], scope: Scope): Rows | undefined {
  if (branches.length <= 1) return branches[0];
  const inputColumns = branches.map(({ output, order }) => [...output, ...order.map(({ column }) => column)]);
  const columns = inputColumns[0].map(({ name, type }, at) => {
    const isShared = inputColumns.every((own) => own[at].type.typmod === type.typmod);
    return scope.column(name, isShared ? type : { ...type, typmod: -1 });
  });
  const inputs = branches.map(({ relation }) => relation);
  const { output, order } = branches[0];
  return {
    relation: { kind: "unionAll", columns, inputColumns, inputs },
    output: columns.slice(0, output.length),
    order: order.map((key, at) => ({ ...key, column: columns[output.length + at] })),
  };
}
