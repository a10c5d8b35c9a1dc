import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import type { ColumnId } from "../../../base/plan/scalar.ts";
import { flattenJoins, isJoinTree } from "./flatten-joins.ts";
import { JoinGraph } from "./join-graph.ts";
import { makeJoin } from "./make-join.ts";
import type { Group, Memo } from "./memo.ts";
import { idsIn, idsOf, scalarsOf } from "./operators.ts";

/** Enters a normalized relation into the memo. Each group returns only the columns that are read above it. */
export function copyIn(memo: Memo, relation: Relation, needed: ReadonlySet<ColumnId>): Group {
  const copyInput = (input: Relation, read: ReadonlySet<ColumnId>): Group =>
    copyIn(memo, input, idsOf(outputOf(input).filter(({ id }) => needed.has(id) || read.has(id))));

  if (relation.kind === "project" && relation.computed.length === 0) return copyIn(memo, relation.inputs[0], needed);
  if (isJoinTree(relation)) {
    const joins = flattenJoins(relation);
    const read = idsIn([...joins.conditions, ...joins.inputs.flatMap((input) => input.attachment?.on ?? [])]);
    const groups = joins.inputs.map((input) => copyInput(input.relation, read));
    return new JoinGraph(memo, joins, groups, needed).inQueryOrder();
  }
  if (relation.kind === "join") {
    const [left, right] = relation.inputs.map((input) => copyInput(input, idsIn(relation.on)));
    const { operator, inputs } = makeJoin(memo, relation, left, right);
    return memo.insert(operator, inputs, { needed });
  }

  const { inputs: relations, ...operator } = relation;
  const read = idsIn(scalarsOf(operator));
  const inputs = relations.map((input, index) => {
    const group = copyInput(input, read);
    if (index === 0 && (operator.kind === "with" || operator.kind === "recursiveUnion")) {
      memo.definitions.set(operator.cte, {
        group,
        recursive: operator.kind === "recursiveUnion",
        isSpread: "isSpread" in operator,
      });
    }
    return group;
  });
  return memo.insert(operator, inputs, { needed });
}
