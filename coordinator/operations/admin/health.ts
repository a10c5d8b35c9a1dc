// The lines of `damson status`. Each stays one line, however large the cluster.
import { statfs } from "node:fs/promises";
import bytes from "bytes";
import ms from "ms";
import { toSqlError } from "../../../proto/errors.ts";
import type { ClusterStatus } from "../../../proto/generated/damson/v1/ClusterStatus.ts";
import type { HealthLine } from "../../../proto/generated/damson/v1/HealthLine.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { Services } from "../../context/session.ts";
import { listDatabases } from "../../data/catalog/databases.ts";
import type { ManagedCluster } from "../../data/cluster/connect.ts";
import { readDisks } from "./disks.ts";

type Line = Omit<HealthLine, "topic">;

/** As in the alerts. */
const LEAST_FREE_SHARE = 0.1;
const STALE_BACKUP_MS = 36 * 3_600_000;
/** In a smaller table, skew costs next to nothing. */
const LARGE_TABLE_ROWS = 10_000;
const QUERY_MS = 10_000;

export async function reportHealth(
  services: Services,
  cluster: ManagedCluster,
  status: ClusterStatus,
  lastBackup: Date | undefined,
): Promise<HealthLine[]> {
  const topics: Record<string, () => Line | Promise<Line>> = {
    processes: () => processes(services, cluster, status),
    ...(status.resizing && { resize: () => resize(status) }),
    copies: () => copies(status),
    disk: () => disk(services, cluster),
    skew: () => skew(services),
    statements: () => statements(services),
    backup: () => backup(lastBackup),
  };
  const lines = Object.entries(topics).map(async ([topic, describe]) => {
    try {
      return { topic, ...(await describe()) };
    } catch (error) {
      return { topic, text: `unknown: ${toSqlError(error).message}`, needsAttention: true };
    }
  });
  return Promise.all(lines);
}

function query(services: Services, database: string, sql: PgSql): Promise<readonly Row[]> {
  return services.withSession(database, (session) => session.host.trusted(sql), AbortSignal.timeout(QUERY_MS));
}

async function processes(
  services: Services,
  cluster: ManagedCluster,
  { anserWorkersUp }: ClusterStatus,
): Promise<Line> {
  const segments = cluster.describe();
  const down = segments.filter(({ up }) => !up).map(({ segment }) => segment);
  const sql = pg`SELECT status = 'u' AND mode = 's' FROM gp_segment_configuration WHERE content = -1 AND role = 'm'`;
  const [standby] = await query(services, "postgres", sql);
  const parts = [
    "coordinator up",
    ...(standby ? [`standby ${standby[0] === "t" ? "in step" : "not ready to take over"}`] : []),
    `${segments.length - down.length} of ${segments.length} segments up${down.length > 0 ? ` (down: ${down.join(", ")})` : ""}`,
    `Anser workers up: ${anserWorkersUp}`,
  ];
  return { text: parts.join("; "), needsAttention: down.length > 0 || standby?.[0] === "f" };
}

function resize({ targetSegments, tablesDone, tablesTotal, blockedBy, lastError }: ClusterStatus): Line {
  const note = blockedBy ? `; waiting for ${blockedBy}` : lastError ? `; trying again after: ${lastError}` : "";
  return {
    text: `to ${targetSegments} segments, ${tablesDone} of ${tablesTotal} tables moved${note}`,
    needsAttention: !!lastError,
  };
}

function copies({ mirrors, unmirroredFiles, downSegments = [] }: ClusterStatus): Line {
  if (!mirrors) return { text: "one of each file: mirrors are off" };
  if (downSegments.length > 0)
    return { text: "the copies on a segment that is down are out of reach", needsAttention: true };
  if (Number(unmirroredFiles) > 0)
    return { text: `${unmirroredFiles} files lack their second copy`, needsAttention: true };
  return { text: "two of each file" };
}

async function disk({ dataDirectory }: Services, cluster: ManagedCluster): Promise<Line> {
  const [disks, { blocks, bavail, bsize }] = await Promise.all([readDisks(cluster), statfs(dataDirectory)]);
  const volumes = [
    ...disks.map(({ segment, free, size }) => ({ owner: `segment ${segment}`, free, share: free / size })),
    { owner: "the coordinator", free: bavail * bsize, share: bavail / blocks },
  ];
  const [{ owner, free, share }] = volumes.sort((a, b) => a.share - b.share);
  const stored = bytes(disks.reduce((sum, each) => sum + each.stored, 0));
  const text = `${stored} stored; the fullest volume, of ${owner}, has ${bytes(free)} free (${Math.floor(100 * share)}%)`;
  return { text, needsAttention: share < LEAST_FREE_SHARE };
}

async function skew(services: Services): Promise<Line> {
  const sql = pg`SELECT skew, format('%I.%I.%I', current_database(), schemaname, tablename) FROM gp_table_skew
    WHERE most_rows >= ${LARGE_TABLE_ROWS} ORDER BY skew DESC, most_rows DESC LIMIT 1`;
  const found: Row[] = [];
  for (const database of await listDatabases(services)) found.push(...(await query(services, database, sql)));
  const [worst] = found.sort((a, b) => Number(b[0]) - Number(a[0]));
  return { text: worst ? `at worst ${worst[0]} times the average on one segment, in ${worst[1]}` : "no large tables" };
}

async function statements(services: Services): Promise<Line> {
  const [[sessions, running, queued, longest]] = await query(
    services,
    "postgres",
    pg`SELECT count(*), count(*) FILTER (WHERE state = 'active' AND wait_event IS DISTINCT FROM 'Admission'),
       count(*) FILTER (WHERE wait_event = 'Admission'),
       max(extract(epoch FROM clock_timestamp() - query_start) * 1000) FILTER (WHERE state = 'active')
     FROM pg_stat_activity WHERE backend_type = 'client backend'`,
  );
  const oldest = longest === null ? "" : `; the oldest began ${ms(Math.round(Number(longest)))} ago`;
  return { text: `${running} running, ${queued} queued, in ${sessions} sessions${oldest}` };
}

function backup(last: Date | undefined): Line {
  if (!last) return { text: "none yet" };
  const age = Date.now() - last.getTime();
  return { text: `${ms(age)} ago, at ${last.toISOString()}`, needsAttention: age > STALE_BACKUP_MS };
}
