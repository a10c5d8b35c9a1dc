// Steps through the statements that need the coordinator, and hands the stretches between them to the host.
import { SqlError } from "../../../../proto/errors.ts";
import { pg } from "../../../../proto/sql.ts";
import type { Namespace } from "../scope.ts";
import type { Edit, Span } from "../../../base/syntax/token-cursor.ts";
import { withDescendants, type Step, type StepOf } from "../syntax/steps.ts";
import { usesOfStep } from "../syntax/uses.ts";
import { closeCursor, fetchCursor, openCursor } from "./cursors.ts";
import { declareVariables } from "./declare.ts";
import { forHost, holds, isTrue, queryValue, temporary } from "./evaluate.ts";
import type { Frame, Jump } from "./frame.ts";
import { runLoop } from "./loops.ts";
import { returnQuery, runCall, runExecute, runSql } from "./sql-steps.ts";
import { runStretch } from "./stretch.ts";
import { endTransaction, runWithHandlers } from "./transactions.ts";

/** A DO block cannot hold RETURN QUERY, whatever the query reads. */
export async function areStepped({ run, program }: Frame, steps: readonly Step[]): Promise<boolean> {
  for (const step of steps) if (await run.routines.needCoordinator(usesOfStep(program, step))) return true;
  return steps.flatMap(withDescendants).some(({ kind }) => kind === "returnQuery");
}

export async function runSteps(frame: Frame, scope: Namespace, steps: readonly Step[]): Promise<Jump | undefined> {
  try {
    for (let at = 0; at < steps.length;) {
      frame.place = steps[at];
      const first = at;
      while (at < steps.length && !(await areStepped(frame, [steps[at]]))) at++;
      const jump =
        at > first ? await runStretch(frame, scope, steps.slice(first, at)) : await runStep(frame, scope, steps[at++]);
      if (jump) return jump;
    }
    return undefined;
  } catch (error) {
    throw frame.locate(error);
  }
}

async function runStep(frame: Frame, scope: Namespace, step: Step): Promise<Jump | undefined | void> {
  switch (step.kind) {
    case "block":
      return runBlock(frame, scope, step);
    case "if":
    case "case":
      return runBranches(frame, scope, step);
    case "loop":
      return runLoop(frame, scope, step);
    case "simple":
      return runEvaluated(frame, scope, step, step.expressions);
    case "exit":
    case "continue":
      return runEvaluated(frame, scope, step, [step.condition]);
    case "return":
    case "returnNext":
      return runEvaluated(frame, scope, step, [step.value]);
    case "reraise":
    case "diagnostics":
      return runStretch(frame, scope, [step]);
    case "returnQuery":
      return returnQuery(frame, scope, step);
    case "sql":
    case "perform":
      return runSql(frame, scope, step);
    case "call":
      return runCall(frame, scope, step);
    case "execute":
      return runExecute(frame, scope, step);
    case "open":
      return openCursor(frame, scope, step);
    case "fetch":
      return fetchCursor(frame, scope, step);
    case "close":
      return closeCursor(frame, scope, step);
    case "commit":
    case "rollback":
      return endTransaction(frame, step);
  }
}

async function runBlock(frame: Frame, outer: Namespace, block: StepOf<"block">): Promise<Jump | undefined> {
  const scope = await declareVariables(frame, outer, block);
  const jump = await (block.handlers.length > 0
    ? runWithHandlers(frame, scope, block)
    : runSteps(frame, scope, block.body));
  return jump?.kind === "exit" && jump.label !== undefined && jump.label === block.label ? undefined : jump;
}

async function runBranches(
  frame: Frame,
  scope: Namespace,
  { kind, operand, branches, otherwise }: StepOf<"if" | "case">,
): Promise<Jump | undefined> {
  const value = operand && temporary(frame, await queryValue(frame, scope, operand));
  const matches = async (condition: Span): Promise<boolean> => {
    if (!value) return isTrue(frame, scope, condition);
    const list = await forHost(frame, scope, condition);
    return holds(frame, list.scope.with(value.variable), pg`${value.sql} IN (${list.sql})`);
  };
  for (const { condition, body } of branches) if (await matches(condition)) return runSteps(frame, scope, body);
  if (kind === "case" && !otherwise)
    throw new SqlError("20000", "case not found", { hint: "CASE statement is missing ELSE part." });
  return runSteps(frame, scope, otherwise ?? []);
}

/** Evaluates the expressions that the host cannot, and leaves the rest of the statement to it. */
async function runEvaluated(
  frame: Frame,
  outer: Namespace,
  step: Step,
  expressions: readonly (Span | undefined)[],
): Promise<Jump | undefined> {
  const replaced: Edit[] = [];
  let scope = outer;
  for (const expression of expressions) {
    if (!expression) continue;
    const assignment = step.title === "assignment" ? { start: step.start, end: expression.end } : undefined;
    const prepared = await forHost(frame, scope, expression, assignment);
    if (prepared.scope !== scope) replaced.push({ ...expression, text: prepared.sql });
    scope = prepared.scope;
  }
  return runStretch(frame, scope, [step], { replaced });
}
