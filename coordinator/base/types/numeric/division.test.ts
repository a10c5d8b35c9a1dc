import fc from "fast-check";
import { expect, it } from "vitest";
import { builtInFunction } from "../../plan/scalar.ts";
import { TYPES } from "../../plan/type.ts";
import { checkExpression } from "../testing/check-expression.ts";
import { useEngines } from "../testing/engines.ts";
import { ROWS, SEED } from "../testing/sample-values.ts";

const engines = useEngines();

/** Runs of nines and zeros bring quotients close to a tie. */
const digits = (least: number) =>
  fc
    .array(fc.oneof(fc.nat(999).map(String), fc.constantFrom("9999999999", "0000000000", "5")), {
      minLength: least,
      maxLength: 14,
      size: "max",
    })
    .map((pieces) => pieces.join(""));
const numbers = fc.tuple(fc.constantFrom("", "-"), digits(1), digits(0)).map(([sign, a, b]) => `${sign}${a}.${b}`);
const EDGES = [36, 37, 38, 39].flatMap((length) => ["9".repeat(length), `1${"0".repeat(length - 1)}`]);

it.each(["numeric_div", "div", "mod"])("%s is exact for divisors of any length", async (name) => {
  const operands = [SEED, SEED + 1].map((seed) => ({
    type: TYPES.numeric,
    values: [...fc.sample(numbers, { seed, numRuns: ROWS, unbiased: true }), ...EDGES, ...EDGES, "0", "1"],
  }));
  const findings = await checkExpression(engines, {
    operands,
    rows: ROWS * 10,
    sql: (args) => `${name}(${args.join()})`,
    scalar: (args, type) => ({ kind: "call", fn: builtInFunction(name), args, type }),
  });
  expect(findings!.differences.slice(0, 5)).toEqual([]);
  // Only some of the divisions by zero are run.
  expect(findings!.agreed).toBeGreaterThan(0.95 * ROWS * 10);
});
