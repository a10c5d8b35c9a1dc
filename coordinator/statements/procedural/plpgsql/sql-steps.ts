// The statements that run SQL: plain ones, PERFORM, EXECUTE, CALL and RETURN QUERY.
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { parseStatements, type Statement } from "../../../base/syntax/parse.ts";
import { isQueryOrWrite } from "../../../base/syntax/tree.ts";
import { outputArguments } from "../calls/procedure.ts";
import { inStatement } from "../errors.ts";
import { runInner } from "../inner-statement.ts";
import { withChanges } from "../run.ts";
import type { Namespace } from "../scope.ts";
import { countOf, startStatement, type Collected } from "../statements.ts";
import type { StepOf } from "../syntax/steps.ts";
import { RECORD } from "../values.ts";
import type { Column } from "../../../data/catalog/type-names.ts";
import { assignRow, dynamicStatement, withQuery, withStatement } from "./evaluate.ts";
import type { Frame } from "./frame.ts";

export async function runSql(
  frame: Frame,
  scope: Namespace,
  { kind, sql, into }: StepOf<"sql" | "perform" | "call">,
): Promise<void> {
  const [written] = await parseStatements(sql).catch((error) => Promise.reject(inStatement(error, sql)));
  refuseInCode(written, "unsupported transaction command in PL/pgSQL");
  const isSelect = "SelectStmt" in written.ast;
  const limit = !into ? 0 : into.isStrict || !isSelect ? 2 : 1;
  // Only CALL and DO pass on the right to commit.
  const mayCommit = frame.run.mayCommit && "DoStmt" in written.ast;
  const { columns, rows, tag } = await withStatement(frame, scope, sql, (bound) =>
    withChanges(frame.run, { mayCommit }, () =>
      runInner(frame.run, written, bound, limit, { stops: isSelect && limit > 0 }),
    ),
  );
  frame.setRowCount(countOf(tag));
  if (isQueryOrWrite(written) && !/^SELECT/.test(columns ? "" : tag)) frame.setFound(countOf(tag));
  if (into)
    await assignRow(
      frame,
      scope,
      { ...into, isStrict: into.isStrict || rows.length > 1 },
      requireColumns(columns),
      rows,
    );
  else if (columns && kind === "sql") {
    const hint = isSelect ? "If you want to discard the results of a SELECT, use PERFORM instead." : undefined;
    throw new SqlError(SQLSTATE.syntaxError, "query has no destination for result data", { hint });
  }
}

export async function runCall(
  frame: Frame,
  scope: Namespace,
  { sql }: StepOf<"sql" | "perform" | "call">,
): Promise<void> {
  const { run } = frame;
  let targets: PgSql[] = [];
  const { columns, rows } = await withStatement(frame, scope, sql, async (bound, statement) => {
    targets = await outputArguments(run, statement, bound, scope);
    return runInner(run, statement, bound, 1);
  });
  if (columns) await assignRow(frame, scope, { isStrict: false, targets: pg.join(targets, ", ") }, columns, rows);
}

export async function runExecute(frame: Frame, scope: Namespace, { query, into }: StepOf<"execute">): Promise<void> {
  if (query.kind !== "dynamic") throw new Error("EXECUTE has a static query");
  const { run } = frame;
  const bound = await dynamicStatement(frame, scope, query);
  const located = (error: unknown): Promise<never> => Promise.reject(inStatement(error, bound.sql));
  let last: Collected = { rows: [], tag: "" };
  for (const statement of await parseStatements(bound.sql).catch(located)) {
    refuseInCode(statement, "EXECUTE of transaction commands is not implemented");
    if ("SelectStmt" in statement.ast && statement.ast.SelectStmt.intoClause) {
      throw new SqlError(SQLSTATE.featureNotSupported, "EXECUTE of SELECT ... INTO is not implemented");
    }
    last = await withChanges(run, { mayCommit: false }, () =>
      runInner(run, statement, { ...bound, sql: statement.text }, into ? 2 : 0),
    ).catch(located);
  }
  frame.setRowCount(countOf(last.tag));
  if (into) await assignRow(frame, scope, into, requireColumns(last.columns), last.rows);
}

export async function returnQuery(frame: Frame, scope: Namespace, { query }: StepOf<"returnQuery">): Promise<void> {
  const output = frame.callee.output!;
  const before = output.rows.length;
  await withQuery(frame, scope, query, async (bound) => {
    const { columns, batches } = await startStatement(frame.run, bound);
    if (!columns) throw new SqlError(SQLSTATE.syntaxError, "query does not return tuples");
    if (output.type.oid === RECORD.oid) output.columns ??= columns;
    const mismatch = describeMismatch(columns, output.columns ?? [{ name: "", type: output.type }]);
    for await (const batch of batches) {
      if (mismatch) break;
      for (const row of batch) output.addCells(row);
    }
    if (mismatch)
      throw new SqlError(SQLSTATE.datatypeMismatch, "structure of query does not match function result type", {
        detail: mismatch,
      });
  });
  frame.setRowCount(output.rows.length - before);
  frame.setFound(output.rows.length - before);
}

function describeMismatch(actual: readonly Column[], expected: readonly Column[]): string | undefined {
  if (actual.length !== expected.length) {
    return `Number of returned columns (${actual.length}) does not match expected column count (${expected.length}).`;
  }
  const at = actual.findIndex(({ type }, index) => type.baseOid !== expected[index].type.baseOid);
  if (at < 0) return undefined;
  return `Returned type ${actual[at].type.sql} does not match expected type ${expected[at].type.sql} in column "${expected[at].name}" (position ${at + 1}).`;
}

function requireColumns(columns: readonly Column[] | undefined): readonly Column[] {
  if (!columns) throw new SqlError(SQLSTATE.syntaxError, "INTO used with a command that cannot return data");
  return columns;
}

function refuseInCode({ ast }: Statement, forTransactions: string): void {
  if ("TransactionStmt" in ast) throw new SqlError(SQLSTATE.featureNotSupported, forTransactions);
  if ("CopyStmt" in ast && !ast.CopyStmt.filename) {
    throw new SqlError(SQLSTATE.featureNotSupported, "cannot COPY to/from client in PL/pgSQL");
  }
}
