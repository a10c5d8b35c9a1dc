// Statistics without ANALYZE: saved in the background after a load, and gathered at once for a query that comes first.
import { describeTables } from "../../data/catalog/tables.ts";
import { mapChildren } from "../../planning/optimizer/normalize/copy.ts";
import { childrenOf, someRelation } from "../../planning/optimizer/normalize/traverse.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import type { Table } from "../../base/plan/table.ts";
import type { Services, Session } from "../../context/session.ts";
import { withinStack } from "../../planning/translate/limits.ts";
import { cachedStatistics, rememberStatistics, saveStatistics } from "../../data/catalog/statistics.ts";
import { gatherStatistics } from "../../execution/statistics/sample.ts";

/** A change of fewer rows never counts. */
const MIN_CHANGE = 50;
/** The factors by which a table must have grown or shrunk: for background work, and for a query to wait. */
const STALE = 1.2;
const MISLEADING = 2;
/** A load often comes as several statements. */
const QUIET_MILLISECONDS = 2_000;

function hasChanged(sampledRows: number, rows: number, factor: number): boolean {
  const [fewer, more] = [Math.min(sampledRows, rows), Math.max(sampledRows, rows)];
  return more - fewer >= MIN_CHANGE && more > fewer * factor;
}

async function isWanted(session: Session, { columns }: Table): Promise<boolean> {
  const mode = (await session.settings()).gp_autostats_mode;
  return mode === "on_no_stats" ? !columns.some(({ statistics }) => statistics) : mode !== "none";
}

function scannedTables(relation: Relation, found = new Map<number, Table>()): Map<number, Table> {
  if (relation.kind === "scan") found.set(relation.table.oid, relation.table);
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
    relation.kind === "scan"
      ? { ...relation, table: fresh.get(relation.table.oid) ?? relation.table }
      : mapChildren(relation, refresh);
  return { ...query, root: withinStack(() => refresh(query.root)) };
}

const timers = new Map<string, NodeJS.Timeout>();
/** One table at a time, so that users' queries keep most of the cluster. */
let queue = Promise.resolve();

/** Tells that the session's transaction has added or deleted rows of a table. */
export async function noteWrite(session: Session, table: Table): Promise<void> {
  const { oid, schema } = table;
  if (schema.startsWith("pg_temp") || !(await isWanted(session, table))) return;
  const { services, database } = session;
  const key = `${oid} ${database}`;
  session.onTransactionEnd((outcome) => {
    if (outcome !== "committed") return;
    clearTimeout(timers.get(key));
    const start = (): void => {
      timers.delete(key);
      queue = queue.then(() => analyzeIfStale(services, database, oid));
    };
    timers.set(key, setTimeout(start, QUIET_MILLISECONDS).unref());
  });
}

async function analyzeIfStale(services: Services, database: string, oid: number): Promise<void> {
  const work = async (session: Session): Promise<void> => {
    // Rather than queue for a lock, and make users queue behind it, leave the table to the next write or query.
    await session.host.query("SET LOCAL lock_timeout = '100ms'");
    const table = (await describeTables(session, [oid])).get(oid);
    const known = cachedStatistics(session, oid);
    if (!table || !known || !hasChanged(known.saved.rows, table.rows, STALE)) return;
    const columns = known.unsaved?.rows === table.rows ? known.unsaved.columns : await gatherStatistics(session, table);
    await saveStatistics(session, oid, { rows: table.rows, columns });
  };
  await services.withSession(database, work).catch((error: unknown) => {
    services.log.debug({ err: error, database, oid }, "automatic ANALYZE gave up");
  });
}
