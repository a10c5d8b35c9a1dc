// Takes DO, CALL and the statements that call functions, if the code may use distributed tables.
import type { CopyStmt } from "libpg-query";
import { pg } from "../../../proto/sql.ts";
import { exportQuery } from "../copy/handler.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { parseStatements, type Statement } from "../../base/syntax/parse.ts";
import { isQueryOrWrite } from "../../base/syntax/tree.ts";
import { bindQuery } from "../query/bind.ts";
import { prepareQuery } from "../query/handler.ts";
import { withSegmentIds } from "../query/segment-id.ts";
import { command } from "../commands.ts";
import type { Description } from "../../context/host/host.ts";
import type { Execution, PreparedStatement } from "../../context/session.ts";
import type { Format, Parameter } from "../../base/wire/rows.ts";
import { makeRowCalls, planRowCalls } from "./calls/each-row.ts";
import { expandCalls, steppedCalls, type SteppedCall } from "./calls/expand.ts";
import { unlessReadBack } from "./own-writes.ts";
import { callProcedure, resolveProcedure } from "./calls/procedure.ts";
import { bodyOf, checkBlock, prepareDefinition, type Body } from "./definitions.ts";
import { runProgram } from "./plpgsql/program.ts";
import { usesOfBody } from "./routines.ts";
import { runOf, withinRun } from "./start-run.ts";
import { Namespace } from "./scope.ts";
import type { Bound } from "./statements.ts";
import { parseProgram } from "./syntax/parse.ts";
import { usesOfTree } from "./syntax/uses.ts";
import type { ProceduralSession } from "./run.ts";

export async function proceduralHandler(
  session: ProceduralSession,
  statement: Statement,
  types: readonly number[],
): Promise<PreparedStatement | undefined> {
  const { ast } = statement;
  if ("DoStmt" in ast) return prepareBlock(session, bodyOf(ast.DoStmt.args));
  if ("CallStmt" in ast) return prepareCall(session, statement, types);
  if ("CreateFunctionStmt" in ast)
    return prepareDefinition(runOf(session), statement, bodyOf(ast.CreateFunctionStmt.options));
  if ("CopyStmt" in ast && ast.CopyStmt.query) return prepareExport(session, statement, ast.CopyStmt);
  const fillsTable =
    "CreateTableAsStmt" in ast &&
    ast.CreateTableAsStmt.objtype === "OBJECT_TABLE" &&
    !ast.CreateTableAsStmt.into?.skipData;
  return isQueryOrWrite(statement) || fillsTable ? prepareWithCalls(session, statement, types) : undefined;
}

async function prepareBlock(
  session: ProceduralSession,
  { language = "plpgsql", text = pg`` }: Body,
): Promise<PreparedStatement | undefined> {
  if (language !== "plpgsql" || !(await runOf(session).routines.needCoordinator(usesOfBody(text)))) return undefined;
  return command(() =>
    withinRun(session, async (run) => {
      await checkBlock(run, text);
      await runProgram(run, parseProgram(text), new Namespace(), {
        oid: 0,
        signature: "inline_code_block",
        outputs: [],
      });
      return "DO";
    }),
  );
}

async function prepareCall(
  session: ProceduralSession,
  statement: Statement,
  types: readonly number[],
): Promise<PreparedStatement | undefined> {
  const preparing = runOf(session);
  if (!(await preparing.routines.needCoordinator(usesOfTree(statement.ast)))) return undefined;
  const description = await session.host.describe(statement.hostText, types);
  const { parameterTypes } = description;
  const call = await resolveProcedure(preparing, statement, parameterTypes);
  if (!call) return undefined;
  return {
    ...description,
    async execute(values, formats) {
      const outputs = await withinRun(session, (run) =>
        callProcedure(run, call, { sql: statement.text, types: parameterTypes, values }),
      );
      const { rows } = await (outputs
        ? executeBound(session, outputs, formats)
        : command(async () => "").execute([], []));
      return { rows, tag: () => "CALL" };
    },
  };
}

async function prepareWithCalls(
  session: ProceduralSession,
  statement: Statement,
  types: readonly number[],
): Promise<PreparedStatement | undefined> {
  if (!(await callsStepped(session, statement))) return undefined;
  const calls = await planCalls(session, statement, types);
  // The other calls are steps of a plan, even if the statement itself names no table.
  if (!calls) return isQueryOrWrite(statement) ? prepareQuery(session, statement.hostText, types) : undefined;
  return {
    ...calls.description,
    execute: async (values, formats) => executeBound(session, await calls.make(values), formats),
  };
}

const calledNames = new WeakMap<Statement["ast"], readonly string[]>();

function callsStepped(session: ProceduralSession, { ast }: Statement): Promise<boolean> {
  const calls = calledNames.get(ast) ?? usesOfTree(ast).calls;
  calledNames.set(ast, calls);
  return runOf(session).routines.needCoordinator({ calls, needsCoordinator: false });
}

/** `make` makes a statement's calls, and gives what is left of it to run. */
type Calls = Readonly<{ description: Description; make(values: readonly Parameter[]): Promise<Bound> }>;

async function planCalls(
  session: ProceduralSession,
  statement: Statement,
  types: readonly number[],
): Promise<Calls | undefined> {
  const preparing = runOf(session);
  const description = await withSegmentIds(session, statement.hostText, (sql) => session.host.describe(sql, types));
  const { parameterTypes } = description;
  const calls = await unlessInlined(
    session,
    statement,
    parameterTypes,
    await steppedCalls(preparing, statement, parameterTypes),
  );
  const rowCalls = await planRowCalls(preparing, statement, parameterTypes, description.fields ?? [], calls);
  if (calls.length === 0 && !rowCalls) return undefined;
  return {
    description,
    make(values) {
      const bound = { sql: statement.text, types: parameterTypes, values };
      return withinRun(session, (run) =>
        rowCalls
          ? makeRowCalls(run, rowCalls, bound)
          : unlessReadBack(run, statement, parameterTypes, () => expandCalls(run, statement, calls, bound)),
      );
    },
  };
}

/** As part of the statement, a set-returning function's query takes its conditions, and its rows stay on the segments. */
async function unlessInlined(
  session: ProceduralSession,
  statement: Statement,
  types: readonly number[],
  calls: readonly SteppedCall[],
): Promise<readonly SteppedCall[]> {
  const isCandidate = ({ site, resolved: { routine } }: SteppedCall): boolean =>
    site.range !== undefined && routine.returnsSet && routine.language === "sql";
  if (!isQueryOrWrite(statement) || calls.length === 0 || !calls.every(isCandidate)) return calls;
  const bound = await bindQuery(session, statement.hostText, types);
  return calls.every(({ resolved }) => bound?.inlines(resolved.routine.oid)) ? [] : calls;
}

async function prepareExport(
  session: ProceduralSession,
  statement: Statement,
  copy: CopyStmt,
): Promise<PreparedStatement | undefined> {
  const tokens = new Tokens(statement.hostText);
  tokens.expect("copy");
  const [query] = await parseStatements(tokens.group());
  const calls = (await callsStepped(session, query)) ? await planCalls(session, query, []) : undefined;
  return (
    calls &&
    command(async () => {
      const { sql, types, values } = await calls.make([]);
      return exportQuery(session, statement, copy, (await bindQuery(session, sql, types, { always: true }))!, values);
    })
  );
}

async function executeBound(
  session: ProceduralSession,
  { sql, types, values }: Bound,
  formats: readonly Format[],
): Promise<Execution> {
  return (await session.prepare(sql, types)).execute(values, formats);
}
