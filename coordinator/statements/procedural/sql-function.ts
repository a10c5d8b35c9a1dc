// Routines in the language SQL: a list of statements, of which the last gives the result.
import { SqlError, SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import { parseStatements } from "../../base/syntax/parse.ts";
import { VariableBinder } from "./bind-variables.ts";
import { inStatement, withContext } from "./errors.ts";
import { requireAllowed, runInner } from "./inner-statement.ts";
import type { Output } from "./output.ts";
import { nested, type Run } from "./run.ts";
import type { Routine } from "../../base/plan/routine.ts";
import { sqlOf } from "../../data/catalog/routines.ts";
import type { Namespace } from "./scope.ts";
import { convertRows, startStatement, type Bound } from "./statements.ts";
import { RECORD, VOID } from "./values.ts";

export async function runSqlRoutine(run: Run, routine: Routine, scope: Namespace, output: Output): Promise<void> {
  const sql = sqlOf(routine);
  const statements = await parseStatements(sql);
  const binder = new VariableBinder(run, "use_column");
  const isVoid = output.type.oid === VOID.oid;
  for (const [at, statement] of statements.entries()) {
    const contextLine = `SQL function "${routine.name}" statement ${at + 1}`;
    await nested(
      run,
      () => contextLine,
      async () => {
        if ("TransactionStmt" in statement.ast) {
          throw new SqlError(
            SQLSTATE.featureNotSupported,
            `${statement.text.trim().toUpperCase()} is not allowed in an SQL function`,
          );
        }
        const bound = await binder.bind(statement, scope);
        if (isVoid || at < statements.length - 1) return void (await runInner(run, statement, bound, 0));
        requireAllowed(run, statement);
        await readResult(run, routine, bound, output);
      },
    ).catch((error) => {
      const hasPosition = toSqlError(error).fields.position !== undefined;
      throw withContext(
        hasPosition ? inStatement(error, statement.text, { positionsHold: false }) : error,
        contextLine,
      );
    });
  }
  if (!routine.returnsSet && output.rows.length === 0) output.add(null);
}

async function readResult(run: Run, { returnsSet }: Routine, bound: Bound, output: Output): Promise<void> {
  const { columns = [], batches } = await startStatement(run, bound, returnsSet ? Infinity : 1);
  const isWhole = !output.columns
    ? output.type.oid !== RECORD.oid
    : columns.length === 1 && columns[0].type.oid === output.type.baseOid;
  if (!isWhole) output.columns ??= columns;
  const expected = isWhole ? [{ name: "", type: output.type }] : output.columns!;
  const isSame =
    columns.length === expected.length && columns.every(({ type }, at) => type.oid === expected[at].type.oid);
  for await (const batch of batches) {
    if (columns.length !== expected.length) break;
    const wanted = returnsSet ? batch : batch.slice(0, 1);
    for (const row of isSame ? wanted : await convertRows(run, wanted, columns, expected)) {
      if (isWhole) output.add(row[0]);
      else output.addCells(row);
    }
    if (!returnsSet && output.rows.length > 0) break;
  }
  if (columns.length !== expected.length) {
    throw new SqlError(
      SQLSTATE.invalidFunctionDefinition,
      `return type mismatch in function declared to return ${output.type.sql}`,
    );
  }
}
