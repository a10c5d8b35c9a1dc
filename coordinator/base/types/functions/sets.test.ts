import { duck } from "../../../../proto/sql.ts";
import fc from "fast-check";
import { expect, it } from "vitest";
import { builtInFunction, constant, type Scalar } from "../../plan/scalar.ts";
import { canonicalText, compileSetReturning, segmentsCompute } from "../index.ts";
import { resultTypeOf } from "../testing/check-expression.ts";
import { hostLiteral, useEngines } from "../testing/engines.ts";
import { operandLists } from "../testing/function-cases.ts";
import { sample } from "../testing/sample-values.ts";
import { parseSignature } from "./definition.ts";
import { SET_FUNCTIONS } from "./sets.ts";

const engines = useEngines();
const CALLS = 12;

it.each(Object.keys(SET_FUNCTIONS))("%s gives PostgreSQL's rows", async (signature) => {
  const { name } = parseSignature(signature);
  let checked = 0;
  for (const operands of operandLists(signature).filter((list) =>
    list.every((operand) => operand.constant === undefined),
  )) {
    const columns = [];
    for (const [index, { type, values }] of operands.entries()) {
      columns.push(await sample(engines, type, CALLS, signature + index, values && fc.constantFrom(...values)));
    }
    for (let row = 0; row < CALLS; row++) {
      const texts = columns.map((column) => column[row]);
      const hostSql = `${name}(${operands.map(({ type }, index) => hostLiteral(texts[index], type)).join()})`;
      const args = operands.map(({ type }, index) => constant(texts[index], type));
      const scalar: Scalar = {
        kind: "call",
        fn: builtInFunction(name),
        args,
        type: await resultTypeOf(engines, hostSql),
      };
      if (!segmentsCompute(scalar)) continue;
      const { list, element } = compileSetReturning(scalar, { column: () => expect.unreachable(), settings: {} });
      const [expected] = await engines.expected(
        `(SELECT coalesce(json_agg(printed(item)), '[]') FROM (SELECT ${hostSql} AS item))`,
        [[]],
      );
      const actual = await engines.outcomes(
        `SELECT ${canonicalText(element(duck`item`)).text} FROM (SELECT unnest(${list.text}) AS item)`,
      );
      expect(actual, hostSql).toEqual(expected!.startsWith("ERROR") ? { error: expected } : JSON.parse(expected!));
      checked++;
    }
  }
  expect(checked).toBeGreaterThan(2);
});
