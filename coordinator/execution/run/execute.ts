// A plan's life: locks, one snapshot, the slices, the manifest, the rows, and letting go.
import { SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import type { Row, Format } from "../../base/wire/rows.ts";
import type { NodeMeasurement, Plan, PlanNode } from "../../base/plan/physical.ts";
import { SYSTEM_ATTNUM } from "../../base/plan/table.ts";
import type { Session } from "../../context/session.ts";
import type { Storage } from "../../context/storage.ts";
import { canOutput, outputField, TENTATIVE_SETTING } from "../../base/types/index.ts";
import { noteChangedRows } from "../../data/catalog/recent-tables.ts";
import { Attempt } from "./attempt.ts";
import { DATA_ROW } from "../dispatch/frame-rows.ts";
import { outputOnHost } from "../dispatch/host-output.ts";
import { allNodes, type NodeOf } from "../dispatch/plan-walk.ts";
import type { Result, RowEncoder } from "../dispatch/result.ts";
import { collectTextRows, encodeTextRow } from "../dispatch/text-rows.ts";

/** A DECIMAL that overflows is out of range or, where PostgreSQL would go on, refused. */
const OVERFLOWS: readonly string[] = [SQLSTATE.numericValueOutOfRange, SQLSTATE.featureNotSupported];

/** `Storage` explains `rewritten`. */
type RunOptions = Readonly<{ profile?: boolean; rewritten?: number }>;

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
  { formats, ...options }: RunOptions & Readonly<{ formats: readonly Format[] }>,
): Promise<RunningPlan> {
  const settings = await session.settings();
  const types = plan.output.map(({ type }) => type);
  const each = types.map((_, at) => formats[at] ?? "text");
  if (types.every((type, at) => canOutput(type, each[at], settings))) {
    const encode: RowEncoder = (values) => ({
      type: DATA_ROW,
      fields: values.map((value, at) => outputField(value, each[at], settings)),
    });
    return streamPlan(session, plan, encode, options);
  }
  const running = await streamPlan(session, plan, encodeTextRow, options);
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
  { profile: isProfiled = false, rewritten }: RunOptions = {},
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
      rewritten,
    );
  const [settings, snapshot] = await Promise.all([session.settings(), storage.snapshot(session, scans, rewritten)]);

  let attempt: Attempt | undefined;
  const close = untilTransactionEnd(session, async () => {
    await attempt?.close().finally(() => snapshot.release());
  });
  const start = (isTentative: boolean): Promise<Result | undefined> => {
    const tried = isTentative ? { ...settings, [TENTATIVE_SETTING]: "on" } : settings;
    attempt = new Attempt({ session, plan, snapshot, settings: tried, isProfiled });
    return attempt.start(encode);
  };
  let result: Result | undefined;
  try {
    result = await start(nodes.every(mayRunTwice)).catch(async (error) => {
      if (!attempt!.dispatcher.isTentative || !OVERFLOWS.includes(toSqlError(error).code)) throw error;
      await attempt!.close();
      return start(false);
    });
    const { written } = attempt!.dispatcher;
    if (written.length > 0) await storage.record(session, written, rewritten);
    for (const { table } of writes) await storage.noteWrite(session, table);
    for (const deliver of attempt!.dispatcher.deliveries) await deliver();
    for (const { table } of writes) noteChangedRows(session, table, attempt!.dispatcher.rowsWritten || Infinity);
  } catch (error) {
    await close();
    throw error;
  }
  const { dispatcher } = attempt!;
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

/** Stripes that a failed attempt wrote are never recorded, but what reaches the host or the outside cannot be undone. */
function mayRunTwice({ kind }: PlanNode): boolean {
  return kind !== "host" && kind !== "foreignScan" && kind !== "foreignInsert";
}

/** A delete touches only the partitions whose rows the plan identifies, and an insert depends only on those it reads. */
function accessOf(
  write: NodeOf<"insert" | "delete">,
  scans: readonly NodeOf<"scan">[],
): Parameters<Storage["lock"]>[1][number] {
  const { table } = write;
  const own = scans.filter((scan) => scan.table.oid === table.oid);
  const targets = own.filter(
    ({ columns }) => write.kind === "insert" || columns.some(({ attnum }) => attnum === SYSTEM_ATTNUM.row),
  );
  const isNarrowed = targets.length > 0 && targets.every((scan) => scan.partitions);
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
