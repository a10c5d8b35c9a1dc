import type { ServerWritableStream } from "@grpc/grpc-js";
import type { Engine } from "../engine/execute/engine.ts";
import type { Chunk } from "../proto/generated/damson/v1/Chunk.ts";
import type { SegmentHandlers } from "../proto/generated/damson/v1/Segment.ts";
import { Segment } from "../proto/services.ts";
import type { Task } from "../proto/task.ts";
import { abortable, within } from "../runtime/abort.ts";
import { errorReply, replying, type Service } from "../runtime/grpc.ts";
import type { Stamp } from "./stamp.ts";

export type Watchdog = Readonly<{ milliseconds: number; onStuck(): void }>;

/** What a segment does for its coordinator. The watchdog fires when a slice outlives its cancellation. */
export function segmentService(engine: Engine, stamp: Stamp, watchdog: Watchdog, zone: string): Service {
  const watch = async (closing: Promise<void>): Promise<void> => {
    if (
      !(await within(
        watchdog.milliseconds,
        closing.then(() => true),
      ))
    )
      watchdog.onStuck();
    await closing;
  };
  const endLease = (): void => engine.endLease().forEach((closing) => void watch(closing));

  const handlers: SegmentHandlers = {
    Attend: async (call) => {
      try {
        await stamp.admit(call.request.cluster, call.request.segment, call.request.epoch);
      } catch (error) {
        call.write(errorReply(error));
        call.end();
        return;
      }
      if (call.cancelled) return;
      endLease();
      const { lease } = engine;
      call.on("cancelled", () => engine.lease === lease && endLease());
      call.write({ lease, zone, dataDirectory: engine.options.dataDirectory });
    },
    Run: replying(async ({ request }) => {
      const task = JSON.parse(request.task) as Task;
      const { result, output, frames } = await engine.query(request.query!).run(task, request.peers);
      return { json: JSON.stringify(result), output, frames: [...frames] };
    }),

    ReadFile: (call) => void sendChunks(call, () => engine.query(call.request.query!).readFile(call.request.file)),
    WriteFile: replying(async ({ request }) => ({
      json: JSON.stringify(await engine.query(request.query!).writeFile(request.file, request.content)),
    })),
    EndQuery: replying(async ({ request }) => {
      await watch(engine.close(request.key));
      return {};
    }),
    ListWorkfiles: replying(async () => ({ json: JSON.stringify(await engine.workfiles()) })),
    FreeQueries: replying(async ({ request }) => {
      await Promise.all(request.keys.map((key) => watch(engine.close(key))));
      return {};
    }),

    ListTasks: replying(async () => ({ json: JSON.stringify(engine.runningTasks()) })),
    ListFiles: replying(async ({ request }) => {
      engine.requireLease(request.lease);
      return { json: JSON.stringify(await engine.store.list()) };
    }),
    NoteEpoch: replying(async ({ request }) => {
      engine.requireLease(request.lease);
      await stamp.noteEpoch(request.epoch);
      return {};
    }),
    RemoveFiles: replying(async ({ request }) => {
      engine.requireLease(request.lease);
      await engine.removeFiles(request.files);
      return {};
    }),
    ReadStored: (call) =>
      void sendChunks(call, () => {
        engine.requireLease(call.request.lease);
        return engine.store.read(call.request.file);
      }),
    SendStored: replying(async ({ request: { query: ref, file, checksum, to } }) => {
      const query = engine.query(ref!);
      engine.store.requireFile(file);
      const expected = checksum || (await engine.store.describe(file)).checksum;
      const outgoing = { name: file, path: engine.store.pathOf(file), checksum: expected, rows: 0 };
      await query.track(() => engine.peers.push(to!, query, [outgoing]));
      return {};
    }),
    ReadDisk: replying(async () => ({ json: JSON.stringify(await engine.store.diskUse()) })),
  };
  return [Segment.service, handlers];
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
