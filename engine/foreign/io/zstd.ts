// The reference zstd decoder, on a thread of its own for each file that is being read.
import { on } from "node:events";
import { MessageChannel } from "node:worker_threads";
import { Piscina } from "piscina";
import type { ZstdJob, ZstdMessage } from "./zstd-thread.ts";

const MAX_FILES_AT_ONCE = 1024;

let threads: Piscina<ZstdJob, void> | undefined;

export async function* unzstd(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  threads ??= new Piscina({
    filename: new URL("zstd-thread.js", import.meta.url).href,
    minThreads: 0,
    maxThreads: MAX_FILES_AT_ONCE,
    idleTimeout: 1000,
  });
  const { port1: port, port2 } = new MessageChannel();
  const replies = new Int32Array(new SharedArrayBuffer(4));
  const reply = (bytes: Uint8Array | null): void => {
    port.postMessage(bytes);
    Atomics.add(replies, 0, 1);
    Atomics.notify(replies, 0);
  };
  const stop = new AbortController();
  const job = threads.run({ port: port2, replies }, { transferList: [port2], signal: stop.signal });
  job.catch((error) => port.emit("message", { kind: "failed", cause: String(error) } satisfies ZstdMessage));
  const pieces = input[Symbol.asyncIterator]();
  try {
    for await (const [message] of on(port, "message") as AsyncIterable<[ZstdMessage]>) {
      if (message.kind === "failed") throw new Error(message.cause);
      if (message.kind === "done") return await job;
      reply(message.kind === "more" ? ((await pieces.next()).value ?? null) : null);
      if (message.kind === "output") yield Buffer.from(message.bytes);
    }
  } finally {
    stop.abort();
    port.close();
  }
}
