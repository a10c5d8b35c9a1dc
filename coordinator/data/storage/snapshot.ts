// Stored tables as one statement sees them: its snapshot, its locks and what it wrote.
import { isDeepStrictEqual } from "node:util";
import type { Table } from "../../base/plan/table.ts";
import type { Session } from "../../context/session.ts";
import { PlacementChanged } from "./errors.ts";
import { accessedLeaves } from "./partition-tree.ts";
import type { Pins } from "./pins.ts";
import { effectivePlacement } from "./placement.ts";
import type { StoredPlacement } from "../manifest/tables.ts";
import type { Snapshot, Stripe, TableAccess } from "../../context/storage.ts";
import type { ColumnNumbers, StoredLeaf } from "../manifest/stripes.ts";
import { manifestOf } from "../manifest/manifest.ts";

export function requirePlacement(table: Table, stored: StoredPlacement | null | undefined): void {
  if (!stored || !isDeepStrictEqual(effectivePlacement(stored, table.columns), table.placement)) {
    throw new PlacementChanged(table);
  }
}

export async function takeSnapshot(
  session: Session,
  reads: readonly TableAccess[],
  pins: Pins,
  rewritten?: number,
): Promise<Snapshot> {
  const reading = readManifests(session, reads, rewritten);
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

async function readManifests(
  session: Session,
  reads: readonly TableAccess[],
  rewritten?: number,
): Promise<Map<number, Stripe[]>> {
  if (reads.length === 0) return new Map();
  const wanted = new Map<number, { table: Table; leaves: number[] }>();
  for (const access of reads) {
    const { table } = access;
    const leaves = new Set([...(wanted.get(table.oid)?.leaves ?? []), ...accessedLeaves(access)]);
    wanted.set(table.oid, { table, leaves: [...leaves] });
  }
  const request = [...wanted].map(([root, { leaves }]) => ({ root, leaves }));
  const found = await manifestOf(session).stripes.read(request);
  return new Map(
    found.map(({ root, placement, leaves }) => {
      const { table } = wanted.get(root)!;
      if (root !== rewritten) requirePlacement(table, placement);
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
