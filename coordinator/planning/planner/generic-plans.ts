// A lookup has the same plan whichever key it seeks. So the optimizer is not told the key, and one plan serves them all.
import type { Plan } from "../../base/plan/physical.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import { conjunctsOf, someScalar, type Scalar } from "../../base/plan/scalar.ts";
import { NO_DECLINING_SETTING, segmentsCompute, type Settings } from "../../base/types/index.ts";
import { childrenOf, mapInputs, withInputs } from "../optimizer/normalize/traverse.ts";

/** Holds no expressions, and may be large. */
const OPAQUE_FIELDS = new Set(["table", "type", "column", "columns", "output", "estimate", "distribution", "foreign"]);

/** For a chain of operators over one table, puts parameters for the constants that its key columns must equal. */
export function withoutKeys(query: Query, settings: Settings): Readonly<{ generic: Query; keys: readonly Scalar[] }> {
  const keys: Scalar[] = [];
  const visit = (relation: Relation): Relation => {
    const [input] = relation.inputs;
    if (childrenOf(relation).length !== 1 || !input) return relation;
    if (relation.kind !== "filter" || input.kind !== "scan") return mapInputs(relation, visit);
    const { placement, uniqueKeys, partitioning } = input.table;
    // The keys choose the partitions, and only the segments can be given a parameter's value later.
    const needsHost = (part: Scalar): boolean => !segmentsCompute(part, { ...settings, [NO_DECLINING_SETTING]: "on" });
    if (partitioning || relation.conditions.some((condition) => someScalar(condition, needsHost))) return relation;
    const attnums = new Set([...uniqueKeys.flat(), ...(placement.kind === "hashed" ? placement.attnums : [])]);
    const isKey = (operand: Scalar): boolean =>
      operand.kind === "column" &&
      input.columns.some(({ column, attnum }) => column.id === operand.column.id && attnums.has(attnum));
    const conditions = relation.conditions.flatMap(conjunctsOf).map((condition): Scalar => {
      const [key, value] = condition.args;
      if (condition.kind !== "compare" || condition.op !== "=" || !isKey(key)) return condition;
      if (value.kind !== "constant" || value.value === null) return condition;
      return {
        ...condition,
        args: [key, { kind: "parameter", index: keys.push(value) - 1, type: value.type, args: [] }],
      };
    });
    return withInputs({ ...relation, conditions }, relation.inputs);
  };
  const root = visit(query.root);
  return { generic: keys.length > 0 ? { ...query, root } : query, keys };
}

export function withKeys(plan: Plan, keys: readonly Scalar[]): Plan {
  const bind = (part: unknown): unknown => {
    if (typeof part !== "object" || part === null) return part;
    if ("kind" in part && part.kind === "parameter") return keys[(part as Scalar & { index: number }).index];
    let copy: object | undefined;
    for (const [name, value] of Object.entries(part)) {
      const bound = OPAQUE_FIELDS.has(name) ? value : bind(value);
      if (bound !== value) Object.assign((copy ??= Array.isArray(part) ? [...part] : { ...part }), { [name]: bound });
    }
    return copy ?? part;
  };
  return keys.length > 0 ? (bind(plan) as Plan) : plan;
}
