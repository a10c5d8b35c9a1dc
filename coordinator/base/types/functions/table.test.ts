import { describe, expect, it } from "vitest";
import { builtInFunction } from "../../plan/scalar.ts";
import { checkExpression, type Expression } from "../testing/check-expression.ts";
import { areClose, useEngines } from "../testing/engines.ts";
import { operandLists } from "../testing/function-cases.ts";
import { parseSignature } from "./definition.ts";
import { FUNCTIONS } from "./table.ts";

const engines = useEngines();

/** Tested with the aggregates that they serve, with the tentative forms or with partitions, or not repeatable. */
const TESTED_ELSEWHERE = /^damson\.(var|stddev|jsonb_key|range_choice)|random|^(ln|pow|power|numeric_power)\(numeric/;

/** These come from the C library, whose last bit may differ between builds. */
const TRANSCENDENTAL = /^(a?(sin|cos|tan)h?|atan2|exp|ln|log|log10|d?pow|power|cbrt)\(float8/;

const tolerance =
  (signature: string): Expression["tolerates"] =>
  (expected, actual) => {
    if (actual === "ERROR 22008" && /^2942[4-7]\d-/.test(expected!)) return true; // DuckDB's calendar ends earlier.
    return TRANSCENDENTAL.test(signature) && areClose(expected, actual, 1e-15);
  };

function callSql(signature: string, args: string[]): string {
  const { name } = parseSignature(signature);
  if (name === "damson.any_equal") return `${args[0]} = ANY (${args[1]})`;
  if (name === "damson.array_element") return `(${args[0]})[${args[1]}]`;
  return `pg_catalog.${name}(${args.join(/_path.*array/.test(signature) ? ", VARIADIC " : ", ")})`;
}

describe("gives PostgreSQL's answer or PostgreSQL's error", () => {
  for (const signature of Object.keys(FUNCTIONS).filter((signature) => !TESTED_ELSEWHERE.test(signature))) {
    it(signature, async () => {
      const { name } = parseSignature(signature);
      const [[isStrict]] = await engines.postgres("SELECT bool_and(proisstrict) FROM pg_proc WHERE proname = $1", [
        name,
      ]);
      const [schema, ownName] = name.includes(".") ? name.split(".") : ["pg_catalog", name];
      const fn = { ...builtInFunction(ownName), schema, strict: isStrict === "t" };
      const zones =
        signature.includes("timestamptz") || name === "timestamptz"
          ? ["UTC", "America/New_York", "<+0530>-05:30"]
          : [undefined];
      let agreed = 0;
      const differences: string[] = [];
      for (const operands of operandLists(signature)) {
        for (const timezone of zones) {
          const findings = await checkExpression(engines, {
            operands,
            sql: (args) => callSql(signature, args),
            scalar: (args, type) => ({ kind: "call", fn, args, type }),
            settings: timezone && timezone !== "UTC" ? { timezone } : {},
            tolerates: tolerance(signature),
          });
          agreed += findings?.agreed ?? 0;
          differences.push(...(findings?.differences ?? []));
        }
      }
      expect(differences.slice(0, 5)).toEqual([]);
      expect(agreed).toBeGreaterThan(5);
    });
  }
});
