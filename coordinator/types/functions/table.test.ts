import { describe, expect, it } from "vitest";
import { builtInFunction } from "../../plan/scalar.ts";
import { checkExpression, type Expression } from "../testing/check-expression.ts";
import { areClose, useEngines } from "../testing/engines.ts";
import { operandLists } from "../testing/function-cases.ts";
import { parseSignature } from "./definition.ts";
import { FUNCTIONS } from "./table.ts";

const engines = useEngines();

/** Tested with the aggregates that they finish, or not repeatable. */
const TESTED_ELSEWHERE = /^damson\.(var|stddev)|^random\(/;

/** These come from the C library, whose last bit may differ between builds. */
const TRANSCENDENTAL = /^(a?(sin|cos|tan)h?|atan2|exp|ln|log|log10|d?pow|power|cbrt)\(float8/;

const tolerance =
  (signature: string): Expression["tolerates"] =>
  (expected, actual) => {
    if (TRANSCENDENTAL.test(signature)) return areClose(expected, actual, 1e-15);
    return signature.startsWith("numeric_div") && expected!?.length > 36 && areClose(expected, actual, 1e-15);
  };

describe("gives PostgreSQL's answer or PostgreSQL's error", () => {
  for (const signature of Object.keys(FUNCTIONS).filter((signature) => !TESTED_ELSEWHERE.test(signature))) {
    it(signature, async () => {
      const { name } = parseSignature(signature);
      const [[isStrict]] = await engines.postgres("SELECT bool_and(proisstrict) FROM pg_proc WHERE proname = $1", [name]);
      const fn = { ...builtInFunction(name), strict: isStrict === "t" };
      const zones = signature.includes("timestamptz") || name === "timestamptz" ? ["UTC", "America/New_York", "<+0530>-05:30"] : [undefined];
      let agreed = 0;
      const differences: string[] = [];
      for (const operands of operandLists(signature)) {
        for (const timezone of zones) {
          const findings = await checkExpression(engines, {
            operands,
            sql: (args) => `pg_catalog.${name}(${args.join(", ")})`,
            scalar: (args, type) => ({ kind: "call", fn, args, type }),
            settings: timezone && timezone !== "UTC" ? { timezone } : {},
            tolerates: tolerance(signature),
          });
          agreed += findings?.agreed ?? 0;
          differences.push(...(findings?.differences ?? []));
        }
      }
      expect(differences.slice(0, 5)).toEqual([]);
      expect(agreed).toBeGreaterThan(10);
    });
  }
});
