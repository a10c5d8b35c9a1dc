// Learns from the host which routine a call means, and evaluates its arguments.
import type { FuncCall } from "libpg-query";
import { unsupported } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { namesOf } from "../../../base/syntax/tree.ts";
import type { Field } from "../../../base/wire/rows.ts";
import { isInput, type Routine, type RoutineParameter } from "../../../base/plan/routine.ts";
import { tryOut, type Run } from "../run.ts";
import { collect, type Bound } from "../statements.ts";
import { readArguments } from "../syntax/leaves.ts";
import type { TokenCursor, Span } from "../../../base/syntax/token-cursor.ts";
import type { Argument } from "../syntax/steps.ts";
import type { Value } from "../values.ts";
import type { Type } from "../../../data/catalog/type-names.ts";

export type WrittenCall = Span &
  Readonly<{ name: string; sql: PgSql; arguments: readonly Argument[]; isSpread: boolean }>;

export type ResolvedCall = Readonly<{
  routine: Routine;
  written: WrittenCall;
  source: TokenCursor;
  /** What the call returns. */
  fields?: readonly Field[];
  /** The functions that its arguments call. */
  argumentFunctions: readonly number[];
}>;

export function readCall(source: TokenCursor, { location = 0, funcname, func_variadic }: FuncCall): WrittenCall {
  source.moveTo(location);
  const { start } = source.token;
  source.until("(");
  const given = readArguments(source);
  const span = source.since(start);
  return {
    ...span,
    name: namesOf(funcname).at(-1)!,
    sql: source.slice(span),
    arguments: given,
    isSpread: func_variadic === true,
  };
}

/** Undefined unless the call stands by itself, and means a user's routine in PL/pgSQL or SQL. */
export async function resolveCall(
  run: Run,
  source: TokenCursor,
  call: FuncCall,
  types: readonly number[],
  verb: "SELECT" | "CALL",
): Promise<ResolvedCall | undefined> {
  const written = readCall(source, call);
  const trial = await tryOut(run, () => run.session.host.analyze(pg`${verb} ${written.sql}`, types));
  if (trial.status === "rejected") return undefined;
  // The host breaks lines in place of spaces.
  const tree = trial.value.tree.replaceAll("\n", " ");
  if (/:hasAggs true|:hasWindowFuncs true/.test(tree.slice(0, tree.indexOf(":cteList")))) return undefined;
  const [, oid] =
    /\{TARGETENTRY :expr \{FUNCEXPR :funcid (\d+)|:funcexpr \{FUNCEXPR :funcid (\d+)/.exec(tree)?.filter(Boolean) ?? [];
  const routine = await run.routines.find(written.name, Number(oid));
  const argumentFunctions = [...tree.matchAll(/:(?:op)?funcid (\d+)/g)].slice(1).map(([, each]) => Number(each));
  return routine && { routine, written, source, fields: trial.value.fields, argumentFunctions };
}

/** For each of the routine's parameters, the arguments that were written for it. */
export function argumentsByParameter({ routine, written }: ResolvedCall): (readonly Span[])[] {
  const positional = written.arguments.filter(({ name }) => name === undefined).map(({ value }) => value);
  return routine.parameters.map((parameter) => {
    if (!routine.isProcedure && !isInput(parameter)) return [];
    const named = written.arguments.filter(({ name }) => name === parameter.name).map(({ value }) => value);
    return named.length > 0 ? named : positional.splice(0, parameter.mode === "v" ? Infinity : 1);
  });
}

/** A value for each input parameter. */
export async function evaluateArguments(
  run: Run,
  call: ResolvedCall,
  bound: Bound,
): Promise<Map<RoutineParameter, Value>> {
  const { routine, written, source } = call;
  const inputs = argumentsByParameter(call).flatMap((spans, at) => {
    const parameter = routine.parameters[at];
    const list = pg.join(
      spans.map((span) => pg`(${source.slice(span)})`),
      ", ",
    );
    const isGathered = parameter.mode === "v" && !written.isSpread;
    const sql = spans.length === 0 ? pg`(${parameter.default!})` : isGathered ? pg`ARRAY[${list}]` : list;
    return isInput(parameter) ? [{ parameter, sql }] : [];
  });
  if (inputs.length === 0) return new Map();
  const types: Type[] = [];
  for (const { parameter } of inputs) {
    // Arguments of one polymorphic type take the type that they have in common.
    const family = inputs.filter((other) => other.parameter.typeOid === parameter.typeOid).map(({ sql }) => sql);
    const common =
      parameter.isPolymorphic && (await run.session.host.describe(pg`SELECT coalesce(${family})`, bound.types));
    types.push(await run.types.of(common ? common.fields![0].typeOid : parameter.typeOid));
  }
  const items = inputs.map(({ sql }, at) => pg`${sql}::${types[at].sql}`);
  const { rows } = await collect(run, { ...bound, sql: pg`SELECT ${items}` }, 2);
  if (rows.length !== 1) throw unsupported(`a set of arguments for ${routine.name}, which uses distributed tables,`);
  return new Map(inputs.map(({ parameter }, at) => [parameter, { type: types[at], text: rows[0][at] }]));
}
