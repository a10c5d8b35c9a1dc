import type { ClusterStmt } from "libpg-query";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { describeTable } from "../../data/catalog/tables.ts";
import { quoteIdentifier } from "../../../proto/quote.ts";
import type { Session } from "../../context/session.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { findDistributed, nameOf, quoteName, type DistributedRelation } from "../../data/catalog/names.ts";
import { rewriteTable, sealTable } from "./rewrite.ts";

/** Makes an index's columns the order of the table's future stripes. Without an index, forgets the order. */
export async function recordSortOrder(session: Session, table: DistributedRelation, index?: string): Promise<void> {
  const [row] = await session.host.trusted(
    `SELECT to_json(pg_damson.column_names(indrelid, (indkey::int2[])[0:indnkeyatts - 1])), indexprs IS NOT NULL
     FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = $1::oid AND relname = $2`,
    [table.oid, index ?? null],
  );
  if (index !== undefined && !row) {
    throw new SqlError(SQLSTATE.undefinedObject, `index "${index}" for table "${table.name}" does not exist`);
  }
  if (row?.[1] === "t") throw unsupported("clustering on an expression");
  await session.host.trusted(
    `UPDATE pg_damson.tables SET sort_order = pg_damson.column_numbers(relation, $2::name[])
     WHERE relation = ANY (pg_damson.family($1::oid))`,
    [table.oid, row ? (JSON.parse(row[0]!) as string[]) : []],
  );
}

export async function clusterTable(session: Session, statement: Statement, cluster: ClusterStmt): Promise<string> {
  if (!cluster.relation) throw unsupported("CLUSTER without a table");
  const table = await findDistributed(session, nameOf(cluster.relation));
  if (!table) return (await session.host.query(statement.hostText)).tag;
  const { indexname: index } = cluster;
  // Either action checks the owner. The host marks no index of a partitioned table.
  const action = index && table.kind !== "partitioned" ? `CLUSTER ON ${quoteIdentifier(index)}` : "RESET (appendonly)";
  await session.host.trusted("SELECT pg_damson.set_own_options($1::oid, '{}')", [table.oid]);
  await session.host.query(`ALTER TABLE ${quoteName(table)} ${action}`);
  await sealTable(session, table.oid);
  if (index) await recordSortOrder(session, table, index);
  const described = await describeTable(session, table.oid);
  if (described.sortOrder.length === 0) {
    throw new SqlError(SQLSTATE.undefinedObject, `there is no previously clustered index for table "${table.name}"`);
  }
  await rewriteTable(session, described);
  return "CLUSTER";
}
