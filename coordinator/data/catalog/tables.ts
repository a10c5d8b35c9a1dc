// The host's catalog, read as typed values. Each file holds the queries about one kind of object.
import { LRUCache } from "lru-cache";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { ColumnStatistics, Table, TableColumn } from "../../base/plan/table.ts";
import type { PgType } from "../../base/plan/type.ts";
import type { WithServices } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { readStatistics } from "./statistics.ts";
import { buildPartitioning, type StoredKey, type StoredPartition } from "../storage/partition-tree.ts";
import { effectivePlacement } from "../storage/placement.ts";
import type { StoredPlacement } from "../manifest/tables.ts";
import { describeTypes, type TypeReference } from "./types.ts";
import { manifestOf } from "../manifest/manifest.ts";

type StoredColumn = TypeReference &
  Readonly<{ attnum: number; name: string; notNull: boolean; missingValue: string | null }>;

/** What `pg_damson.describe_table` returns. */
type StoredTable = Readonly<{
  schema: string;
  name: string;
  populated: boolean;
  hasForeignKeys: boolean;
  referringColumns: readonly number[];
  placement: StoredPlacement;
  sortOrder: readonly number[];
  columns: readonly StoredColumn[];
  uniqueKeys: readonly (readonly number[])[];
  hasComputedKeys: boolean;
  partitionKey: StoredKey | null;
  partitions: readonly StoredPartition[];
  rows: Readonly<Record<number, number>>;
}>;

type Statistics = ReadonlyMap<number, ColumnStatistics> | undefined;

/** Keyed by all that a description is made from, so an entry is never stale and needs no invalidation. */
const described = new LRUCache<string, Readonly<{ table: Table; statistics: Statistics }>>({
  maxSize: 2 ** 24,
  sizeCalculation: (_entry, key) => key.length,
});

/** Describes those of the relations that are distributed. While nothing changes, a table is the same object. */
export async function describeTables(
  session: WithHost & WithServices,
  oids: Iterable<number>,
): Promise<Map<number, Table>> {
  const wanted = [...new Set(oids)];
  const [definitions, analyzed] = await Promise.all([
    manifestOf(session).tables.describe(wanted),
    readStatistics(session, wanted),
  ]);
  const tables = new Map<number, Table>();
  for (const { oid, text } of definitions) {
    const stored = JSON.parse(text) as StoredTable;
    const types = await describeTypes(session, stored.columns);
    const statistics = analyzed.get(oid)?.columns;
    const key = JSON.stringify([session.database, oid, types]) + text;
    let entry = described.get(key);
    if (!entry || entry.statistics !== statistics) {
      entry = { table: buildTable(oid, stored, types, statistics), statistics };
      described.set(key, entry);
    }
    tables.set(oid, entry.table);
  }
  return tables;
}

/** Describes a relation that is known to be distributed. */
export async function describeTable(session: WithHost & WithServices, oid: number): Promise<Table> {
  const table = (await describeTables(session, [oid])).get(oid);
  if (!table) throw new SqlError(SQLSTATE.undefinedTable, `distributed table with OID ${oid} does not exist`);
  return table;
}

/** A query may be analysed over a materialized view that has no data, but not run. */
export function requirePopulated(tables: Iterable<Table>): void {
  const empty = [...tables].find(({ isUnpopulated }) => isUnpopulated);
  if (!empty) return;
  throw new SqlError(
    SQLSTATE.objectNotInPrerequisiteState,
    `materialized view "${empty.name}" has not been populated`,
    {
      hint: "Use the REFRESH MATERIALIZED VIEW command.",
    },
  );
}

function buildTable(oid: number, stored: StoredTable, types: readonly PgType[], statistics: Statistics): Table {
  const { schema, name, uniqueKeys, sortOrder, partitionKey, partitions, rows } = stored;
  const columns = stored.columns.map(({ attnum, name, notNull, missingValue }, index): TableColumn => ({
    attnum,
    name,
    notNull,
    type: types[index],
    missingValue: missingValue ?? undefined,
    statistics: statistics?.get(attnum),
  }));
  return {
    oid,
    schema,
    name,
    columns,
    placement: effectivePlacement(stored.placement, columns),
    rows: Object.values(rows).reduce((sum, count) => sum + count, 0),
    uniqueKeys,
    hasComputedKeys: stored.hasComputedKeys || undefined,
    sortOrder,
    hasForeignKeys: stored.hasForeignKeys || undefined,
    referringColumns: stored.referringColumns.length > 0 ? stored.referringColumns : undefined,
    isUnpopulated: !stored.populated || undefined,
    partitioning: partitionKey ? buildPartitioning(oid, partitionKey, partitions, rows) : undefined,
  };
}
