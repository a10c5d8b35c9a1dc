import { existsSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import { within } from "../../runtime/abort.ts";

export const CHUNK_BYTES = 2 ** 20;
/** A client waits for its first rows. A frame is looked at less often, since each look takes a core from the slice. */
const INTERVAL_MS = { result: 10, frame: 100 };

type Followed = keyof typeof INTERVAL_MS;

type Writer = Readonly<{ done: boolean; pause(): Promise<unknown> }>;

function watch(writing: Promise<unknown>, kind: Followed): Writer {
  let wake = (): void => {};
  const writer = {
    done: false,
    pause: () => within(INTERVAL_MS[kind], new Promise<void>((resolve) => (wake = resolve))),
  };
  const finish = (): void => {
    writer.done = true;
    wake();
  };
  writing.then(finish, finish);
  return writer;
}

/** Whether the file has so many bytes before `writing` ends. */
export function growsTo(bytes: number, path: string, writing: Promise<unknown>, kind: Followed): Promise<boolean> {
  return reaches(bytes, path, watch(writing, kind));
}

async function reaches(bytes: number, path: string, writer: Writer): Promise<boolean> {
  for (;;) {
    await writer.pause();
    if (writer.done) return false;
    if ((statSync(path, { throwIfNoEntry: false })?.size ?? -1) >= bytes) return true;
  }
}

/** Reads a file while `writing` makes it, to its end. Fails as `writing` does. */
export async function* followFile(path: string, writing: Promise<unknown>, kind: Followed): AsyncIterable<Buffer> {
  const writer = watch(writing, kind);
  if (!existsSync(path) && !(await reaches(0, path, writer))) await writing;
  // A writer that fails removes its file. Then its error is the one to tell, unless it has begun again.
  const file = await open(path).catch(() => writing.then(() => open(path)));
  try {
    for (let position = 0; ;) {
      const isComplete = writer.done;
      if (isComplete) await writing;
      const { size, nlink } = await file.stat();
      if (nlink === 0) {
        await writing;
        if (position === 0) return yield* followFile(path, writing, kind);
        throw new SqlError(SQLSTATE.serializationFailure, "a damaged file was repaired after some rows had been sent", {
          hint: "Run the statement again.",
        });
      }
      while (position < size) {
        const { buffer, bytesRead } = await file.read({
          buffer: Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - position)),
          position,
        });
        if (bytesRead === 0) break;
        position += bytesRead;
        yield buffer.subarray(0, bytesRead);
      }
      if (isComplete) return;
      if (!writer.done) await writer.pause();
    }
  } finally {
    await file.close();
  }
}
