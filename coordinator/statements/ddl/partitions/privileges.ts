// In Greenplum a partition has its root's privileges, and jobs rely on that to load or truncate one by its own name.
import type { GrantStmt } from "libpg-query";
import type { WithHost } from "../../../context/host/host.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { Tokens } from "../../../base/syntax/greenplum/tokens.ts";
import { findRelation, nameOf, quoteName } from "../../../data/catalog/names.ts";
import type { RelationName } from "../../../base/plan/table.ts";
import { nodesOf } from "../../../base/syntax/tree.ts";
import { noteOperation } from "../../../data/catalog/operations.ts";
import { manifestOf } from "../../../data/manifest/manifest.ts";

/** GRANT or REVOKE on a list of tables, to which it adds their classic partitions. */
export async function grantOnTables(session: WithHost, text: PgSql, { objects, is_grant }: GrantStmt): Promise<string> {
  const tables = nodesOf(objects, "RangeVar");
  const partitions: RelationName[] = [];
  for (const table of tables) {
    const oid = await findRelation(session, nameOf(table));
    partitions.push(...(await manifestOf(session).tables.classicPartitions(oid)));
    if (oid !== undefined) await noteOperation(session, [oid], "PRIVILEGE", is_grant ? "GRANT" : "REVOKE");
  }
  if (partitions.length === 0) return (await session.host.query(text)).tag;
  const tokens = new Tokens(text);
  tokens.moveTo(tables.at(-1)!.location!);
  const start = tokens.index;
  tokens.qualifiedName();
  tokens.replace(start, tokens.index, pg`${[tokens.text(start), ...partitions.map(quoteName)]} `);
  return (await session.host.query(tokens.edited())).tag;
}
