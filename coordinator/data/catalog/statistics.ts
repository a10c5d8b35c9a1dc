// Statistics between the host's catalog and the coordinator's cache of it.
import { pg } from "../../../proto/sql.ts";
import { noteOperation } from "./operations.ts";
import type { ColumnStatistics } from "../../base/plan/table.ts";
import type { WithHost } from "../../context/host/host.ts";
import { tableKey, type KnownStatistics, type TableStatistics } from "../../context/known-tables.ts";
import type { Session, WithServices, WithTransaction } from "../../context/session.ts";

/** `rows` is what the table held when it was sampled, and `columns` goes by attnum. */
type StoredColumn = Omit<ColumnStatistics, "mostCommon"> &
  Readonly<{ attnum: number; values: readonly string[]; fractions: readonly number[] }>;

export async function readStatistics(
  session: WithHost & WithServices,
  oids: readonly number[],
): Promise<Map<number, TableStatistics>> {
  const versions = await session.host.trusted(
    pg`SELECT target, pg_damson.statistics_version(target) FROM unnest($1::oid[]) target`,
    [oids],
  );
  const cache = session.services.knownTables.statistics;
  const found = new Map<number, TableStatistics>();
  for (const [id, version] of versions) {
    const oid = Number(id);
    let entry = cache.get(tableKey(session, oid));
    if (entry?.version !== version) {
      entry = { version: version ?? "", saved: await readSaved(session, oid) };
      cache.set(tableKey(session, oid), entry);
    }
    found.set(oid, entry.unsaved ?? entry.saved);
  }
  return found;
}

async function readSaved(session: WithHost, oid: number): Promise<TableStatistics> {
  const [[json]] = await session.host.trusted(pg`SELECT pg_damson.read_statistics($1::oid)`, [oid]);
  const { rows, columns } = (json ? JSON.parse(json) : { rows: 0, columns: [] }) as {
    rows: number;
    columns: StoredColumn[];
  };
  const entries = columns.map(({ attnum, values, fractions, ...rest }): [number, ColumnStatistics] => [
    attnum,
    { ...rest, mostCommon: values.map((value, at) => ({ value, fraction: fractions[at] })) },
  ]);
  return { rows: entries.length > 0 ? rows : 0, columns: new Map(entries) };
}

/** What the last `readStatistics` of the table found. */
export function cachedStatistics(session: WithServices, oid: number): KnownStatistics | undefined {
  return session.services.knownTables.statistics.get(tableKey(session, oid));
}

/** Keeps statistics in memory only, since the transaction that needed them may be read-only. */
export function rememberStatistics(
  session: WithServices & WithTransaction,
  oid: number,
  unsaved: TableStatistics,
): void {
  const [cache, key] = [session.services.knownTables.statistics, tableKey(session, oid)];
  const entry = cache.get(key);
  if (entry) cache.set(key, { ...entry, unsaved });
  session.onTransactionEnd((outcome) => outcome !== "committed" && cache.delete(key));
}

/** Until the transaction ends, since a grant on a table fails while its row count is being saved. */
export async function holdGrantsBack({ host }: WithHost): Promise<void> {
  await host.trusted(pg`SELECT pg_advisory_xact_lock(pg_damson.grant_lock(), 0)`);
}

export async function saveStatistics(session: Session, oid: number, { rows, columns }: TableStatistics): Promise<void> {
  const stored = [...columns].map(([attnum, { mostCommon, ...rest }]): StoredColumn => ({
    ...rest,
    attnum,
    values: mostCommon.map(({ value }) => value),
    fractions: mostCommon.map(({ fraction }) => fraction),
  }));
  await Promise.all([
    session.host.trusted(pg`SELECT pg_damson.write_row_counts($1::oid)`, [oid]),
    noteOperation(session, [oid], "ANALYZE"),
    session.host.trusted(pg`SELECT pg_damson.write_statistics($1::oid, $2::float8, $3::json)`, [
      oid,
      rows,
      JSON.stringify(stored),
    ]),
  ]);
  // Whoever keeps a description made from the old ones finds them gone.
  const [cache, key] = [session.services.knownTables.statistics, tableKey(session, oid)];
  cache.delete(key);
  session.onTransactionEnd(() => cache.delete(key));
}
