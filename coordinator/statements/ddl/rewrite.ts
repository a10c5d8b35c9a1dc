import { describeTable } from "../../data/catalog/tables.ts";
import type { Query } from "../../base/plan/relation.ts";
import { IdSource, type Column } from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM, type Table } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import type { Session } from "../../context/session.ts";
import { leavesOf } from "../../data/storage/partition-tree.ts";
import { whileRewriting } from "../../data/storage/rewriting.ts";
import { scanTable } from "../../execution/query/scans.ts";
import { fillTable } from "./fill.ts";

/** Waits for the table's writers, also those that write through a parent. Afterwards the session sees all its rows. */
export async function sealTable(session: Session, oid: number): Promise<void> {
  await session.host.trusted("SELECT pg_damson.seal_table($1::oid)", [oid]);
}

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
  const [[firstNewId]] = await session.host.trusted("SELECT pg_damson.next_manifest_id()");
  if (table.rows > 0) {
    await whileRewriting(session, table.oid, () => fillTable(session, table, rows, table.partitioning && leaf));
  }
  await session.host.trusted("DELETE FROM pg_damson.stripes WHERE relation = ANY ($1::oid[]) AND id < $2::bigint", [
    leavesOf(table),
    firstNewId,
  ]);
}
