// A view or a subquery that a query names twice is computed twice, unless it becomes a common table expression. Only an
// aggregate is likely to save more than its spool costs.
//
//   Join                        With repeated
//     Aggregate sales    =>       Aggregate sales
//     Aggregate sales             Join
//                                   Scan repeated
//                                   Scan repeated
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import type { Column, ColumnId } from "../../../base/plan/scalar.ts";
import { copyRelation, mapChildren } from "./copy.ts";
import { hasEffects, isRisky, writes } from "./properties.ts";
import type { Context } from "./rules.ts";
import { cached, childrenOf, freeColumns, mapInputs, operatorCount } from "./traverse.ts";

const NAME = "repeated";

/** A subquery among its expressions could fail by returning several rows. */
const readsOnlyTables: (relation: Relation) => boolean = cached(
  (relation) =>
    !["cteScan", "foreignScan", "host", "with"].includes(relation.kind) &&
    childrenOf(relation).length === relation.inputs.length &&
    relation.inputs.every(readsOnlyTables),
);

/** It moves to the top of the query, so it must name nothing outside itself, nor fail where it would not have run. */
function isShareable(relation: Relation): boolean {
  return readsOnlyTables(relation) && freeColumns(relation).size === 0 && !isRisky(relation) && !hasEffects(relation);
}

/** Equal for relations that differ only in the ids and names of their columns. */
const spellingOf: (relation: Relation) => string = cached((relation) => {
  const places = new Map<ColumnId, number>();
  return JSON.stringify(relation, function (this: Relation, field, value) {
    if (this.kind === "scan" && field === "alias") return undefined;
    if (this.kind === "scan" && field === "table") return [this.table.oid, this.table.asOf];
    if (typeof value !== "object" || value === null || !("id" in value && "type" in value)) return value;
    const { id, type } = value as Column;
    if (!places.has(id)) places.set(id, places.size);
    return [places.get(id), type];
  });
});

/** The shareable parts of a query that have a twin. Spelling takes time, so only parts of one size are compared. */
function repeatsIn(root: Relation): Set<Relation> {
  const aggregatesIn = (relation: Relation): Relation[] => {
    const below = relation.kind === "recursiveUnion" ? [] : childrenOf(relation).flatMap(aggregatesIn);
    return relation.kind === "aggregate" ? [relation, ...below] : below;
  };
  return new Set(withTwins(withTwins(aggregatesIn(root), operatorCount).filter(isShareable), spellingOf));
}

function withTwins(relations: readonly Relation[], keyOf: (relation: Relation) => unknown): Relation[] {
  const counts = new Map<unknown, number>();
  for (const key of relations.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return relations.filter((relation) => counts.get(keyOf(relation))! > 1);
}

export function shareRepeats(root: Relation, context: Context): Relation {
  if (writes(root)) return mapInputs(root, (input) => shareRepeats(input, context));
  const repeats = repeatsIn(root);
  if (repeats.size === 0 || !context.choose("ShareRepeatedAggregate", 0)) return root;

  const shared = new Map<string, Readonly<{ cte: number; definition: Relation }>>();
  const replace = (relation: Relation): Relation => {
    if (!repeats.has(relation)) return mapChildren(relation, replace);
    const spelling = spellingOf(relation);
    if (!shared.has(spelling)) {
      shared.set(spelling, { cte: context.ids.id(), definition: copyRelation(relation, context.ids).relation });
    }
    const { cte, definition } = shared.get(spelling)!;
    const columns = outputOf(relation).map((column, at) => ({ column, source: outputOf(definition)[at] }));
    return { kind: "cteScan", cte, name: NAME, columns, inputs: [] };
  };
  let body = replace(root);
  for (const { cte, definition } of shared.values()) {
    const columns = outputOf(definition);
    body = { kind: "with", cte, name: NAME, columns, materialized: "byCost", inputs: [definition, body] };
  }
  return body;
}
