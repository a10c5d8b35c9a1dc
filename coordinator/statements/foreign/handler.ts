// Definitions of external and foreign tables, which their wrapper checks.
import type { Node, RangeVar } from "libpg-query";
import { pg } from "../../../proto/sql.ts";
import { findWrapper } from "../../../engine/foreign/registry.ts";
import { findRelation, nameOf } from "../../data/catalog/names.ts";
import { nodesOf } from "../../base/syntax/tree.ts";
import { validateDefaultPartition } from "../ddl/partitions/attach.ts";
import { command } from "../commands.ts";
import type { StatementHandler, WithServices } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { readServer, readTables } from "../../data/foreign/catalog.ts";
import { importSchema } from "./import-schema.ts";
import { openTable } from "../../data/foreign/open-table.ts";
import { distributionKey } from "../../data/foreign/write.ts";

/** The host keeps the definitions of Damson's foreign tables. This checks them, since it has no validator for them. */
export const foreignHandler: StatementHandler = async (session, { ast, text, hostText }) => {
  if ("ImportForeignSchemaStmt" in ast) {
    const server = await readServer(session, ast.ImportForeignSchemaStmt.server_name!);
    const wrapper = server && (await findWrapper(server.wrapper));
    return wrapper && command(() => importSchema(session, ast.ImportForeignSchemaStmt, server, wrapper));
  }
  const relation = definedTable(ast);
  if (!relation) return undefined;
  return command(async () => {
    const { tag } = await session.host.query(hostText);
    const created = "CreateForeignTableStmt" in ast ? ast.CreateForeignTableStmt.base : undefined;
    const oid = await findRelation(session, nameOf(created ? await whereCreated(session, relation) : relation));
    if (oid !== undefined) await checkDefinition(session, oid);
    if (created?.partbound) {
      const [parent] = nodesOf(created.inhRelations, "RangeVar");
      await validateDefaultPartition(session, (await findRelation(session, nameOf(parent)))!, oid!);
    }
    return text === hostText ? tag : tag.replace("FOREIGN", "EXTERNAL");
  });
};

function definedTable(ast: Node): RangeVar | undefined {
  if ("CreateForeignTableStmt" in ast) return ast.CreateForeignTableStmt.base?.relation;
  if (!("AlterTableStmt" in ast) || ast.AlterTableStmt.objtype !== "OBJECT_FOREIGN_TABLE") return undefined;
  // A dump gives a table its owner before it gives the owner any rights, which each use of the table checks.
  const isOwnerChange = nodesOf(ast.AlterTableStmt.cmds, "AlterTableCmd").every(
    ({ subtype }) => subtype === "AT_ChangeOwner",
  );
  return isOwnerChange ? undefined : ast.AlterTableStmt.relation;
}

/** A bare name could find a temporary table first. */
async function whereCreated(session: WithHost, relation: RangeVar): Promise<RangeVar> {
  const schemaname = relation.schemaname ?? (await session.host.query(pg`SELECT CURRENT_SCHEMA`)).rows[0][0]!;
  return { ...relation, schemaname };
}

async function checkDefinition(session: WithHost & WithServices, oid: number): Promise<void> {
  for (const entry of await readTables(session, [oid])) {
    if (await findWrapper(entry.wrapper)) distributionKey(await openTable(session, entry));
  }
}
