// Operators that treat each row by itself, or only arrange other operators.
import { isVolatile } from "../../../base/plan/scalar.ts";
import { hashAlike } from "../memo/equivalences.ts";
import { hashingThroughUnion, usableHashings, type Group, type Hashing } from "../memo/memo.ts";
import { scalarsOf, type OperatorOf } from "../memo/operators.ts";
import {
  acceptsPartitioned,
  ANY,
  computedOnce,
  hashed,
  hashingOf,
  PARTITIONED,
  passDown,
  REPLICATED,
  shareOf,
  SINGLETON,
  wholeLocus,
  type Locus,
  type Requirement,
} from "../cost/properties.ts";
import { hashedPlaces } from "../normalize/spread-recursions.ts";
import { definitionLocus } from "./implement-sources.ts";
import type { Alternative, ImplementationContext, ImplementationRule } from "./rule.ts";

export const implementRowOperator: ImplementationRule<"filter" | "project" | "expand" | "assert" | "securityBarrier"> =
  {
    name: "ImplementRowOperator",
    description: "Filters, projects, expands or checks rows where they are.",
    matches: ["filter", "project", "expand", "assert", "securityBarrier"],
    level: "required",
    apply({ operator, inputs: [input] }, group, required) {
      // One row may expand into a whole table, so rows are spread after that and not before.
      if (operator.kind === "expand" && required.kind === "even") return [];
      const volatile = scalarsOf(operator).some(isVolatile);
      const locate = ([locus]: readonly Locus[]): Locus => (volatile ? computedOnce(locus) : locus);
      const request = passDown(required, group, input);
      return request ? [{ operator, requests: [request], locate }] : [];
    },
  };

export const implementRecursion: ImplementationRule<"recursiveUnion"> = {
  name: "ImplementOnCoordinator",
  description: "Runs a recursive union on the coordinator, unless it has been spread over the segments.",
  matches: ["recursiveUnion"],
  level: "required",
  apply({ operator, inputs }, _group, _required, context) {
    if (operator.isSpread) return [spreadRecursion(operator, context)];
    return [{ operator, requests: inputs.map(() => SINGLETON), locate: () => SINGLETON }];
  },
};

function spreadRecursion(operator: OperatorOf<"recursiveUnion">, { memo, costs }: ImplementationContext): Alternative {
  const places = hashedPlaces(operator);
  const requests = operator.inputColumns.map((own) =>
    operator.all ? PARTITIONED : hashed({ keys: places.map((at) => own[at]), segments: memo.segments }),
  );
  return { operator, requests, locate: () => ({ kind: "partitioned", share: 1 / costs.segments }) };
}

export const implementSequence: ImplementationRule<"with" | "sequence"> = {
  name: "ImplementSequence",
  description: "Runs shared definitions and writes in their own places, before the rows that are returned.",
  matches: ["with", "sequence"],
  level: "required",
  apply({ operator, inputs }, _group, required, context) {
    const request = (input: Group): Requirement =>
      !input.isWrite && definitionLocus(input, context).kind === "singleton" ? SINGLETON : ANY;
    const requests = [...inputs.slice(0, -1).map(request), required];
    return [{ operator, requests, locate: (loci) => loci[loci.length - 1], order: "ofLastInput" }];
  },
};

export const implementUnionAll: ImplementationRule<"unionAll"> = {
  name: "ImplementUnionAll",
  description: "Appends inputs that are all partitioned, all replicated or all in one place.",
  matches: ["unionAll"],
  level: "required",
  apply({ operator, inputs }, group, required, context) {
    const whole = (request: Requirement): Alternative => ({
      operator,
      requests: inputs.map(() => request),
      locate: wholeLocus,
    });
    if (required.kind === "writer") return [];
    if (!acceptsPartitioned(required)) return [whole({ kind: required.kind } as Requirement)];

    const hashing = hashingOf(required);
    const sources = hashing && hashedInputs(operator, hashing);
    const spread = required.kind === "even" ? { kind: required.kind } : PARTITIONED;
    const partitioned: Alternative = {
      operator,
      requests: sources?.map(hashed) ?? inputs.map(() => spread),
      locate: (loci) => partitionedUnion(operator, group, inputs, loci),
    };
    return required.kind === "any" ? [partitioned, ...wholePlaces(inputs, context).map(whole)] : [partitioned];
  },
};

/** Gathering is offered only when no input is spread over the segments, or when one may not leave the coordinator. */
function wholePlaces(inputs: readonly Group[], context: ImplementationContext): Requirement[] {
  const kinds = inputs.map((input) => context.naturalLocus(input).kind);
  if (inputs.some((input) => input.workTables.length > 0)) return [SINGLETON];
  return kinds.includes("partitioned") ? [] : [REPLICATED, { kind: "oneSegment" }, SINGLETON];
}

function hashedInputs({ columns, inputColumns }: OperatorOf<"unionAll">, hashing: Hashing): Hashing[] | undefined {
  const positions = hashing.keys.map((key) => columns.findIndex(({ id }) => id === key.id));
  const sources = inputColumns.map((own) => ({ keys: positions.map((at) => own[at]), segments: hashing.segments }));
  return sources.every(({ keys }) => keys.every((key, at) => hashAlike(key, hashing.keys[at]))) ? sources : undefined;
}

function partitionedUnion(
  union: OperatorOf<"unionAll">,
  group: Group,
  inputs: readonly Group[],
  loci: readonly Locus[],
): Locus {
  const hashings = loci.map((locus, index) => {
    const hashing = hashingOf(locus);
    const own = hashing && hashingThroughUnion(union, index, inputs[index], hashing);
    return own?.keys.every((key, at) => hashing && hashAlike(key, hashing.keys[at])) ? own : undefined;
  });
  const distinct = hashings.includes(undefined) ? [] : usableHashings(hashings, group.equivalences, union.columns);
  const busiest = loci.reduce((sum, locus, index) => sum + shareOf(locus) * inputs[index].estimate.rows, 0);
  const share = Math.min(1, busiest / group.estimate.rows);
  return { kind: "partitioned", hashing: distinct.length === 1 ? distinct[0] : undefined, share };
}
