// A segment's process: an engine over its own stripes, served by gRPC.
import { resolve } from "node:path";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { Engine } from "../engine/execute/engine.ts";
import { interconnectService } from "../engine/execute/interconnect-service.ts";
import { listen, type Credentials } from "../runtime/grpc.ts";
import { watchDisk } from "./disk-metrics.ts";
import { SegmentEvaluator } from "./evaluator/evaluator.ts";
import { segmentService, type Watchdog } from "./service.ts";
import { Stamp } from "./stamp.ts";

const STUCK_SLICE_MS = 30_000;

export type SegmentOptions = Credentials &
  Readonly<{
    segment: number;
    dataDirectory: string;
    host: string;
    port: number;
    /** The machine that it runs on. A mirror goes to another, where there is one. */
    zone?: string;
    threads: number;
    memoryLimit: number;
    scratchLimit?: number;
    attachedStripes?: number;
    /** By default the process ends itself, to be restarted, 30 s after a cancellation that a slice has ignored. */
    watchdog?: Watchdog;
    log: Logger;
    metrics: Registry;
  }>;

export async function startSegment(
  options: SegmentOptions,
): Promise<Readonly<{ port: number; stop(): Promise<void> }>> {
  const stamp = await Stamp.open(options.dataDirectory, options.segment);
  const directory = resolve(options.dataDirectory, "evaluator");
  const evaluator = new SegmentEvaluator(
    { ...options, directory, follower: `evaluator ${options.segment}` },
    options.metrics,
  );
  const engine = await Engine.open({ ...options, node: options.segment, evaluator });
  watchDisk(engine.store, options.metrics);
  const watchdog = options.watchdog ?? {
    milliseconds: STUCK_SLICE_MS,
    onStuck() {
      options.log.fatal({ slices: engine.runningTasks() }, "a slice has outlived its cancellation; ending the segment");
      options.log.flush();
      // An ordinary exit would wait for the stuck thread.
      process.kill(process.pid, "SIGKILL");
    },
  };
  const listener = await listen(options, [
    segmentService(engine, stamp, watchdog, options.zone ?? ""),
    interconnectService(engine),
  ]).catch(async (error) => {
    await engine.stop();
    throw error;
  });
  return {
    port: listener.port,
    async stop() {
      listener.stop();
      await engine.stop();
      await evaluator.stop();
    },
  };
}
