// The top of a plan. Rows become text where they are, so under a final gather the coordinator only relays or merges.
import { duck } from "../../../proto/sql.ts";
import { COORDINATOR, type NodeId } from "../../../proto/task.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import type { SortKey } from "../../base/plan/scalar.ts";
import { orderingKey, type Value } from "../../base/types/index.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { fieldItems, frameRows, type RowMessage } from "./frame-rows.ts";
import { limitRows, mergeRows } from "./messages.ts";
import { bodyOf, type NodeOf } from "./plan-walk.ts";
import { sendersOf } from "./senders.ts";
import type { Slice } from "./slice.ts";
import { render, valueOf, type Select } from "./sql/select.ts";

export type RowEncoder = (values: Value[]) => RowMessage;

export type Result = Readonly<{
  /** Settles when the last slice has written all of its rows, whether or not they have been read. */
  written: Promise<unknown>;
  rows: AsyncIterable<Buffer>;
  count(): number;
}>;

const RESULT_FILE = "result";

/** Resolves once the last slice has started. */
export async function startResult(dispatcher: Dispatcher, encode: RowEncoder): Promise<Result> {
  const { plan } = dispatcher.context;
  const body = bodyOf(plan.root);
  const relay = relayedGather(body, plan.order);
  const startSlice = async (): Promise<Slice> =>
    relay
      ? dispatcher.slice(relay.gather.inputs[0], await sendersOf(dispatcher, relay.gather.senders))
      : dispatcher.slice(body, [COORDINATOR]);
  const [slice] = await Promise.all([
    Promise.resolve().then(startSlice),
    ...dispatcher.schedule.startPreludes(plan.root),
  ]);

  const nodes = slice.busyNodes;
  const order = relay?.order ?? plan.order;
  const row = encode(plan.output.map(({ id }) => valueOf(slice.select, id)));
  const isMerged = order.length > 0 && nodes.length > 1;
  const messages = isMerged ? [sortKeyMessage(slice.select, order), row] : [row];
  const rowsSql = render(slice.select, fieldItems(messages));
  const sql = duck`${rowsSql}${isMerged ? " ORDER BY field0" : slice.orderBy(slice.select, order)}`;
  const work = { sql, columns: [], sink: { kind: "bytes", file: RESULT_FILE } } as const;
  const written = dispatcher.run(slice, () => work, nodes);

  const read = (node: NodeId): AsyncIterable<Buffer> =>
    frameRows(dispatcher.context.query.on(node).readFile(RESULT_FILE), messages);
  const limit = relay?.limit;
  let count = 0;
  async function* inTurn(): AsyncIterable<Buffer> {
    for (const node of nodes) yield* read(node);
  }
  async function* rows(): AsyncIterable<Buffer> {
    yield* limitRows(isMerged ? mergeRows(nodes.map(read)) : inTurn(), limit ?? {}, (passed) => (count += passed));
    // A satisfied LIMIT does not wait for the other segments.
    if (count === limit?.count && !dispatcher.context.isProfiled) return;
    const sent = (await written).reduce((sum, { result }) => sum + result.rowCount, 0);
    const { measurements, elapsed } = dispatcher;
    if (relay) measurements.add(relay.gather.id, { rows: sent, milliseconds: elapsed });
    if (limit) measurements.add(limit.id, { rows: count, milliseconds: elapsed });
  }
  return { written, rows: rows(), count: () => count };
}

type Relay = Readonly<{ gather: NodeOf<"motion">; limit?: NodeOf<"limit">; order: readonly SortKey[] }>;

/** A gather with at most a limit above it. The optimizer has put a Sort on top if the gather's order is not enough. */
function relayedGather(top: PlanNode, wanted: readonly SortKey[]): Relay | undefined {
  const limit = top.kind === "limit" ? top : undefined;
  const gather = limit ? limit.inputs[0] : top;
  if (gather.kind !== "motion" || gather.target.kind !== "gather") return undefined;
  const order = limit?.order ?? wanted;
  return order.length === 0 || gather.merge ? { gather, limit, order } : undefined;
}

/** DuckDB's sort keys compare as bytes in the order of their values. */
function sortKeyMessage(select: Select, order: readonly SortKey[]): RowMessage {
  const parts = order.map(({ column, descending, nullsFirst }) => {
    const direction = duck`${descending ? "DESC" : "ASC"} NULLS ${nullsFirst ? "FIRST" : "LAST"}`;
    return duck`${orderingKey(valueOf(select, column.id))}, '${direction}'`;
  });
  // A constant string keeps the key a BLOB: short fixed-size keys come back as a BIGINT.
  parts.push(duck`'', 'ASC NULLS LAST'`);
  return { type: "K", fields: [{ sql: duck`hex(create_sort_key(${parts}))`, isHex: true }] };
}
