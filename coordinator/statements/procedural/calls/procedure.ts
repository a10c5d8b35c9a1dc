// CALL.
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { parseStatements, type Statement } from "../../../base/syntax/parse.ts";
import { Parameters } from "../parameters.ts";
import type { Run } from "../run.ts";
import type { Namespace } from "../scope.ts";
import type { Bound } from "../statements.ts";
import { TokenCursor } from "../../../base/syntax/token-cursor.ts";
import { selectList } from "../values.ts";
import { invoke } from "./invoke.ts";
import { argumentsByParameter, readCall, resolveCall, type ResolvedCall } from "./resolve.ts";

export async function resolveProcedure(
  run: Run,
  { ast, hostText }: Statement,
  types: readonly number[],
): Promise<ResolvedCall | undefined> {
  const call = "CallStmt" in ast ? ast.CallStmt.funccall : undefined;
  return call && resolveCall(run, new TokenCursor(hostText), call, types, "CALL");
}

/** Gives a query for the OUT parameters, if there are any. */
export async function callProcedure(run: Run, call: ResolvedCall, bound: Bound): Promise<Bound | undefined> {
  const { type, columns, rows } = await invoke(run, call, bound);
  const parameters = new Parameters();
  return (
    columns && parameters.bind(pg`SELECT ${selectList(columns, parameters.addCells({ type, columns, text: rows[0] }))}`)
  );
}

/** The variables that a CALL in PL/pgSQL assigns to, as they are written there. */
export async function outputArguments(
  run: Run,
  statement: Statement,
  bound: Bound,
  scope: Namespace,
): Promise<PgSql[]> {
  const resolved = await resolveProcedure(run, (await parseStatements(bound.sql))[0], bound.types);
  if (!resolved || !("CallStmt" in statement.ast)) return [];
  const source = new TokenCursor(statement.hostText);
  const given = argumentsByParameter({ ...resolved, written: readCall(source, statement.ast.CallStmt.funccall!) });
  return resolved.routine.parameters.flatMap(({ name, mode }, at) => {
    if (mode !== "o" && mode !== "b") return [];
    const target = new TokenCursor(
      pg.join(
        given[at].map((span) => source.slice(span)),
        ",",
      ),
    );
    if (target.atName && scope.find(target.qualifiedName()) && target.peek() === "") return [target.sql];
    const parameter = name ? `"${name}"` : at + 1;
    throw new SqlError(
      SQLSTATE.syntaxError,
      `procedure parameter ${parameter} is an output parameter but corresponding argument is not writable`,
    );
  });
}
