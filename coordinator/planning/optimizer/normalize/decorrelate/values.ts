import type { Relation } from "../../../../base/plan/relation.ts";
import type { IdSource } from "../../../../base/plan/scalar.ts";
import { extend, oneRow, type RelationOf } from "../../../../base/plan/build.ts";

/** One projection for each row, so that each has an input to join with. */
export function valuesAsUnion({ columns, rows }: RelationOf<"values">, ids: IdSource): Relation {
  const inputColumns =
    rows.length === 1 ? [columns] : rows.map(() => columns.map(({ name, type }) => ids.column(name, type)));
  const inputs = rows.map((row, index) =>
    extend(
      oneRow(),
      row.map((value, at) => ({ column: inputColumns[index][at], value })),
    ),
  );
  return inputs.length === 1 ? inputs[0] : { kind: "unionAll", columns, inputColumns, inputs };
}
