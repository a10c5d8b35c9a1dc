// Definitions. The host changes the catalog, and the code here makes the stored rows agree with it.
import { command } from "../commands.ts";
import type { Session, StatementHandler } from "../../context/session.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { alterTable } from "./alter-table.ts";
import { clusterTable } from "./cluster.ts";
import { createIndex } from "./create-index.ts";
import { prepareTableFromQuery, readTableFromQuery, runWithSegmentIds } from "./create-table-as.ts";
import { createTable } from "./create-table.ts";
import { altersDatabase, databaseToLeave, protectOwnDatabases } from "./databases.ts";
import { refreshMaterializedView } from "./materialized-view.ts";
import { nodesOf } from "../../base/syntax/tree.ts";
import { renameInTable } from "./partitions/follow.ts";
import { changeType, keepingRowType, readTypeChange } from "./stored-types.ts";
import { grantOnTables } from "./partitions/privileges.ts";
import { setConstraints } from "./set-constraints.ts";
import { prepareVacuum } from "./vacuum.ts";

/** Takes the definitions that involve rows or placement. DROP and TRUNCATE reach the manifest through triggers. */
export const ddlHandler: StatementHandler = async (session, statement, parameterTypes) => {
  const { ast } = statement;
  const source = readTableFromQuery(statement);
  if (source) return prepareTableFromQuery(session, statement, source, parameterTypes);
  if ("VacuumStmt" in ast && ast.VacuumStmt.is_vacuumcmd) return prepareVacuum(session, ast.VacuumStmt);
  protectOwnDatabases(ast);
  const database = databaseToLeave(ast);
  if (database) session.services.storage.leaveDatabase(database);
  if (altersDatabase(ast)) {
    const ended = new Promise<void>((resolve) => session.onTransactionEnd(() => resolve()));
    await session.services.host.pauseReopening(ended);
  }
  const run = commandFor(session, statement);
  return run && command(run);
};

function commandFor(session: Session, statement: Statement): (() => Promise<string>) | undefined {
  const { ast } = statement;
  const typeChange = readTypeChange(ast);
  if (typeChange) return () => changeType(session, statement.hostText, typeChange);
  if ("CreateStmt" in ast) return () => createTable(session, statement, ast.CreateStmt);
  if ("AlterTableStmt" in ast) {
    const alter = ast.AlterTableStmt;
    const run = (): Promise<string> => alterTable(session, statement, alter);
    const adds = nodesOf(alter.cmds, "AlterTableCmd").some(({ subtype }) => subtype === "AT_AddColumn");
    return adds ? () => keepingRowType(session, alter.relation!, run) : run;
  }
  if ("ViewStmt" in ast) {
    const run = (): Promise<string> => runWithSegmentIds(session, statement.hostText);
    return ast.ViewStmt.replace ? () => keepingRowType(session, ast.ViewStmt.view!, run) : run;
  }
  if ("RenameStmt" in ast && ["OBJECT_TABLE", "OBJECT_COLUMN"].includes(ast.RenameStmt.renameType!)) {
    return () => renameInTable(session, statement.hostText, ast.RenameStmt);
  }
  if ("IndexStmt" in ast) return () => createIndex(session, statement, ast.IndexStmt);
  if (
    "GrantStmt" in ast &&
    ast.GrantStmt.objtype === "OBJECT_TABLE" &&
    ast.GrantStmt.targtype === "ACL_TARGET_OBJECT"
  ) {
    return () => grantOnTables(session, statement.hostText, ast.GrantStmt);
  }
  if ("ConstraintsSetStmt" in ast) return () => setConstraints(session, statement.hostText, ast.ConstraintsSetStmt);
  if ("ClusterStmt" in ast) return () => clusterTable(session, statement, ast.ClusterStmt);
  if ("RefreshMatViewStmt" in ast) return () => refreshMaterializedView(session, statement, ast.RefreshMatViewStmt);
  return undefined;
}
