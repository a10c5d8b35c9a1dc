// A plan's life: locks, one snapshot, the slices, the manifest, the rows, and letting go.
import { onAbort, sharedController } from "../../runtime/abort.ts";
import type { Row } from "../host/host.ts";
import type { NodeMeasurement, Plan } from "../plan/physical.ts";
import { SYSTEM_ATTNUM } from "../plan/table.ts";
import type { Format, Session } from "../session/session.ts";
import { noteWrite } from "../statistics/automatic.ts";
import type { Storage } from "../storage/storage.ts";
import { canOutput, outputField } from "../types/index.ts";
import { Dispatcher } from "./dispatcher.ts";
import { DATA_ROW } from "./frame-rows.ts";
import { outputOnHost } from "./host-output.ts";
import { allNodes, bodyOf, isWrite, type NodeOf } from "./plan-walk.ts";
import { startResult, type Result, type RowEncoder } from "./result.ts";
import { collectTextRows, encodeTextRow } from "./text-rows.ts";

export type RunningPlan = Readonly<{
  /** Whole messages. Ending the iteration early stops the work. */
  rows: AsyncIterable<Buffer>;
  /** The rows written or, once `rows` has ended, the rows returned. */
  count(): number;
  measurements(): ReadonlyMap<number, NodeMeasurement>;
}>;

/** Gives DataRow messages. Writes are done and recorded before this resolves. */
export async function executePlan(
  session: Session,
  plan: Plan,
  { formats, profile }: Readonly<{ formats: readonly Format[]; profile?: boolean }>,
): Promise<RunningPlan> {
  const settings = await session.settings();
  const types = plan.output.map(({ type }) => type);
  const each = types.map((_, at) => formats[at] ?? "text");
  if (types.every((type, at) => canOutput(type, each[at], settings))) {
    const encode: RowEncoder = (values) => ({
      type: DATA_ROW,
      fields: values.map((value, at) => outputField(value, each[at], settings)),
    });
    return streamPlan(session, plan, encode, profile);
  }
  const running = await streamPlan(session, plan, encodeTextRow, profile);
  return { ...running, rows: outputOnHost(session, types, each, running.rows) };
}

/** Gives a small result as canonical text. */
export async function readText(session: Session, plan: Plan): Promise<Row[]> {
  return collectTextRows((await streamPlan(session, plan, encodeTextRow)).rows);
}

export async function streamPlan(
  session: Session,
  plan: Plan,
  encode: RowEncoder,
  isProfiled = false,
): Promise<RunningPlan> {
  await session.admit(plan);
  const { storage } = session.services;
  const nodes = allNodes(plan.root);
  const scans = nodes.filter((node) => node.kind === "scan");
  const writes = nodes.filter((node) => node.kind === "insert" || node.kind === "delete");
  if (writes.length > 0)
    await storage.lock(
      session,
      writes.map((write) => accessOf(write, scans)),
    );
  const [settings, snapshot] = await Promise.all([session.settings(), storage.snapshot(session, scans)]);

  const controller = sharedController();
  const { signal } = controller;
  const statement = session.current;
  const stopListening = onAbort(statement.signal, () => controller.abort(statement.signal.reason));
  const query = session.services.cluster.open(statement.queryId, signal);
  const close = untilTransactionEnd(session, async () => {
    stopListening();
    await query.close().finally(() => snapshot.release());
  });
  // One node's failure stops the others, and is what every reader of the query sees.
  const fail = (error: unknown): void => controller.abort(error);

  const dispatcher = new Dispatcher({ session, plan, query, snapshot, settings, signal, isProfiled });
  const isWriting = nodes.some(isWrite);
  let result: Result | undefined;
  try {
    if (isWrite(bodyOf(plan.root))) await dispatcher.runToEnd(plan.root);
    else result = await startResult(dispatcher, encode);
    result?.written.catch(fail);
    if (isWriting) await result?.written;
    if (dispatcher.written.length > 0) await storage.record(session, dispatcher.written);
    for (const { table } of writes) await noteWrite(session, table);
  } catch (error) {
    fail(error);
    await close();
    throw signal.reason;
  }
  if (!result) await close();

  async function* rows(): AsyncIterable<Buffer> {
    try {
      yield* result?.rows ?? [];
    } finally {
      await close();
    }
  }
  return {
    rows: rows(),
    count: () => result?.count() ?? dispatcher.rowsWritten,
    measurements: () => dispatcher.measurements.byNode,
  };
}

/** A delete touches only the partitions whose rows the plan identifies. */
function accessOf(
  write: NodeOf<"insert" | "delete">,
  scans: readonly NodeOf<"scan">[],
): Parameters<Storage["lock"]>[1][number] {
  const { table } = write;
  const own = scans.filter((scan) => scan.table.oid === table.oid);
  const targets = own.filter(({ columns }) => columns.some(({ attnum }) => attnum === SYSTEM_ATTNUM.row));
  const isNarrowed = write.kind === "delete" && targets.length > 0 && targets.every((scan) => scan.partitions);
  const partitions = isNarrowed ? [...new Set(targets.flatMap((scan) => scan.partitions!))] : undefined;
  return { table, partitions, deletes: write.kind === "delete", reads: own.length > 0 };
}

/** Gives a function that cleans up once. Rows that nobody reads are cleaned up when the transaction ends. */
function untilTransactionEnd(session: Session, cleanUp: () => Promise<void>): () => Promise<void> {
  let pending: typeof cleanUp | undefined = cleanUp;
  const once = async (): Promise<void> => {
    const run = pending;
    pending = undefined;
    await run?.();
  };
  session.onTransactionEnd(() => void once());
  return once;
}
