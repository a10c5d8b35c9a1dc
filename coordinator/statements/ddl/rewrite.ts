import { describeTable } from "../../data/catalog/tables.ts";
import type { Query } from "../../base/plan/relation.ts";
import { IdSource, type Column } from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM, type Table } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import type { Session } from "../../context/session.ts";
import { leavesOf } from "../../data/storage/partition-tree.ts";
import { scanTable } from "../../execution/query/scans.ts";
import { fillTable } from "./fill.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

/** Writes a sealed table's rows again, as the manifest now describes the table. `before` says how they are stored. */
export async function rewriteTable(session: Session, before: Table): Promise<void> {
  const ids = new IdSource();
  const leaf = ids.column("tableoid", TYPES.int8);
  const { relation, columns } = scanTable({ table: before }, ids, new Map([[SYSTEM_ATTNUM.tableOid, leaf]]));
  const rows = { root: relation, output: [...columns.values()], order: [], nextId: ids.next };
  await replaceRows(session, await describeTable(session, before.oid), rows, leaf);
}

/** Replaces all rows of a sealed table. `leaf` holds each row's partition. No constraint is checked. */
export async function replaceRows(session: Session, table: Table, rows: Query, leaf: Column): Promise<void> {
  const firstNewId = await manifestOf(session).stripes.nextId();
  if (table.rows > 0) await fillTable(session, table, rows, { partition: table.partitioning && leaf });
  await manifestOf(session).stripes.removeBefore(leavesOf(table), firstNewId);
  await manifestOf(session).buffer.clear(leavesOf(table));
}
