// Removes a correlation that lies only in conditions, by moving those to the top of the subquery.
import { outputOf, type Relation } from "../../../../base/plan/relation.ts";
import {
  compare,
  conjunctsOf,
  reference,
  uniqueColumns,
  type Column,
  type ColumnId,
  type Computed,
  type IdSource,
  type Scalar,
} from "../../../../base/plan/scalar.ts";
import { extend, filter } from "../../../../base/plan/build.ts";
import { mayFail, mentions, partition } from "../expressions.ts";
import { hasGrandTotal, hasFailingCall } from "../properties.ts";
import { dependsOn, outputIds, ownScalars } from "../traverse.ts";
import { limitPerGroup } from "./correlation.ts";

/** The original returns the rows of the uncorrelated `relation` that meet `conditions`. */
type Pulled = Readonly<{ relation: Relation; conditions: readonly Scalar[] }>;

/** `sparse` is a scalar aggregate whose row for no input the caller makes up for. */
export function pullUp(
  root: Relation,
  outer: ReadonlySet<ColumnId>,
  ids: IdSource,
  sparse?: Relation,
): Pulled | undefined {
  const isCorrelated = (scalar: Scalar): boolean => mentions(scalar, outer);

  const pull = (relation: Relation): Pulled | undefined => {
    if (!dependsOn(relation, outer)) return { relation, conditions: [] };
    if (relation.kind === "join") return pullJoin(relation);
    if (relation.kind === "with") {
      const [definition, body] = relation.inputs;
      const pulled = dependsOn(definition, outer) ? undefined : pull(body);
      return pulled && { ...pulled, relation: { ...relation, inputs: [definition, pulled.relation] } };
    }
    const below = relation.inputs.length === 1 ? pull(relation.inputs[0]) : undefined;
    if (!below) return undefined;
    if (relation.kind === "filter") {
      const [lifted, kept] = partition(relation.conditions.flatMap(conjunctsOf), isCorrelated);
      return { relation: filter(below.relation, kept), conditions: [...below.conditions, ...lifted] };
    }
    // The operator would now see rows that no outer row asks for, and must not fail on them.
    if (ownScalars(relation).some((scalar) => isCorrelated(scalar) || mayFail(scalar))) return undefined;
    if (hasFailingCall(relation)) return undefined;
    if (relation.kind === "project") {
      return { ...below, relation: { ...relation, keep: outputOf(below.relation), inputs: [below.relation] } };
    }
    if (relation.kind === "expand") return { ...below, relation: { ...relation, inputs: [below.relation] } };
    const groups = asGroups(below, outer, ids);
    const grouped = groups && perGroup(relation, groups.relation, groups.keys);
    return grouped && { relation: grouped, conditions: groups.conditions };
  };

  const pullJoin = (join: Relation & { kind: "join" }): Pulled | undefined => {
    const [left, right] = join.inputs.map(pull);
    if (!left || !right) return undefined;
    const [lifted, on] = partition(join.on.flatMap(conjunctsOf), isCorrelated);
    const conditions = [...left.conditions, ...right.conditions, ...lifted];
    const preserved = join.type === "full" ? [] : join.type === "right" ? right.conditions : left.conditions;
    if (join.type !== "inner" && conditions.length > preserved.length) return undefined;
    return { relation: { ...join, on, inputs: [left.relation, right.relation] }, conditions };
  };

  const perGroup = (relation: Relation, input: Relation, keys: readonly Column[]): Relation | undefined => {
    switch (relation.kind) {
      case "aggregate":
        if (relation.sets || (hasGrandTotal(relation) && relation !== sparse)) return undefined;
        return { ...relation, keys: uniqueColumns([...keys, ...relation.keys]), inputs: [input] };
      case "window":
        return { ...relation, partition: uniqueColumns([...keys, ...relation.partition]), inputs: [input] };
      case "limit":
        return limitPerGroup(relation, input, keys, ids);
      default:
        return undefined;
    }
  };

  return pull(root);
}

/** If the conditions pick whole groups of rows with equal keys: those keys, and the conditions in terms of them. */
function asGroups(
  { relation, conditions }: Pulled,
  outer: ReadonlySet<ColumnId>,
  ids: IdSource,
): (Pulled & Readonly<{ keys: readonly Column[] }>) | undefined {
  const own = outputIds(relation);
  const keys: Column[] = [];
  const computed: Computed[] = [];
  const rewritten: Scalar[] = [];
  for (const condition of conditions) {
    if (!mentions(condition, own)) {
      rewritten.push(condition);
      continue;
    }
    if (condition.kind !== "compare" || (condition.op !== "=" && condition.op !== "notDistinct")) return undefined;
    const [inner, other] = mentions(condition.args[0], own) ? condition.args : condition.args.toReversed();
    if (mentions(inner, outer) || mentions(other, own) || mayFail(inner)) return undefined;
    const isOwnColumn = inner.kind === "column";
    const key = isOwnColumn ? inner.column : ids.column("key", inner.type);
    if (!isOwnColumn) computed.push({ column: key, value: inner });
    keys.push(key);
    rewritten.push(compare(condition.op, other, reference(key)));
  }
  return { relation: extend(relation, computed), conditions: rewritten, keys: uniqueColumns(keys) };
}
