// What was read of a statement's tree and looked up for it, for when the host gives the same tree again.
import { LRUCache } from "lru-cache";
import type { Analysis } from "../../context/host/host.ts";
import { FIRST_USER_OID } from "../../data/catalog/lookup.ts";
import type { StatementCatalog } from "../../planning/translate/catalog.ts";
import type { QueryNode, TreeNode } from "../../planning/translate/tree/nodes.ts";
import type { Tree } from "../../planning/translate/tree/read.ts";

export type Loaded = Readonly<{
  tree: Tree<QueryNode[] | undefined>;
  catalog: StatementCatalog;
  nodes: readonly TreeNode[];
}>;

/** Measured in characters of the trees. */
const kept = new LRUCache<string, Loaded>({
  maxSize: 2 ** 23,
  maxEntrySize: 2 ** 20,
  sizeCalculation: (_, key) => key.length,
});

/**
 * The host analyses every execution, so names, views, row security and locks need no invalidation here. `catalog` has the
 * statement's tables as they are now, and `load` fills in the rest.
 */
export async function loadOnce(
  { tree, parameterTypes }: Analysis,
  version: string | undefined,
  catalog: StatementCatalog,
  load: () => Promise<Loaded>,
): Promise<Loaded> {
  if (version === undefined || catalog.foreignTables.size > 0) return load();
  const key = `${version} ${parameterTypes.join()} ${tree}`;
  const known = kept.get(key);
  if (known && [...catalog.tables].every(([oid, table]) => known.catalog.tables.get(oid) === table)) return known;
  const loaded = await load();
  // What a user's function means can depend on the session.
  if ([...catalog.called].every((oid) => oid < FIRST_USER_OID)) kept.set(key, loaded);
  return loaded;
}
