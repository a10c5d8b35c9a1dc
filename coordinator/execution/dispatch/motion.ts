import { duck, type DuckSql } from "../../../proto/sql.ts";
import { COORDINATOR, TARGET_COLUMN, type NodeId } from "../../../proto/task.ts";
import type { MotionTarget, PlanNode } from "../../base/plan/physical.ts";
import { isSlowLink } from "../../planning/optimizer/cost/link.ts";
import { hasHashAmong, segmentOf } from "../../base/types/index.ts";
import type { Dispatcher, Done } from "./dispatcher.ts";
import { spoolInput, type Input, type Spool } from "./input.ts";
import type { NodeOf } from "./plan-walk.ts";
import { planPortions } from "./portions.ts";
import { deliver } from "./relay.ts";
import { sendersOf } from "./senders.ts";
import type { Slice } from "./slice.ts";
import { engineColumns, formsOf, narrowed, render, selectItems, valueOf, type Select } from "./sql/select.ts";

/**
 * Runs the slice below a motion. `receivers` are the nodes that run the slice above it. If a sender has more rows
 * than `holdAbove`, the spool is incomplete, and `held` has all rows, each on its sender.
 */
export async function runMotion(
  dispatcher: Dispatcher,
  motion: NodeOf<"motion">,
  receivers: readonly NodeId[],
  holdAbove?: number,
): Promise<Spool & Readonly<{ held?: Spool }>> {
  const slice = await dispatcher.slice(motion.inputs[0], await sendersOf(dispatcher, motion.senders));
  const select = narrowed(slice.select, motion.output);
  const forms = formsOf(select.values);
  // A gather's rows add up over the portions. Any other motion's go with their round.
  const rounds =
    motion.target.kind === "gather" && !dispatcher.rounds.has(motion.id)
      ? undefined
      : dispatcher.rounds.get(slice.top.id);
  const name = `${rounds?.prefix() ?? ""}motion${motion.id}`;
  const { targets, route } = routing(dispatcher, motion.target, slice.select, receivers);
  const routed = route !== undefined && targets.length > 1;
  const sql = render(select, [...selectItems(select), ...(routed ? [duck`${route} AS ${TARGET_COLUMN}`] : [])]);
  const hold = holdAbove === undefined ? undefined : { spool: `${name}_held`, above: holdAbove };
  const isCompressed = isSlowLink(Number(dispatcher.context.settings.gp_interconnect_mbit));
  const done = await deliver(dispatcher, slice, motion, {
    sql,
    columns: engineColumns(forms),
    sink: { kind: "spool", spool: name, targets, routed, hold, isCompressed },
  });
  const earlier = Number(dispatcher.measurements.byNode.get(motion.id)?.details?.["Bytes Sent"] ?? 0);
  const bytes = done.reduce((sum, { result }) => sum + result.bytesSent, earlier);
  dispatcher.measurements.add(motion.id, { milliseconds: dispatcher.elapsed, details: { "Bytes Sent": bytes } });
  const spool = { name, forms, ...tally(done), isBroadcast: motion.target.kind === "broadcast" };
  if (!hold || done.every(({ result }) => result.rowCount <= hold.above)) return spool;
  return {
    ...spool,
    held: { name: hold.spool, forms, rows: spool.rows, holders: new Set(done.map(({ node }) => node)) },
  };
}

/** For a gather under a LIMIT with no order: runs its senders on portions of their table, until it has enough rows. */
export async function gatherEnough(
  dispatcher: Dispatcher,
  motion: NodeOf<"motion">,
  parent: PlanNode | undefined,
): Promise<Input | undefined> {
  if (motion.target.kind !== "gather" || parent?.kind !== "limit") return undefined;
  if (parent.order.length > 0 || parent.count === undefined || dispatcher.rounds.has(motion.id)) return undefined;
  const wanted = parent.count + parent.offset;
  const portions = dispatcher.repeat(planPortions(motion, dispatcher.context.plan.segments, wanted));
  if (!portions) return undefined;
  let gathered: Spool = await runMotion(dispatcher, motion, [COORDINATOR]);
  while (gathered.rows < wanted && dispatcher.nextRound(portions)) {
    const { rows, holders } = await runMotion(dispatcher, motion, [COORDINATOR]);
    gathered = { ...gathered, rows: gathered.rows + rows, holders: new Set([...gathered.holders, ...holders]) };
  }
  return spoolInput(gathered);
}

/** Leaves each node's rows on that node, for later statements to read. */
export async function spoolInPlace(
  dispatcher: Dispatcher,
  slice: Slice,
  name: string,
  select = slice.select,
): Promise<Spool> {
  const forms = formsOf(select.values);
  const work = { sql: render(select), columns: engineColumns(forms) };
  const done = await dispatcher.run(slice, (node) => ({
    ...work,
    sink: { kind: "spool", spool: name, targets: [node], routed: false },
  }));
  return { name, forms, ...tally(done) };
}

export function tally(done: readonly Done[]): Pick<Spool, "rows" | "holders"> {
  return {
    rows: done.reduce((sum, { result }) => sum + result.rowCount, 0),
    holders: new Set(done.flatMap(({ result }) => result.reached ?? [])),
  };
}

/** With no `route`, every row goes to every target. */
function routing(
  { allSegments }: Dispatcher,
  target: MotionTarget,
  rows: Select,
  receivers: readonly NodeId[],
): Readonly<{ targets: readonly NodeId[]; route?: DuckSql }> {
  const anySegment = duck`CAST(floor(random() * ${allSegments.length}) AS INTEGER)`;
  switch (target.kind) {
    case "gather":
      return { targets: [COORDINATOR] };
    case "oneSegment":
      return { targets: [0] };
    case "broadcast":
      return { targets: receivers };
    case "spread":
      return { targets: allSegments, route: anySegment };
    case "explicit":
      return { targets: allSegments, route: valueOf(rows, target.segment.id).sql };
    case "hash": {
      const keys = target.keys.map(({ id }) => valueOf(rows, id));
      const owner = segmentOf(keys, target.segments);
      const route = target.hot
        ? duck`CASE WHEN ${hasHashAmong(keys, target.hot)} THEN ${anySegment} ELSE ${owner} END`
        : owner;
      return { targets: allSegments.slice(0, target.segments), route };
    }
  }
}
