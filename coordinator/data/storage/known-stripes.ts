// The stripes that statements have read from the manifest, kept while their version stays the same.
import { LRUCache } from "lru-cache";
import type { Table } from "../../base/plan/table.ts";
import type { Stripe } from "../../context/storage.ts";
import type { StoredLeaf, StoredManifest } from "../manifest/stripes.ts";
import { stripesOf } from "./leaf-stripes.ts";

/** Measured as the manifest's text. */
const MOST_LENGTH = 2 ** 25;

type Leaf = Readonly<{ stored: StoredLeaf["stripes"]; stripes: readonly Stripe[] }>;
type Known = Readonly<{ version?: string; leaves: ReadonlyMap<number, Leaf>; all: readonly Stripe[] }>;

/** `version` goes into the read of the manifest, whose answer `complete` then takes. */
export type Recollection = Readonly<{ version?: string; complete(read: StoredManifest): readonly Stripe[] }>;

export class KnownStripes {
  readonly #known = new LRUCache<string, Known>({ maxSize: MOST_LENGTH });

  recall(database: string, table: Table, leaves: readonly number[]): Recollection {
    const key = `${table.oid} ${table.columns.map(({ attnum }) => attnum).join()} ${leaves.join()} ${database}`;
    const earlier = this.#known.get(key);
    const complete = (read: StoredManifest): readonly Stripe[] => {
      const known = earlier && read.version === earlier.version ? earlier : learn(table, read);
      if (known !== earlier && known.version) this.#known.set(key, known, { size: key.length + read.length });
      return withBuffered(table, known, read.leaves);
    };
    return { version: earlier?.version, complete };
  }
}

function learn(table: Table, { version, leaves }: StoredManifest): Known {
  const found = new Map<number, Leaf>();
  for (const leaf of leaves)
    found.set(leaf.relation, { stored: leaf.stripes, stripes: stripesOf(table, { ...leaf, buffered: [] }) });
  return { version: version ?? undefined, leaves: found, all: [...found.values()].flatMap(({ stripes }) => stripes) };
}

function withBuffered(table: Table, known: Known, leaves: readonly StoredLeaf[]): readonly Stripe[] {
  const changed = leaves.filter(({ buffered }) => buffered.length > 0);
  if (changed.length === 0) return known.all;
  const current = new Map([...known.leaves].map(([relation, { stripes }]) => [relation, stripes]));
  for (const leaf of changed) {
    const { stored = [], stripes = [] } = known.leaves.get(leaf.relation) ?? {};
    const hidesRows = leaf.buffered.some(([, , , hides]) => hides);
    const own = stripesOf(table, { ...leaf, stripes: hidesRows ? stored : [] });
    current.set(leaf.relation, hidesRows ? own : stripes.concat(own));
  }
  return [...current].sort(([a], [b]) => a - b).flatMap(([, stripes]) => stripes);
}
