import { outputOf, type Relation } from "../../../../base/plan/relation.ts";
import type { IdSource } from "../../../../base/plan/scalar.ts";
import { copyRelation } from "../copy.ts";

/** `reader` stands for the relation, under the same columns, and may be copied freely inside `enclose`. */
export type Shared = Readonly<{ reader: Relation; enclose(body: Relation): Relation }>;

/** Makes a relation a common table expression. `prepare` is applied to the definition. */
export function share(
  original: Relation,
  name: string,
  ids: IdSource,
  prepare = (definition: Relation): Relation => definition,
): Shared {
  const cte = ids.id();
  const { relation, columnFor } = copyRelation(original, ids);
  const columns = outputOf(original).map((column) => ({ column, source: columnFor(column) }));
  return {
    reader: { kind: "cteScan", cte, name, columns, inputs: [] },
    enclose: (body) => ({
      kind: "with",
      cte,
      name,
      columns: outputOf(relation),
      materialized: "byCost",
      inputs: [prepare(relation), body],
    }),
  };
}
