import { RAISED_ERROR_PREFIX, SQLSTATE, type ErrorFields } from "../../../proto/errors.ts";
import { duck, lambda, withFacts, type DuckSql, type EngineType } from "../../../proto/sql.ts";
import type { Value } from "./form.ts";

export { lambda };
export const { literal, identifier } = duck;

/** A name or a literal, perhaps cast: free to repeat. */
const ATOM = /^(?:[\w."]+|\(-[\d.]+\)|'(?:[^']|'')*')(?:::\w+(?:\(\d+,\d+\))?)?$/;
const LONGEST_ATOM = 4000;

export const isAtom = ({ text }: DuckSql): boolean => text.length <= LONGEST_ATOM && ATOM.test(text);

/** Lets `body` name each operand many times, while the SQL holds it, and evaluates it, once. */
export function share(operands: readonly DuckSql[], body: (...names: DuckSql[]) => DuckSql): DuckSql {
  const bound = [...operands.keys()].filter((at) => !isAtom(operands[at]));
  if (bound.length === 0) return body(...operands);
  const fn = lambda(bound.length, (...parameters) => {
    const names = [...operands];
    bound.forEach((at, index) => (names[at] = parameters[index]));
    return body(...names);
  });
  return duck`invoke(${fn}, ${bound.map((at) => operands[at])})`;
}

export function shareValues(values: readonly Value[], body: (...shared: Value[]) => DuckSql): DuckSql {
  return share(
    values.map(({ sql }) => sql),
    (...names) => body(...values.map(({ form, constant }, index) => ({ sql: names[index], form, constant }))),
  );
}

export function mapList(list: DuckSql, change: (element: DuckSql) => DuckSql): DuckSql {
  return duck`list_transform(${list}, ${lambda(1, change)})`;
}

export function filterList(list: DuckSql, keep: (element: DuckSql) => DuckSql): DuckSql {
  return duck`list_filter(${list}, ${lambda(1, keep)})`;
}

export type Branch = readonly [condition: DuckSql, result: DuckSql];

/** A branch that is `false` is left out. */
export function cases(branches: readonly (Branch | false)[], otherwise?: DuckSql): DuckSql {
  const whens = branches.flatMap((branch) => (branch ? [duck`WHEN ${branch[0]} THEN ${branch[1]}`] : []));
  if (whens.length === 0) return otherwise ?? duck`NULL`;
  return duck`CASE ${duck.join(whens, " ")}${otherwise === undefined ? "" : duck` ELSE ${otherwise}`} END`;
}

export function choose(condition: DuckSql, whenTrue: DuckSql, otherwise?: DuckSql): DuckSql {
  return cases([[condition, whenTrue]], otherwise);
}

export function call(name: string, ...operands: DuckSql[]): DuckSql {
  return duck`${identifier(name)}(${operands})`;
}

export function cast(sql: DuckSql, type: EngineType): DuckSql {
  return duck`CAST(${sql} AS ${type})`;
}

export function integer(value: number | bigint): DuckSql {
  return value < 0 ? duck`(${value})` : duck`${value}`;
}

export function raise(code: string, message: string, fields: ErrorFields = {}): DuckSql {
  return duck`error(${literal(RAISED_ERROR_PREFIX + JSON.stringify({ code, message, ...fields }))})`;
}

/** Like `raise`, but each field is SQL. */
export function raiseComputed(code: string, fields: Readonly<Record<string, DuckSql>>): DuckSql {
  const members = Object.entries({ code: literal(code), ...fields });
  const object = duck`json_object(${members.map(([name, sql]) => duck`${literal(name)}, ${sql}`)})`;
  return duck`error(${literal(RAISED_ERROR_PREFIX)} || json_merge_patch('{}', ${object}))`;
}

/** Declines a value that DuckDB cannot handle exactly. Only one that cannot even be held is refused in the end. */
export function refuse(feature: string, fields?: ErrorFields): DuckSql {
  const message = `${feature} is not supported on distributed tables`;
  return withFacts(raise(SQLSTATE.featureNotSupported, message, fields), { mayDecline: true });
}

export function outOfRange(message: string): DuckSql {
  return raise(SQLSTATE.numericValueOutOfRange, message);
}

export const DIVISION_BY_ZERO: DuckSql = raise(SQLSTATE.divisionByZero, "division by zero");
