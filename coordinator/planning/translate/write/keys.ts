// The values by which a unique index tells rows apart.
import type { Scalar } from "../../../base/plan/scalar.ts";
import type { UniqueKey } from "../../../data/catalog/relations.ts";
import { onlyIf } from "../../../base/plan/build.ts";
import type { StatementCatalog } from "../catalog.ts";
import type { Scope } from "../scope.ts";
import type { Expr } from "../tree/nodes.ts";
import { rowExpression } from "../row-expressions.ts";

/** A row is in the index if `predicate` holds for it. */
export type KeyValues = Readonly<{ parts: readonly Scalar[]; predicate?: Scalar }>;

export async function loadKeys(keys: readonly UniqueKey[], catalog: StatementCatalog): Promise<void> {
  for (const tree of keys.flatMap(({ expressions, predicate }) => [expressions, predicate])) {
    if (tree) await catalog.loadStored(tree);
  }
}

/** `row` has the table's values by attnum. */
export function keyValues(key: UniqueKey, row: ReadonlyMap<number, Scalar>, scope: Scope): KeyValues {
  const expressions = key.expressions ? [...(scope.catalog.stored(key.expressions) as unknown as Expr[])] : [];
  return {
    parts: key.attnums.map((attnum) =>
      attnum === 0 ? rowExpression(expressions.shift()!, row, scope) : row.get(attnum)!,
    ),
    predicate: key.predicate ? rowExpression(scope.catalog.stored(key.predicate), row, scope) : undefined,
  };
}

/** The parts, all NULL for a row that is not in the index, for which they might fail. */
export function indexedParts({ parts, predicate }: KeyValues): readonly Scalar[] {
  return predicate ? parts.map((part) => onlyIf([predicate], part)) : parts;
}
