// Descriptions of tables for queries, kept while their definitions stay the same. Their row counts, which only guide the
// optimizer, may lag a little.
import { pg } from "../../../proto/sql.ts";
import type { Table } from "../../base/plan/table.ts";
import type { WithHost } from "../../context/host/host.ts";
import { tableKey, type KnownDescription } from "../../context/known-tables.ts";
import type { Session, WithServices } from "../../context/session.ts";
import { manifestOf } from "../manifest/manifest.ts";
import { leavesOf, withRows } from "../storage/partition-tree.ts";
import { cachedStatistics } from "./statistics.ts";
import { describeTables } from "./tables.ts";

const LEAST_SLACK = 50;
const SLACK_FRACTION = 0.1;

/** Differs between any two states of any databases' definitions. Undefined if the session's state is its own. */
export async function readCatalogVersion({ host }: WithHost): Promise<string | undefined> {
  return (await host.query(pg`SELECT pg_damson.catalog_version()`)).rows[0][0] ?? undefined;
}

/** As `describeTables`. `version` must have been read since the tables were locked. */
export async function recentTables(
  session: WithHost & WithServices,
  oids: readonly number[],
  version: string,
): Promise<Map<number, Table>> {
  const entries = session.services.knownTables.descriptions;
  const tables = new Map<number, Table>();
  const missing: number[] = [];
  for (const oid of oids) {
    const entry = entries.get(tableKey(session, oid));
    const isValid = entry?.version === version && entry.statistics === cachedStatistics(session, oid);
    if (!isValid) missing.push(oid);
    else if (entry.table) tables.set(oid, entry.slack > 0 ? entry.table : await recount(session, entry));
  }
  if (missing.length === 0) return tables;
  const described = await describeTables(session, missing);
  for (const oid of missing) {
    const table = described.get(oid);
    const statistics = cachedStatistics(session, oid);
    entries.set(tableKey(session, oid), {
      version,
      table,
      statistics,
      written: new Set(),
      slack: table ? slackOf(table) : 0,
    });
    if (table) tables.set(oid, table);
  }
  return tables;
}

function slackOf(table: Table): number {
  return Math.max(LEAST_SLACK, (SLACK_FRACTION * table.rows) / leavesOf(table).length);
}

async function recount(session: WithHost, entry: KnownDescription): Promise<Table> {
  const leaves = [...entry.written];
  entry.written.clear();
  entry.slack = slackOf(entry.table!);
  const rows = await manifestOf(session).tables.countRows(leaves);
  return (entry.table = withRows(entry.table!, rows));
}

/** Has the table's rows counted again once enough have changed: now for this session, and at its end for the others. */
export function noteChangedRows(session: Session, { oid, partitioning }: Table, rows: number): void {
  const [entries, key] = [session.services.knownTables.descriptions, tableKey(session, oid)];
  const leaves = [...session.current.tableWork].flatMap(([leaf, work]) =>
    work.inserted + work.deleted > 0 ? leaf : [],
  );
  const hasSlack = (written: number): boolean => {
    const entry = entries.peek(key);
    if (!entry) return false;
    for (const leaf of leaves) entry.written.add(leaf);
    entry.slack -= written;
    if (entry.slack <= 0 && !partitioning) entries.delete(key);
    return entry.slack > 0;
  };
  if (!hasSlack(rows)) session.onTransactionEnd(() => void hasSlack(Infinity));
}
