import { expect, it } from "vitest";
import { builtInFunction, constant, reference } from "../../plan/scalar.ts";
import { TYPES } from "../../plan/type.ts";
import { parseSignature } from "../functions/definition.ts";
import { checkCall, loadOperands } from "../testing/check-aggregate.ts";
import { resultTypeOf } from "../testing/check-expression.ts";
import { hostLiteral, useEngines } from "../testing/engines.ts";
import { arrayOf, char, MOOD, numeric } from "../testing/sample-types.ts";
import { ORDERED_SETS } from "./ordered-set.ts";

const engines = useEngines();

it.each(Object.keys(ORDERED_SETS))("%s gives PostgreSQL's result", async (signature) => {
  const { name, parameters } = parseSignature(signature);
  const [text, type] = parameters[0] === "array" ? ["{0,0.5,0.9,1}", arrayOf(TYPES.float8)] : ["0.3", TYPES.float8];
  const direct = name === "mode" ? [] : [constant(text, type)];
  for (const aggregated of parameters.at(-1) === "any" ? [TYPES.int2, numeric(6, 2), char(6), MOOD] : [TYPES.float8]) {
    const operands = await loadOperands(engines, [aggregated], name);
    for (const descending of [false, true]) {
      const hostSql = `${name}(${direct.map(() => hostLiteral(text, type)).join()})
        WITHIN GROUP (ORDER BY c3 ${descending ? "DESC" : ""}) ${descending ? "FILTER (WHERE c2)" : ""}`;
      const call = {
        column: { id: 100, name, type: await resultTypeOf(engines, hostSql, "FROM operands") },
        fn: builtInFunction(name),
        args: direct,
        distinct: false,
        filter: descending ? reference(operands.flag) : undefined,
        order: [{ column: operands.columns[0], descending, nullsFirst: descending }],
        withinGroup: true,
      };
      expect(await checkCall(engines, operands, call, hostSql, () => false)).toEqual([]);
    }
  }
});
