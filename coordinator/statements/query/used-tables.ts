import type { WithStatement } from "../../context/session.ts";
import type { StatementCatalog } from "../../planning/translate/catalog.ts";
import type { TreeNode } from "../../planning/translate/tree/nodes.ts";

const [INSERT, SELECT, DELETE] = [1, 2, 8];

/** Notes for the history each table that the statement needs a privilege on, also through a view. */
export function noteUsedTables(
  { current }: WithStatement,
  nodes: readonly TreeNode[],
  catalog: StatementCatalog,
): void {
  for (const node of nodes) {
    if (node.tag !== "RTEPERMISSIONINFO") continue;
    const { relid, requiredPerms, updatedCols } = node;
    const table = catalog.foreignTables.has(relid) ? catalog.relation(relid) : catalog.tables.get(relid);
    if (!table) continue;
    if (requiredPerms & SELECT) current.noteTable("read", table);
    // FOR UPDATE needs the privilege too, on no column.
    if (requiredPerms & (INSERT | DELETE) || updatedCols.length > 0) current.noteTable("written", table);
  }
}
