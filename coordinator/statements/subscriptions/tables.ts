// Matches a subscription's tables with those that its publications have now.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { quoteIdentifier } from "../../../proto/quote.ts";
import type { Session } from "../../context/session.ts";
import { quoteName } from "../../data/catalog/names.ts";
import { keepTables, localType, type Subscription } from "../../data/subscriptions/catalog.ts";
import { listPublished, missingPublications, type PublishedTable } from "../../data/subscriptions/published.ts";
import type { Publisher } from "../../data/subscriptions/publisher.ts";

const FIND_TABLE = `SELECT pg_catalog.to_regnamespace($1) IS NOT NULL, pg_catalog.to_regclass($2)::pg_catalog.oid,
  EXISTS (SELECT FROM pg_catalog.gp_distribution_policy WHERE localoid = pg_catalog.to_regclass($2))`;

export async function refreshTables(
  session: Session,
  subscription: Subscription,
  publisher: Publisher,
  copiesData: boolean,
): Promise<void> {
  for (const name of await missingPublications(publisher, subscription.publications)) {
    const message = `publication "${name}" does not exist on the publisher`;
    session.notice({ severity: "WARNING", code: SQLSTATE.undefinedObject, message });
  }
  const tables: number[] = [];
  for (const table of await listPublished(publisher, subscription.publications)) {
    tables.push(await findOrCreate(session, table, subscription.createsTables));
  }
  await keepTables(session, subscription.oid, tables, !copiesData);
}

async function findOrCreate(session: Session, table: PublishedTable, mayCreate: boolean): Promise<number> {
  const [schema, name] = [quoteIdentifier(table.schema), quoteName(table)];
  const [[hasSchema, oid, isDistributed]] = (await session.host.query(FIND_TABLE, [schema, name])).rows;
  if (isDistributed === "t") return Number(oid);
  if (oid !== null)
    throw new SqlError(SQLSTATE.wrongObjectType, `cannot subscribe ${name}: it is not a distributed table`);
  if (!mayCreate) {
    throw new SqlError(SQLSTATE.undefinedTable, `relation "${table.schema}.${table.name}" does not exist`, {
      hint: "Create it, or subscribe WITH (create_tables = true).",
    });
  }
  if (hasSchema !== "t") await session.run(`CREATE SCHEMA ${schema}`);
  const parts: string[] = [];
  for (const column of table.columns) {
    parts.push(`${quoteIdentifier(column.name)} ${await localType(session, column.typeNames)}`);
  }
  const hasKey = table.key.length > 0 && table.key.every((key) => table.columns.some((column) => column.name === key));
  if (hasKey) parts.push(`PRIMARY KEY (${table.key.map(quoteIdentifier).join(", ")})`);
  await session.run(`CREATE TABLE ${name} (${parts.join(", ")})${hasKey ? "" : " DISTRIBUTED RANDOMLY"}`);
  return findOrCreate(session, table, false);
}
