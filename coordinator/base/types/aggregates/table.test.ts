import { describe, expect, it } from "vitest";
import { parseSignature } from "../functions/definition.ts";
import { compareValues } from "../index.ts";
import { checkAggregate, loadOperands, type Tolerance, type Variant } from "../testing/check-aggregate.ts";
import { areClose, useEngines } from "../testing/engines.ts";
import { typesOfKind } from "../testing/sample-types.ts";
import type { PgType } from "../../plan/type.ts";
import { AGGREGATES } from "./table.ts";

const engines = useEngines();

const DEPENDS_ON_ORDER = /^(string_agg|array_agg|jsonb?_agg|any_value)/;

/** These share their code, which is slow to compile for exact numbers, so they share out its forms and variants. */
const SPREADS = ["var_pop", "var_samp", "variance", "stddev_pop", "stddev_samp", "stddev"];

function shareOf<T>(items: readonly T[], name: string): readonly T[] {
  const turn = SPREADS.indexOf(name);
  return turn < 0 ? items : items.filter((_, at) => at % SPREADS.length === turn % items.length);
}

function tolerance(name: string, [type]: readonly PgType[]): Tolerance {
  // Of equal values, such as 1.5 and 1.50, either may be the least.
  if (name === "min" || name === "max") return (a, b) => a !== null && b !== null && compareValues(type, a, b) === 0;
  if (name.includes("_agg")) return (a, b) => a?.replace(/-0(?=[,\]}])/g, "0") === b?.replace(/-0(?=[,\]}])/g, "0");
  if (type?.kind === "float4" && name === "sum") return (a, b) => areClose(a, b, 1e-6);
  return (a, b) => type?.kind.startsWith("float") && areClose(a, b, 1e-9);
}

describe("gives PostgreSQL's result, at once and in two phases", () => {
  for (const signature of Object.keys(AGGREGATES).filter((signature) => !/^(damson\.|approx_)/.test(signature))) {
    it(signature, async () => {
      const { name, parameters } = parseSignature(signature);
      const variants: Variant[] = DEPENDS_ON_ORDER.test(name) ? ["ordered"] : ["plain", "filter"];
      if (parameters.length === 1 && name !== "any_value") variants.push("distinct");
      const checked = [];
      for (const first of parameters.length > 0 ? shareOf(typesOfKind(parameters[0]), name) : [undefined]) {
        if (/^(min|max)$/.test(name) && /^(bool|uuid|json)/.test(first!.kind)) continue;
        const types = first ? [first, ...parameters.slice(1).map((kind) => typesOfKind(kind)[0])] : [];
        const operands = await loadOperands(engines, types, name);
        for (const variant of shareOf(variants, name)) {
          if (variant === "distinct" && first!.kind === "json") continue;
          checked.push(await checkAggregate(engines, operands, name, variant, tolerance(name, types)));
        }
      }
      expect(checked.flatMap((differences) => differences ?? []).slice(0, 4)).toEqual([]);
      expect(checked.filter(Boolean)).not.toEqual([]);
    });
  }
});
