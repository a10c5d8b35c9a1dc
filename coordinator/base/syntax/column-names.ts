import type { Node, ResTarget } from "libpg-query";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { partsOf } from "./tree.ts";

/** A select list takes a column's name from a variable or a function, and must keep it when that is replaced. */
export class ColumnNames {
  readonly #items = new Set<object>();
  readonly #withinItems = new Set<object>();

  constructor(tree: Node) {
    // A subquery would keep a CASE from matching its copy in GROUP BY or ORDER BY.
    const mustMatch = [...partsOf(tree)].some((part) => "groupClause" in part || "distinctClause" in part);
    for (const part of partsOf(tree)) {
      const { name, val } = "ResTarget" in part ? (part.ResTarget as ResTarget) : ({} as ResTarget);
      if (name !== undefined || !val) continue;
      this.#items.add(Object.values(val)[0]);
      if (mustMatch && [...partsOf(val)].some((inner) => "CaseExpr" in inner)) continue;
      for (let inner = nameGiver(val); inner; inner = nameGiver(inner)) this.#withinItems.add(Object.values(inner)[0]);
    }
  }

  /** Whether the node is a whole item of a select list, and has no alias. */
  isItem(node: object): boolean {
    return this.#items.has(node);
  }

  keep(node: object, name: string, replacement: PgSql): PgSql {
    const named = pg`${replacement} AS ${pg.identifier(name)} `;
    return this.#items.has(node) ? named : this.#withinItems.has(node) ? pg`(SELECT ${named})` : replacement;
  }
}

function nameGiver(node: Node): Node | undefined {
  if ("TypeCast" in node) return node.TypeCast.arg;
  if ("CollateClause" in node) return node.CollateClause.arg;
  if ("CaseExpr" in node) return node.CaseExpr.defresult;
  const hasOnlySubscripts =
    "A_Indirection" in node && node.A_Indirection.indirection?.every((part) => "A_Indices" in part);
  return hasOnlySubscripts ? node.A_Indirection.arg : undefined;
}
