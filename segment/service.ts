import type { ServerWritableStream } from "@grpc/grpc-js";
import type { Engine } from "../engine/execute/engine.ts";
import type { Chunk } from "../proto/generated/damson/v1/Chunk.ts";
import type { RunReply } from "../proto/generated/damson/v1/RunReply.ts";
import type { RunRequest__Output } from "../proto/generated/damson/v1/RunRequest.ts";
import type { SegmentHandlers } from "../proto/generated/damson/v1/Segment.ts";
import { TASK, TASK_RESULT } from "../proto/messages.ts";
import { PROTOCOL, Segment } from "../proto/services.ts";
import { abortable } from "../runtime/abort.ts";
import { afterAwake } from "../runtime/awake.ts";
import { errorReply, replying, type Service } from "../runtime/grpc.ts";
import type { Stamp } from "./stamp.ts";

const HEARTBEAT_MS = 1_000;

export type Watchdog = Readonly<{ milliseconds: number; onStuck(): void }>;

/** What a segment does for its coordinator. The watchdog fires when a slice outlives its cancellation. */
export function segmentService(engine: Engine, stamp: Stamp, watchdog: Watchdog, zone: string): Service {
  const watch = async (closing: Promise<void>): Promise<void> => {
    const timer = afterAwake(watchdog.milliseconds, watchdog.onStuck);
    await closing.finally(timer.stop);
  };
  const endLease = (): void => engine.endLease().forEach((closing) => void watch(closing));

  const handlers: SegmentHandlers = {
    Attend: async (call) => {
      try {
        await stamp.admit(call.request);
      } catch (error) {
        call.write(errorReply(error));
        call.end();
        return;
      }
      if (call.cancelled) return;
      endLease();
      const { lease } = engine;
      const beat = (): unknown =>
        call.write({ lease, zone, dataDirectory: engine.options.dataDirectory, protocol: PROTOCOL });
      const heart = setInterval(beat, HEARTBEAT_MS).unref();
      call.on("cancelled", () => {
        clearInterval(heart);
        if (engine.lease === lease) endLease();
      });
      beat();
    },
    Run(call) {
      call.on("data", async (request: RunRequest__Output) => {
        const reply = await runTask(engine, request).catch(errorReply);
        if (!call.cancelled) call.write({ ...reply, number: request.number });
      });
    },
    ReadFile: (call) => void sendChunks(call, () => engine.query(call.request.query!).readFile(call.request.file)),
    WriteFile: replying(async ({ request }) => ({
      path: await engine.query(request.query!).writeFile(request.file, request.content),
    })),
    EndQuery: replying(async ({ request }) => {
      await watch(engine.close(request.key));
      return {};
    }),
    ListWorkfiles: replying(async () => ({ uses: await engine.workfiles() })),
    FreeQueries: replying(async ({ request }) => {
      await Promise.all(request.keys.map((key) => watch(engine.close(key))));
      return {};
    }),

    ListTasks: replying(async () => ({ tasks: engine.runningTasks() })),
    ListFiles: replying(async ({ request }) => {
      engine.requireLease(request.lease);
      return { files: await engine.store.list() };
    }),
    TakeNewFiles: replying(async ({ request }) => {
      engine.requireLease(request.lease);
      return { files: await engine.store.takeNew() };
    }),
    NoteEpoch: replying(async ({ request }) => {
      engine.requireLease(request.lease);
      await stamp.noteEpoch(request.epoch);
      return {};
    }),
    RemoveFiles: replying(async ({ request }) => {
      engine.requireLease(request.lease);
      return { bytes: await engine.removeFiles(request.files) };
    }),
    ReadStored: (call) =>
      void sendChunks(call, () => {
        engine.requireLease(call.request.lease);
        return engine.store.read(call.request.file);
      }),
    CheckStored: replying(async ({ request }) => {
      engine.requireLease(request.lease);
      return { isWhole: await engine.store.isWhole(request) };
    }),
    SendStored: replying(async ({ request: { query: ref, file, checksum, to } }) => {
      const query = engine.query(ref!);
      await engine.store.verify({ file, checksum });
      const outgoing = { name: file, path: engine.store.pathOf(file), checksum, rows: 0 };
      await query.track(() => engine.peers.push(to!, query, [outgoing]));
      return {};
    }),
    ReadDisk: replying(() => engine.store.diskUse()),
  };
  return [Segment.service, handlers];
}

async function runTask(engine: Engine, { query, task, peers }: RunRequest__Output): Promise<RunReply> {
  const { result, output, frames } = await engine.query(query!).run(TASK.decode(task), peers);
  return { result: TASK_RESULT.encode(result), output, frames: [...frames] };
}

async function sendChunks(
  call: ServerWritableStream<unknown, Chunk>,
  read: () => AsyncIterable<Buffer>,
): Promise<void> {
  const gone = new AbortController();
  call.on("cancelled", () => gone.abort());
  try {
    for await (const content of read()) {
      // A stream of objects would buffer sixteen chunks before it pushed back.
      await abortable(new Promise((flushed) => call.write({ content }, flushed)), gone.signal);
    }
  } catch (error) {
    if (call.cancelled) return;
    call.write(errorReply(error));
  }
  call.end();
}
