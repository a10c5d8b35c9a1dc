import { RAISED_ERROR_PREFIX, SQLSTATE, type ErrorFields } from "../../../proto/errors.ts";
import { quoteEngineLiteral } from "../../../proto/quote.ts";
import type { Value } from "./form.ts";

export { quoteEngineLiteral as literal };

/** A name or a literal, perhaps cast: free to repeat. */
const ATOM = /^(?:[\w."]+|\(-[\d.]+\)|'(?:[^']|'')*')(?:::\w+(?:\(\d+,\d+\))?)?$/;
const LONGEST_ATOM = 4000;

let lambdaDepth = 0;

/** Parameters are named by depth, so that equal expressions give equal SQL and none captures another's name. */
export function lambda(arity: number, body: (...parameters: string[]) => string): string {
  const parameters = Array.from({ length: arity }, (_, index) => `_${lambdaDepth}_${index}`);
  lambdaDepth++;
  try {
    return `lambda ${parameters.join(", ")}: ${body(...parameters)}`;
  } finally {
    lambdaDepth--;
  }
}

/** Lets `body` name each operand many times, while the SQL holds it, and evaluates it, once. */
export function share(operands: readonly string[], body: (...names: string[]) => string): string {
  const bound = [...operands.keys()].filter((at) => operands[at].length > LONGEST_ATOM || !ATOM.test(operands[at]));
  if (bound.length === 0) return body(...operands);
  const fn = lambda(bound.length, (...parameters) => {
    const names = [...operands];
    bound.forEach((at, index) => (names[at] = parameters[index]));
    return body(...names);
  });
  return `invoke(${fn}, ${bound.map((at) => operands[at]).join(", ")})`;
}

export function shareValues(values: readonly Value[], body: (...shared: Value[]) => string): string {
  return share(
    values.map(({ sql }) => sql),
    (...names) => body(...values.map(({ form, constant }, index) => ({ sql: names[index], form, constant }))),
  );
}

export function mapList(list: string, change: (element: string) => string): string {
  return `list_transform(${list}, ${lambda(1, change)})`;
}

export function filterList(list: string, keep: (element: string) => string): string {
  return `list_filter(${list}, ${lambda(1, keep)})`;
}

export type Branch = readonly [condition: string, result: string];

/** A branch that is `false` is left out. */
export function cases(branches: readonly (Branch | false)[], otherwise?: string): string {
  const whens = branches.flatMap((branch) => (branch ? [`WHEN ${branch[0]} THEN ${branch[1]}`] : []));
  if (whens.length === 0) return otherwise ?? "NULL";
  return `CASE ${whens.join(" ")}${otherwise === undefined ? "" : ` ELSE ${otherwise}`} END`;
}

export function choose(condition: string, whenTrue: string, otherwise?: string): string {
  return cases([[condition, whenTrue]], otherwise);
}

export function cast(sql: string, type: string): string {
  return `CAST(${sql} AS ${type})`;
}

export function integer(value: number | bigint): string {
  return value < 0 ? `(${value})` : String(value);
}

export function raise(code: string, message: string, fields: ErrorFields = {}): string {
  return `error(${quoteEngineLiteral(RAISED_ERROR_PREFIX + JSON.stringify({ code, message, ...fields }))})`;
}

/** Like `raise`, but each field is SQL. */
export function raiseComputed(code: string, fields: Readonly<Record<string, string>>): string {
  const members = Object.entries({ code: quoteEngineLiteral(code), ...fields });
  const object = `json_object(${members.map(([name, sql]) => `'${name}', ${sql}`).join(", ")})`;
  return `error(${quoteEngineLiteral(RAISED_ERROR_PREFIX)} || json_merge_patch('{}', ${object}))`;
}

/** The refusal of a value that the segments cannot handle exactly. */
export function refuse(feature: string, fields?: ErrorFields): string {
  return raise(SQLSTATE.featureNotSupported, `${feature} is not supported on distributed tables`, fields);
}

export function outOfRange(message: string): string {
  return raise(SQLSTATE.numericValueOutOfRange, message);
}

export const DIVISION_BY_ZERO: string = raise(SQLSTATE.divisionByZero, "division by zero");
