import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import { mapScalar, type Column, type ColumnId, type IdSource, type Scalar } from "../../../base/plan/scalar.ts";
import { childrenOf, mapInputs, mapOwnColumns, mapOwnScalars } from "./traverse.ts";

export type Copy = Readonly<{
  relation: Relation;
  /** The copy's column for one of the original's. A column of an enclosing operator stays itself. */
  columnFor(original: Column): Column;
}>;

/** Changes an operator's inputs and the relations of its subqueries. */
export function mapChildren(relation: Relation, change: (child: Relation) => Relation): Relation {
  const changed = mapInputs(relation, change);
  if (childrenOf(relation).length === relation.inputs.length) return changed;
  return mapOwnScalars(changed, (scalar) =>
    mapScalar(scalar, (part) => (part.kind === "subquery" ? { ...part, query: change(part.query) } : part)),
  );
}

/** Replaces columns in an expression and in its subqueries. */
export function substituteWithin(scalar: Scalar, values: ReadonlyMap<ColumnId, Scalar>): Scalar {
  const inRelation = (relation: Relation): Relation =>
    mapOwnScalars(mapInputs(relation, inRelation), (own) => substituteWithin(own, values));
  return mapScalar(scalar, (part) => {
    if (part.kind === "subquery") return { ...part, query: inRelation(part.query) };
    return (part.kind === "column" && values.get(part.column.id)) || part;
  });
}

/** The same relation under new column and CTE ids, so that both may stand in one query. */
export function copyRelation(original: Relation, ids: IdSource): Copy {
  const columns = new Map<ColumnId, Column>();
  const ctes = new Map<number, number>();
  const collect = (relation: Relation): void => {
    childrenOf(relation).forEach(collect);
    if (relation.kind === "with" || relation.kind === "recursiveUnion") ctes.set(relation.cte, ids.id());
    for (const { id, name, type } of outputOf(relation)) if (!columns.has(id)) columns.set(id, ids.column(name, type));
  };
  collect(original);
  const columnFor = (column: Column): Column => columns.get(column.id) ?? column;
  const copy = (relation: Relation): Relation => {
    const renamed = mapOwnColumns(mapChildren(relation, copy), columnFor);
    return "cte" in renamed ? { ...renamed, cte: ctes.get(renamed.cte) ?? renamed.cte } : renamed;
  };
  return { relation: copy(original), columnFor };
}
