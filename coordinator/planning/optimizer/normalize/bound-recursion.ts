import type { Relation } from "../../../base/plan/relation.ts";
import { mapInputs, someRelation } from "./traverse.ts";

/**
 * A recursion may be endless, and rely on the LIMIT above it. A step that holds another recursion must then stop too:
 * once it has given as many rows as the limit takes, no later step is needed.
 */
export function boundRecursion(original: Relation): Relation {
  const relation = mapInputs(original, boundRecursion);
  if (relation.kind !== "limit" || relation.order.length > 0 || relation.count === undefined) return relation;
  const count = relation.count + relation.offset;
  const limited = (input: Relation): Relation =>
    someRelation(input, ({ kind }) => kind === "recursiveUnion")
      ? { kind: "limit", phase: "single", order: [], count, offset: 0, inputs: [bound(input)] }
      : input;
  const bound = (part: Relation): Relation => {
    if (part.kind === "project") return mapInputs(part, bound);
    if (part.kind !== "recursiveUnion") return part;
    return { ...part, rowsWanted: count, inputs: part.all ? part.inputs.map(limited) : part.inputs };
  };
  return mapInputs(relation, bound);
}
