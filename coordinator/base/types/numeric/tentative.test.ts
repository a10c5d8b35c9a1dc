import fc from "fast-check";
import { expect, it } from "vitest";
import { builtInFunction } from "../../plan/scalar.ts";
import { TYPES } from "../../plan/type.ts";
import { checkExpression, type Expression, type Operand } from "../testing/check-expression.ts";
import { useEngines } from "../testing/engines.ts";
import { numeric } from "../testing/sample-types.ts";
import { ROWS, SEED } from "../testing/sample-values.ts";
import { FIT_SETTING } from "./forms.ts";

const engines = useEngines();

/** A tentative run may also end with the error that asks for an exact one. */
async function check(expression: Expression, leastAgreed: number) {
  const findings = await checkExpression(engines, {
    rows: ROWS * 10,
    settings: { [FIT_SETTING]: "tentative" },
    tolerates: (_, actual) => expression.operands[0].type.kind === "text" && actual === "ERROR 22003",
    ...expression,
  });
  expect(findings!.differences.slice(0, 5)).toEqual([]);
  expect(findings!.agreed).toBeGreaterThan(leastAgreed * ROWS * 10);
}

const call = (name: string, ...operands: Operand[]): Expression => ({
  operands,
  sql: (args) => `${name}(${args.join()})`,
  scalar: (args, type) => ({ kind: "call", fn: builtInFunction(name), args, type }),
});

function positives(whole: number, scale: number, ...edges: string[]): Operand {
  const drawn = fc.integer({ min: 1, max: whole + scale }).chain((digits) => fc.bigInt(1n, 10n ** BigInt(digits) - 1n));
  const values = fc.sample(drawn, { seed: SEED, numRuns: ROWS * 10, unbiased: true }).map((n) => `${n}e-${scale}`);
  return { type: numeric(whole + scale, scale), values: [...values, ...Array(5).fill(edges).flat()] };
}

it.each([
  positives(6, 2, "1", "0.9", "1.1", "0.89", "1.11", "1.01", "0.99", "22026.99", "22027", "10", "999.99"),
  positives(1, 6, "1.000001", "0.999999", "1.1051", "1.105199", "1.1052", "1.001", "0.000045", "0.000046"),
  positives(18, 0, "1", "2", "1000"),
  positives(5, 12, "0.000045399929", "0.000045399930", "1.00000001"),
])("takes logarithms to PostgreSQL's digits", (operand) => check(call("ln", operand), 0.85));

it.each(["1", "2", "3", "2.000", "4"])("raises to the power %s", async (exponent) => {
  for (const base of [positives(4, 2, "0", "-10", "10", "0.1", "-1"), positives(2, 4, "1", "-0.5", "0.1", "10")]) {
    await check(call("power", base, { type: TYPES.numeric, constant: exponent }), 0.4);
  }
});

/** Round numbers of every size, and their neighbours, where PostgreSQL's scale changes. */
function aroundRound(precision: number, scale: number): Operand {
  const units = [1n, 2n, 3n, 8n, 101n, 1999n, 9999n].flatMap((first) =>
    Array.from({ length: precision }, (_, power) => first * 10n ** BigInt(power)).flatMap((n) => [n - 1n, n, 1n - n]),
  );
  const fitting = units.filter((n) => `${n}`.replace("-", "").length <= Math.min(precision, scale + 16));
  return { type: numeric(precision, scale), values: fitting.map((n) => `${n}e-${scale}`) };
}

function quotientOf(...operands: Operand[]): Expression {
  const fits = (text: string) => /^-?\d{1,12}\.\d{8,24}$/.test(text);
  return {
    ...call("numeric_div", ...operands),
    tolerates: (expected, actual) => actual === "ERROR 22003" && !fits(expected!),
  };
}

it.each([
  [18, 2],
  [20, 8],
  [38, 0],
  [12, 4],
])("gives a quotient of numeric(%i, %i) its scale on either side of a round number", async (precision, scale) => {
  const operand = aroundRound(precision, scale);
  await check(quotientOf(operand, operand), 0.3);
  for (const constant of ["2", "100", "10000", "19.7", "7999.99999999"]) {
    await check(quotientOf(operand, { type: TYPES.numeric, constant }), 0.3);
  }
});

it("sizes a logarithm and a power just short of a round number", async () => {
  const nearOne = ["1.0099999999999999", "0.9900000000000001", "1.01", "0.999", "1.0009999999999999"];
  await check(call("ln", { type: numeric(17, 16), values: nearOne }), 0.5);
  await check(call("power", aroundRound(12, 1), { type: TYPES.numeric, constant: "1" }), 0.5);
});

it("reads short numbers from text with their scale", () => {
  const values = "0 -0 -0.00 007 1.50 -12.345678 0.1234567 999999999999.999999 1000000000000 1e3 .5 NaN x".split(" ");
  return check(
    {
      operands: [{ type: TYPES.text, values }],
      sql: ([text]) => `${text}::numeric`,
      scalar: (args, type) => ({ kind: "convert", via: "text", args, type }),
    },
    0.8,
  );
});
