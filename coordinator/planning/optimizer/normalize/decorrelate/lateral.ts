// Turns a join whose right input names columns of the left into plain joins.
import { outputOf, type JoinType, type Relation } from "../../../../base/plan/relation.ts";
import {
  and,
  compare,
  conjunctsOf,
  constant,
  FALSE,
  isVolatile,
  not,
  reference,
  type AggregateCall,
  type Column,
  type Scalar,
} from "../../../../base/plan/scalar.ts";
import { splitConditions, type Equality } from "../../memo/make-join.ts";
import {
  bigint,
  caseOf,
  coalesce,
  extend,
  filter,
  isTrue,
  join,
  type RelationOf,
} from "../../../../base/plan/build.ts";
import { mayFail, mayFailOrOverflow, mentions, partition, substitute, valuesById } from "../expressions.ts";
import { hasEffects, hasExactlyOneRow, hasGrandTotal, isRisky, isScalarAggregate } from "../properties.ts";
import type { Context } from "../rules.ts";
import { dependsOn, outputIds, ownScalars } from "../traverse.ts";
import type { Unnested } from "./correlation.ts";
import { unnestByDomain } from "./domain.ts";
import { gate } from "./protect.ts";
import { pullUp } from "./pull-up.ts";
import { asWindow } from "./to-window.ts";

/** Neither input nor `on` holds a subquery. The result may have more columns than the join. */
export type LateralJoin = Readonly<{
  type: JoinType;
  left: Relation;
  right: Relation;
  on: readonly Scalar[];
  mark?: Column;
  /** For a left row that fails these conditions, any columns may be added. */
  guard?: readonly Scalar[];
  /** The right input must not run, even in part, unless some left row meets the guard. */
  isLazy?: boolean;
  /** The right input runs for each left row, even if it names none of its columns. */
  isPerRow?: boolean;
}>;

export function lateralJoin(lateral: LateralJoin, context: Context): Relation {
  const { type, left, right, on, mark } = lateral;
  const testsExistence = type === "semi" || type === "anti" || type === "mark";
  const simpler = testsExistence ? peelForExistence(lateral) : undefined;
  if (simpler) return lateralJoin(simpler, context);
  if (!lateral.isPerRow && !dependsOn(right, outputIds(left))) {
    if (!lateral.isLazy || !isRisky(right)) return join(type, left, right, guarded(on, right, lateral), { mark });
    if (hasEffects(right)) return unnest(lateral, context);
  }

  if (hasExactlyOneRow(right) && (testsExistence || (type === "left" && on.length === 0))) {
    const joined = lateralJoin({ ...lateral, type: "inner", on: [], mark: undefined }, context);
    if (mark) return extend(joined, [{ column: mark, value: isTrue(and(on)) }]);
    return filter(joined, type === "anti" ? [not(isTrue(and(on)))] : on);
  }
  const lifted = type === "inner" ? liftOverJoin(lateral, context) : undefined;
  if (lifted) return filter(lifted, on);
  return unnest(lateral, context);
}

/** Keeps conditions that may fail from the left rows that the guard excludes. */
function guarded(conditions: readonly Scalar[], right: Relation, { guard = [] }: LateralJoin): readonly Scalar[] {
  if (guard.length === 0) return conditions;
  const keysIn = (tests: readonly Scalar[]): Equality[] =>
    splitConditions(tests, (id) => outputIds(right).has(id)).equalities;
  const hasSafeKey = keysIn(conditions.filter((test) => !mayFailOrOverflow(test))).length > 0;
  return conditions.map((test) => {
    if (!mayFailOrOverflow(test)) return test;
    const [key] = hasSafeKey ? [] : keysIn([test]);
    if (!key || key.nullsMatch || mayFail(key.right)) return caseOf(and(guard), test, FALSE);
    // Guarding the operand alone leaves an equality to hash on.
    return compare("=", caseOf(and(guard), key.left, constant(null, key.left.type)), key.right);
  });
}

function unnest(lateral: LateralJoin, context: Context, sparse?: Relation): Relation {
  const { type, left, right, on, mark, guard = [], isLazy, isPerRow } = lateral;
  const isOnce = !isPerRow && !dependsOn(right, outputIds(left));
  const pulled = isOnce || hasEffects(right) ? undefined : pullUp(right, outputIds(left), context.ids, sparse);
  const mustWait =
    isLazy && (!dependsOn(right, outputIds(left)) || guard.length > 0) && isRisky(pulled?.relation ?? right);
  const byDomain = (): Unnested => {
    const gated = mustWait ? gate(left, right, context.ids) : { left, right };
    return unnestByDomain(gated.left, gated.right, context, { guard, sparse: sparse && gated.right, isOnce, isPerRow });
  };
  const unnested: Unnested =
    pulled && !mustWait && context.fire("PullUpCorrelation")
      ? { left, right: pulled.relation, on: pulled.conditions, enclose: (joined) => joined }
      : byDomain();
  const conditions = guarded([...unnested.on, ...on], unnested.right, lateral);
  // The domain has no row for a left row that the guard excludes.
  const keeping = type === "inner" && guard.length > 0 ? "left" : type;
  return unnested.enclose(join(keeping, unnested.left, unnested.right, conditions, { mark }));
}

/** Takes off the right input's top operator, if whether a row matches can be told without it. */
function peelForExistence(lateral: LateralJoin): LateralJoin | undefined {
  const { left, right, on } = lateral;
  const [input] = right.inputs;
  const isCorrelated = dependsOn(right, outputIds(left));
  switch (right.kind) {
    case "filter": {
      const conditions = right.conditions.flatMap(conjunctsOf);
      const [moved, kept] = partition(conditions, (condition) => mentions(condition, outputIds(left)));
      if (!isCorrelated || kept.some(isVolatile)) return undefined;
      return { ...lateral, right: input, on: [...kept, ...moved, ...on] };
    }
    case "project": {
      const isUsed = ({ column }: { column: Column }): boolean =>
        on.some((test) => mentions(test, new Set([column.id])));
      const used = right.computed.filter(isUsed);
      if (used.length > 0 && (!isCorrelated || used.some(({ value }) => isVolatile(value)))) return undefined;
      return { ...lateral, right: input, on: on.map((condition) => substitute(condition, valuesById(used))) };
    }
    case "limit": {
      const isMoot = right.offset === 0 && right.count !== 0 && !on.some((test) => mentions(test, outputIds(right)));
      return isCorrelated && isMoot ? { ...lateral, right: input } : undefined;
    }
    case "aggregate": {
      const isDistinct = right.calls.length === 0 && !right.sets && !right.groupings?.length && !hasGrandTotal(right);
      return isCorrelated && isDistinct ? { ...lateral, right: input } : undefined;
    }
    default:
      return undefined;
  }
}

/** Under an inner join, an operator that treats each row by itself may as well run after the join. */
function liftOverJoin(lateral: LateralJoin, context: Context): Relation | undefined {
  const { left, right } = lateral;
  if (right.kind === "values" && right.rows.length === 1) {
    return extend(
      left,
      right.columns.map((column, at) => ({ column, value: right.rows[0][at] })),
    );
  }
  if (isScalarAggregate(right)) return asWindow(left, right, context) ?? joinScalarAggregate(lateral, right, context);
  const isRowByRow =
    ["project", "filter", "expand"].includes(right.kind) ||
    (right.kind === "host" && (right.mode === "perRow" || right.mode === "lateral"));
  // Volatile work below must still run once for each left row.
  if (!isRowByRow || hasEffects(right.inputs[0])) return undefined;
  // Such a call is made on the coordinator, which then needs only the distinct arguments.
  if (right.kind === "host" && right.routine && !right.volatile) return undefined;
  if (lateral.guard?.length && (right.kind === "host" || ownScalars(right).some(mayFailOrOverflow))) return undefined;
  const joined = lateralJoin({ ...lateral, right: right.inputs[0], on: [] }, context);
  return right.kind === "project"
    ? { ...right, keep: outputOf(joined), inputs: [joined] }
    : { ...right, inputs: [joined] };
}

const COUNTS = new Set(["count", "regr_count"]);
const HYPOTHETICAL = new Set(["rank", "dense_rank", "percent_rank", "cume_dist"]);

/** Groups by the correlation and left-joins. A left row with no group gets NULLs, which for a count must be 0. */
function joinScalarAggregate(
  lateral: LateralJoin,
  right: RelationOf<"aggregate">,
  context: Context,
): Relation | undefined {
  const isKnownWhenEmpty = ({ fn }: AggregateCall): boolean => fn.schema === "pg_catalog" && !HYPOTHETICAL.has(fn.name);
  const outerJoin: LateralJoin = { ...lateral, type: "left", on: [] };
  if (!right.calls.every(isKnownWhenEmpty)) return unnest(outerJoin, context);
  const calls = right.calls.map((call) =>
    COUNTS.has(call.fn.name) ? { ...call, column: context.ids.column(call.column.name, call.column.type) } : call,
  );
  const counts = right.calls.flatMap(({ column }, at) =>
    column === calls[at].column ? [] : [{ column, value: coalesce(reference(calls[at].column), bigint(0)) }],
  );
  const sparse = { ...right, calls };
  return extend(unnest({ ...outerJoin, right: sparse }, context, sparse), counts);
}
