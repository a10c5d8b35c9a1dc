import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { quoteEngineLiteral } from "../../proto/quote.ts";
import { abortable, onAbort, sharedController } from "../../runtime/abort.ts";
import type { TaskContext } from "../base/context.ts";
import { gzip, type Compression } from "./io/compression.ts";
import { StallWatch } from "./io/stall.ts";
import { foreignMetrics } from "./metrics.ts";
import { requireWrapper, wrapperError } from "./registry.ts";
import { cutRows } from "./text/cut.ts";
import { TEXT } from "./text/dialect.ts";
import { transcode } from "./text/transcode.ts";
import type { Request, Row } from "./wrapper.ts";

const READ_BYTES = 2 ** 20;

/** What a `foreign` sink does on one node. */
export type WriteSpec = Readonly<{
  /** Where the coordinator converts whole lines from UTF-8. */
  transcodeTopic?: string;
  label: string;
  subject: string;
  request: Request;
  node: number;
  /** The select list over the task's columns: a Parquet file's columns, or else one BLOB that is a line. */
  select: string;
  isParquet: boolean;
  header?: string;
  compression?: Compression;
  fileName: string;
  timeoutSeconds: number;
}>;

/** Writes the rows to scratch space first, so that nothing leaves a node whose part of the query fails. */
export async function writeForeign(
  spec: WriteSpec,
  select: string,
  context: TaskContext,
  runMain: (sql: string) => Promise<unknown[][]>,
): Promise<number> {
  const path = context.scratchPath("out");
  const format = spec.isParquet ? `parquet, COMPRESSION ${spec.compression ?? "snappy"}` : "blob";
  const [[count]] = await runMain(
    `COPY (SELECT ${spec.select} FROM (${select})) TO ${quoteEngineLiteral(path)} (FORMAT ${format})`,
  );
  const rowCount = Number(count);
  const metrics = foreignMetrics(context.metrics);
  const labels = { wrapper: spec.label, direction: "written" };
  const controller = sharedController();
  context.defer(onAbort(context.signal, () => controller.abort(context.signal.reason)));
  const watch = new StallWatch(spec.timeoutSeconds, (error) => controller.abort(error));

  async function* plain(): AsyncGenerator<Buffer> {
    if (spec.header !== undefined) yield Buffer.from(spec.header);
    if (rowCount > 0 || spec.isParquet) yield* createReadStream(path, { highWaterMark: READ_BYTES });
  }
  async function* content(): AsyncGenerator<Buffer> {
    const { transcodeTopic: topic, compression } = spec;
    const convert = async (lines: Buffer): Promise<Buffer> =>
      (await context.ask(topic!, { ask: "encode", lines })).lines!;
    const encoded = topic ? transcode(plain(), convert) : plain();
    for await (const bytes of compression && !spec.isParquet ? gzip(encoded) : encoded) {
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

  try {
    const wrapper = await requireWrapper(spec.request.table.wrapper);
    const request = { ...spec.request, node: spec.node, fileName: spec.fileName, rowCount, rows, content };
    await watch.during(abortable(wrapper.write!(request, controller.signal), controller.signal));
    metrics.rows.inc(labels, rowCount);
    return rowCount;
  } catch (error) {
    throw context.signal.aborted ? context.signal.reason : wrapperError(error, spec.subject);
  } finally {
    controller.abort();
    await rm(path, { force: true });
  }
}
