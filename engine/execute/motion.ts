import { unlink } from "node:fs/promises";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import { duck, type DuckSql } from "../../proto/sql.ts";
import { COORDINATOR, TARGET_COLUMN, type NodeId, type Sink } from "../../proto/task.ts";
import type { SinkResult } from "./sinks.ts";
import { growsTo } from "../base/follow-file.ts";
import { readIfSmall, SMALL_BYTES } from "../base/small-files.ts";
import type { TaskRun } from "./task-run.ts";
import { firstSplitFrame, splitFramesSql, splitValueOf, writeFrameSql, type Frame } from "../interconnect/frame.ts";

type SpoolSink = Extract<Sink, { kind: "spool" }>;
type Written = Readonly<{ rowCount: number; frames: readonly Frame[]; framesFor(node: NodeId): Frame[] }>;

/** Writes the rows as frames, and delivers them. Frames for this node stay where they were written. */
export async function runMotion(sink: SpoolSink, select: DuckSql, run: TaskRun): Promise<SinkResult> {
  const { writing, firstFrameFor } = writeFrames(sink, select, run);
  const { hold, spool, targets } = sink;
  if (hold) {
    const { rowCount, frames } = await writing;
    for (const frame of frames) run.query.addFrame(hold.spool, frame);
    if (rowCount > hold.above) return { rowCount };
  }
  const others = targets.filter((node) => node !== run.node);
  const sending = others.map((node) => send(node, spool, firstFrameFor(node), writing, run));
  // A lost peer must not end the task while its statement still runs.
  await Promise.allSettled([writing, ...sending]);
  const { rowCount, frames, framesFor } = await writing;
  const sizes = await Promise.all(sending);

  const kept = targets.includes(run.node) ? framesFor(run.node) : [];
  for (const frame of kept) run.query.addFrame(spool, frame);
  // Removing a fresh frame waits for the disk, so the next slice does not wait for that. The query's end removes any rest.
  for (const frame of frames) if (!hold && !kept.includes(frame)) unlink(frame.path).catch(() => undefined);
  const reached = targets.filter((node) => framesFor(node).length > 0);
  return { rowCount, reached, bytesSent: sizes.reduce((sum, size) => sum + size, 0) };
}

function writeFrames(
  sink: SpoolSink,
  select: DuckSql,
  run: TaskRun,
): Readonly<{ writing: Promise<Written>; firstFrameFor(node: NodeId): string }> {
  const isSplit = sink.routed && sink.targets.length > 1;
  const path = run.scratchPath(isSplit ? "frames" : "frame");
  const [{ columns }, by] = [run.task, duck`${TARGET_COLUMN}`];
  const sql = isSplit ? splitFramesSql(select, columns, by, path, sink) : writeFrameSql(select, columns, path, sink);
  const writing = run.runMain(sql).then(([[count, files]]): Written => {
    const rowCount = Number(count);
    const paths = rowCount === 0 ? [] : (files as string[]);
    if (isSplit && paths.some((path) => !sink.targets.includes(splitValueOf(path)))) {
      throw new SqlError(SQLSTATE.internalError, "a motion routed rows to a node that is not among its targets");
    }
    // Exact counts would cost as much as writing a small frame, and only progress and block sizes depend on them.
    const frames = paths.map((path) => ({ path, rows: Math.ceil(rowCount / paths.length) }));
    return {
      rowCount,
      frames,
      framesFor: (node) => frames.filter(({ path }) => !isSplit || splitValueOf(path) === node),
    };
  });
  return { writing, firstFrameFor: (node) => (isSplit ? firstSplitFrame(path, by, node) : path) };
}

/** A large frame leaves as it fills, so the network works while the slice does. Gives the bytes sent. */
async function send(
  node: NodeId,
  spool: string,
  first: string,
  writing: Promise<Written>,
  run: TaskRun,
): Promise<number> {
  const { peers, metrics } = run.engine;
  const isEarly = await growsTo(SMALL_BYTES, first, writing, "frame");
  const rows = async (): Promise<number> => (await writing).framesFor(node)[0].rows;
  const early = isEarly ? await peers.push(run.peer(node), run.query, [{ name: spool, path: first, rows }]) : 0;
  const frames = (await writing).framesFor(node);
  const rest = frames.filter(({ path }) => !isEarly || path !== first);
  const bytes = early + (await sendWhole(node, spool, rest, run));
  metrics.motionBytes.inc(bytes);
  metrics.motionFrames.inc(frames.length);
  return bytes;
}

async function sendWhole(node: NodeId, spool: string, frames: readonly Frame[], run: TaskRun): Promise<number> {
  if (frames.length === 0) return 0;
  const { peers } = run.engine;
  const contents = readIfSmall(frames.map(({ path }) => path));
  if (!contents) {
    const files = frames.map((frame) => ({ ...frame, name: spool }));
    return peers.push(run.peer(node), run.query, files);
  }
  const whole = frames.map(({ rows }, at) => ({ spool, content: contents[at], rows }));
  if (node === COORDINATOR) run.returnedFrames.push(...whole);
  else await peers.deliver(run.peer(node), run.query, whole);
  return contents.reduce((sum, { length }) => sum + length, 0);
}
