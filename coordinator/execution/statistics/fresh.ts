// Statistics without ANALYZE, gathered at once for a query that comes before the background work has saved any.
import { mapChildren } from "../../planning/optimizer/normalize/copy.ts";
import { childrenOf, someRelation } from "../../planning/optimizer/normalize/traverse.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import type { Table } from "../../base/plan/table.ts";
import type { Session, WithStatement } from "../../context/session.ts";
import { withinStack } from "../../planning/translate/limits.ts";
import { cachedStatistics, rememberStatistics } from "../../data/catalog/statistics.ts";
import { gatherStatistics } from "./sample.ts";

/** A change of fewer rows never counts. */
const MIN_CHANGE = 50;
/** The factor by which a table must have grown or shrunk for a query to wait. */
const MISLEADING = 2;

export function hasChanged(sampledRows: number, rows: number, factor: number): boolean {
  const [fewer, more] = [Math.min(sampledRows, rows), Math.max(sampledRows, rows)];
  return more - fewer >= MIN_CHANGE && more > fewer * factor;
}

export async function isWanted(session: WithStatement, { columns }: Table): Promise<boolean> {
  const mode = (await session.settings()).gp_autostats_mode;
  return mode === "on_no_stats" ? !columns.some(({ statistics }) => statistics) : mode !== "none";
}

function scannedTables(relation: Relation, found = new Map<number, Table>()): Map<number, Table> {
  if (relation.kind === "scan" && !relation.table.asOf) found.set(relation.table.oid, relation.table);
  for (const child of childrenOf(relation)) scannedTables(child, found);
  return found;
}

function needsEstimates(relation: Relation): boolean {
  const isGrouping = relation.kind === "aggregate" && relation.keys.length > 0;
  return isGrouping || relation.kind === "join" || childrenOf(relation).length > relation.inputs.length;
}

/** The query with new statistics for those of its tables whose old ones would mislead the optimizer. */
export async function withFreshStatistics(session: Session, query: Query): Promise<Query> {
  const outdated = [...withinStack(() => scannedTables(query.root)).values()].filter(({ oid, rows }) => {
    const known = cachedStatistics(session, oid);
    return known && rows > 0 && hasChanged((known.unsaved ?? known.saved).rows, rows, MISLEADING);
  });
  if (outdated.length === 0 || !withinStack(() => someRelation(query.root, needsEstimates))) return query;
  const fresh = new Map<number, Table>();
  for (const table of outdated) {
    if (!(await isWanted(session, table))) continue;
    const gathered = await gatherStatistics(session, table);
    rememberStatistics(session, table.oid, { rows: table.rows, columns: gathered });
    const columns = table.columns.map((column) => ({ ...column, statistics: gathered.get(column.attnum) }));
    fresh.set(table.oid, { ...table, columns });
  }
  const refresh = (relation: Relation): Relation =>
    relation.kind === "scan" && !relation.table.asOf
      ? { ...relation, table: fresh.get(relation.table.oid) ?? relation.table }
      : mapChildren(relation, refresh);
  return { ...query, root: withinStack(() => refresh(query.root)) };
}
