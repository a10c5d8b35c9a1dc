// Stored tables as one statement sees them: its snapshot, its locks and what it wrote.
import { isDeepStrictEqual } from "node:util";
import type { Table } from "../../base/plan/table.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { BufferedRow, Snapshot, Stripe, TableRead } from "../../context/storage.ts";
import { manifestOf } from "../manifest/manifest.ts";
import type { ColumnNumbers, StoredLeaf } from "../manifest/stripes.ts";
import type { StoredPlacement } from "../manifest/tables.ts";
import { PlacementChanged } from "./errors.ts";
import { accessedLeaves } from "./partition-tree.ts";
import type { Pins } from "./pins.ts";
import { effectivePlacement } from "./placement.ts";
import { idsIn } from "./row-ids.ts";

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
  session: WithHost,
  reads: readonly TableRead[],
  pins: Pins,
  rewritten?: number,
): Promise<Snapshot> {
  const reading = Promise.all([
    readTables(
      session,
      reads.filter(({ table }) => !table.asOf),
      rewritten,
    ),
    readPast(
      session,
      reads.filter(({ table }) => table.asOf),
    ),
  ]).then(([now, past]): Read => (past.length === 0 ? now : { ...now, tables: new Map([...now.tables, ...past]) }));
  const release = pins.pin(reading.then(({ tables }) => [...tables.values()].flat().flatMap(filesOf)));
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

async function readTables(session: WithHost, reads: readonly TableRead[], rewritten?: number): Promise<Read> {
  if (reads.length === 0) return { tables: new Map() };
  const tables = new Map(reads.map(({ table }) => [table.oid, table]));
  const wanted = [...tables.keys()].map((root) => {
    const own = reads.filter(({ table }) => table.oid === root);
    const keys = own.every((read) => read.keys) ? own.flatMap((read) => read.keys!) : undefined;
    return { root, leaves: [...new Set(own.flatMap(accessedLeaves))], keys };
  });
  const found = await manifestOf(session).stripes.read(wanted);
  const stripes = found.map(({ root, placement, leaves }) => {
    const table = tables.get(root)!;
    if (root !== rewritten) requirePlacement(table, placement);
    return [root, leaves.flatMap((leaf) => stripesOf(table, leaf))] as const;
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

/** The leaf's stripes, and then its buffered rows as further ones. */
export function stripesOf(table: Table, { relation, attnums, stripes, buffered }: StoredLeaf): Stripe[] {
  const maps = new Map<string, Stripe["columns"]>();
  const columnsOf = (numbers: ColumnNumbers, prefix: string): Stripe["columns"] => {
    const shape = prefix + numbers.join();
    const names = (): [number, string][] =>
      table.columns.flatMap(({ attnum }) => {
        const number = numbers[(attnums ? attnums[attnum - 1]! : attnum) - 1];
        return number ? [[attnum, `${prefix}${number}`]] : [];
      });
    if (!maps.has(shape)) maps.set(shape, new Map(names()));
    return maps.get(shape)!;
  };
  const hiding = buffered.flatMap(([id, , segment, hides]) => (hides ? [{ id, number: BigInt(id), segment }] : []));
  const stored = stripes.map((stripe): Stripe => {
    const [low, high] = idsIn(stripe);
    const hidden = hiding.filter(
      ({ number, segment }) => segment === stripe.segment && low <= number && number <= high,
    );
    const columns = columnsOf(stripe.columns, "a");
    return { ...stripe, relation, segment: stripe.segment ?? undefined, columns, hidden: hidden.map(({ id }) => id) };
  });

  const groups = new Map<string, { segment?: number; columns: Stripe["columns"]; rows: BufferedRow[] }>();
  for (const [id, , segment, , places, cells] of buffered) {
    if (cells === null) continue;
    const shape = `${segment} ${places}`;
    if (!groups.has(shape)) {
      const numbers = places!.slice(1, -1).split(",").map(Number);
      groups.set(shape, { segment: segment ?? undefined, columns: columnsOf(numbers, ""), rows: [] });
    }
    groups.get(shape)!.rows.push({ id, cells });
  }
  const noFile = {
    id: -relation,
    relation,
    file: "",
    bytes: 0,
    checksum: "",
    copies: [],
    ranges: {},
    deleteSets: [],
    hidden: [],
  };
  return [
    ...stored,
    ...[...groups.values()].map(({ rows, ...rest }) => ({ ...noFile, ...rest, rows: rows.length, buffered: rows })),
  ];
}
