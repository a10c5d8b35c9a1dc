import type { JoinKey } from "../../../base/plan/physical.ts";
import { compare, FALSE, isVolatile, reference, type Scalar } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { hashAlike } from "../memo/equivalences.ts";
import type { Expression, Group, Hashing } from "../memo/memo.ts";
import type { JoinOperator } from "../memo/operators.ts";
import { DISABLED_COST } from "../cost/cost.ts";
import {
  acceptsPartitioned,
  computedOnce,
  hashed,
  hashingOf,
  ONE_SEGMENT,
  PARTITIONED,
  passDown,
  REPLICATED,
  SINGLETON,
  wholeLocus,
  type Locus,
  type Requirement,
} from "../cost/properties.ts";
import type { OptimizerSettings } from "../settings.ts";
import type { Alternative, ImplementationContext, ImplementationRule } from "./rule.ts";

/** Milliseconds added to a join that gathers both sides though the segments could do it. */
const GATHERED_JOIN_PENALTY = 1000;

function joinAlternative(
  join: JoinOperator,
  requests: readonly Requirement[],
  settings: OptimizerSettings,
  penalty = 0,
): Alternative {
  const operator = settings.enabled("hashjoin") ? join : asNestedLoop(join);
  const isDisabled = operator.keys.length === 0 && !settings.enabled("nljoin");
  return {
    operator,
    requests,
    locate: (loci) => locate(join, loci),
    penalty: penalty + (isDisabled ? DISABLED_COST : 0),
  };
}

/** The engine makes a hash join of any plain equality, so each is wrapped. */
function asNestedLoop(join: JoinOperator): JoinOperator {
  const equalities = join.keys.map(({ left, right, nullsMatch }): Scalar => {
    const equality = compare(nullsMatch ? "notDistinct" : "=", reference(left), reference(right));
    return { kind: "coalesce", type: TYPES.bool, args: [equality, FALSE] };
  });
  return { ...join, keys: [], residual: [...equalities, ...join.residual], buildLeft: false };
}

/** A side that the join pads with NULLs no longer says where its rows are. */
function locate({ type, residual }: JoinOperator, [left, right]: readonly Locus[]): Locus {
  if (left.kind !== "partitioned" && right.kind !== "partitioned") {
    const whole = wholeLocus([left, right]);
    return residual.some(isVolatile) ? computedOnce(whole) : whole;
  }
  if (left.kind !== "partitioned") return right;
  if (right.kind !== "partitioned") return left;
  if (type === "full") return { kind: "partitioned", share: Math.max(left.share, right.share) };
  if (type === "right") return right;
  return type === "inner" && !left.home && right.home ? { ...left, home: right.home } : left;
}

export const colocateJoin: ImplementationRule<"join"> = {
  name: "ColocateJoin",
  description: "Joins inputs that are hashed alike on some of the keys, redistributing those that are not.",
  matches: ["join"],
  level: "basic",
  apply(expression, group, required, context) {
    if (!acceptsPartitioned(required)) return [];
    const wanted = hashingOf(required);
    const options = wanted
      ? [matchKeys(expression.operator.keys, wanted, group, "either")]
      : keyOptions(expression, context);
    return options
      .filter((option) => option !== undefined)
      .map(({ keys, segments }) => {
        const sides = [keys.map((key) => key.left), keys.map((key) => key.right)];
        const requests = sides.map((side) => hashed({ keys: side, segments }));
        return joinAlternative(expression.operator, requests, context.settings);
      });
  },
};

type KeyOption = Readonly<{ keys: readonly JoinKey[]; segments: number }>;

/** The join keys that stand for a hashing of `group`, in its order. */
function matchKeys(
  keys: readonly JoinKey[],
  hashing: Hashing | undefined,
  { equivalences }: Group,
  side: "left" | "right" | "either",
): KeyOption | undefined {
  const matched = hashing?.keys.map((column) =>
    keys.find(
      (key) =>
        ((side !== "right" && equivalences.same(key.left, column)) ||
          (side !== "left" && equivalences.same(key.right, column))) &&
        hashAlike(key.left, key.right),
    ),
  );
  return hashing && matched?.every((key) => key !== undefined)
    ? { keys: matched, segments: hashing.segments }
    : undefined;
}

const knownOptions = new WeakMap<Expression, readonly KeyOption[]>();

/** The ways that either input may be hashed already, and all the keys. */
function keyOptions(expression: Expression<JoinOperator>, context: ImplementationContext): readonly KeyOption[] {
  const known = knownOptions.get(expression);
  if (known) return known;
  const keys = expression.operator.keys.filter((key) => hashAlike(key.left, key.right));
  const found = expression.inputs.flatMap((input, index) =>
    [hashingOf(context.naturalLocus(input)), ...input.hashings].map((hashing) =>
      matchKeys(keys, hashing, input, index === 0 ? "left" : "right"),
    ),
  );
  const options = new Map<string, KeyOption>();
  for (const option of keys.length === 0 ? [] : [...found, { keys, segments: context.memo.segments }]) {
    if (option) options.set(`${option.keys.map((key) => keys.indexOf(key)).join()}/${option.segments}`, option);
  }
  knownOptions.set(expression, [...options.values()]);
  return [...options.values()];
}

/**
 * One side may be on every segment only if the join never returns a row of it for lacking a partner, nor once for
 * having any: each segment would decide that for itself.
 */
export const replicateJoinInput: ImplementationRule<"join"> = {
  name: "ReplicateJoinInput",
  description: "Joins a partitioned input with one that is replicated, or is broadcast.",
  matches: ["join"],
  level: "basic",
  apply({ operator, inputs: [left, right] }, group, required, { settings }) {
    if (!acceptsPartitioned(required)) return [];
    const spread = (input: Group): Requirement | undefined =>
      required.kind === "any" ? PARTITIONED : passDown(required, group, input);
    const { type } = operator;
    const keptLeft = type !== "right" && type !== "full" && spread(left);
    const keptRight = (type === "inner" || type === "right") && spread(right);
    return [
      ...(keptLeft ? [joinAlternative(operator, [keptLeft, REPLICATED], settings)] : []),
      ...(keptRight ? [joinAlternative(operator, [REPLICATED, keptRight], settings)] : []),
    ];
  },
};

export const joinInOnePlace: ImplementationRule<"join"> = {
  name: "JoinInOnePlace",
  description: "Joins whole inputs: replicated ones on each segment, and any others on the coordinator.",
  matches: ["join"],
  level: "required",
  apply({ operator, inputs }, _group, required, { settings, naturalLocus }) {
    const wants = (kind: Requirement["kind"]): boolean => required.kind === "any" || required.kind === kind;
    const kinds = inputs.map((input) => naturalLocus(input).kind);
    const isSpread = kinds.includes("partitioned");
    const alternatives: Alternative[] = [];
    if (required.kind === "replicated" || (required.kind === "any" && kinds.includes("replicated") && !isSpread)) {
      alternatives.push(joinAlternative(operator, [REPLICATED, REPLICATED], settings));
    }
    if (wants("oneSegment") && !isSpread)
      alternatives.push(joinAlternative(operator, [ONE_SEGMENT, ONE_SEGMENT], settings));
    if (wants("singleton")) {
      const penalty = isSpread && !kinds.includes("singleton") ? GATHERED_JOIN_PENALTY : 0;
      alternatives.push(joinAlternative(operator, [SINGLETON, SINGLETON], settings, penalty));
    }
    return alternatives;
  },
};
