import type { EngineColumn } from "../../proto/task.ts";
import { abortable } from "../../runtime/abort.ts";
import type { TaskContext } from "../base/context.ts";
import { readFramesSql } from "../interconnect/frame.ts";
import { readSplit } from "./batches.ts";
import { delimitedPiece, readHeld, type Piece } from "./pieces.ts";
import { ScanState } from "./scan-state.ts";
import type { ScanSpec } from "./spec.ts";
import type { Dialect } from "./text/dialect.ts";
import { Typist } from "./typing.ts";

/** One file or connection. It opens when it is first read. */
type Feed = AsyncGenerator<Piece>;

/** Reads and checks this node's share of a foreign scan. The rows are those of all the SELECTs. */
export async function scanForeign(
  spec: ScanSpec,
  columns: readonly EngineColumn[],
  context: TaskContext,
): Promise<Readonly<{ selects: readonly string[]; rows: number }>> {
  const scan = new ScanState(spec, columns, context);
  const { input } = spec;
  const planned = spec.workers ?? context.threads;
  const feeds = new Feeds(
    input.kind === "coordinator"
      ? Array.from({ length: planned }, () => chunksFromCoordinator(scan, input.dialect))
      : input.splits.map((split) => readSplit(scan, input, split)),
  );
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
      await typist.tidy();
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

async function* chunksFromCoordinator(scan: ScanState, dialect: Dialect): Feed {
  for (;;) {
    const { chunk } = await scan.ask({ ask: "chunk" });
    if (!chunk) return;
    yield delimitedPiece(scan, chunk, dialect);
  }
}
