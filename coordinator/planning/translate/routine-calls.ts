// Decides how a call of a user's function is made: by its body, in a step of its own, or like any other function's.
import type { PgSql } from "../../../proto/sql.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { compare, isVolatile, reference, someScalar, type Column, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import { coalesce, extend, join } from "../../base/plan/build.ts";
import { numbered } from "./build.ts";
import { applyCall, argumentsOf } from "./calls.ts";
import type { Rows, Scope } from "./scope.ts";
import { inlineRows, inlineValue } from "./routine-inlining.ts";
import type { Call } from "./routine-catalog.ts";
import { steppedRows, steppedValue, type SteppedCall } from "./routine-steps.ts";

/** A function's rows, which may name enclosing columns. `ordinality` numbers them. */
export type CallRows = Rows & Readonly<{ numbered(): { relation: Relation; ordinality: Column } }>;

export function isRoutineCall(call: Call, { catalog: { routines } }: Scope): boolean {
  return routines.routineOf(call)?.isStepped === true || routines.bodyOf(call) !== undefined;
}

export function routineValue(call: Call, scope: Scope): Scalar {
  const stepped = steppedCall(call, scope);
  const { routine, args, apply } = stepped;
  const plain = apply(args);
  // Its value is found before the statement is planned, so that partitions and segments can be skipped by it.
  if (routine.isStepped && plain.kind === "call" && isClosed(plain)) return plain;
  const body = scope.catalog.routines.bodyOf(call);
  const inlined = body && inlineValue({ body, args, isStrict: routine.isStrict }, plain.type, scope);
  return inlined ?? (routine.isStepped ? steppedValue(stepped, scope) : plain);
}

/** `fields` are the columns of a composite result in FROM, and `definitions` their types if the query gives them. */
export function routineRows(
  call: Call,
  scope: Scope,
  fields?: readonly Column[],
  definitions: readonly PgSql[] = [],
): CallRows {
  const stepped = steppedCall(call, scope);
  const { routine, args } = stepped;
  const body = scope.catalog.routines.bodyOf(call);
  if (!body) {
    const { relation, output, ordinality } = steppedRows(stepped, fields, definitions, scope);
    const order = [{ column: ordinality, descending: false, nullsFirst: false }];
    return { relation, output, order, numbered: () => ({ relation, ordinality }) };
  }
  const rows = inlineRows({ body, args, isStrict: routine.isStrict }, scope);
  return {
    ...rows,
    numbered() {
      const { relation, column } = numbered(rows.relation, scope.translation.ids, "row_number", [], rows.order);
      return { relation, ordinality: column };
    },
  };
}

/** The rows of several functions side by side, the shorter ones padded with NULLs. */
export function inStep(
  parts: readonly Readonly<{ relation: Relation; ordinality: Column }>[],
  scope: Scope,
): { relation: Relation; ordinality: Column } {
  return parts.reduce((left, right) => {
    const [first, second] = [left, right].map(({ ordinality }) => reference(ordinality));
    const column = scope.column("ordinality", TYPES.int8);
    const joined = join("full", left.relation, right.relation, [compare("=", first, second)]);
    return { relation: extend(joined, [{ column, value: coalesce(first, second) }]), ordinality: column };
  });
}

function steppedCall(call: Call, scope: Scope): SteppedCall {
  const routine = scope.catalog.routines.routineOf(call)!;
  return { routine, args: argumentsOf(call, scope), apply: (args) => applyCall(call, args, scope) };
}

function isClosed(call: Scalar): boolean {
  return !isVolatile(call) && !someScalar(call, ({ kind }) => kind === "column" || kind === "subquery");
}
