import { Routines } from "./routines.ts";
import type { Routine } from "../../base/plan/routine.ts";
import { Types } from "../../data/catalog/type-names.ts";
import type { ProceduralSession, Run, Results } from "./run.ts";
import type { Namespace } from "./scope.ts";
import { runCrosstab } from "./crosstab.ts";
import { runSqlRoutine } from "./sql-function.ts";
import { runProgram } from "./plpgsql/program.ts";
import { parseProgram } from "./syntax/parse.ts";

/** The run that a statement belongs to, or a new one if the client sent it. */
export function runOf(session: ProceduralSession): Run {
  return (
    session.procedural.run ?? {
      session,
      types: new Types(session.host),
      routines: new Routines(session.host),
      runBody,
      callers: [],
      mayCommit: !session.inTransactionBlock,
      subtransactions: 0,
      rowsWanted: Infinity,
      isReadOnly: false,
    }
  );
}

/** Statements inside procedural code are in a transaction block, whatever the client's statement is in. */
export async function withinRun<T>(session: ProceduralSession, work: (run: Run) => Promise<T>): Promise<T> {
  const run = runOf(session);
  if (session.procedural.run) return work(run);
  const { isAlone } = session;
  session.procedural.run = run;
  session.isAlone = false;
  try {
    return await work(run);
  } finally {
    session.procedural.run = undefined;
    session.isAlone = isAlone;
  }
}

function runBody(run: Run, routine: Routine, scope: Namespace, results: Results): Promise<void> {
  if (routine.language === "c") return runCrosstab(run, routine, scope, results.output);
  if (routine.language === "sql") return runSqlRoutine(run, routine, scope, results.output);
  return runProgram(run, parseProgram(routine.body), scope, { oid: routine.oid, ...results }, routine.returnsSet);
}
