import { unlink } from "node:fs/promises";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import { duck, type DuckSql } from "../../proto/sql.ts";
import { COORDINATOR, TARGET_COLUMN, type NodeId, type Sink } from "../../proto/task.ts";
import type { SinkResult } from "./sinks.ts";
import { readIfSmall } from "../base/small-files.ts";
import type { TaskRun } from "./task-run.ts";
import { splitFramesSql, splitValueOf, writeFrameSql, type Frame } from "../interconnect/frame.ts";

type SpoolSink = Extract<Sink, { kind: "spool" }>;

/** Writes the rows as frames, and delivers them. Frames for this node stay where they were written. */
export async function runMotion(sink: SpoolSink, select: DuckSql, run: TaskRun): Promise<SinkResult> {
  const isSplit = sink.routed && sink.targets.length > 1;
  const path = run.scratchPath(isSplit ? "frames" : "frame");
  const { columns } = run.task;
  const sql = isSplit
    ? splitFramesSql(select, columns, duck`${TARGET_COLUMN}`, path, sink)
    : writeFrameSql(select, columns, path, sink);
  const [[count, files]] = await run.runMain(sql);
  const rowCount = Number(count);
  const paths = rowCount === 0 ? [] : (files as string[]);
  // Exact counts would cost as much as writing a small frame, and only progress and block sizes depend on them.
  const frames = paths.map((path) => ({ path, rows: Math.ceil(rowCount / paths.length) }));
  if (isSplit && paths.some((path) => !sink.targets.includes(splitValueOf(path)))) {
    throw new SqlError(SQLSTATE.internalError, "a motion routed rows to a node that is not among its targets");
  }
  const framesFor = (node: NodeId): Frame[] => frames.filter(({ path }) => !isSplit || splitValueOf(path) === node);

  const { hold } = sink;
  if (hold) for (const frame of frames) run.query.addFrame(hold.spool, frame);
  if (hold && rowCount > hold.above) return { rowCount };

  const kept = sink.targets.includes(run.node) ? framesFor(run.node) : [];
  for (const frame of kept) run.query.addFrame(sink.spool, frame);
  const others = sink.targets.filter((node) => node !== run.node);
  const sizes = await Promise.all(others.map((node) => send(node, sink.spool, framesFor(node), run)));
  // Removing a fresh frame waits for the disk, so the next slice does not wait for that. The query's end removes any rest.
  for (const frame of frames) if (!hold && !kept.includes(frame)) unlink(frame.path).catch(() => undefined);
  const reached = sink.targets.filter((node) => framesFor(node).length > 0);
  return { rowCount, reached, bytesSent: sizes.reduce((sum, size) => sum + size, 0) };
}

async function send(node: NodeId, spool: string, frames: readonly Frame[], run: TaskRun): Promise<number> {
  if (frames.length === 0) return 0;
  const { peers, metrics } = run.engine;
  const contents = readIfSmall(frames.map(({ path }) => path));
  let bytes = contents?.reduce((sum, { length }) => sum + length, 0) ?? 0;
  if (contents) {
    const whole = frames.map(({ rows }, at) => ({ spool, content: contents[at], rows }));
    if (node === COORDINATOR) run.returnedFrames.push(...whole);
    else await peers.deliver(run.peer(node), run.query, whole);
  } else {
    const files = frames.map((frame) => ({ ...frame, name: spool }));
    bytes = await peers.push(run.peer(node), run.query, files);
  }
  metrics.motionBytes.inc(bytes);
  metrics.motionFrames.inc(frames.length);
  return bytes;
}
