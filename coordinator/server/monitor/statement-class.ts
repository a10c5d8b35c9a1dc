import { NO_STATEMENT } from "../../base/syntax/greenplum/no-effect.ts";
import type { Statement } from "../../base/syntax/parse.ts";

/** The values of `log_statement`, each of which logs what the one before it does and more. */
export const CLASSES = ["none", "ddl", "mod", "all"] as const;
export type StatementClass = (typeof CLASSES)[number];

const WRITES = ["InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt", "TruncateStmt"];
const UPKEEP_AND_CODE = ["DoStmt", "CallStmt", "VacuumStmt", "ReindexStmt", "LoadStmt", "CheckPointStmt"];
const OF_SESSION = [
  ...["VariableSetStmt", "VariableShowStmt", "TransactionStmt", "ConstraintsSetStmt", "LockStmt", "DiscardStmt"],
  ...["DeclareCursorStmt", "FetchStmt", "ClosePortalStmt", "PrepareStmt", "ExecuteStmt", "DeallocateStmt"],
  ...["ListenStmt", "UnlistenStmt", "NotifyStmt", "ExplainStmt"],
];

/** The least `log_statement` that logs a statement, as far as can be told before it runs. */
export function classOf({ ast, text, hostText }: Statement): StatementClass {
  // The definitions that PostgreSQL has no grammar for.
  if (text !== hostText && hostText.includes(NO_STATEMENT)) return "ddl";
  const [kind] = Object.keys(ast);
  if ("SelectStmt" in ast) return ast.SelectStmt.intoClause ? "ddl" : "all";
  if ("CopyStmt" in ast) return ast.CopyStmt.is_from ? "mod" : "all";
  if (WRITES.includes(kind)) return "mod";
  return UPKEEP_AND_CODE.includes(kind) || OF_SESSION.includes(kind) ? "all" : "ddl";
}

/** Whether a statement belongs in the history even if it touches no table. */
export function isAlwaysKept(statement: Statement): boolean {
  const { ast } = statement;
  if (classOf(statement) !== "all") return true;
  if ("VariableSetStmt" in ast) return /^(role|session_authorization|log_.*)$/i.test(ast.VariableSetStmt.name ?? "");
  return UPKEEP_AND_CODE.some((kind) => kind in ast);
}
