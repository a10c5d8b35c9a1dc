import { pg } from "../../../proto/sql.ts";
import { CHUNK_BYTES } from "../../../engine/foreign/text/cut.ts";
import type { Estimate, PlannedSplit, ScanRequest } from "../../../engine/foreign/wrapper.ts";
import type { ForeignRows } from "../../base/plan/relation.ts";
import type { ColumnStatistics } from "../../base/plan/table.ts";
import type { Session, WithStatement } from "../../context/session.ts";
import { readStatistics } from "../catalog/statistics.ts";
import { call, statementLifetime } from "./calls.ts";
import { requestFor, type OpenTable } from "./open-table.ts";
import { choosePushdown, describePushdown } from "./pushdown.ts";
import { rejectNothing, segmentRejectLimit } from "./rejects.ts";
import type { ForeignScan, RowSource, ScanInput, ScanOptions } from "./scan.ts";
import { columnFinder } from "./source-files.ts";

/** Greenplum's guess too. */
const UNKNOWN_ROWS = 1_000_000;
const BYTES_PER_FIELD = 9;
const MAX_WORKERS = 32;

/** The table as the optimizer sees it. */
export async function planTableScan(
  session: Session,
  open: OpenTable,
): Promise<{ foreign: ForeignRows; rows: number }> {
  const { entry, table, wrapper, runsOn } = open;
  const lifetime = statementLifetime(session);
  // EXPLAIN needs no source, and a scan reports the failure itself.
  const estimate = await call(open, lifetime.signal, async () => wrapper.estimate?.(table, lifetime.signal))
    .catch(() => session.current.signal.throwIfAborted())
    .finally(lifetime.end);
  const workers = await plannedWorkers(session, open, estimate ?? {});
  const source: RowSource = {
    open: (scan, options) => openTableScan(session, open, workers, scan, options),
    explain: (scan, conditions, limit) => ({
      ...(workers > 1 && { "Workers Planned": workers }),
      ...describePushdown(open, choosePushdown(open, scan, conditions, limit)),
    }),
  };
  const label = `${workers > 1 ? "Parallel " : ""}Foreign Scan on ${entry.name}`;
  const fromBytes =
    estimate?.bytes === undefined ? UNKNOWN_ROWS : estimate.bytes / BYTES_PER_FIELD / (open.fields.length || 1);
  const rows = entry.rows >= 0 ? entry.rows : (estimate?.rows ?? fromBytes);
  const analyzed = entry.rows > 0 ? (await readStatistics(session, [entry.oid])).get(entry.oid) : undefined;
  const statistics = Object.fromEntries(analyzed?.columns ?? estimatedStatistics(open, estimate ?? {}));
  const { hasHistory } = open.traits;
  // Pipes and programs have no size, and rejected rows are logged.
  const isRepeatable = Boolean(estimate?.bytes) && !open.common.rejects;
  return {
    foreign: { label, runsOn, source, statistics, hasHistory, isRepeatable },
    rows: Math.max(1, Math.round(rows)),
  };
}

function estimatedStatistics({ fields }: OpenTable, { columns = [] }: Estimate): [number, ColumnStatistics][] {
  return columns.flatMap((column, at) => {
    if (!column) return [];
    const { min, max, distinct, nullFraction } = column;
    return [
      [fields[at].attnum, { distinct, nullFraction, width: BYTES_PER_FIELD, mostCommon: [], histogram: [min, max] }],
    ];
  });
}

async function plannedWorkers(session: Session, open: OpenTable, estimate: Estimate): Promise<number> {
  const { common, traits, runsOn } = open;
  if (!(common.isParallel ?? traits.isParallel) || (await session.settings()).enable_parallel !== "on") return 1;
  const { rows } = await session.host.query(pg`SHOW max_parallel_workers_per_gather`);
  const nodes =
    runsOn === "allSegments" ? Math.min(session.services.cluster.segments, await segmentLimit(session, open)) : 1;
  const useful = usefulWorkers((estimate.splits ?? 1) / nodes, (estimate.bytes ?? Infinity) / nodes);
  return Math.max(1, Math.min(Number(rows[0][0]), common.maxWorkers, useful, MAX_WORKERS));
}

async function segmentLimit(session: WithStatement, { common, traits }: OpenTable): Promise<number> {
  const isGpfdist = traits.label?.startsWith("gpfdist");
  return Math.min(
    common.segments ?? Infinity,
    isGpfdist ? Number((await session.settings()).gp_external_max_segs) : Infinity,
  );
}

/** A worker needs a split, or a chunk of one. */
function usefulWorkers(splits: number, bytes: number): number {
  return Math.ceil(Math.max(splits, bytes / CHUNK_BYTES));
}

async function openTableScan(
  session: Session,
  open: OpenTable,
  workers: number,
  scan: ForeignScan,
  { nodes: allNodes, conditions, limit }: ScanOptions,
): Promise<ScanInput> {
  const { entry, wrapper, common, subject } = open;
  const nodes = allNodes.slice(0, await segmentLimit(session, open));
  const pushdown = choosePushdown(open, scan, conditions, limit);
  const request: ScanRequest = { ...requestFor(session, open, nodes), ...pushdown, workers, asOf: scan.foreign.asOf };
  const lifetime = statementLifetime(session);
  const shares = shareOut(
    await call(open, lifetime.signal, () => wrapper.plan(request, lifetime.signal)),
    nodes.length,
  );
  const { rejects, timeoutSeconds } = common;
  return {
    tableOid: entry.oid,
    fields: open.fields,
    rejects: rejects ? await segmentRejectLimit(session, subject, entry, rejects) : rejectNothing(subject),
    anyFileHas: columnFinder(session, open),
    end: lifetime.end,
    spec(node) {
      const own = shares[nodes.indexOf(node)] ?? [];
      const bytes = own.reduce((sum, planned) => sum + (planned.bytes ?? Infinity), 0);
      return {
        wrapper: open.traits.label ?? wrapper.name,
        subject,
        workers: Math.min(workers, usefulWorkers(own.length, bytes)),
        input: { kind: "wrapper", request, splits: own.map(({ split }) => split), timeoutSeconds },
      };
    },
  };
}

/** The largest first, each to the node that has least. */
export function shareOut<Split>(splits: readonly PlannedSplit<Split>[], nodes: number): PlannedSplit<Split>[][] {
  const shares = Array.from({ length: nodes }, (): PlannedSplit<Split>[] => []);
  const loads = shares.map(() => 0);
  for (const planned of splits.toSorted((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0))) {
    const node = planned.node ?? loads.indexOf(Math.min(...loads));
    if (!shares[node]) throw new Error(`a split is meant for node ${node} of ${nodes}`);
    shares[node].push(planned);
    loads[node] += (planned.bytes ?? 0) + 1;
  }
  return shares;
}
