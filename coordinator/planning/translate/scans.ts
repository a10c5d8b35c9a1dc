// Reading tables: distributed ones, those of Damson's wrappers, and the host's own.
import { noteMarkedScan } from "./row-marks.ts";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { quoteName } from "../../data/catalog/names.ts";
import { type RelationColumn, type RelationEntry } from "../../data/catalog/relations.ts";
import { TYPE_OID } from "../../data/catalog/types.ts";
import { hostSource } from "../optimizer/isolate/operators.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { reference, type Column, type Scalar } from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM, type Table } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import { externalLeavesOf } from "../../data/storage/partition-tree.ts";
import { tableAsOf } from "../../data/storage/placement.ts";
import { bigint, extend, filter } from "../../base/plan/build.ts";
import { Projection } from "./build.ts";
import type { StatementCatalog } from "./catalog.ts";
import { checkForeignDomains } from "./domains.ts";
import { scalarOf } from "./expression.ts";
import { withExternalPartitions } from "./external-partitions.ts";
import { bindRange, entryAt } from "./from.ts";
import { generatedValue } from "./row-expressions.ts";
import type { Scope } from "./scope.ts";
import { noHistory } from "./system-time.ts";
import { COLUMN_SET_OFFSET, RTE, type RangeEntry } from "./tree/nodes.ts";
import { someNode } from "./tree/walk.ts";

type Scanned = Readonly<{ relation: Relation; columns: readonly Readonly<{ column: Column; attnum: number }>[] }>;

const SAMPLE_METHODS = new Set([3313, 3314]);
const DEFAULT_HOST_ROWS = 1000;
/** `ctid`, which identifies a row of a host's table or of a community wrapper's. */
export const ROW_POINTER_ATTNUM = -1;

/** A view with nothing of Damson's in it is read on the host as it is, where its owner's privileges apply. */
export function isHostView(entry: RangeEntry, { tables, foreignTables, routines }: StatementCatalog): boolean {
  return (
    entry.rtekind === RTE.subquery &&
    entry.relkind === "v" &&
    entry.perminfoindex > 0 &&
    !someNode(entry.subquery, (node) =>
      node.tag === "FUNCEXPR" || node.tag === "OPEXPR"
        ? routines.routineOf(node)?.isStepped === true
        : node.tag === "RANGETBLENTRY" && (tables.has(node.relid) || foreignTables.has(node.relid)),
    )
  );
}

export function scanRelation(index: number, scope: Scope, asOf?: string): Relation {
  const entry = entryAt(index, scope);
  const stored = scope.catalog.tables.get(entry.relid);
  const hasHistory = stored
    ? externalLeavesOf(stored).length === 0
    : scope.translation.foreign.scans.get(entry.relid)?.foreign.hasHistory;
  if (asOf !== undefined && !hasHistory) throw noHistory();
  const isTarget = scope.query?.resultRelation === index;
  const table = stored && asOf !== undefined ? tableAsOf(stored, asOf, scope.catalog.cluster) : stored;
  if (!table && entry.tablesample) throw unsupported("TABLESAMPLE of a table that is not distributed");
  const mark = scope.query?.rowMarks.find(({ rti }) => rti === index);
  if (mark && table?.asOf) throw unsupported("locking rows of the past");
  const isHosts = !table && !scope.catalog.foreignTables.has(entry.relid);
  const scanned = table
    ? table.asOf
      ? scanPast(table, entry, scope)
      : scanTable(table, entry, isTarget || (mark !== undefined && "locked"), scope)
    : isHosts
      ? scanHost(entry, isTarget, scope)
      : scanForeign(entry, scope, asOf);
  const values = new Map(scanned.columns.map(({ attnum, column }) => [attnum, reference(column)]));
  if (mark && table) noteMarkedScan(mark, table, values, scope);
  const bound = bindRange(index, scanned.relation, values, scope);
  // The host applies its own tables' policies.
  return (isHosts ? [] : entry.securityQuals).reduce<Relation>(
    (input, condition) => ({ kind: "securityBarrier", inputs: [filter(input, [scalarOf(condition, scope)])] }),
    bound,
  );
}

/** A scan of all columns. `identified` adds those that changing a row needs, or only locking it. */
export function scanOfTable(
  table: Table,
  alias: string,
  identified: boolean | "locked",
  scope: Scope,
): Scanned & { relation: { kind: "scan" } } {
  const system = (name: string, attnum: number, type = TYPES.int8): Scanned["columns"][number] => ({
    column: scope.column(name, type),
    attnum,
  });
  const { usesSystemColumns } = scope.catalog;
  const columns = [
    ...table.columns.map(({ attnum, name, type }) => ({ column: scope.column(name, type), attnum })),
    ...(identified || usesSystemColumns ? [system("gp_segment_id", SYSTEM_ATTNUM.segment, TYPES.int4)] : []),
    ...(usesSystemColumns || identified === "locked" ? [system("tableoid", SYSTEM_ATTNUM.tableOid)] : []),
    ...(identified === true ? [system("stripe", SYSTEM_ATTNUM.stripe), system("row", SYSTEM_ATTNUM.row)] : []),
    ...(identified || usesSystemColumns ? [system("row_id", SYSTEM_ATTNUM.id)] : []),
  ];
  return { relation: { kind: "scan", table, alias, columns, inputs: [] }, columns };
}

function scanTable(table: Table, entry: RangeEntry, identified: boolean | "locked", scope: Scope): Scanned {
  const { relation, columns } = scanOfTable(table, entry.eref.aliasname, identified, scope);
  const sample = entry.tablesample && sampleOf(entry.tablesample, scope);
  const isParentAlone = table.partitioning && !entry.inh;
  const scan = { ...relation, ...(sample && { sample }) };
  if (isParentAlone) return { relation: { ...scan, partitions: [] }, columns };
  if (sample && externalLeavesOf(table).length > 0) throw unsupported("TABLESAMPLE of an external partition");
  return withExternalPartitions(scan, scope);
}

/** A row may be older than a generated column or its expression, so those are computed anew. */
function scanPast(table: Table, entry: RangeEntry, scope: Scope): Scanned {
  const described = scope.catalog.relation(table.oid);
  const generated = described.columns.filter(({ generated }) => generated);
  const { relation, columns } = scanTable(table, entry, generated.length > 0 && "locked", scope);
  const values = new Map(columns.map(({ attnum, column }) => [attnum, reference(column)]));
  const leaf = columns.find(({ attnum }) => attnum === SYSTEM_ATTNUM.tableOid)?.column;
  const projection = new Projection(relation, scope.translation.ids);
  const current = columns.map(({ attnum, column }) => {
    const own = generated.find((each) => each.attnum === attnum);
    const value = own && generatedValue(described, own, values, leaf, scope);
    return { attnum, column: value ? projection.newColumn(value, own.name) : column };
  });
  return { relation: projection.extended(), columns: current };
}

function sampleOf(clause: NonNullable<RangeEntry["tablesample"]>, scope: Scope): { percent: number; seed?: number } {
  if (!SAMPLE_METHODS.has(clause.tsmhandler)) throw unsupported("a TABLESAMPLE method other than BERNOULLI and SYSTEM");
  const number = (value: Scalar, code: string, what: string): number => {
    if (value.kind !== "constant") throw unsupported("a TABLESAMPLE argument that is not constant");
    if (value.value === null && !scope.translation.folder.awaits(value))
      throw new SqlError(code, `${what} cannot be null`);
    return Number(value.value);
  };
  const percent = number(scalarOf(clause.args[0], scope), SQLSTATE.invalidTablesampleArgument, "TABLESAMPLE parameter");
  if (!(percent >= 0 && percent <= 100)) {
    throw new SqlError(SQLSTATE.invalidTablesampleArgument, "sample percentage must be between 0 and 100");
  }
  if (!clause.repeatable) return { percent };
  const seed = scalarOf(clause.repeatable, scope);
  return { percent, seed: number(seed, SQLSTATE.invalidTablesampleRepeat, "TABLESAMPLE REPEATABLE parameter") };
}

function columnsFor(described: readonly RelationColumn[], scope: Scope): Scanned["columns"] {
  return described.map(({ attnum, name, oid, typmod, collation }) => ({
    column: scope.column(name, scope.type(oid, typmod, collation)),
    attnum,
  }));
}

function scanForeign(entry: RangeEntry, scope: Scope, asOf?: string): Scanned {
  const planned = scope.translation.foreign.scans.get(entry.relid);
  if (!planned) throw new Error(`foreign table ${entry.relid} was not planned`);
  const segment = { column: scope.column("gp_segment_id", TYPES.int4), attnum: SYSTEM_ATTNUM.segment };
  const own = columnsFor(scope.catalog.relation(entry.relid).columns, scope);
  const columns = scope.catalog.usesSystemColumns ? [...own, segment] : own;
  const scan = { kind: "foreignScan", ...planned, foreign: { ...planned.foreign, asOf }, columns, inputs: [] } as const;
  return withTableOid({ relation: checkForeignDomains(scan, entry.relid, scope), columns }, entry, scope);
}

function withTableOid(scanned: Scanned, entry: RangeEntry, scope: Scope): Scanned {
  if (!scope.catalog.usesSystemColumns) return scanned;
  const column = scope.column("tableoid", TYPES.int8);
  return {
    relation: extend(scanned.relation, [{ column, value: bigint(entry.relid) }]),
    columns: [...scanned.columns, { column, attnum: SYSTEM_ATTNUM.tableOid }],
  };
}

/** Only the columns that the statement names, because the user may have no privilege on the others. */
export function selectedColumns(entry: RangeEntry, scope: Scope): Scanned["columns"] {
  const selected = scope.query?.rteperminfos[entry.perminfoindex - 1]?.selectedCols;
  const isRead = ({ attnum }: RelationColumn): boolean =>
    !selected || [0, attnum].some((wanted) => selected.includes(wanted + COLUMN_SET_OFFSET));
  return columnsFor(scope.catalog.relation(entry.relid).columns.filter(isRead), scope);
}

function scanHost(entry: RangeEntry, isTarget: boolean, scope: Scope): Scanned {
  const described = scope.catalog.relation(entry.relid);
  const columns = [
    ...selectedColumns(entry, scope),
    ...(isTarget ? [{ column: scope.column("ctid", scope.type(TYPE_OID.tid)), attnum: ROW_POINTER_ATTNUM }] : []),
  ];
  const names = columns.map(({ column }) => pg.identifier(column.name));
  const sql = pg`SELECT ${names} FROM ${entry.inh || entry.rtekind !== RTE.relation ? "" : "ONLY "}${quoteName(described)}`;
  const relation = hostSource(
    sql,
    columns.map(({ column }) => column),
    { reason: reasonFor(described), rows: described.rows > 0 ? described.rows : DEFAULT_HOST_ROWS },
  );
  return described.kind === "p" ? { relation, columns } : withTableOid({ relation, columns }, entry, scope);
}

function reasonFor({ kind, name }: RelationEntry): string {
  return kind === "f" ? `the wrapper of ${name} runs in the host` : `${name} is kept in the host`;
}
