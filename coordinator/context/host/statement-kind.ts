import { hasSqlDetails, parseSync, type Node } from "libpg-query";

export type StatementKind = Readonly<{
  /** The name of the parse tree's root. Empty for a syntax error, which is the host's to report. */
  node: string;
  isPreparable: boolean;
  /** A command tag up to its count. */
  verb: string;
  fetchedCursor?: string;
}>;

const PREPARABLE_VERBS: Readonly<Record<string, string | undefined>> = {
  SelectStmt: "SELECT",
  InsertStmt: "INSERT 0",
  UpdateStmt: "UPDATE",
  DeleteStmt: "DELETE",
  MergeStmt: "MERGE",
};

export function statementKind(sql: string): StatementKind {
  const ast = rootOf(sql);
  const [node = ""] = Object.keys(ast ?? {});
  const verb = PREPARABLE_VERBS[node];
  return {
    node,
    isPreparable: verb !== undefined,
    verb: verb ?? /[a-z]+/i.exec(sql)?.[0].toUpperCase() ?? "",
    fetchedCursor: ast && "FetchStmt" in ast ? ast.FetchStmt.portalname : undefined,
  };
}

function rootOf(sql: string): Node | undefined {
  try {
    return parseSync(sql).stmts?.[0]?.stmt;
  } catch (error) {
    if (hasSqlDetails(error)) return undefined;
    throw error;
  }
}
