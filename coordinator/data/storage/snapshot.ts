// Stored tables as one statement sees them: its snapshot, its locks and what it wrote.
import { isDeepStrictEqual } from "node:util";
import type { Table } from "../../base/plan/table.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Snapshot, Stripe, TableRead } from "../../context/storage.ts";
import { manifestOf } from "../manifest/manifest.ts";
import type { StoredPlacement } from "../manifest/tables.ts";
import { PlacementChanged } from "./errors.ts";
import type { KnownStripes } from "./known-stripes.ts";
import { stripesOf } from "./leaf-stripes.ts";
import { accessedLeaves } from "./partition-tree.ts";
import type { Pins } from "./pins.ts";
import { effectivePlacement } from "./placement.ts";

type InDatabase = WithHost & Readonly<{ database: string }>;
type Read = Readonly<{ taken?: string; tables: ReadonlyMap<number | string, readonly Stripe[]> }>;

function versionOf({ oid, asOf }: Table): number | string {
  return asOf ? `${oid} ${asOf}` : oid;
}

export function requirePlacement(table: Table, stored: StoredPlacement | null | undefined): void {
  if (!stored || !isDeepStrictEqual(effectivePlacement(stored, table.columns), table.placement)) {
    throw new PlacementChanged(table);
  }
}

export async function takeSnapshot(
  session: InDatabase,
  reads: readonly TableRead[],
  { pins, known }: Readonly<{ pins: Pins; known: KnownStripes }>,
  rewritten?: number,
): Promise<Snapshot> {
  const reading = Promise.all([
    readTables(
      session,
      reads.filter(({ table }) => !table.asOf),
      known,
      rewritten,
    ),
    readPast(
      session,
      reads.filter(({ table }) => table.asOf),
    ),
  ]).then(([now, past]): Read => (past.length === 0 ? now : { ...now, tables: new Map([...now.tables, ...past]) }));
  const release = pins.pin(
    reading.then(
      ({ tables }) =>
        () =>
          [...tables.values()].flat().flatMap(filesOf),
    ),
  );
  const { taken, tables } = await reading.catch((error) => {
    release();
    throw error;
  });
  return {
    taken,
    stripes({ table, partitions }) {
      // A plan that can find no row to delete may have lost its scan.
      const stripes = tables.get(versionOf(table)) ?? [];
      const wanted = new Set(partitions);
      return partitions ? stripes.filter(({ relation }) => wanted.has(relation)) : stripes;
    },
    release,
  };
}

function filesOf({ file, deleteSets }: Stripe): string[] {
  return [file, ...deleteSets.map((set) => set.file)];
}

async function readTables(
  session: InDatabase,
  reads: readonly TableRead[],
  known: KnownStripes,
  rewritten?: number,
): Promise<Read> {
  if (reads.length === 0) return { tables: new Map() };
  const tables = new Map(reads.map(({ table }) => [table.oid, table]));
  const wanted = [...tables.keys()].map((root) => {
    const own = reads.filter(({ table }) => table.oid === root);
    const keys = own.every((read) => read.keys) ? own.flatMap((read) => read.keys!) : undefined;
    const leaves = [...new Set(own.flatMap(accessedLeaves))];
    return { root, leaves, keys, ...known.recall(session.database, tables.get(root)!, leaves) };
  });
  const found = await manifestOf(session).stripes.read(wanted);
  const stripes = found.map((read) => {
    const { root } = read;
    if (root !== rewritten) requirePlacement(tables.get(root)!, read.placement);
    return [root, wanted.find((each) => each.root === root)!.complete(read)] as const;
  });
  return { taken: found[0].taken, tables: new Map(stripes) };
}

function readPast(session: WithHost, reads: readonly TableRead[]): Promise<(readonly [string | number, Stripe[]])[]> {
  const versions = new Map(reads.map(({ table }) => [versionOf(table), table]));
  return Promise.all(
    [...versions].map(async ([version, table]) => {
      const leaves = new Set(reads.filter((read) => versionOf(read.table) === version).flatMap(accessedLeaves));
      const found = await manifestOf(session).history.read(table.oid, [...leaves], table.asOf!);
      const stripes = found.flatMap((leaf) => stripesOf(table, leaf));
      if (stripes.some(({ segment }) => segment! >= table.placement.segments)) throw new PlacementChanged(table);
      return [version, stripes] as const;
    }),
  );
}
