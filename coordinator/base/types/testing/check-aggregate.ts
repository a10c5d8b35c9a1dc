import { duck } from "../../../../proto/sql.ts";
import { builtInFunction, constant, IdSource, reference, type AggregateCall, type Column } from "../../plan/scalar.ts";
import { TYPES, type PgType } from "../../plan/type.ts";
import {
  canonicalText,
  compileAggregate,
  compileScalar,
  engineType,
  segmentsAggregate,
  splitAggregate,
  type Bindings,
  type Value,
} from "../index.ts";
import { resultTypeOf } from "./check-expression.ts";
import { hostLiteral, REFUSED, type Engines, type Outcome, type Text } from "./engines.ts";
import { spell } from "./sample-types.ts";
import { ROWS, sample, valuesOf } from "./sample-values.ts";

/** Near the ends of a float's range, whether an intermediate result overflows depends on the order of the rows. */
function summable(type: PgType) {
  const isModerate = (size: number) => size === 0 || !Number.isFinite(size) || (size > 1e-9 && size < 1e12);
  return valuesOf(type).filter((text) => !type.kind.startsWith("float") || isModerate(Math.abs(Number(text))));
}

/** Sample rows as the table `operands` of both engines: `id`, the group `g`, a flag, then the given types. */
export async function loadOperands(engines: Engines, types: readonly PgType[], label: string) {
  const samples = [];
  for (const [index, type] of types.entries())
    samples.push(await sample(engines, type, ROWS, label + spell(type) + index, summable(type)));
  // Groups of growing size, from one row up.
  const rows: Text[][] = Array.from({ length: ROWS }, (_, id) => [
    String(id),
    String(Math.floor(Math.sqrt(id * 2))),
    id % 3 ? "t" : "f",
    ...samples.map((column) => column[id]),
  ]);
  const all = [TYPES.int4, TYPES.int4, TYPES.bool, ...types];
  const stored = await engines.store(all, rows);
  const values = rows.map((row) => `(${row.map((text, index) => hostLiteral(text, all[index])).join(", ")})`);
  await engines.postgres(`DROP TABLE IF EXISTS operands;
    CREATE TEMP TABLE operands (${stored.map(({ sql }) => sql.text).join(", ")}) AS VALUES ${values.join(", ")}`);
  const [id, group, flag, ...columns] = all.map((type, id): Column => ({ id, name: `c${id}`, type }));
  const scope: Bindings = { column: (id) => stored[id], settings: {} };
  return { id, group, flag, columns, scope, rows };
}

export type Operands = Awaited<ReturnType<typeof loadOperands>>;
export type Variant = "plain" | "filter" | "distinct" | "ordered";
export type Tolerance = (expected: Outcome, actual: Outcome) => boolean;

/** Compares each group's result, computed at once and, where it can be, in two phases. Gives the differences. */
export async function checkAggregate(
  engines: Engines,
  operands: Operands,
  name: string,
  variant: Variant,
  tolerates: Tolerance,
  extra?: string,
) {
  const { id, flag, columns } = operands;
  const names =
    [...columns.map((column) => column.name), ...(extra === undefined ? [] : [`'${extra}'`])].join(", ") || "*";
  const inside = { plain: names, filter: names, distinct: `DISTINCT ${names}`, ordered: `${names} ORDER BY c0 DESC` }[
    variant
  ];
  const hostSql = `${name}(${inside})${variant === "filter" ? " FILTER (WHERE c2)" : ""}`;
  const ids = new IdSource(100);
  const call: AggregateCall = {
    column: ids.column(name, await resultTypeOf(engines, hostSql, "FROM operands")),
    fn: builtInFunction(name),
    args: [...columns.map(reference), ...(extra === undefined ? [] : [constant(extra, TYPES.text)])],
    distinct: variant === "distinct",
    filter: variant === "filter" ? reference(flag) : undefined,
    order: variant === "ordered" ? [{ column: id, descending: true, nullsFirst: true }] : [],
  };
  return checkCall(engines, operands, call, hostSql, tolerates);
}

export async function checkCall(
  engines: Engines,
  { scope, rows }: Operands,
  call: AggregateCall,
  hostSql: string,
  tolerates: Tolerance,
) {
  if (!segmentsAggregate(call)) return undefined;
  const groups = [...new Set(rows.map((row) => row[1]))];
  const expected = await engines.expected(
    `(SELECT ${hostSql} FROM operands WHERE c1 = $1[1]::int)`,
    groups.map((group) => [group]),
  );
  const whole = compileAggregate(call, scope);
  const queries = [
    (where: string) =>
      `SELECT ${canonicalText({ ...whole, sql: duck`r` }).text} FROM (SELECT c1, ${whole.sql.text} AS r FROM operands WHERE ${where} GROUP BY c1) ORDER BY c1`,
  ];
  const split = splitAggregate(call, new IdSource(200));
  if (split) {
    const known = new Map<number, Value>();
    const within: Bindings = { settings: {}, column: (id) => known.get(id) ?? scope.column(id) };
    const [partials, finals] = [split.partials, split.finals].map((calls) =>
      calls.map((part) => {
        const { sql, form } = compileAggregate(part, within);
        known.set(part.column.id, { sql: duck`c${part.column.id}`, form });
        return `${sql.text}::${engineType(form)} AS c${part.column.id}`;
      }),
    );
    const result = canonicalText(compileScalar(split.result, within));
    queries.push(
      (where) =>
        `SELECT ${result.text} FROM (SELECT c1, ${finals.join()} FROM (SELECT c1, ${partials.join()} FROM operands WHERE ${where} GROUP BY c1, c0 % 3) GROUP BY c1) ORDER BY c1`,
    );
  }
  const differences: string[] = [];
  const [[, actualType]] = await engines.duckdb(`DESCRIBE SELECT ${whole.sql.text} FROM operands`);
  if (actualType!.replaceAll('"', "") !== engineType(whole.form)) differences.push(`${hostSql} is ${actualType}`);
  for (const [phases, query] of queries.entries()) {
    const all = await engines.outcomes(query("true"));
    for (const [index, group] of groups.entries()) {
      const one = Array.isArray(all) ? [all[index]] : await engines.outcomes(query(`c1 = ${group}`));
      const actual = Array.isArray(one) ? one[0] : one.error;
      if (actual === expected[index] || actual === REFUSED || tolerates(expected[index], actual)) continue;
      const input = rows.filter((row) => row[1] === group).map((row) => row.slice(3).join(" "));
      differences.push(
        `${hostSql} ${call.args.map(({ type }) => spell(type))} in ${phases + 1}: ${actual}, not ${expected[index]}, of ${input.join("; ")}`,
      );
    }
  }
  return differences;
}
