// Matches a subscription's tables with those that its publications have now.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { WithSql, WithStatement } from "../../context/session.ts";
import { quoteName } from "../../data/catalog/names.ts";
import { keepTables, localType, type Subscription } from "../../data/subscriptions/catalog.ts";
import { listPublished, missingPublications, type PublishedTable } from "../../data/subscriptions/published.ts";
import type { Publisher } from "../../data/subscriptions/publisher.ts";

const FIND_TABLE = pg`SELECT pg_catalog.to_regnamespace($1) IS NOT NULL, pg_catalog.to_regclass($2)::pg_catalog.oid,
  EXISTS (SELECT FROM pg_catalog.gp_distribution_policy WHERE localoid = pg_catalog.to_regclass($2))`;

export async function refreshTables(
  session: WithSql & WithStatement,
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

async function findOrCreate(session: WithSql, table: PublishedTable, mayCreate: boolean): Promise<number> {
  const [schema, name] = [pg.identifier(table.schema), quoteName(table)];
  const [[hasSchema, oid, isDistributed]] = (await session.host.query(FIND_TABLE, [schema, name])).rows;
  if (isDistributed === "t") return Number(oid);
  if (oid !== null)
    throw new SqlError(SQLSTATE.wrongObjectType, `cannot subscribe ${name}: it is not a distributed table`);
  if (!mayCreate) {
    throw new SqlError(SQLSTATE.undefinedTable, `relation "${table.schema}.${table.name}" does not exist`, {
      hint: "Create it, or subscribe WITH (create_tables = true).",
    });
  }
  if (hasSchema !== "t") await session.run(pg`CREATE SCHEMA ${schema}`);
  const parts: PgSql[] = [];
  for (const column of table.columns) {
    parts.push(pg`${pg.identifier(column.name)} ${await localType(session, column.typeNames)}`);
  }
  const hasKey = table.key.length > 0 && table.key.every((key) => table.columns.some((column) => column.name === key));
  if (hasKey) parts.push(pg`PRIMARY KEY (${table.key.map(pg.identifier)})`);
  await session.run(pg`CREATE TABLE ${name} (${parts})${hasKey ? "" : " DISTRIBUTED RANDOMLY"}`);
  return findOrCreate(session, table, false);
}
