import { isDeepStrictEqual } from "node:util";
import type { Table } from "../../base/plan/table.ts";
import type { Session } from "../../context/session.ts";
import { PlacementChanged } from "./errors.ts";
import { accessedLeaves } from "./partition-tree.ts";
import type { Pins } from "./pins.ts";
import { effectivePlacement, type StoredPlacement } from "./placement.ts";
import { isRewriting } from "./rewriting.ts";
import type { Snapshot, Stripe, TableAccess } from "../../context/storage.ts";

type ColumnNumbers = readonly (number | null)[];
type StoredStripe = Omit<Stripe, "relation" | "segment" | "columns"> &
  Readonly<{ segment: number | null; columns: ColumnNumbers }>;

/** `attnums` leads from the scanned table's attnums to the leaf's, unless the two are one relation. */
type StoredLeaf = Readonly<{ relation: number; attnums: ColumnNumbers | null; stripes: readonly StoredStripe[] }>;
type StoredManifest = Readonly<{ placement: StoredPlacement | null; leaves: readonly StoredLeaf[] }>;

export function requirePlacement(session: Session, table: Table, stored: StoredPlacement | null | undefined): void {
  if (isRewriting(session, table.oid)) return;
  if (!stored || !isDeepStrictEqual(effectivePlacement(stored, table.columns), table.placement)) {
    throw new PlacementChanged(table);
  }
}

export async function takeSnapshot(session: Session, reads: readonly TableAccess[], pins: Pins): Promise<Snapshot> {
  const reading = readManifests(session, reads);
  const release = pins.pin(reading.then((tables) => [...tables.values()].flat().flatMap(filesOf)));
  const tables = await reading.catch((error) => {
    release();
    throw error;
  });
  return {
    stripes({ table, partitions }) {
      const stripes = tables.get(table.oid)!;
      const wanted = new Set(partitions);
      return partitions ? stripes.filter(({ relation }) => wanted.has(relation)) : stripes;
    },
    release,
  };
}

function filesOf({ file, deleteSets }: Stripe): string[] {
  return [file, ...deleteSets.map((set) => set.file)];
}

async function readManifests(session: Session, reads: readonly TableAccess[]): Promise<Map<number, Stripe[]>> {
  if (reads.length === 0) return new Map();
  const wanted = new Map<number, { table: Table; leaves: number[] }>();
  for (const access of reads) {
    const { table } = access;
    const leaves = new Set([...(wanted.get(table.oid)?.leaves ?? []), ...accessedLeaves(access)]);
    wanted.set(table.oid, { table, leaves: [...leaves] });
  }
  const request = [...wanted].map(([root, { leaves }]) => ({ root, leaves }));
  const found = await session.host.trusted(
    "SELECT root, pg_damson.read_manifest(root, leaves) FROM json_to_recordset($1::json) AS r (root oid, leaves oid[])",
    [JSON.stringify(request)],
  );
  return new Map(
    found.map(([root, text]) => {
      const { table } = wanted.get(Number(root))!;
      const { placement, leaves } = JSON.parse(text!) as StoredManifest;
      requirePlacement(session, table, placement);
      return [table.oid, leaves.flatMap((leaf) => stripesOf(table, leaf))];
    }),
  );
}

function stripesOf(table: Table, { relation, attnums, stripes }: StoredLeaf): Stripe[] {
  const maps = new Map<string, Stripe["columns"]>();
  const columnsOf = (numbers: ColumnNumbers): Stripe["columns"] =>
    new Map(
      table.columns.flatMap(({ attnum }) => {
        const number = numbers[(attnums ? attnums[attnum - 1]! : attnum) - 1];
        return number ? [[attnum, `a${number}`] as const] : [];
      }),
    );
  return stripes.map((stripe) => {
    const shape = stripe.columns.join();
    if (!maps.has(shape)) maps.set(shape, columnsOf(stripe.columns));
    return { ...stripe, relation, segment: stripe.segment ?? undefined, columns: maps.get(shape)! };
  });
}
