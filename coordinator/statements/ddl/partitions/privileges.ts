// In Greenplum a partition has its root's privileges, and jobs rely on that to load or truncate one by its own name.
import type { GrantStmt } from "libpg-query";
import type { Session } from "../../../context/session.ts";
import { Tokens } from "../../../base/syntax/greenplum/tokens.ts";
import { findRelation, nameOf, quoteName, type RelationName } from "../../../data/catalog/names.ts";
import { nodesOf } from "../../../base/syntax/tree.ts";
import { classicPartitions } from "./follow.ts";

const PRIVILEGES = `
  SELECT string_agg(privilege_type, ', '), CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, is_grantable
  FROM pg_class, aclexplode(relacl) WHERE oid = $1::oid AND grantee <> relowner GROUP BY grantee, is_grantable`;

/** GRANT or REVOKE on a list of tables, to which it adds their classic partitions. */
export async function grantOnTables(session: Session, text: string, { objects }: GrantStmt): Promise<string> {
  const tables = nodesOf(objects, "RangeVar");
  const partitions: RelationName[] = [];
  for (const table of tables)
    partitions.push(...(await classicPartitions(session, await findRelation(session, nameOf(table)))));
  if (partitions.length === 0) return (await session.host.query(text)).tag;
  const tokens = new Tokens(text);
  tokens.moveTo(tables.at(-1)!.location!);
  const start = tokens.index;
  tokens.qualifiedName();
  tokens.replace(start, tokens.index, `${[tokens.text(start), ...partitions.map(quoteName)].join(", ")} `);
  return (await session.host.query(tokens.edited())).tag;
}

export async function copyPrivileges(session: Session, from: number, to: readonly RelationName[]): Promise<void> {
  for (const [privileges, grantee, isGrantable] of await session.host.trusted(PRIVILEGES, [from])) {
    const option = isGrantable === "t" ? "WITH GRANT OPTION" : "";
    await session.host.query(`GRANT ${privileges} ON ${to.map(quoteName).join(", ")} TO ${grantee} ${option}`);
  }
}
