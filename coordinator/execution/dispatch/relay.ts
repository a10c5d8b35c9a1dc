// A motion from N segments to N takes N x N frames however few its rows, and each frame has a fixed cost. Through one
// relay a small motion takes 2 x N.
import { duck } from "../../../proto/sql.ts";
import { describeNode, TARGET_COLUMN, type NodeId, type Sink } from "../../../proto/task.ts";
import type { Dispatcher, Done, Work } from "./dispatcher.ts";
import type { NodeOf } from "./plan-walk.ts";
import type { Slice } from "./slice.ts";

/** With fewer pairs of sender and target, the second step costs more than the frames that it saves. */
const LEAST_PAIRS = 36;
const MOST_RELAYED_BYTES = 2 ** 23;
/** What splitting a row costs, as a width. */
const ROW_OVERHEAD_BYTES = 32;

type MotionWork = Work & Readonly<{ sink: Extract<Sink, { kind: "spool" }> }>;

/** Runs a motion's sending slice, and brings its rows to their targets directly or through a relay. */
export function deliver(
  dispatcher: Dispatcher,
  slice: Slice,
  { id, estimate }: NodeOf<"motion">,
  work: MotionWork,
): Promise<Done[]> {
  const senders = slice.busyNodes;
  const { targets } = work.sink;
  const mostRows = MOST_RELAYED_BYTES / (estimate.width + ROW_OVERHEAD_BYTES);
  const isManyToMany = senders.length > 2 && targets.length > 2 && senders.length * targets.length >= LEAST_PAIRS;
  if (!isManyToMany || estimate.rows > mostRows) return dispatcher.run(slice, () => work);
  const relay = senders[id % senders.length];
  dispatcher.measurements.add(id, { details: { Relay: describeNode(relay) } });
  return relayed(dispatcher, slice, work, relay, mostRows / senders.length);
}

/** A sender with more than `share` rows keeps them from the relay, and then sends them itself. */
async function relayed(
  dispatcher: Dispatcher,
  slice: Slice,
  work: MotionWork,
  relay: NodeId,
  share: number,
): Promise<Done[]> {
  const { hold: wanted, ...sink } = work.sink;
  const columns = sink.routed ? [...work.columns, { name: TARGET_COLUMN, type: "INTEGER" }] : work.columns;
  const hold = { spool: wanted?.spool ?? `${sink.spool}_held`, above: Math.min(share, wanted?.above ?? Infinity) };
  const gathered = `${sink.spool}_relayed`;
  const sent = await dispatcher.run(slice, () => ({
    sql: work.sql,
    columns,
    sink: { kind: "spool", spool: gathered, targets: [relay], routed: false, hold },
  }));
  const senders = sent.map(({ node, result }) => ({ node, result: { ...result, reached: [] } }));
  if (wanted && sent.some(({ result }) => result.rowCount > wanted.above)) return senders;

  const forward = async (node: NodeId, spool: string): Promise<Done> => {
    const inputs = { moving: { kind: "spool", spool, columns } } as const;
    const result = await dispatcher.task(node, {
      sql: duck`SELECT * FROM moving`,
      columns: work.columns,
      inputs,
      sink,
    });
    // The senders have counted these rows.
    return { node, result: { ...result, rowCount: 0 } };
  };
  const forwarded = await Promise.all([
    ...(sent.some(({ result }) => result.reached?.length) ? [forward(relay, gathered)] : []),
    ...sent.filter(({ result }) => result.rowCount > hold.above).map(({ node }) => forward(node, hold.spool)),
  ]);
  return [...senders, ...forwarded];
}
