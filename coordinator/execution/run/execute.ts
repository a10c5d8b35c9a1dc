// A plan's life: locks, one snapshot, the slices, the manifest, the rows, and letting go.
import type { Row, Format } from "../../base/wire/rows.ts";
import type { NodeMeasurement, Plan } from "../../base/plan/physical.ts";
import type { Session, WithTransaction } from "../../context/session.ts";
import type { Snapshot, Written } from "../../context/storage.ts";
import { lockWhole } from "../../data/storage/writes.ts";
import { readsOf } from "../dispatch/lookups.ts";
import { accessOf, locksFirst, recheckSnapshot, reliesOnSnapshot } from "./write-conflicts.ts";
import { noteChangedRows } from "../../data/catalog/recent-tables.ts";
import { canOutput, outputField } from "../../base/types/index.ts";
import { Computation } from "./computation.ts";
import { DATA_ROW } from "../dispatch/frame-rows.ts";
import { outputOnHost } from "../dispatch/host-output.ts";
import { allNodes } from "../dispatch/plan-walk.ts";
import type { Result, RowEncoder } from "../dispatch/result.ts";
import { collectTextRows, encodeTextRow } from "../dispatch/text-rows.ts";

/** `Storage` explains `rewritten`. */
type RunOptions = Readonly<{ profile?: boolean; rewritten?: number; mayBuffer?: boolean }>;

export type RunningPlan = Readonly<{
  /** Whole messages. Ending the iteration early stops the work. */
  rows: AsyncIterable<Buffer>;
  /** The rows written or, once `rows` has ended, the rows returned. */
  count(): number;
  measurements(): ReadonlyMap<number, NodeMeasurement>;
  /** The one that ran, which may be another than was given. */
  plan(): Plan;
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
  { profile: isProfiled = false, rewritten, mayBuffer = true }: RunOptions = {},
): Promise<RunningPlan> {
  const { storage } = session.services;
  const nodes = allNodes(plan.root);
  const writes = nodes.filter((node) => node.kind === "insert" || node.kind === "delete");
  if (writes.length > 0) await storage.awaitRoom(session);
  await session.admit(plan);
  const kept = writes.map(({ table }) => table).filter(({ oid }) => oid !== rewritten);
  if (kept.length > 0) await storage.prepareWrite(session, kept);
  const reliant = writes.filter((write) => reliesOnSnapshot(write, nodes));
  const isLocked = reliant.some((write) => locksFirst(write, nodes));
  if (isLocked)
    await lockWhole(
      session,
      reliant.map((write) => accessOf(write, nodes)),
    );

  const snapshots: Snapshot[] = [];
  const takeSnapshot = async (): Promise<Snapshot> => {
    snapshots.push(await storage.snapshot(session, readsOf(nodes), rewritten));
    return snapshots.at(-1)!;
  };
  const [settings, first] = await Promise.all([session.settings(), takeSnapshot()]);

  const compute = (snapshot: Snapshot): Computation =>
    new Computation({ session, plan, snapshot, settings, isProfiled, mayBuffer }, encode);
  let computation = compute(first);
  const close = untilTransactionEnd(session, () =>
    computation.close().finally(() => snapshots.forEach(({ release }) => release())),
  );
  let result: Result | undefined;
  try {
    const resolvesConflicts = writes.some((write) => "onConflict" in write);
    let firstFound: readonly Written[] | undefined;
    for (let snapshot = first; ;) {
      result = await computation.start();
      const { written } = computation.dispatcher.effects;
      const seen = reliant.length > 0 && !isLocked ? snapshot.taken : undefined;
      const changes =
        written.length > 0 && (await storage.record(session, written, { seen, rewritten, resolvesConflicts }));
      if (!changes) break;
      await computation.close();
      // After a large write, rows have other ids.
      firstFound = changes === "rows" && snapshots.length === 1 ? written : changes === "rows" ? firstFound : undefined;
      snapshot = firstFound ? recheckSnapshot(first, await takeSnapshot(), firstFound, nodes) : await takeSnapshot();
      computation = compute(snapshot);
    }
    for (const { table } of writes) await storage.noteWrite(session, table);
    for (const deliver of computation.dispatcher.effects.deliveries) await deliver();
    for (const { table } of writes) noteChangedRows(session, table, computation.dispatcher.effects.rows || Infinity);
  } catch (error) {
    await close();
    throw error;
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
    count: () => result?.count() ?? computation.dispatcher.effects.rows,
    measurements: () => computation.dispatcher.measurements.byNode,
    plan: () => computation.dispatcher.context.plan,
  };
}

/** Gives a function that cleans up once. Rows that nobody reads are cleaned up when the transaction ends. */
function untilTransactionEnd(session: WithTransaction, cleanUp: () => Promise<void>): () => Promise<void> {
  let pending: typeof cleanUp | undefined = cleanUp;
  const once = async (): Promise<void> => {
    const run = pending;
    pending = undefined;
    await run?.();
  };
  session.onTransactionEnd(() => void once());
  return once;
}
