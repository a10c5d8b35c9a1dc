// Makes the calls in a statement that the coordinator must step through, and puts their results in their places. A call
// that depends on the statement's rows stays, and becomes part of the statement's plan.
import type { Node } from "libpg-query";
import { toSqlError } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { parseStatements, type Statement } from "../../../base/syntax/parse.ts";
import { namesOf, partsOf } from "../../../base/syntax/tree.ts";
import { Parameters } from "../parameters.ts";
import { tryOut, type Run } from "../run.ts";
import type { Bound } from "../statements.ts";
import { ColumnNames } from "../../../base/syntax/column-names.ts";
import { applyEdits, TokenCursor, type Edit } from "../../../base/syntax/token-cursor.ts";
import { usesOfTree } from "../syntax/uses.ts";
import { RECORD, type Value } from "../values.ts";
import { findCalls, type CallSite } from "./find.ts";
import { invoke } from "./invoke.ts";
import { resolveCall, type ResolvedCall } from "./resolve.ts";
import { describeRange, inExpression, inFrom, valueOf } from "./substitute.ts";
import { isAnyVolatile } from "../../../data/catalog/routines.ts";

export type SteppedCall = Readonly<{ site: CallSite; resolved: ResolvedCall; isRepeatable: boolean }>;

const REACHED = "DQ001";

/** The outermost calls that can be made before the statement runs. */
export async function steppedCalls(
  run: Run,
  { ast, hostText }: Statement,
  types: readonly number[],
): Promise<SteppedCall[]> {
  const mayBeStepped = (calls: readonly string[]): Promise<boolean> =>
    run.routines.needCoordinator({ needsCoordinator: false, calls });
  if (!(await mayBeStepped(usesOfTree(ast).calls))) return [];
  const source = new TokenCursor(hostText);
  const found: SteppedCall[] = [];
  for (const site of findCalls(ast)) {
    source.moveTo(site.call.location ?? 0);
    const isInside = source.token.start < (found.at(-1)?.resolved.written.end ?? 0);
    if (
      isInside ||
      site.call.funcformat !== "COERCE_EXPLICIT_CALL" ||
      !(await mayBeStepped(namesOf(site.call.funcname).slice(-1)))
    )
      continue;
    const resolved = readsCommonTable(ast, site)
      ? undefined
      : await resolveCall(run, source, site.call, types, "SELECT");
    if (!resolved || !(await run.routines.isStepped(resolved.routine))) continue;
    const isRepeatable =
      !resolved.routine.isVolatile && !(await isAnyVolatile(run.session, resolved.argumentFunctions, []));
    const isTold =
      site.frequency === "perhaps" && !resolved.routine.returnsSet && "SelectStmt" in ast && !ast.SelectStmt.intoClause;
    if (site.frequency === "once" || isRepeatable || isTold) found.push({ site, resolved, isRepeatable });
  }
  if (!found.some(isConditional)) return found;
  // Learning whether a call is reached runs the rest of the statement more than once.
  const others = usesOfTree(ast).calls.filter((name) => !found.some(({ resolved }) => resolved.written.name === name));
  const isSafe = "SelectStmt" in ast && !ast.SelectStmt.intoClause && !(await isAnyVolatile(run.session, [], others));
  return found.flatMap((each) => {
    if (!isConditional(each) || isSafe) return [each];
    return !each.isRepeatable ? [] : [{ ...each, site: { ...each.site, frequency: "once" as const } }];
  });
}

function isConditional({ site, resolved }: SteppedCall): boolean {
  return site.frequency === "perhaps" && !resolved.routine.returnsSet;
}

function readsCommonTable(statement: Node, { call }: CallSite): boolean {
  const common = new Set([...partsOf(statement)].flatMap((part) => ("ctename" in part ? [part.ctename] : [])));
  return [...partsOf(call)].some((part) => "relname" in part && common.has(part.relname));
}

export async function expandCalls(
  run: Run,
  statement: Statement,
  calls: readonly SteppedCall[],
  bound: Bound,
): Promise<Bound> {
  const parameters = new Parameters(bound);
  const names = new ColumnNames(statement.ast);
  const edits = new Map<SteppedCall, Edit>();
  const make = async (call: SteppedCall): Promise<void> => {
    const { site, resolved } = call;
    const isTold = resolved.routine.language === "c" && site.range?.coldeflist;
    const expected = isTold && (await describeRange(run, site, resolved, bound.types)).columns.slice(0, isTold.length);
    const output = await invoke(run, resolved, bound, expected || undefined);
    edits.set(
      call,
      site.range
        ? await inFrom(run, site, resolved, output, parameters)
        : inExpression(site, resolved, output, parameters, names),
    );
  };
  const withPending = async (standIn: (at: number, type: PgSql) => PgSql): Promise<Bound> => {
    const all: Edit[] = [];
    for (const [at, call] of calls.entries()) {
      const { written, fields } = call.resolved;
      const text = edits.has(call) ? pg`` : standIn(at, (await run.types.of(fields![0].typeOid)).sql);
      all.push(edits.get(call) ?? { ...written, text: names.keep(call.site.call, written.name, text) });
    }
    return parameters.bind(applyEdits(statement.text, all));
  };
  // A stable function must not see what a volatile one in the same statement writes.
  const isLate = ({ isRepeatable }: SteppedCall): number => Number(!isRepeatable);
  for (const call of calls.toSorted((a, b) => isLate(a) - isLate(b))) if (!isConditional(call)) await make(call);
  while (edits.size < calls.length) {
    const probe = await withPending((at, type) => pg`(CASE WHEN pg_damson.reached(${at}) THEN NULL::${type} END)`);
    const trial = await tryOut(run, async () => {
      const prepared = await run.session.prepare(probe.sql, probe.types);
      for await (const rows of (await prepared.execute(probe.values, prepared.fields?.map(() => "text") ?? [])).rows)
        void rows;
    });
    if (trial.status === "fulfilled") break;
    const error = toSqlError(trial.reason);
    if (error.code !== REACHED) throw error;
    await make(calls[Number(error.message)]);
  }
  return withPending((_at, type) => pg`(NULL::${type})`);
}

/** For `SELECT f(...)`, where only the call itself can tell the fields of the record that it returns. */
export async function valueOfSoleCall(run: Run, bound: Bound): Promise<Value | undefined> {
  const [statement] = await parseStatements(bound.sql);
  const { targetList = [], fromClause, whereClause } = "SelectStmt" in statement.ast ? statement.ast.SelectStmt : {};
  const item =
    targetList.length === 1 && !fromClause && !whereClause && "ResTarget" in targetList[0]
      ? targetList[0].ResTarget.val
      : undefined;
  if (!item || !("FuncCall" in item)) return undefined;
  const resolved = await resolveCall(run, new TokenCursor(statement.hostText), item.FuncCall, bound.types, "SELECT");
  if (!resolved || resolved.routine.returnsSet) return undefined;
  const isWorthIt = resolved.routine.returnTypeOid === RECORD.oid || (await run.routines.isStepped(resolved.routine));
  return isWorthIt ? valueOf(await invoke(run, resolved, bound)) : undefined;
}
