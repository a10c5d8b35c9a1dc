import { duck } from "../../../proto/sql.ts";
import { describe, expect, it } from "vitest";
import { builtInFunction, compare, constant, isNull, reference, type Scalar } from "../plan/scalar.ts";
import { TYPES, type PgType } from "../plan/type.ts";
import {
  canonicalText,
  comparisonKey,
  compareValues,
  compileScalar,
  orderingKey,
  segmentsCompare,
  segmentsCompute,
  segmentsEquate,
  storedForm,
  stripeMayMatch,
} from "./index.ts";
import { checkExpression, type Expression } from "./testing/check-expression.ts";
import { useEngines } from "./testing/engines.ts";
import { ALL_TYPES, numeric, spell, typesOfKind } from "./testing/sample-types.ts";
import { ROWS, sample } from "./testing/sample-values.ts";

const engines = useEngines();

const call = (name: string, ...args: Scalar[]): Scalar => ({
  kind: "call",
  fn: builtInFunction(name),
  type: TYPES.numeric,
  args,
});
const node =
  (kind: "coalesce" | "greatest" | "least" | "in" | "array" | "case") =>
  (args: Scalar[], type: PgType): Scalar => ({ kind, args, type });

async function check(types: PgType[], sql: Expression["sql"], scalar: Expression["scalar"]) {
  const findings = await checkExpression(engines, { operands: types.map((type) => ({ type })), sql, scalar });
  expect(findings!.differences).toEqual([]);
  expect(findings!.agreed).toBeGreaterThan(ROWS / 2);
}

describe.each(ALL_TYPES.map((type) => [spell(type), type] as const))("%s", (name, type) => {
  const variants = type.kind === "array" ? [type] : typesOfKind(type.kind);
  const pair = [type, variants[(variants.findIndex((variant) => spell(variant) === name) + 1) % variants.length]];

  it("is chosen by CASE and COALESCE, and put in an array", async () => {
    await check(pair, ([a, b]) => `coalesce(${a}, ${b})`, node("coalesce"));
    await check([TYPES.bool, ...pair], ([test, a, b]) => `CASE WHEN ${test} THEN ${a} ELSE ${b} END`, node("case"));
    if (type.kind !== "array") await check(pair, (args) => `ARRAY[${args.join()}]`, node("array"));
  });

  if (segmentsEquate(type)) {
    it("is told from other values", async () => {
      await check(
        pair,
        ([a, b]) => `${a} IS NOT DISTINCT FROM ${b}`,
        ([a, b]) => compare("notDistinct", a, b),
      );
      await check([...pair, type], ([a, ...list]) => `${a} IN (${list.join()})`, node("in"));
    });
  }

  if (segmentsCompare(type)) {
    it("is compared, sorted and grouped", async () => {
      await check(
        pair,
        ([a, b]) => `${a} <= ${b}`,
        ([a, b]) => compare("<=", a, b),
      );
      await check(pair, (args) => `greatest(${args.join()})`, node("greatest"));

      const texts = (await sample(engines, type, ROWS * 4, name)).filter((text) => text !== null);
      const expected = (
        await engines.postgres(
          `SELECT dense_rank() OVER (ORDER BY item::${name}) FROM unnest($1::text[]) WITH ORDINALITY AS items (item, at) ORDER BY at`,
          [texts],
        )
      ).flat();
      const [value] = await engines.store(
        [type],
        texts.map((text) => [text]),
      );
      const ranks = await engines.duckdb(
        `SELECT dense_rank() OVER (ORDER BY ${orderingKey(value).text}) FROM operands ORDER BY id`,
      );
      expect(ranks.flat()).toEqual(expected);
      const [[groups]] = await engines.duckdb(
        `SELECT count(*) FROM (FROM operands SELECT DISTINCT ${comparisonKey(value).text})`,
      );
      expect(Number(groups)).toBe(new Set(expected).size);
      const signs = texts.slice(1).map((text, index) => compareValues(type, texts[index], text));
      expect(signs).toEqual(expected.slice(1).map((rank, index) => Math.sign(Number(expected[index]) - Number(rank))));
    });
  }
});

describe("a numeric whose scale varies by row", () => {
  const types = [numeric(9, 3), numeric(4, 0), numeric(6, 1)];
  const either = (a: Scalar, b: Scalar) => node("case")([compare("<", a, b), a, b], TYPES.numeric);

  it.each(["numeric_add", "numeric_sub", "numeric_mul", "numeric_div", "numeric_mod"])("keeps it through %s", (name) =>
    check(
      types,
      ([a, b, c]) => `-${name}(CASE WHEN ${a} < ${b} THEN ${a} ELSE ${b} END, ${c})`,
      ([a, b, c]) => call("numeric_uminus", call(name, either(a, b), c)),
    ),
  );
});

it("writes SQL that grows with the expression, not with its depth", () => {
  const column = { id: 1, name: "x", type: numeric(5, 2) };
  const [x, zero] = [reference(column), constant("0", TYPES.numeric)];
  const steps: ((inner: Scalar) => Scalar)[] = [
    (inner) => call("numeric_div", inner, x),
    (inner) => node("coalesce")([inner, zero], TYPES.numeric),
    (inner) => node("case")([isNull(inner), x, zero], TYPES.numeric),
    (inner) => call("numeric_add", node("greatest")([inner, zero], TYPES.numeric), zero),
  ];
  for (const step of steps) {
    const [short, long] = [20, 40].map((depth) => {
      const scalar = Array.from({ length: depth }).reduce<Scalar>(step, x);
      const value = compileScalar(scalar, {
        column: () => ({ sql: duck`x`, form: storedForm(column.type) }),
        settings: {},
      });
      return canonicalText(value).text.length;
    });
    expect(long / short).toBeLessThan(3);
  }
});

it("leaves a collation that does not order by bytes to the host", () => {
  const text = constant("a", { ...TYPES.text, collation: '"en-x-icu"' });
  expect(segmentsCompute(compare("<", text, text))).toBe(false);
  expect(segmentsCompute({ ...call("upper", text), type: text.type })).toBe(false);
});

it("raises an error with its fields", async () => {
  const raised: Scalar = {
    kind: "raise",
    code: "23502",
    names: { column: "it's" },
    type: TYPES.bool,
    args: [constant('"no"', TYPES.text)],
  };
  const { sql } = compileScalar(raised, { column: () => expect.unreachable(), settings: {} });
  await expect(engines.duckdb(`SELECT ${sql.text}`)).rejects.toMatchObject({
    code: "23502",
    message: '"no"',
    fields: { column: "it's" },
  });
});

it("skips only stripes that cannot match", () => {
  const ranges = { a1: ["0044-03-15 (BC)", "2024-01-31"], a2: ["5", "5"] } as const;
  expect(stripeMayMatch(ranges, "a1", TYPES.date, "<", "0044-03-15 BC")).toBe(false);
  expect(stripeMayMatch(ranges, "a1", TYPES.date, "<=", "0044-03-15 BC")).toBe(true);
  expect(stripeMayMatch(ranges, "a1", TYPES.date, "=", "infinity")).toBe(false);
  expect(stripeMayMatch(ranges, "a1", TYPES.date, ">", "0001-01-01")).toBe(true);
  expect(stripeMayMatch(ranges, "a2", TYPES.int4, "<>", "5")).toBe(false);
  expect(stripeMayMatch(ranges, "a3", TYPES.int4, "=", "5")).toBe(true);
});
