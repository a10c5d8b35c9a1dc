import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import { isVolatile, type ColumnId, type Computed, type Scalar } from "../../../base/plan/scalar.ts";
import { idsOf } from "../memo/operators.ts";
import { extend } from "../../../base/plan/build.ts";
import { mapChildren } from "./copy.ts";
import { mayFail, partition, yieldsNull } from "./expressions.ts";
import { hasEffects, isRisky } from "./properties.ts";
import { freeColumns, namedBy, outputIds, subqueriesIn } from "./traverse.ts";

type Test = (value: Scalar) => boolean;

/** `later` is to be computed over `relation`, one list after the other. */
type Peeled = Readonly<{ relation: Relation; later: readonly (readonly Computed[])[] }>;

/**
 * PostgreSQL merges a plain subquery or view into the query around it, so its select list is computed only for the rows
 * that the joins keep.
 *
 *   Join kind                       Project val::int
 *     Project val::int       =>       Join kind
 *       cells                           cells
 *     numeric_kinds                     numeric_kinds
 */
export function deferFailing(root: Relation): Relation {
  return defer(root, mayFail);
}

/** The same for subqueries, while they still are expressions. PostgreSQL also runs those only for the rows of a LIMIT. */
export function deferFailingSubqueries(root: Relation): Relation {
  const isLate: Test = (value) => subqueriesIn(value).some(isRisky);
  return pastLimits(defer(root, isLate), isLate);
}

function pastLimits(original: Relation, isLate: Test): Relation {
  const relation = mapChildren(original, (child) => pastLimits(child, isLate));
  if (relation.kind !== "limit" || relation.count === undefined) return relation;
  const keys = idsOf(relation.order.map(({ column }) => column));
  const { relation: input, later } = peel(relation.inputs[0], keys, false, isLate);
  return later.length === 0 ? relation : later.reduce<Relation>(extend, { ...relation, inputs: [input] });
}

function defer(original: Relation, isLate: Test): Relation {
  const relation = mapChildren(original, (child) => defer(child, isLate));
  if (relation.kind !== "join" || relation.type === "full") return relation;
  const { type, inputs, on } = relation;
  const needed = new Set([...namedBy(on), ...(relation.lateral ? freeColumns(inputs[1]).keys() : [])]);
  const peeled = inputs.map((input, side): Peeled => {
    const isPadded = type === (side === 0 ? "right" : "left");
    const isReturned = side === 0 || type === "inner" || type === "left" || type === "right";
    return isReturned && isMerged(input) ? peel(input, needed, isPadded, isLate) : { relation: input, later: [] };
  });
  const joined: Relation = { ...relation, inputs: peeled.map((side) => side.relation) };
  const later = peeled.flatMap((side) => side.later);
  return later.length === 0 ? relation : later.reduce(extend, joined);
}

/** Over groups, windows, limits and unions, PostgreSQL too computes the select list first. */
function isMerged(relation: Relation): boolean {
  if (relation.kind === "project" || relation.kind === "filter") return isMerged(relation.inputs[0]);
  return ["scan", "foreignScan", "host", "join"].includes(relation.kind);
}

function peel(relation: Relation, needed: ReadonlySet<ColumnId>, isPadded: boolean, isLate: Test): Peeled {
  if (relation.kind !== "project") return { relation, later: [] };
  const [input] = relation.inputs;
  const [free, bound] = partition(
    relation.computed,
    ({ column, value }) =>
      !needed.has(column.id) &&
      !isVolatile(value) &&
      !subqueriesIn(value).some(hasEffects) &&
      (!isPadded || yieldsNull(value, outputIds(input))),
  );
  const below = peel(input, new Set([...needed, ...namedBy(bound.map(({ value }) => value))]), isPadded, isLate);
  const deferred = idsOf(below.later.flat().map(({ column }) => column));
  const [late, early] = partition(
    free,
    ({ value }) => isLate(value) || namedBy([value]).some((id) => deferred.has(id)),
  );
  if (late.length + deferred.size === 0) return { relation, later: [] };
  return {
    relation: { ...relation, keep: outputOf(below.relation), computed: [...bound, ...early], inputs: [below.relation] },
    later: [...below.later, late],
  };
}
