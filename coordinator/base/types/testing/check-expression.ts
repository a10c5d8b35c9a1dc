import fc from "fast-check";
import { constant, reference, type Scalar } from "../../plan/scalar.ts";
import type { PgType } from "../../plan/type.ts";
import { compileScalar, engineType, outputText, segmentsCompute, type Settings } from "../index.ts";
import { hostLiteral, REFUSED, type Engines, type Outcome, type Text } from "./engines.ts";
import { spell, typeByOid } from "./sample-types.ts";
import { ROWS, sample } from "./sample-values.ts";

/** A column of sample values, of the given `values`, or a constant. */
export type Operand = Readonly<{ type: PgType; values?: readonly string[]; constant?: Text }>;

export type Expression = Readonly<{
  operands: readonly Operand[];
  /** The expression for PostgreSQL. */
  sql(operands: string[]): string;
  scalar(operands: Scalar[], resultType: PgType): Scalar;
  settings?: Settings;
  rows?: number;
  /** For differences that the manual allows. */
  tolerates?(expected: Outcome, actual: Outcome, operands: readonly Text[]): boolean;
}>;

export type Findings = Readonly<{ agreed: number; differences: string[] }>;

/** Each row that fails needs a query of its own. */
const FAILURES_OF_A_KIND = Math.ceil(ROWS / 20);

const isError = (outcome: Outcome) => outcome?.startsWith("ERROR ") ?? false;

export async function resultTypeOf(engines: Engines, expression: string, from = ""): Promise<PgType> {
  const [[oid, element]] = await engines.postgres(
    `SELECT oid, typelem FROM pg_type WHERE oid = pg_typeof((SELECT ${expression} ${from} LIMIT 0))`,
  );
  return typeByOid(Number(oid), Number(element));
}

/** Evaluates an expression over sample rows in both engines. Undefined if segments leave it to the host. */
export async function checkExpression(engines: Engines, expression: Expression): Promise<Findings | undefined> {
  const { operands, settings = {}, rows: count = ROWS } = expression;
  const hostOperands = operands.map(({ type, constant }, index) =>
    constant === undefined ? `($1[${index + 1}]::${spell(type)})` : hostLiteral(constant, type),
  );
  const hostSql = expression.sql(hostOperands);
  const type = await resultTypeOf(engines, expression.sql(operands.map(({ type }) => hostLiteral(null, type))));
  const args = operands.map((operand, id) =>
    operand.constant === undefined
      ? reference({ id, name: "x", type: operand.type })
      : constant(operand.constant, operand.type),
  );
  const scalar = expression.scalar(args, type);
  if (!segmentsCompute(scalar, settings)) return undefined;

  const columns: Text[][] = [];
  for (const [index, { type, values, constant }] of operands.entries()) {
    const texts = values && fc.constantFrom(...values);
    columns.push(
      constant === undefined ? await sample(engines, type, count, hostSql + index, texts) : Array(count).fill(null),
    );
  }
  const rows = Array.from({ length: count }, (_, row) => columns.map((column) => column[row]));
  const hasSettings = Object.keys(settings).length > 0;
  if (hasSettings) await engines.useSettings(settings);
  const expected = await engines.expected(hostSql, rows).finally(() => hasSettings && engines.useSettings({}));

  const stored = await engines.store(
    operands.map(({ type }) => type),
    rows,
  );
  const value = compileScalar(scalar, { column: (id) => stored[id], settings });
  const actual = await evaluate(engines, outputText(value, settings).text, expected);
  const differences = await checkEngineType(engines, value.sql.text, engineType(value.form));
  let agreed = 0;
  for (const [id, outcome] of actual) {
    if (outcome === expected[id] || expression.tolerates?.(expected[id], outcome, rows[id])) agreed++;
    else if (outcome !== REFUSED) {
      const shown = operands.map(
        ({ type, constant = rows[id] }, index) =>
          `${JSON.stringify(Array.isArray(constant) ? constant[index] : constant)}::${spell(type)}`,
      );
      differences.push(
        `${expression.sql(shown)} ${settings.timezone ?? ""}: ${outcome}, not ${expected[id]}`
          .replaceAll("pg_catalog.", "")
          .slice(0, 600),
      );
    }
  }
  return { agreed, differences };
}

/** A form that misstates its DuckDB type would be cast, and perhaps rounded, at the next motion. */
export async function checkEngineType(engines: Engines, sql: string, stated: string): Promise<string[]> {
  const [[, actual]] = await engines.duckdb(`DESCRIBE SELECT ${sql} FROM operands`);
  return actual!.replaceAll('"', "") === stated ? [] : [`${sql.slice(0, 200)} is ${actual}, not ${stated}`];
}

async function evaluate(engines: Engines, sql: string, expected: readonly Outcome[]): Promise<Map<number, Outcome>> {
  const actual = new Map<number, Outcome>();
  const run = async (ids: number[]): Promise<void> => {
    if (ids.length === 0) return;
    const results = await engines.outcomes(`SELECT ${sql} FROM operands WHERE id IN (${ids.join()}) ORDER BY id`);
    if (Array.isArray(results)) return ids.forEach((id, index) => actual.set(id, results[index]));
    if (ids.length === 1) return void actual.set(ids[0], results.error);
    await run(ids.slice(0, ids.length >> 1));
    await run(ids.slice(ids.length >> 1));
  };
  const ids = [...expected.keys()];
  await run(ids.filter((id) => !isError(expected[id])));
  for (const error of new Set(expected.filter(isError))) {
    for (const id of ids.filter((id) => expected[id] === error).slice(0, FAILURES_OF_A_KIND)) await run([id]);
  }
  return actual;
}
