import { abortable } from "../../../runtime/abort.ts";
import { describeTables } from "../../data/catalog/tables.ts";
import { liveRows as liveRowsOf, stripesSource } from "../../execution/dispatch/stripes.ts";
import type { Table } from "../../base/plan/table.ts";
import type { Session } from "../../context/session.ts";
import { liveRows } from "./merge-policy.ts";
import type { Candidate, Merge } from "../../data/manifest/stripes.ts";
import type { Stripe, WrittenFiles } from "../../context/storage.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

/** Each file slows the table's writers, so a wait that did not grow with the files would never be long enough again. */
const LOCK_WAIT_MS = { least: 500, perFile: 200, most: 30_000 };
/** About the most rows that a merge keeps writers waiting for. */
const MOST_LOCKED_ROWS = 200_000;

/**
 * Replaces stripes by one, as the session's whole transaction. It gives up, and says so, if a user changed them
 * meanwhile. A small merge that `insists` queues with the table's writers first, so that a busy table is served too.
 */
export async function mergeStripes(
  session: Session,
  { relation, layout, sources }: Merge,
  insists: boolean,
  signal: AbortSignal,
): Promise<boolean> {
  const { host, services } = session;
  if (insists && sources.reduce((sum, source) => sum + liveRows(source), 0) <= MOST_LOCKED_ROWS) {
    await host.query(`SET LOCAL lock_timeout = ${lockWait(sources)}`);
    await abortable(manifestOf(session).tables.lock([], [relation]), signal);
  }
  const table = (await describeTables(session, [relation])).get(relation);
  if (!table) return false;
  const snapshot = await services.storage.snapshot(session, [{ table }]);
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
  session: Session,
  table: Table,
  stripes: readonly Stripe[],
  signal: AbortSignal,
): Promise<WrittenFiles["files"]> {
  const { cluster, storage } = session.services;
  const { placement, sortOrder } = table;
  const segment = stripes[0].segment ?? 0;
  const copies = placement.kind === "replicated" ? [...Array(placement.segments).keys()].slice(1) : [];
  const columns = table.columns.map(({ attnum, type }) => ({ name: `a${attnum}`, attnum, type }));
  const source = stripesSource(table, columns, stripes, segment);
  const filePrefix = storage.reserveFilePrefix(session);
  const orderBy = sortOrder.map((attnum) => `a${attnum}`).join(", ") || undefined;
  const query = cluster.open(`merge-${filePrefix}`, signal);
  try {
    const { files = [] } = await query.on(segment).run({
      slice: 0,
      inputs: { sources: source },
      sql: "SELECT * FROM sources",
      columns: source.kind === "stripes" ? source.columns : [],
      sink: {
        kind: "stripes",
        filePrefix,
        grouped: false,
        orderBy,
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
