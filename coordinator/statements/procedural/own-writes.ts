// In PostgreSQL a statement does not see what the functions that it calls write. Here they run before it, so it would.
import type { InsertStmt, RangeVar, TruncateStmt } from "libpg-query";
import { unsupported } from "../../../proto/errors.ts";
import type { PgSql } from "../../../proto/sql.ts";
import { nodesOf, partsOf } from "../../base/syntax/tree.ts";
import { parseStatements, type Statement } from "../../base/syntax/parse.ts";
import { withSegmentIds } from "../query/segment-id.ts";
import { withChanges, type Run } from "./run.ts";
import { usesOfTree } from "./syntax/uses.ts";
import { firstSharingRoot } from "../../data/catalog/partitions.ts";

const WRITES = ["InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt", "CopyStmt", "RefreshMatViewStmt"];
const INSERT_ONLY = "1";

export async function noteWrites({ written }: Run, sql: PgSql): Promise<void> {
  if (!written) return;
  for (const part of partsOf((await parseStatements(sql)).map(({ ast }) => ast))) {
    const [[kind, node] = []] = Object.entries(part) as [string, InsertStmt & TruncateStmt][];
    const tables =
      kind === "TruncateStmt" ? nodesOf(node!.relations, "RangeVar") : WRITES.includes(kind!) ? [node!.relation] : [];
    for (const table of tables) if (table) written.set(JSON.stringify([table.schemaname, table.relname]), table);
  }
}

/** Makes a statement's calls, and refuses the statement if they wrote to a table that it reads. */
export async function unlessReadBack<T>(
  run: Run,
  statement: Statement,
  types: readonly number[],
  makeCalls: () => Promise<T>,
): Promise<T> {
  if (!usesOfTree(statement.ast).needsCoordinator) return makeCalls();
  const { session } = run;
  const written = new Map<string, RangeVar>();
  const result = await withChanges(run, { written }, makeCalls);
  if (written.size === 0) return result;
  for (const [key, table] of written) run.written?.set(key, table);
  const { tree } = await withSegmentIds(session, statement.hostText, (sql) => session.host.analyze(sql, types));
  const accesses = [...tree.matchAll(/:relid\s(\d+)\s:inh\s\w+\s:requiredPerms\s(\d+)/g)];
  const read = accesses.flatMap(([, oid, privileges]) => (privileges === INSERT_ONLY ? [] : [oid]));
  const both = await firstSharingRoot(session, read, [...written.values()]);
  if (both) {
    throw unsupported(`reading table "${both}" in a statement that calls a function which writes to it`, {
      hint: "Call the function in a statement of its own.",
    });
  }
  return result;
}
