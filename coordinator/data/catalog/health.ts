// What `damson status` reads from the monitoring views.
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { Services } from "../../context/session.ts";
import { listDatabases } from "./databases.ts";

type Skew = Readonly<{ skew: string; table: string }>;
type SessionCounts = Readonly<{ sessions: number; running: number; queued: number; longestMilliseconds?: number }>;

const QUERY_MS = 10_000;

function query(services: Services, sql: PgSql, database = "postgres"): Promise<readonly Row[]> {
  return services.withSession(database, (session) => session.host.trusted(sql), AbortSignal.timeout(QUERY_MS));
}

/** Undefined if there is no standby. */
export async function isStandbyInStep(services: Services): Promise<boolean | undefined> {
  const sql = pg`SELECT status = 'u' AND mode = 's' FROM gp_segment_configuration WHERE content = -1 AND role = 'm'`;
  const [standby] = await query(services, sql);
  return standby && standby[0] === "t";
}

/** Among the tables of all databases that have `leastRows` on some segment. */
export async function findWorstSkew(services: Services, leastRows: number): Promise<Skew | undefined> {
  const sql = pg`SELECT skew, format('%I.%I.%I', current_database(), schemaname, tablename) FROM gp_table_skew
    WHERE most_rows >= ${leastRows} ORDER BY skew DESC, most_rows DESC LIMIT 1`;
  const found: Row[] = [];
  for (const database of await listDatabases(services)) found.push(...(await query(services, sql, database)));
  const [worst] = found.sort((a, b) => Number(b[0]) - Number(a[0]));
  return worst && { skew: worst[0]!, table: worst[1]! };
}

export async function countSessions(services: Services): Promise<SessionCounts> {
  const sql = pg`SELECT count(*), count(*) FILTER (WHERE state = 'active' AND wait_event IS DISTINCT FROM 'Admission'),
       count(*) FILTER (WHERE wait_event = 'Admission'),
       max(extract(epoch FROM clock_timestamp() - query_start) * 1000) FILTER (WHERE state = 'active')
     FROM pg_stat_activity WHERE backend_type = 'client backend'`;
  const [row] = await query(services, sql);
  const [sessions, running, queued, longest] = row.map(Number);
  return { sessions, running, queued, longestMilliseconds: row[3] === null ? undefined : longest };
}
