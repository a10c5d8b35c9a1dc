// Decides, for each condition at or above a join, on which side of it or where in it the condition goes.
import { outputOf, type JoinType, type Relation } from "../../../base/plan/relation.ts";
import { isVolatile, type Scalar } from "../../../base/plan/scalar.ts";
import { filter, join, padWithNulls, type RelationOf } from "../../../base/plan/build.ts";
import { impliedFor } from "./disjunctions.ts";
import { distinctScalars, keyOf, mayFail, mentions, mentionsOnly, partition, rejectsNulls } from "./expressions.ts";
import { notNullColumns } from "./properties.ts";
import type { Context } from "./rules.ts";
import { inferFor, knownConditions } from "./transitive.ts";
import { outputIds } from "./traverse.ts";

export type Pending = Readonly<{
  /** To be tested here or below. None is volatile. */
  conditions: readonly Scalar[];
  /** Tested further up, where a row that fails them is as good as absent. */
  later: readonly Scalar[];
}>;

type Pusher = Readonly<{ context: Context; infer: boolean; push(relation: Relation, pending: Pending): Relation }>;

export function pushIntoJoin(original: RelationOf<"join">, pending: Pending, pusher: Pusher): Relation {
  const { context, infer, push } = pusher;
  const relation = strengthen(original, [...pending.conditions, ...pending.later], context);
  const anti = asAntiJoin(relation, pending.conditions, context);
  if (anti) return push(anti.relation, { conditions: anti.conditions, later: [] });

  const { type, inputs } = relation;
  const ids = inputs.map(outputIds);
  const fits = (side: number) => (condition: Scalar) => !isVolatile(condition) && mentionsOnly(condition, ids[side]);
  const [entering, fromAbove] = partition(pending.conditions, () => type === "inner");
  const [aboveLeft, above] = partition(fromAbove, (condition) => type !== "full" && fits(0)(condition));
  const dropsUnmatchedLeft = type === "inner" || type === "semi";
  const mayMove = (condition: Scalar, side: number): boolean =>
    fits(side)(condition) && (entering.includes(condition) || context.fire("PushDownFilter"));
  const all = distinctScalars([...relation.on, ...entering]);
  const [onLeft, rest] = partition(all, (condition) => dropsUnmatchedLeft && mayMove(condition, 0));
  // What may fail and names no right column would be tested though no left row asks for it.
  const [onRight, on] = partition(
    rest,
    (condition) => type !== "full" && (mentions(condition, ids[1]) || !mayFail(condition)) && mayMove(condition, 1),
  );

  // For each side, the conditions that a row of it must meet, with some partner, in order to matter.
  const binding = [type === "full" ? [] : dropsUnmatchedLeft ? [...on, ...above] : above, type === "full" ? [] : on];
  const direct = [[...aboveLeft, ...onLeft], onRight];
  const pushed = inputs.map((input, side) => {
    const isOpen = side === 0 ? dropsUnmatchedLeft : type !== "full";
    const derived = infer
      ? derive(
          input,
          binding[side],
          isOpen ? [...on, ...direct.flat(), ...inputs.flatMap(knownConditions)] : [],
          context,
        )
      : [];
    const seesLater = type === "inner" || (side === 0 && type !== "full");
    const later = [...binding[side], ...(seesLater ? pending.later : [])].filter((test) => mentions(test, ids[side]));
    return push(input, { conditions: distinctScalars([...direct[side], ...derived]), later });
  });
  return filter({ ...relation, on, inputs: pushed }, above);
}

/** New conditions for one input: from ORs among `binding`, and from the equalities and bounds among `holding`. */
function derive(input: Relation, binding: readonly Scalar[], holding: readonly Scalar[], context: Context): Scalar[] {
  const ids = outputIds(input);
  const known = new Set(knownConditions(input).map(keyOf));
  const isNew = (condition: Scalar): boolean => !known.has(keyOf(condition));
  const implied = binding.flatMap((condition) => (condition.kind === "or" && impliedFor(condition, ids)) || []);
  return [
    ...implied.filter((condition) => isNew(condition) && context.fire("ImplyFromDisjunction")),
    ...inferFor(holding, ids).filter((condition) => isNew(condition) && context.fire("InferTransitiveFilter")),
  ];
}

/** Stops padding a side whose padded rows are dropped anyway. A right join becomes a left join. */
function strengthen(relation: RelationOf<"join">, conditions: readonly Scalar[], context: Context): RelationOf<"join"> {
  const { type, inputs } = relation;
  if (type !== "left" && type !== "right" && type !== "full") return relation;
  const [padsLeft, padsRight] = [type !== "left", type !== "right"].map(
    (isPadded, side) =>
      isPadded &&
      !(conditions.some((test) => rejectsNulls(test, outputIds(inputs[side]))) && context.fire("SimplifyOuterJoin")),
  );
  const strengthened: JoinType = padsLeft && padsRight ? "full" : padsLeft || padsRight ? "left" : "inner";
  return { ...relation, type: strengthened, inputs: padsLeft && !padsRight ? inputs.toReversed() : inputs };
}

/** `a LEFT JOIN b ON a.k = b.k WHERE b.k IS NULL` keeps just the rows of `a` that have no partner. */
function asAntiJoin(
  { type, on, inputs: [left, right] }: RelationOf<"join">,
  conditions: readonly Scalar[],
  context: Context,
): Readonly<{ relation: Relation; conditions: readonly Scalar[] }> | undefined {
  if (type !== "left") return undefined;
  const [tests, others] = partition(conditions, ({ kind, args: [operand] }) => {
    if (kind !== "isNull" || operand.kind !== "column" || !outputIds(right).has(operand.column.id)) return false;
    const { id } = operand.column;
    return notNullColumns(right).has(id) || on.some((condition) => rejectsNulls(condition, new Set([id])));
  });
  if (tests.length === 0 || !context.fire("OuterJoinToAntiJoin")) return undefined;
  return { relation: padWithNulls(join("anti", left, right, on), outputOf(right)), conditions: others };
}
