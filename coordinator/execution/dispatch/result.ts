// The top of a plan. Rows become text where they are, so under a final gather the coordinator only relays or merges.
import { duck } from "../../../proto/sql.ts";
import { COORDINATOR, type NodeId } from "../../../proto/task.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import type { SortKey } from "../../base/plan/scalar.ts";
import { orderingKey, type Value } from "../../base/types/index.ts";
import type { Dispatcher, Done } from "./dispatcher.ts";
import { fieldItems, frameRows, type RowMessage } from "./frame-rows.ts";
import { limitRows, mergeRows } from "./messages.ts";
import { mostRows } from "./most-rows.ts";
import { bodyOf, type NodeOf } from "./plan-walk.ts";
import { planPortions } from "./portions.ts";
import { sendersOf } from "./senders.ts";
import type { Slice } from "./slice.ts";
import { render, valueOf, type Select } from "./sql/select.ts";

export type RowEncoder = (values: Value[]) => RowMessage;

export type Result = Readonly<{
  /** Has the last slice write all of its rows, whether or not they are read. */
  writeAll(): Promise<unknown>;
  rows: AsyncIterable<Buffer>;
  count(): number;
}>;

const FEW_ROWS = 200;
const HELD_BYTES = 2 ** 16;

/** One run of the last slice. */
type Round = Readonly<{
  /** The rows that this run and those before it have written. */
  written: Promise<number>;
  rows(): AsyncIterable<Buffer>;
  /** Starts the next run once this one has written its rows, if more are needed. */
  next(): Promise<Round | undefined>;
}>;

/** Resolves once the last slice has started. `fail` hears of a failure at once, whether or not rows are being read. */
export async function startResult(
  dispatcher: Dispatcher,
  encode: RowEncoder,
  fail: (error: unknown) => void,
): Promise<Result> {
  const { plan, isProfiled } = dispatcher.context;
  const body = bodyOf(plan.root);
  const relay = relayedGather(body, plan.order);
  const limit = relay?.limit;
  const order = relay?.order ?? plan.order;
  const wanted = limit?.count === undefined ? undefined : limit.count + limit.offset;
  const portions =
    relay && order.length === 0 ? dispatcher.repeat(planPortions(relay.gather, plan.segments, wanted)) : undefined;

  const prepare = async (): Promise<Slice> =>
    relay
      ? dispatcher.slice(relay.gather.inputs[0], await sendersOf(dispatcher, relay.gather.senders))
      : dispatcher.slice(body, [COORDINATOR]);
  async function startRound(slice: Slice, before: number): Promise<Round> {
    const isIdle = slice.busyNodes.length === 0;
    if (isIdle && portions && dispatcher.nextRound(portions)) return startRound(await prepare(), before);
    const row = encode(plan.output.map(({ id }) => valueOf(slice.select, id)));
    const { done, rows } = runToFiles(dispatcher, slice, row, order, `result${portions?.round ?? ""}`);
    const written = done.then((all) => all.reduce((sum, { result }) => sum + result.rowCount, before));
    written.catch(fail);
    let next: Promise<Round | undefined> | undefined;
    const startNext = async (): Promise<Round | undefined> => {
      const sent = await written;
      return portions && sent < (wanted ?? Infinity) && dispatcher.nextRound(portions)
        ? startRound(await prepare(), sent)
        : undefined;
    };
    return {
      written,
      rows,
      next() {
        if (!next) (next = startNext()).catch(fail);
        return next;
      },
    };
  }
  const [slice] = await Promise.all([Promise.resolve().then(prepare), ...dispatcher.schedule.startPreludes(plan.root)]);
  const first = await startRound(slice, 0);

  async function writeAll(): Promise<number> {
    let round = first;
    for (let next = await round.next(); next; next = await round.next()) round = next;
    return round.written;
  }
  /** One portion is computed while the one before it is read, and no more. */
  async function* inRounds(): AsyncIterable<Buffer> {
    for (let round: Round | undefined = first; round; round = await round.next()) {
      void round.next();
      yield* round === first && !limit ? heldWhileShort(round.rows()) : round.rows();
    }
  }
  let count = 0;
  async function* rows(): AsyncIterable<Buffer> {
    yield* limitRows(inRounds(), limit ?? {}, (passed) => (count += passed));
    // A satisfied LIMIT does not wait for the other segments.
    if (count === limit?.count && !isProfiled) return;
    const sent = await writeAll();
    const { measurements, elapsed } = dispatcher;
    if (relay) measurements.add(relay.gather.id, { rows: sent, milliseconds: elapsed });
    if (limit) measurements.add(limit.id, { rows: count, milliseconds: elapsed });
  }
  return { writeAll, rows: rows(), count: () => count };
}

/** A short result waits for every node, since only until the first row can another run mend a failure. */
async function* heldWhileShort(rows: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const held: Buffer[] = [];
  let bytes = 0;
  for await (const messages of rows) {
    held.push(messages);
    if ((bytes += messages.length) > HELD_BYTES) yield* held.splice(0);
  }
  yield* held;
}

/** Starts the slice, and gives a way to read its nodes' rows, which are merged if they have an order. */
function runToFiles(
  dispatcher: Dispatcher,
  slice: Slice,
  row: RowMessage,
  order: readonly SortKey[],
  file: string,
): Readonly<{ done: Promise<Done[]>; rows(): AsyncIterable<Buffer> }> {
  const nodes = slice.busyNodes;
  const isMerged = order.length > 0 && nodes.length > 1;
  const messages = isMerged ? [sortKeyMessage(slice.select, order), row] : [row];
  const isFew = mostRows(slice.top) <= FEW_ROWS;
  const rowsSql = render(slice.select, fieldItems(isFew ? messages.map(asText) : messages));
  const sql = duck`${rowsSql}${isMerged ? " ORDER BY field0" : slice.orderBy(slice.select, order)}`;
  const work = { sql, columns: [], sink: { kind: "bytes", file, isFew } } as const;
  const read = (node: NodeId): AsyncIterable<Buffer> =>
    frameRows(dispatcher.context.query.on(node).readFile(file), messages);
  async function* inTurn(): AsyncIterable<Buffer> {
    for (const node of nodes) yield* read(node);
  }
  return {
    done: dispatcher.run(slice, () => work, nodes),
    rows: () => (isMerged ? mergeRows(nodes.map(read)) : inTurn()),
  };
}

function asText({ type, fields }: RowMessage): RowMessage {
  return { type, fields: fields.map((field) => ({ ...field, sql: duck`CAST(${field.sql} AS VARCHAR)` })) };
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
