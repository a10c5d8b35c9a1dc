import { pg } from "../../../proto/sql.ts";
import { ROW_ID } from "../../execution/dispatch/buffered-rows.ts";
import { copiesOf, sortOrderOf } from "../../execution/dispatch/table-writes.ts";
import { abortable } from "../../../runtime/abort.ts";
import { describeTables } from "../../data/catalog/tables.ts";
import {
  engineColumnsOf,
  liveRows as liveRowsOf,
  storedColumns,
  stripesSource,
} from "../../execution/dispatch/stripes.ts";
import type { Table } from "../../base/plan/table.ts";
import type { Session, WithServices, WithTransaction } from "../../context/session.ts";
import { liveRows } from "./merge-policy.ts";
import type { Candidate, Files, Merge } from "../../data/manifest/stripes.ts";
import type { Stripe } from "../../context/storage.ts";
import type { WithHost } from "../../context/host/host.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

/** Each file slows the table's writers, so a wait that did not grow with the files would never be long enough again. */
const LOCK_WAIT_MS = { least: 500, perFile: 200, most: 30_000 };
/** About the most rows that a merge keeps large writes waiting for, unless the stripes have this many delete sets. */
const MOST_LOCKED = { rows: 200_000, deleteSets: 48 };

/** For a merge that large writes have overtaken, so that a busy table is served too. Small writes do not wait for it. */
export async function queueWithLargeWrites(
  session: WithHost,
  { relation, sources }: Merge,
  signal: AbortSignal,
): Promise<void> {
  const isUrgent = sources.some(
    ({ rows, deleted, deleteSets }) => deleteSets > MOST_LOCKED.deleteSets || deleted > rows / 2,
  );
  if (!isUrgent && sources.reduce((sum, source) => sum + liveRows(source), 0) > MOST_LOCKED.rows) return;
  await session.host.query(pg`SET LOCAL lock_timeout = ${lockWait(sources)}`);
  await abortable(manifestOf(session).locks.takeLeaves([relation], "shared"), signal);
}

/** Replaces stripes by one, as the session's whole transaction. It gives up, and says so, if a user changed them meanwhile. */
export async function mergeStripes(
  session: Session,
  { relation, layout, sources }: Merge,
  signal: AbortSignal,
): Promise<boolean> {
  const { host, services } = session;
  // Flushes of the leaf wait meanwhile, and writers may wait for those.
  await host.query(pg`SET LOCAL lock_timeout = ${LOCK_WAIT_MS.least}`);
  const table = (await describeTables(session, [relation])).get(relation);
  if (!table) return false;
  const snapshot = await services.storage.snapshot(session, [{ table, keys: [] }]);
  try {
    const ids = new Set(sources.map(({ id }) => id));
    const stripes = snapshot.stripes({ table }).filter(({ id }) => ids.has(id));
    if (stripes.length < ids.size) return false;
    const isDead = sources.every((source) => liveRows(source) === 0);
    const files = isDead ? [] : await writeMerged(session, table, stripes, signal);
    const isRetired = await manifestOf(session).stripes.retire(
      relation,
      layout,
      [...ids],
      stripes.flatMap(({ deleteSets }) => deleteSets).length,
    );
    if (isRetired) await manifestOf(session).stripes.add(table, files, true);
    return isRetired;
  } finally {
    snapshot.release();
  }
}

function lockWait(sources: readonly Candidate[]): number {
  const files = sources.reduce((sum, { deleteSets }) => sum + 1 + deleteSets, 0);
  return Math.min(LOCK_WAIT_MS.most, Math.max(LOCK_WAIT_MS.least, files * LOCK_WAIT_MS.perFile));
}

async function writeMerged(
  session: WithServices & WithTransaction,
  table: Table,
  stripes: readonly Stripe[],
  signal: AbortSignal,
): Promise<Files> {
  const { cluster, storage } = session.services;
  const segment = stripes[0].segment ?? 0;
  const copies = copiesOf(table);
  const columns = [...storedColumns(table), ROW_ID];
  const source = stripesSource(table, columns, stripes, segment);
  const filePrefix = storage.reserveFilePrefix(session);
  const query = cluster.open(`merge-${filePrefix}`, signal);
  try {
    const { files = [] } = await query.on(segment).run({
      slice: 0,
      inputs: { sources: { ...source, stripes: source.stripes.map((stripe) => ({ ...stripe, isLastRead: true })) } },
      sql: "SELECT * FROM sources",
      columns: engineColumnsOf(columns),
      sink: {
        kind: "stripes",
        filePrefix,
        grouped: false,
        orderBy: sortOrderOf(table),
        expectedRows: stripes.reduce((sum, stripe) => sum + liveRowsOf(stripe), 0),
        copyTo: copies,
      },
      timeZone: "UTC",
      profile: false,
    });
    return files.map((file) => ({ ...file, segment, copies }));
  } finally {
    await query.close();
  }
}
