// The decoder pulls its input synchronously, so this thread sleeps until each message has its reply.
import { receiveMessageOnPort, type MessagePort } from "node:worker_threads";
import { ZSTDDecoder } from "zstddec/stream";

const OUTPUT_BYTES = 2 ** 20;
/** No frame is shorter. */
const FRAME_BYTES = 8;

export type ZstdJob = Readonly<{ port: MessagePort; replies: Int32Array }>;
export type ZstdMessage = Readonly<
  { kind: "more" } | { kind: "output"; bytes: ArrayBuffer } | { kind: "done" } | { kind: "failed"; cause: string }
>;

export default async function decode({ port, replies }: ZstdJob): Promise<void> {
  const decoder = new ZSTDDecoder();
  await decoder.init();
  let asked = 0;
  const ask = (message: ZstdMessage, transferred: ArrayBuffer[] = []): Uint8Array | null => {
    port.postMessage(message, transferred);
    Atomics.wait(replies, 0, asked++);
    return receiveMessageOnPort(port)!.message as Uint8Array | null;
  };
  const held: Uint8Array[] = [];
  let heldBytes = 0;
  const flush = (): void => {
    const bytes = new Uint8Array(Buffer.concat(held.splice(0))).buffer;
    heldBytes = 0;
    if (bytes.byteLength > 0) ask({ kind: "output", bytes }, [bytes]);
  };
  // After an error the library gives nothing for ever. Otherwise it gives nothing at most once for each frame.
  let emptiesAllowed = 0;
  function* input(): Generator<Uint8Array> {
    for (let piece; flush(), (piece = ask({ kind: "more" })); yield piece) {
      emptiesAllowed = piece.length / FRAME_BYTES + 2;
    }
  }
  try {
    for (const bytes of decoder.decodeStreaming(input())) {
      if (bytes.length === 0 && --emptiesAllowed < 0)
        throw new Error("bad data, bad checksum or a window over 128 MiB");
      if (bytes.length > 0) held.push(bytes);
      if ((heldBytes += bytes.length) >= OUTPUT_BYTES) flush();
    }
    flush();
    port.postMessage({ kind: "done" } satisfies ZstdMessage);
  } catch (error) {
    port.postMessage({ kind: "failed", cause: (error as Error).message } satisfies ZstdMessage);
  }
}
