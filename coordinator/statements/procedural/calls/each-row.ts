// `SELECT load(day) FROM days`: the query runs first, and gives the arguments. Then the call is made for each row, in
// their order, and may do anything to the tables that the query has read.
import type { FuncCall, ResTarget, SelectStmt } from "libpg-query";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { nodesOf, namesOf, partsOf } from "../../../base/syntax/tree.ts";
import { parseStatements, type Statement } from "../../../base/syntax/parse.ts";
import type { Field } from "../../../base/wire/rows.ts";
import { withSegmentIds } from "../../query/segment-id.ts";
import { Parameters } from "../parameters.ts";
import { tryOut, type Run } from "../run.ts";
import { collect, type Bound } from "../statements.ts";
import { applyEdits, TokenCursor, type Span } from "../../../base/syntax/token-cursor.ts";
import { usesOfTree } from "../syntax/uses.ts";
import { rowsQuery } from "../values.ts";
import type { SteppedCall } from "./expand.ts";
import { isAnyVolatile } from "../../../data/catalog/routines.ts";
import { invoke } from "./invoke.ts";
import { readCall, resolveCall, type ResolvedCall, type WrittenCall } from "./resolve.ts";
import { arraysOf } from "./substitute.ts";

/** Each call costs at least one distributed query. */
const MAX_ROWS = 10_000;

/** A call that is a whole item of the select list, and its column in the result. */
type Item = Readonly<{ call: FuncCall; written: WrittenCall; place: number }>;

export type RowCalls = Readonly<{
  fields: readonly Field[];
  /** It has NULL in place of each call, and their arguments as further columns, which have the `types`. */
  query: PgSql;
  types: readonly number[];
  /** Their parameters are those further columns. */
  calls: readonly Readonly<{ resolved: ResolvedCall; place: number }>[];
}>;

/** Undefined unless making the calls after the query gives what making them within it would. */
export async function planRowCalls(
  run: Run,
  { ast, text }: Statement,
  parameterTypes: readonly number[],
  fields: readonly Field[],
  madeBefore: readonly SteppedCall[],
): Promise<RowCalls | undefined> {
  const select = "SelectStmt" in ast ? ast.SelectStmt : {};
  if (!select.fromClause || select.distinctClause || select.intoClause || select.limitOffset) return undefined;
  const source = new TokenCursor(text);
  const items = (await findItems(run, select, source, fields)).filter(
    ({ call }) => !madeBefore.some(({ site }) => site.call === call),
  );
  if (items.length === 0 || !madeBefore.every(({ isRepeatable }) => isRepeatable)) return undefined;
  if (items.some(({ place }) => isSortedOrGroupedBy(select, place, fields[place].name))) return undefined;
  // The calls would no longer take turns with those of other functions.
  const others = nodesOf(select.targetList, "ResTarget").map(({ val }) => {
    const own = val && "FuncCall" in val && items.find(({ call }) => call === val.FuncCall);
    return own ? own.call.args : val;
  });
  if (await isAnyVolatile(run.session, [], usesOfTree(others).calls)) return undefined;

  const given = items.flatMap(varyingArguments);
  const query = applyEdits(text, [
    ...items.map(({ written }) => ({ ...written, text: pg` NULL ` })),
    {
      ...endOfList(select, source),
      text: pg.join(
        given.map((span) => pg`, (${source.slice(span)}) AS "damson argument" `),
        "",
      ),
    },
  ]);
  const trial = await tryOut(run, () =>
    withSegmentIds(run.session, query, (sql) => run.session.host.describe(sql, parameterTypes)),
  );
  if (trial.status === "rejected") return undefined;
  const types = trial.value.fields!.slice(fields.length).map(({ typeOid }) => typeOid);
  const calls: RowCalls["calls"][number][] = [];
  for (const item of items) {
    const edits = varyingArguments(item).map((span) => ({ ...span, text: pg` $${given.indexOf(span) + 1} ` }));
    const resolved = await resolveAlone(run, applyEdits(text, edits, item.written), types);
    if (!resolved || resolved.routine.returnsSet || !(await mayAct(run, resolved))) return undefined;
    calls.push({ resolved, place: item.place });
  }
  return { fields, query, types, calls };
}

/** Any other function is called within the plan, once for each distinct argument. */
async function mayAct({ routines }: Run, { routine: { name, oid } }: ResolvedCall): Promise<boolean> {
  const routine = (await routines.describe([name])).find((each) => each.oid === oid)!;
  return routine.isStepped && routine.isVolatile && routine.hasEffects;
}

/** Gives a query for the statement's rows. */
export async function makeRowCalls(run: Run, { fields, query, types, calls }: RowCalls, bound: Bound): Promise<Bound> {
  const { rows } = await collect(run, { ...bound, sql: query }, Math.min(run.rowsWanted, MAX_ROWS + 1), {
    stops: true,
  });
  if (rows.length > MAX_ROWS) {
    const message = `function ${calls[0].resolved.routine.name} uses distributed tables, and is called for more than ${MAX_ROWS} rows`;
    throw new SqlError(SQLSTATE.programLimitExceeded, message, { hint: "Rewrite the call as a join." });
  }
  const results = rows.map((row) => row.slice(0, fields.length));
  for (const [at, row] of rows.entries()) {
    for (const { resolved, place } of calls) {
      results[at][place] = (
        await invoke(run, resolved, { sql: pg``, types, values: row.slice(fields.length) })
      ).rows[0];
    }
  }
  const parameters = new Parameters();
  const columns = await run.types.columns(fields);
  return parameters.bind(rowsQuery(columns, arraysOf(results, columns, parameters)));
}

async function findItems(run: Run, select: SelectStmt, source: TokenCursor, fields: readonly Field[]): Promise<Item[]> {
  const targets = nodesOf(select.targetList, "ResTarget");
  const items: Item[] = [];
  for (const [at, { val }] of targets.entries()) {
    const call = val && "FuncCall" in val ? val.FuncCall : undefined;
    if (call?.funcformat !== "COERCE_EXPLICIT_CALL" || call.over || call.agg_star) continue;
    const place = placeOf(targets, at, fields.length);
    const calls = namesOf(call.funcname).slice(-1);
    if (place === undefined || !(await run.routines.needCoordinator({ needsCoordinator: false, calls }))) continue;
    items.push({ call, written: readCall(source, call), place });
  }
  return items;
}

/** Counts from an end of the list that has no `*`. */
function placeOf(targets: readonly ResTarget[], at: number, columns: number): number | undefined {
  const hasStar = (some: readonly ResTarget[]): boolean => [...partsOf(some)].some((part) => "A_Star" in part);
  if (!hasStar(targets.slice(0, at))) return at;
  return hasStar(targets.slice(at + 1)) ? undefined : columns - (targets.length - at);
}

/** A constant stays in the call, where it may take the type of its parameter. */
function varyingArguments({ call, written }: Item): Span[] {
  return written.arguments.flatMap(({ value }, at) => {
    const argument = call.args![at];
    return "A_Const" in ("NamedArgExpr" in argument ? argument.NamedArgExpr.arg! : argument) ? [] : [value];
  });
}

function isSortedOrGroupedBy({ sortClause, groupClause }: SelectStmt, place: number, name: string): boolean {
  return [...partsOf([sortClause, groupClause])].some(
    (part) => ("ival" in part && part.ival === place + 1) || ("sval" in part && part.sval === name),
  );
}

function endOfList({ targetList }: SelectStmt, source: TokenCursor): Span {
  source.moveTo(nodesOf(targetList, "ResTarget").at(-1)!.location ?? 0);
  while (source.peek() !== "from" || ["distinct", "as", "."].includes(source.peek(-1))) source.skip();
  return { start: source.token.start, end: source.token.start };
}

async function resolveAlone(run: Run, call: PgSql, types: readonly number[]): Promise<ResolvedCall | undefined> {
  const [{ ast, text }] = await parseStatements(pg`SELECT ${call}`);
  const [{ val }] = nodesOf((ast as { SelectStmt: SelectStmt }).SelectStmt.targetList, "ResTarget");
  return resolveCall(run, new TokenCursor(text), (val as { FuncCall: FuncCall }).FuncCall, types, "SELECT");
}
