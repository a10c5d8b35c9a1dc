import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { duck, taskSql, type DuckSql } from "../../proto/sql.ts";
import { abortable, onAbort, sharedController, within } from "../../runtime/abort.ts";
import type { TaskContext } from "../base/context.ts";
import { gzip, type Compression } from "./io/compression.ts";
import { discardQuietly } from "./io/discard.ts";
import { StallWatch } from "./io/stall.ts";
import { requireWrapper, wrapperError } from "./registry.ts";
import { cutRows } from "./text/cut.ts";
import { TEXT } from "./text/dialect.ts";
import { transcode } from "./text/transcode.ts";
import type { Request, Row, Staged } from "./wrapper.ts";

const READ_BYTES = 2 ** 20;
const DISCARD_WAIT_MS = 500;

type Spooled = Readonly<{ path: string; rows: number }>;

/** Where a task's rows go. */
export type Delivery = Readonly<{
  spooled: Spooled;
  label: string;
  subject: string;
  request: Request;
  node: number;
  header?: string;
  /** Whether the coordinator converts the lines from UTF-8. */
  isEncoded: boolean;
  fileName: string;
  timeoutSeconds: number;
}>;

/** What a `foreign` sink does on one node. */
export type WriteSpec = Readonly<{
  /** Where the coordinator answers this write's questions. */
  topic: string;
  /** The select list over the task's columns: a Parquet file's columns, or else one BLOB that is a line. */
  select: string;
  orderBy?: string;
  isParquet: boolean;
  compression?: Compression;
  delivery?: Delivery;
}>;

/** A write's first task puts its rows in scratch space. Its second, once the statement has succeeded, sends them. */
export async function writeForeign(
  spec: WriteSpec,
  select: DuckSql,
  context: TaskContext,
  runMain: (sql: DuckSql) => Promise<unknown[][]>,
): Promise<number> {
  if (spec.delivery) return deliver(spec, spec.delivery, context);
  const path = context.scratchPath("out");
  const format = spec.isParquet ? duck`parquet, COMPRESSION ${spec.compression ?? "snappy"}` : "blob";
  const order = spec.orderBy ? duck`ORDER BY ${taskSql(spec.orderBy)}` : "";
  const [[count]] = await runMain(
    duck`COPY (SELECT ${taskSql(spec.select)} FROM (${select}) AS written ${order}) TO ${duck.literal(path)} (FORMAT ${format})`,
  );
  context.report(spec.topic, { kind: "spooled", path });
  return Number(count);
}

async function deliver(
  { topic, isParquet, compression }: WriteSpec,
  spec: Delivery,
  context: TaskContext,
): Promise<number> {
  const { path, rows: rowCount } = spec.spooled;
  const metrics = context.foreignMetrics;
  const labels = { wrapper: spec.label, direction: "written" };
  const controller = sharedController();
  context.defer(onAbort(context.signal, () => controller.abort(context.signal.reason)));
  const watch = new StallWatch(spec.timeoutSeconds, (error) => controller.abort(error));

  async function* plain(): AsyncGenerator<Buffer> {
    if (spec.header !== undefined) yield Buffer.from(spec.header);
    if (rowCount > 0 || isParquet) yield* createReadStream(path, { highWaterMark: READ_BYTES });
  }
  async function* content(): AsyncGenerator<Buffer> {
    const convert = async (lines: Buffer): Promise<Buffer> =>
      (await context.ask(topic, { ask: "encode", lines })).lines!;
    const encoded = spec.isEncoded ? transcode(plain(), convert) : plain();
    for await (const bytes of compression && !isParquet ? gzip(encoded) : encoded) {
      metrics.bytes.inc(labels, bytes.length);
      watch.noteProgress();
      if (bytes.length > 0) yield bytes;
    }
  }
  async function* rows(): AsyncGenerator<Row[]> {
    const dialect = { ...TEXT, escape: undefined };
    for await (const { bytes } of cutRows(content(), { dialect, origin: spec, columns: [], chunkBytes: READ_BYTES })) {
      yield JSON.parse(`[${bytes.toString().trimEnd().replaceAll("\n", ",")}]`) as Row[];
    }
  }

  const watched = <T>(work: Promise<T>): Promise<T> => watch.during(abortable(work, controller.signal));
  const awaitOthers = (): Promise<unknown> => abortable(context.ask(topic, { ask: "others" }), controller.signal);
  let writing: Promise<Staged | void> | undefined;
  try {
    const wrapper = await requireWrapper(spec.request.table.wrapper);
    const { node, fileName, timeoutSeconds } = spec;
    writing = wrapper.write!(
      { ...spec.request, node, fileName, timeoutSeconds, rowCount, rows, content },
      controller.signal,
    );
    const staged = await watched(writing);
    await awaitOthers();
    if (staged) await watched(staged.publish());
    // If another node cannot publish, this one takes its file back.
    await awaitOthers();
    metrics.rows.inc(labels, rowCount);
    return rowCount;
  } catch (error) {
    const discard = async (staged: Staged | void): Promise<void> => {
      if (staged && !(await discardQuietly(staged)))
        context.log.warn({ file: spec.fileName }, "a failed write left a file");
    };
    // A write that ignores its signal may still succeed.
    await within(DISCARD_WAIT_MS, writing?.then(discard, () => undefined) ?? Promise.resolve());
    throw context.signal.aborted ? context.signal.reason : wrapperError(error, spec.subject);
  } finally {
    controller.abort();
    await rm(path, { force: true });
  }
}
