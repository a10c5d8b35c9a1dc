// Common table expressions: which are put in place of their readers, and what the shared ones need to keep.
import type { Relation } from "../../../base/plan/relation.ts";
import { and, or, reference, type Scalar } from "../../../base/plan/scalar.ts";
import { filter, type RelationOf } from "../../../base/plan/build.ts";
import { copyRelation, mapChildren } from "./copy.ts";
import { impliedFor } from "./disjunctions.ts";
import { distinctScalars, substitute } from "./expressions.ts";
import { hasEffects, isRepeatable, writes } from "./properties.ts";
import { pushFilters } from "./push-filters.ts";
import type { Context } from "./rules.ts";
import { simplifyConditions } from "./simplify.ts";
import { operatorCount, cached, childrenOf, mapInputs, outputIds } from "./traverse.ts";

type Reader = Readonly<{ scan: RelationOf<"cteScan">; conditions: readonly Scalar[] }>;

/** Bounds what inlining adds to a query, since definitions that read each other twice grow exponentially. */
const MAX_COPIED_OPERATORS = 400;

const readersIn: (relation: Relation) => readonly Reader[] = cached((relation) => {
  if (relation.kind === "cteScan") return [{ scan: relation, conditions: [] }];
  const readers = childrenOf(relation).flatMap(readersIn);
  if (relation.kind !== "filter" || relation.inputs[0].kind !== "cteScan") return readers;
  return [{ scan: relation.inputs[0], conditions: relation.conditions }, ...readers.slice(1)];
});

function readersOf({ cte, inputs }: RelationOf<"with">): Reader[] {
  return readersIn(inputs[1]).filter(({ scan }) => scan.cte === cte);
}

/** Reading a table again is no dearer than reading a spool, and lets each reader skip what it does not need. */
function isOnlyScans(relation: Relation): boolean {
  return ["scan", "cteScan", "filter", "project"].includes(relation.kind) && childrenOf(relation).every(isOnlyScans);
}

/** Readers are dealt with before the definitions that they read. */
export function inlineCtes(original: Relation, context: Context, stepwise: readonly number[] = []): Relation {
  // The rows of a recursion's last step exist only within that step, so what reads them cannot be spooled before it.
  const readsStep =
    original.kind === "with" && readersIn(original.inputs[0]).some(({ scan }) => stepwise.includes(scan.cte));
  const inside = original.kind === "recursiveUnion" || readsStep ? [...stepwise, original.cte] : stepwise;
  const relation = mapChildren(original, (child) => inlineCtes(child, context, inside));
  if (relation.kind !== "with" || writes(relation.inputs[0])) return relation;
  const [definition, body] = relation.inputs;
  const readers = readersOf(relation).length;
  if (readers === 0) return body;
  const isForced = readsStep && (readers === 1 || isRepeatable(definition));
  if ((relation.materialized === "always" && !isForced) || hasEffects(definition)) return relation;
  const isPlain = readers === 1 || relation.materialized === "never" || isOnlyScans(definition);
  if ((readers - 1) * operatorCount(definition) > MAX_COPIED_OPERATORS) return relation;
  const isInlined = isPlain
    ? context.fire("InlineCte")
    : isRepeatable(definition) && context.choose("InlineSharedCte", relation.cte);
  if (!isInlined && !isForced) return relation;

  const replace = (part: Relation): Relation => {
    if (part.kind !== "cteScan" || part.cte !== relation.cte) {
      return readersIn(part).some(({ scan }) => scan.cte === relation.cte) ? mapChildren(part, replace) : part;
    }
    const copy = readers === 1 ? undefined : copyRelation(definition, context.ids);
    const computed = part.columns.map(({ column, source }) => ({
      column,
      value: reference(copy?.columnFor(source) ?? source),
    }));
    return { kind: "project", keep: [], computed, inputs: [copy?.relation ?? definition] };
  };
  return replace(body);
}

/** The readers keep their own conditions; the definition gets the OR of them all. */
export function pushIntoCtes(original: Relation, context: Context): Relation {
  if (original.kind !== "with") return mapInputs(original, (input) => pushIntoCtes(input, context));
  const body = pushIntoCtes(original.inputs[1], context);
  let [definition] = original.inputs;
  const wanted = readersOf({ ...original, inputs: [definition, body] }).map(({ scan, conditions }) => {
    const sources = new Map(scan.columns.map(({ column, source }) => [column.id, reference(source)]));
    return conditions
      .flatMap((test) => impliedFor(test, outputIds(scan)) ?? [])
      .map((test) => substitute(test, sources));
  });
  const mayChange = original.materialized !== "always" && !hasEffects(definition);
  if (mayChange && wanted.length > 0 && wanted.every((own) => own.length > 0) && context.fire("PushFilterIntoCte")) {
    const either = or(distinctScalars(wanted.map(and)));
    // What the OR implies for each column by itself can go further down than the whole.
    const perColumn = original.columns.flatMap(({ id }) => impliedFor(either, new Set([id])) ?? []);
    const conditions = simplifyConditions([...perColumn, either], context);
    definition = pushFilters(filter(definition, conditions), context, true);
  }
  return { ...original, inputs: [pushIntoCtes(definition, context), body] };
}
