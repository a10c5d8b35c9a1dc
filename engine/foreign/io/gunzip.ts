// zlib goes on from one gzip member to the next, but takes a zero byte after a member for the end of the file.
import { createGunzip } from "node:zlib";

/** Reads every member, and passes over the zeros with which tapes and block devices pad them. */
export async function* gunzip(input: AsyncIterator<Buffer>, chunkSize: number): AsyncGenerator<Buffer> {
  let rest = await skipZeros(Buffer.alloc(0), input);
  while (rest) rest = await skipZeros(yield* untilPadding(rest, input, chunkSize), input);
}

/** Returns the bytes that it took from `input` and did not use. */
async function* untilPadding(
  first: Buffer,
  input: AsyncIterator<Buffer>,
  chunkSize: number,
): AsyncGenerator<Buffer, Buffer> {
  const members = createGunzip({ chunkSize });
  let [last, given] = [first, 0];
  // One piece at a time, so that only the last can be left over.
  const feed = async (): Promise<void> => {
    for (let piece: Buffer | undefined = first; piece; piece = (await input.next()).value) {
      [last, given] = [piece, given + piece.length];
      await new Promise((resolve) => members.write(piece, resolve));
      if (members.destroyed || members.bytesWritten < given) return;
    }
    members.end();
  };
  feed().catch((error) => members.destroy(error));
  yield* members;
  return last.subarray(last.length - (given - members.bytesWritten));
}

async function skipZeros(first: Buffer, input: AsyncIterator<Buffer>): Promise<Buffer | undefined> {
  for (let piece: Buffer | undefined = first; piece; piece = (await input.next()).value) {
    const start = piece.findIndex(Boolean);
    if (start >= 0) return piece.subarray(start);
  }
  return undefined;
}
