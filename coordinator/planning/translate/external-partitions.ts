// A partitioned table whose leaves include external tables is the union of its stored rows and of theirs.
import { SQLSTATE } from "../../../proto/errors.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { compare, reference, type Column } from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM, type Table } from "../../base/plan/table.ts";
import { externalLeavesOf } from "../../data/storage/partition-tree.ts";
import { bigint, extend } from "../../base/plan/build.ts";
import { assert, raise } from "./build.ts";
import { checkForeignDomains } from "./domains.ts";
import type { Scope } from "./scope.ts";

type Scan = Extract<Relation, { kind: "scan" }>;
type Branch = Readonly<{ relation: Relation; output: readonly Column[] }>;

/** Stands for the stripe and the place of a row that is not stored. */
const NOWHERE = bigint(-1);

export function withExternalPartitions(scan: Scan, scope: Scope): Pick<Scan, "columns"> & { relation: Relation } {
  const external = externalLeavesOf(scan.table).map((oid) => scanLeaf(oid, scan, scope));
  if (external.length === 0) return { relation: scan, columns: scan.columns };
  const branches = [{ relation: scan, output: scan.columns.map(({ column }) => column) }, ...external];
  const columns = scan.columns.map(({ attnum, column }) => ({
    attnum,
    column: scope.column(column.name, column.type),
  }));
  const relation: Relation = {
    kind: "unionAll",
    columns: columns.map(({ column }) => column),
    inputColumns: branches.map(({ output }) => output),
    inputs: branches.map((branch) => branch.relation),
  };
  return { relation, columns };
}

function scanLeaf(oid: number, { table, columns }: Scan, scope: Scope): Branch {
  const { foreign, rows } = scope.translation.foreign.scans.get(oid)!;
  const own = scope.catalog.relation(oid).columns;
  const copies = columns.map(({ attnum, column: { name, type } }) => ({
    column: scope.column(name, type),
    attnum: attnum > 0 ? own.find((candidate) => candidate.name === name)!.attnum : attnum,
    rootAttnum: attnum,
  }));
  const isIdentity = ({ attnum }: (typeof copies)[number]): boolean =>
    attnum === SYSTEM_ATTNUM.stripe || attnum === SYSTEM_ATTNUM.row || attnum === SYSTEM_ATTNUM.id;
  const rootAttnums = Object.fromEntries(copies.map(({ attnum, rootAttnum }) => [attnum, rootAttnum]));
  const scan: Extract<Relation, { kind: "foreignScan" }> = {
    kind: "foreignScan",
    foreign: { ...foreign, partition: { oid, of: table.partitioning!, rootAttnums } },
    rows,
    columns: copies.filter((copy) => !isIdentity(copy)).map(({ column, attnum }) => ({ column, attnum })),
    inputs: [],
  };
  const identity = copies.filter(isIdentity).map(({ column }) => ({ column, value: NOWHERE }));
  return {
    relation: extend(checkForeignDomains(scan, oid, scope), identity),
    output: copies.map(({ column }) => column),
  };
}

/** For the rows that a statement deletes or replaces. */
export function requireStored(rows: Relation, stripe: Column, table: Table): Relation {
  if (externalLeavesOf(table).length === 0) return rows;
  const message = `changing the rows of an external partition of "${table.name}" is not supported`;
  const error = raise(SQLSTATE.featureNotSupported, message);
  return assert(rows, [{ violated: compare("=", reference(stripe), NOWHERE), error }]);
}
