// The lines of `damson status`. Each stays one line, however large the cluster.
import { statfs } from "node:fs/promises";
import bytes from "bytes";
import ms from "ms";
import { toSqlError } from "../../../proto/errors.ts";
import type { ClusterStatus } from "../../../proto/generated/damson/v1/ClusterStatus.ts";
import type { HealthLine } from "../../../proto/generated/damson/v1/HealthLine.ts";
import type { Services } from "../../context/session.ts";
import { countSessions, findWorstSkew, isStandbyInStep } from "../../data/catalog/health.ts";
import type { ManagedCluster } from "../../data/cluster/connect.ts";
import { readDisks } from "./disks.ts";

type Line = Omit<HealthLine, "topic">;

/** As in the alerts. */
const LEAST_FREE_SHARE = 0.1;
const STALE_BACKUP_MS = 36 * 3_600_000;
/** In a smaller table, skew costs next to nothing. */
const LARGE_TABLE_ROWS = 10_000;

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

async function processes(
  services: Services,
  cluster: ManagedCluster,
  { anserWorkersUp }: ClusterStatus,
): Promise<Line> {
  const segments = cluster.describe();
  const down = segments.filter(({ up }) => !up).map(({ segment }) => segment);
  const isInStep = await isStandbyInStep(services);
  const parts = [
    "coordinator up",
    ...(isInStep === undefined ? [] : [`standby ${isInStep ? "in step" : "not ready to take over"}`]),
    `${segments.length - down.length} of ${segments.length} segments up${down.length > 0 ? ` (down: ${down.join(", ")})` : ""}`,
    `Anser workers up: ${anserWorkersUp}`,
  ];
  return { text: parts.join("; "), needsAttention: down.length > 0 || isInStep === false };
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
  const worst = await findWorstSkew(services, LARGE_TABLE_ROWS);
  return {
    text: worst ? `at worst ${worst.skew} times the average on one segment, in ${worst.table}` : "no large tables",
  };
}

async function statements(services: Services): Promise<Line> {
  const { sessions, running, queued, longestMilliseconds: longest } = await countSessions(services);
  const oldest = longest === undefined ? "" : `; the oldest began ${ms(Math.round(longest))} ago`;
  return { text: `${running} running, ${queued} queued, in ${sessions} sessions${oldest}` };
}

function backup(last: Date | undefined): Line {
  if (!last) return { text: "none yet" };
  const age = Date.now() - last.getTime();
  return { text: `${ms(age)} ago, at ${last.toISOString()}`, needsAttention: age > STALE_BACKUP_MS };
}
