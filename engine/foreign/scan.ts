import { setImmediate as pause } from "node:timers/promises";
import type { TextChunk } from "../../proto/questions.ts";
import type { DuckSql } from "../../proto/sql.ts";
import type { EngineColumn } from "../../proto/task.ts";
import { abortable } from "../../runtime/abort.ts";
import type { TaskContext } from "../base/context.ts";
import { readFramesSql } from "../interconnect/frame.ts";
import { readSplit, textPiece, type TextFormat } from "./batches.ts";
import type { Range } from "./parquet/local-copy.ts";
import { readParquet } from "./parquet/read.ts";
import { readHeld, type Piece } from "./pieces.ts";
import { binaryPiece } from "./binary-piece.ts";
import { ScanState } from "./scan-state.ts";
import type { ScanSpec } from "./spec.ts";
import { Typist } from "./typing.ts";

const RANGE_BYTES = 2 ** 20;

/** One file or connection. It opens when it is first read. */
type Feed = AsyncGenerator<Piece>;

/** Reads and checks this node's share of a foreign scan. The rows are those of all the SELECTs. */
export async function scanForeign(
  spec: ScanSpec,
  columns: readonly EngineColumn[],
  context: TaskContext,
): Promise<Readonly<{ selects: readonly DuckSql[]; rows: number }>> {
  const scan = new ScanState(spec, columns, context);
  const planned = spec.workers ?? context.threads;
  const feeds = new Feeds(feedsOf(scan, planned));
  const workers = feeds.isEmpty ? 0 : planned;
  if (workers > 0) scan.metrics.parallelism.observe(workers);
  let failure: Readonly<{ error: unknown }> | undefined;
  const runWorker = async (): Promise<void> => {
    scan.metrics.activeWorkers.inc();
    try {
      await work(scan, feeds);
    } catch (error) {
      if (!scan.signal.aborted) failure = { error };
      scan.stop(error);
    } finally {
      scan.metrics.activeWorkers.dec();
    }
  };
  await Promise.all(Array.from({ length: workers }, runWorker));
  scan.stop();
  feeds.close();
  await scan.settle();
  context.signal.throwIfAborted();
  if (failure) throw failure.error;
  context.report(spec.topic, { kind: "scan", workers, rows: scan.rowsRead, bytes: scan.bytesRead });
  const paths = scan.frames.map(({ path }) => path);
  const direct = [...scan.selects, ...scan.checkedChunks.selects()];
  const framed = paths.length > 0 || direct.length === 0 ? [readFramesSql(paths, columns)] : [];
  return { selects: [...framed, ...direct], rows: scan.rowsRead };
}

async function work(scan: ScanState, feeds: Feeds): Promise<void> {
  let typist: Typist | undefined;
  for (let feed = feeds.take(); feed; feed = feeds.take()) {
    for (;;) {
      if (scan.hasEnough) scan.stop();
      scan.signal.throwIfAborted();
      const next = await abortable(feed.next(), scan.signal);
      if (next.done) break;
      typist ??= new Typist(scan, await scan.context.connectSerial());
      await next.value(typist);
      typist.tidy();
    }
    feeds.finish(feed);
  }
  if (typist) await readHeld(scan, typist);
}

/** Gives each worker a feed of its own while there are any, and then lets it help with another's. */
class Feeds {
  readonly #waiting: Feed[];
  readonly #open = new Set<Feed>();

  constructor(feeds: readonly Feed[]) {
    this.#waiting = feeds.toReversed();
  }

  get isEmpty(): boolean {
    return this.#waiting.length + this.#open.size === 0;
  }

  take(): Feed | undefined {
    const [leastHelped] = this.#open;
    const feed = this.#waiting.pop() ?? leastHelped;
    this.#open.delete(feed);
    if (feed) this.#open.add(feed);
    return feed;
  }

  finish(feed: Feed): void {
    this.#open.delete(feed);
  }

  /** Does not wait, since a feed may be stuck in a read that ignores the scan's signal. */
  close(): void {
    for (const feed of this.#open) feed.return(undefined).catch(() => undefined);
  }
}

function feedsOf(scan: ScanState, workers: number): Feed[] {
  const { input } = scan.spec;
  switch (input.kind) {
    case "wrapper":
      return input.splits.map((split) => readSplit(scan, input, split));
    case "coordinator":
      return Array.from({ length: workers }, () =>
        chunksFromCoordinator(scan, (chunk) => textPiece(scan, input, input.format as TextFormat, chunk)),
      );
    case "binary":
      return Array.from({ length: workers }, () =>
        chunksFromCoordinator(scan, (chunk) => binaryPiece(scan, chunk, input.forms)),
      );
    case "heldFile":
      return [
        readParquet(scan, input, { ...input, file: "the input", read: (range) => bytesFromCoordinator(scan, range!) }),
      ];
  }
}

/** Asks for the next chunk before it gives this one, so that the worker does not wait for the network. */
async function* chunksFromCoordinator(scan: ScanState, pieceOf: (chunk: TextChunk) => Piece): Feed {
  for (let coming = scan.ask({ ask: "chunk" }); ;) {
    const { chunk } = await coming;
    if (!chunk) return;
    coming = scan.ask({ ask: "chunk" });
    coming.catch(() => undefined);
    // The question leaves only when the event loop turns.
    await pause();
    yield pieceOf(chunk);
  }
}

async function* bytesFromCoordinator(scan: ScanState, { start, end }: Range): AsyncGenerator<Buffer> {
  for (; start < end; start += RANGE_BYTES) {
    yield (await scan.ask({ ask: "range", start, end: Math.min(start + RANGE_BYTES, end) })).bytes!;
  }
}
