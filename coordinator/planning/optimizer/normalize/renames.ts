// A projection that only copies a column hides equalities and stands between joins that could be reordered.
import type { Query, Relation } from "../../../base/plan/relation.ts";
import { reference, uniqueColumns, type Column, type ColumnId } from "../../../base/plan/scalar.ts";
import { partition } from "./expressions.ts";
import type { Context } from "./rules.ts";
import { mapInputs, mapOwnColumns, ownScalars } from "./traverse.ts";

/** The query holds no subqueries. */
export function removeRenames(query: Query, context: Context): Query {
  const fixed = new Set<ColumnId>();
  const originals = new Map<ColumnId, Column>();
  const original = (column: Column): Column => originals.get(column.id) ?? column;

  const visit = (before: Relation): Relation => {
    // Grouping sets blank their keys one by one, and a write or a spool holds each of its columns under its own name.
    const needsOwnColumns =
      before.kind === "aggregate" ? before.sets !== undefined : NAME_COLUMNS_ONCE.has(before.kind);
    const named = !needsOwnColumns ? [] : before.kind === "aggregate" ? before.keys.map(reference) : ownScalars(before);
    const own = named.flatMap((scalar) => (scalar.kind === "column" ? [scalar.column.id] : []));
    for (const id of own) fixed.add(id);

    const below = mapInputs(
      before.kind === "unionAll" && before.inputs.length === 1 ? asProjection(before) : before,
      visit,
    );
    const relation = originals.size > 0 ? mapOwnColumns(below, original) : below;
    switch (relation.kind) {
      case "project": {
        const [renames, computed] = partition(
          relation.computed,
          ({ column, value }) =>
            value.kind === "column" &&
            !fixed.has(column.id) &&
            isSameType(column, value.column) &&
            context.fire("RemoveRename"),
        );
        for (const { column, value } of renames) if (value.kind === "column") originals.set(column.id, value.column);
        return {
          ...relation,
          keep: uniqueColumns([...relation.keep, ...renames.map(({ column }) => original(column))]),
          computed,
        };
      }
      case "aggregate":
        return { ...relation, keys: uniqueColumns(relation.keys) };
      case "with":
        return { ...relation, columns: uniqueColumns(relation.columns) };
      default:
        return relation;
    }
  };
  const root = visit(query.root);
  const order = query.order.map((key) => ({ ...key, column: original(key.column) }));
  return { ...query, root, output: query.output.map(original), order };
}

const NAME_COLUMNS_ONCE = new Set<Relation["kind"]>(["insert", "delete", "foreignInsert"]);

function isSameType({ type: a }: Column, { type: b }: Column): boolean {
  return a.oid === b.oid && a.typmod === b.typmod && a.collation === b.collation;
}

function asProjection({ columns, inputColumns, inputs }: Relation & { kind: "unionAll" }): Relation {
  const computed = columns.map((column, at) => ({ column, value: reference(inputColumns[0][at]) }));
  return { kind: "project", keep: [], computed, inputs };
}
