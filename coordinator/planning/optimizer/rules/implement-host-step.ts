import { usableHashings, type Group } from "../memo/memo.ts";
import type { OperatorOf } from "../memo/operators.ts";
import {
  acceptsPartitioned,
  ANY,
  computedOnce,
  PARTITIONED,
  passDown,
  REPLICATED,
  SINGLETON,
  type Locus,
  type Requirement,
} from "../cost/properties.ts";
import { together } from "./implement-groups.ts";
import type { Alternative, ImplementationContext, ImplementationRule } from "./rule.ts";

type HostStep = OperatorOf<"host">;

/** Fewer rows that the coordinator has already are not worth sending to the segments. */
const LEAST_SPREAD_ROWS = 1000;

export const implementHostStep: ImplementationRule<"host"> = {
  name: "ImplementHostStep",
  description: "Runs PostgreSQL's own code on the segments' evaluators, or else on the coordinator.",
  matches: ["host"],
  level: "required",
  apply({ operator, inputs }, group, required, context) {
    const gathered: Alternative = { operator, requests: inputs.map(() => SINGLETON), locate: () => SINGLETON };
    const isOnSegments = (input: Group): boolean =>
      !["singleton", "anywhere"].includes(context.naturalLocus(input).kind);
    // Ranking moves only distinct values, so its rows stay where they are even if the coordinator must rank them.
    const mayLeave = operator.mode === "ranks" || (operator.portability && !operator.portability.bound);
    if (!mayLeave || !inputs.some((input) => isOnSegments(input) || input.estimate.rows >= LEAST_SPREAD_ROWS)) {
      return [gathered];
    }
    const spread = requestsOf(operator, inputs, group, required, context).map((requests): Alternative => ({
      operator,
      requests,
      locate: (loci) => locate(operator, inputs[0], loci),
    }));
    // The cost model knows nothing of what a function costs, so a step that can be divided is never gathered for it.
    const isDivisible = inputs.some(isOnSegments) && requestsOf(operator, inputs, group, ANY, context).length > 0;
    return isDivisible ? spread : [...spread, gathered];
  },
};

function requestsOf(
  step: HostStep,
  [input, other]: readonly Group[],
  group: Group,
  required: Requirement,
  context: ImplementationContext,
): Requirement[][] {
  if (required.kind === "singleton") return [];
  if (other) {
    const sides = acceptsPartitioned(required) ? (step.broadcastable ?? []) : [];
    return sides.map((side) => [PARTITIONED, PARTITIONED].with(side, REPLICATED));
  }
  if (step.together) {
    return together(input, step.together, required, context).flatMap((request) =>
      request.kind === "singleton" ? [] : [[request]],
    );
  }
  const isElsewhere = ["singleton", "anywhere"].includes(context.naturalLocus(input).kind);
  if (isElsewhere && required.kind === "any") return [[{ kind: "even" }]];
  const request = step.mode === "whole" ? ANY : passDown(required, group, input);
  return request ? [[request]] : [];
}

function locate(step: HostStep, input: Group, loci: readonly Locus[]): Locus {
  const locus = loci.find(({ kind }) => kind === "partitioned") ?? loci[0];
  if (locus.kind === "anywhere") return SINGLETON;
  if (locus.kind !== "partitioned") {
    return step.volatile || step.mode === "across" || step.mode === "whole" ? computedOnce(locus) : locus;
  }
  if (step.mode !== "whole") return locus;
  const [hashing] = usableHashings([locus.hashing], input.equivalences, step.together ?? []);
  return { kind: "partitioned", hashing, share: locus.share };
}
