// Joins on conditions that need the host.
import { pg } from "../../../../proto/sql.ts";
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import { isVolatile, type Scalar } from "../../../base/plan/scalar.ts";
import { relianceOf } from "../../../base/host-sql/portability.ts";
import { equalsAsText } from "../../../base/types/index.ts";
import { asBytes } from "./byte-keys.ts";
import { Hoisting } from "./hoisting.ts";
import type { Isolation } from "./isolation.ts";
import { columnsOf, hostPair } from "./operators.ts";
import { relationSql } from "../../../base/host-sql/relation-sql.ts";
import { isAnonymousRow } from "../../../base/host-sql/scalar-sql.ts";

type Join = Extract<Relation, { kind: "join" }>;

export function isolateJoin(
  original: Join,
  isolation: Isolation,
  filter: (input: Relation, conditions: readonly Scalar[]) => Relation,
): Relation {
  const join = { ...original, on: original.on.map(hashable) };
  if (!isolation.obstacle(join.on)) return join;
  const sides = join.inputs.map((input) => ({
    input,
    ids: new Set(outputOf(input).map(({ id }) => id)),
    below: new Hoisting(isolation),
  }));
  const sideOf = (value: Scalar): (typeof sides)[number] | undefined =>
    isVolatile(value) || isAnonymousRow(value.type)
      ? undefined
      : sides.find(({ ids }) => columnsOf([value]).every(({ id }) => ids.has(id)));
  // `f(a.x) = b.y` stays a hash join on the segments, with f computed below it.
  const on = join.on.map((condition) => {
    const own = sideOf(condition);
    if (own) return own.below.ifOnHost(condition);
    if (condition.kind !== "compare" || !isolation.isNative(condition)) return condition;
    if (!condition.args.every((arg) => sideOf(arg))) return condition;
    return { ...condition, args: condition.args.map((arg) => sideOf(arg)?.below.ifOnHost(arg) ?? arg) };
  });
  const hoisted: Join = { ...join, on, inputs: sides.map(({ input, below }) => below.over(input)) };
  const reason = isolation.obstacle(on);
  if (!reason) return hoisted;
  const computable = on.filter((condition) => !isolation.needsHost(condition));
  const hasKey = computable.some(
    (condition) => condition.kind === "compare" && condition.op === "=" && !sideOf(condition),
  );
  if (join.type !== "inner" || !hasKey) return joinOnHost(hoisted, reason);
  return filter(
    { ...hoisted, on: computable },
    on.filter((condition) => !computable.includes(condition)),
  );
}

/** Rows can be redistributed by a key's text. */
function hashable(condition: Scalar): Scalar {
  const isKey =
    condition.kind === "compare" && condition.op === "=" && condition.args.every(({ type }) => equalsAsText(type));
  return isKey ? { ...condition, args: condition.args.map(asBytes) } : condition;
}

/** A side whose unmatched rows are returned must not be on several segments. */
const BROADCASTABLE = { inner: [0, 1], left: [1], semi: [1], anti: [1], mark: [1], right: [0], full: [] };

function joinOnHost(join: Join, reason: string): Relation {
  const sides = join.inputs.map(outputOf);
  return hostPair(join.inputs, relationSql(join, [pg`input`, pg`other`]), sides, outputOf(join), {
    reason,
    volatile: join.on.some(isVolatile),
    reliance: relianceOf(
      join.on,
      [],
      sides.flat().map(({ type }) => type),
    ),
    broadcastable: BROADCASTABLE[join.type],
  });
}
