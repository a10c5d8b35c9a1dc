import type { ClusterStmt } from "libpg-query";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { describeTable } from "../../data/catalog/tables.ts";
import { pg } from "../../../proto/sql.ts";
import { actAs } from "../../context/act-as.ts";
import type { Session } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { findDistributed, nameOf, quoteName } from "../../data/catalog/names.ts";
import type { DistributedRelation } from "../../data/manifest/tables.ts";
import { rewriteTable } from "./rewrite.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { indexKey } from "../../data/catalog/constraints.ts";
import { clearOwnOptions } from "../../data/catalog/overrides.ts";

/** Makes an index's columns the order of the table's future stripes. Without an index, forgets the order. */
export async function recordSortOrder(session: WithHost, table: DistributedRelation, index?: string): Promise<void> {
  const key = await indexKey(session, table.oid, index);
  if (index !== undefined && !key) {
    throw new SqlError(SQLSTATE.undefinedObject, `index "${index}" for table "${table.name}" does not exist`);
  }
  if (key?.hasExpression) throw unsupported("clustering on an expression");
  await manifestOf(session).tables.setSortOrder(table.oid, key?.columns ?? []);
}

export async function clusterTable(session: Session, statement: Statement, cluster: ClusterStmt): Promise<string> {
  if (!cluster.relation) throw unsupported("CLUSTER without a table");
  const table = await findDistributed(session, nameOf(cluster.relation));
  if (!table) return (await session.host.query(statement.hostText)).tag;
  const { indexname: index } = cluster;
  // Either action checks the owner. The host marks no index of a partitioned table.
  const action = index && table.kind !== "partitioned" ? pg`CLUSTER ON ${pg.identifier(index)}` : "RESET (appendonly)";
  await clearOwnOptions(session, table.oid);
  const alter = (): Promise<unknown> => session.host.query(pg`ALTER TABLE ${quoteName(table)} ${action}`);
  const owner = await ownerIfMaintainedByOther(session, table.oid);
  await (owner === undefined ? alter() : actAs(session, owner, alter));
  await manifestOf(session).tables.seal(table.oid);
  if (index) await recordSortOrder(session, table, index);
  const described = await describeTable(session, table.oid);
  if (described.sortOrder.length === 0) {
    throw new SqlError(SQLSTATE.undefinedObject, `there is no previously clustered index for table "${table.name}"`);
  }
  await rewriteTable(session, described);
  return "CLUSTER";
}

/** The MAINTAIN privilege allows CLUSTER, but not the ALTER that does the host's part of it. */
async function ownerIfMaintainedByOther(session: WithHost, oid: number): Promise<string | undefined> {
  const { rows } = await session.host.query(
    pg`SELECT pg_catalog.pg_get_userbyid(relowner) FROM pg_catalog.pg_class WHERE oid OPERATOR(pg_catalog.=) $1::pg_catalog.oid
       AND pg_catalog.has_table_privilege(oid, 'MAINTAIN') AND NOT pg_catalog.pg_has_role(relowner, 'USAGE')`,
    [oid],
  );
  return rows[0]?.[0] ?? undefined;
}
