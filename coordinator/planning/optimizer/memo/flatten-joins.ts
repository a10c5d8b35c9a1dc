import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import type { Relation } from "../../../base/plan/relation.ts";
import { conjunctsOf, isVolatile, type Column, type Scalar } from "../../../base/plan/scalar.ts";

/** Estimating and ordering more inputs than this takes over a second. */
const MAX_JOIN_INPUTS = 128;

/** How the right side of a left, semi, anti or mark join attaches to the inputs that its conditions name. */
export type Attachment = Readonly<{
  type: "left" | "semi" | "anti" | "mark";
  on: readonly Scalar[];
  mark?: Column;
  /** An input of its left side, for conditions that name none. */
  anchor: number;
}>;

/** An input's index, or a join of two trees. */
export type JoinShape = number | readonly [JoinShape, JoinShape];

export type FlatJoins = Readonly<{
  inputs: readonly Readonly<{ relation: Relation; attachment?: Attachment }>[];
  /** Those of inner joins and of filters between joins. Each may be tested wherever its columns are. */
  conditions: readonly Scalar[];
  /** The order that the query wrote. */
  shape: JoinShape;
}>;

/** Whether a relation starts a tree of joins that can be reordered. A volatile condition must stay where it is. */
export function isJoinTree(relation: Relation): boolean {
  switch (relation.kind) {
    case "join":
      return relation.type !== "full" && !relation.on.some(isVolatile);
    case "filter":
      return isJoinTree(relation.inputs[0]) && !relation.conditions.some(isVolatile);
    case "project":
      return relation.computed.length === 0 && isJoinTree(relation.inputs[0]);
    default:
      return false;
  }
}

/**
 * An outer, semi or anti join treats each left row by itself, so it commutes with the inner joins and filters of its
 * left side. Its right side stays one input.
 */
export function flattenJoins(root: Relation): FlatJoins {
  const inputs: { relation: Relation; attachment?: Attachment }[] = [];
  const conditions: Scalar[] = [];
  const visit = (relation: Relation): JoinShape => {
    if (!isJoinTree(relation)) return inputs.push({ relation }) - 1;
    if (relation.kind !== "join") {
      if (relation.kind === "filter") conditions.push(...relation.conditions.flatMap(conjunctsOf));
      return visit(relation.inputs[0]);
    }
    const on = relation.on.flatMap(conjunctsOf);
    const [left, right] = relation.type === "right" ? relation.inputs.toReversed() : relation.inputs;
    if (relation.type === "inner") {
      conditions.push(...on);
      return [visit(left), visit(right)];
    }
    const anchor = inputs.length;
    const type = relation.type === "right" || relation.type === "full" ? "left" : relation.type;
    return [visit(left), inputs.push({ relation: right, attachment: { type, on, mark: relation.mark, anchor } }) - 1];
  };
  const shape = visit(root);
  if (inputs.length > MAX_JOIN_INPUTS) {
    throw new SqlError(SQLSTATE.statementTooComplex, "query joins too many relations to plan", {
      detail: `One join has ${inputs.length} inputs, and the limit is ${MAX_JOIN_INPUTS}.`,
      hint: "Compute some of the joins in a MATERIALIZED common table expression or a temporary table.",
    });
  }
  return { inputs, conditions, shape };
}
