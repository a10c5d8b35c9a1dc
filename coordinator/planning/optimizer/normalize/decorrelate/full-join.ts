import { outputOf, type Relation } from "../../../../base/plan/relation.ts";
import type { IdSource } from "../../../../base/plan/scalar.ts";
import { join, padWithNulls, type RelationOf } from "../../../../base/plan/build.ts";
import { copyRelation } from "../copy.ts";
import { share } from "./share.ts";

/**
 * A left join, and the right rows that it leaves out. Either can test a subquery that names both sides.
 *
 *   a FULL JOIN b ON c   =>   WITH a, b (a LEFT JOIN b ON c) UNION ALL (b ANTI JOIN a ON c)
 */
export function fullJoinAsUnion(full: RelationOf<"join">, ids: IdSource): Relation {
  const shared = full.inputs.map((input) => share(input, "joined", ids));
  const [left, right] = shared.map(({ reader }) => reader);
  const matched = copyRelation(join("left", left, right, full.on), ids);
  const unmatched = copyRelation(join("anti", right, left, full.on), ids);
  const padding = outputOf(left).map(({ name, type }) => ids.column(name, type));
  const columns = outputOf(full);
  const union: Relation = {
    kind: "unionAll",
    columns,
    inputColumns: [columns.map(matched.columnFor), [...padding, ...outputOf(unmatched.relation)]],
    inputs: [matched.relation, padWithNulls(unmatched.relation, padding)],
  };
  return shared.reduce((body: Relation, { enclose }) => enclose(body), union);
}
