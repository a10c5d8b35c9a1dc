import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { pg } from "../../../../proto/sql.ts";
import { OWN } from "../own-names.ts";
import type { Conflict } from "../bind-variables.ts";
import { type Run, nested } from "../run.ts";
import type { Namespace } from "../scope.ts";
import type { Program } from "../syntax/steps.ts";
import { RECORD, recordText, VOID } from "../values.ts";
import { Frame, type Callee } from "./frame.ts";
import { runSteps } from "./steps.ts";

/** Runs a body whose parameters are in `scope`, and adds what it returns to the callee's output. */
export async function runProgram(
  run: Run,
  program: Program,
  scope: Namespace,
  callee: Omit<Callee, "conflict">,
  returnsSet = false,
): Promise<void> {
  const frame = new Frame(run, program, { ...callee, conflict: await conflictOf(run, program) });
  const { output, outputs, signature } = callee;
  scope.names.set("found", frame.found);
  for (const [at, variable] of outputs.entries()) scope.names.set(`${OWN} output ${at}`, variable);
  const jump = await nested(
    run,
    () => frame.contextLine(),
    () => runSteps(frame, scope, [program.block]),
  );
  if (!output || returnsSet) return;
  const cells = outputs.map(({ value }) => value.text);
  if (cells.length > 0) return output.add(output.type.oid === RECORD.oid ? recordText(cells) : cells[0]);
  if (output.type.oid === VOID.oid) return output.add("");
  if (!jump) {
    throw new SqlError(SQLSTATE.functionExecutedNoReturnStatement, "control reached end of function without RETURN", {
      context: `PL/pgSQL function ${signature}`,
    });
  }
  const { type, columns, text } = frame.result.value;
  output.columns ??= columns ?? (await run.types.attributes(type));
  output.add(text);
}

async function conflictOf({ session }: Run, { options }: Program): Promise<Conflict> {
  const own = /variable_conflict\s+(\w+)/i.exec(options)?.[1].toLowerCase();
  const setting = pg`SELECT pg_catalog.pg_current_setting('plpgsql.variable_conflict', true)`;
  return (own ?? (await session.host.query(setting)).rows[0][0] ?? "error") as Conflict;
}
