// What Greenplum's dumps and scripts say otherwise than PostgreSQL's.
import type { StatementHandler } from "../../context/session.ts";
import { command } from "../commands.ts";
import { commentOnTable } from "./comment.ts";
import { grantRole } from "./grant-role.ts";
import { respell } from "./greenplum-calls.ts";
import { isForGreenplumAlone, runGreenplumStatement } from "./greenplum-statements.ts";

export const greenplumCallsHandler: StatementHandler = async (session, statement, parameterTypes) => {
  const respelled = await respell(session, statement);
  return respelled && session.prepare(respelled.text, parameterTypes);
};

export const dumpHandler: StatementHandler = async (session, statement) => {
  const { ast } = statement;
  if (isForGreenplumAlone(statement)) return command(() => runGreenplumStatement(session, statement));
  if ("GrantRoleStmt" in ast && ast.GrantRoleStmt.is_grant && ast.GrantRoleStmt.grantor?.rolename) {
    return command(() => grantRole(session, statement, ast.GrantRoleStmt));
  }
  if ("CommentStmt" in ast && ast.CommentStmt.objtype === "OBJECT_TABLE") {
    return command(() => commentOnTable(session, statement.hostText, ast.CommentStmt));
  }
  return undefined;
};
