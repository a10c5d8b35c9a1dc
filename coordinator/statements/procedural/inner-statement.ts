import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { isQueryOrWrite } from "../../base/syntax/tree.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import type { Run } from "./run.ts";
import { collect, type Bound, type Collected } from "./statements.ts";

/** Runs a statement of a routine's body, under the rules of the routines around it. */
export async function runInner(
  run: Run,
  statement: Statement,
  bound: Bound,
  limit: number,
  { stops = false } = {},
): Promise<Collected> {
  requireAllowed(run, statement);
  try {
    return await collect(run, bound, limit, { stops });
  } finally {
    if (!isQueryOrWrite(statement) && !("CallStmt" in statement.ast)) forgetCatalog(run);
  }
}

export function forgetCatalog({ routines, types, session }: Run): void {
  routines.forget();
  types.forget();
  session.markChanged();
}

export function requireAllowed({ isReadOnly }: Run, statement: Statement): void {
  const { ast, hostText } = statement;
  const writes = "SelectStmt" in ast ? ast.SelectStmt.withClause?.ctes?.some(isWritingTable) : !("CallStmt" in ast);
  if (isReadOnly && writes) {
    const command = /^\s*((CREATE|ALTER|DROP) \w+|\w+)/i.exec(hostText)?.[1].toUpperCase();
    throw new SqlError(SQLSTATE.featureNotSupported, `${command} is not allowed in a non-volatile function`);
  }
}

function isWritingTable(node: Statement["ast"]): boolean {
  return "CommonTableExpr" in node && !("SelectStmt" in (node.CommonTableExpr.ctequery ?? {}));
}
