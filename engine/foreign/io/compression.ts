import { pipeline } from "node:stream";
import { createGzip } from "node:zlib";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { gunzip } from "./gunzip.ts";
import { unzstd } from "./zstd.ts";

export type Compression = "gzip" | "zstd";

export const MAGIC_BYTES = 4;
const OUTPUT_BYTES = 2 ** 18;

export function gzip(input: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  // An error also destroys the compressor, whose reader gets it.
  return pipeline(input, createGzip({ chunkSize: OUTPUT_BYTES }), () => undefined);
}

/** Recognizes gzip and zstd by their first bytes, with which no text starts. */
export function compressionOf(head: Buffer): Compression | undefined {
  const magic = head.toString("hex", 0, MAGIC_BYTES);
  return magic.startsWith("1f8b") ? "gzip" : /^(28b52ffd|5.2a4d18)/.test(magic) ? "zstd" : undefined;
}

export async function* decompress(input: AsyncIterable<Buffer>, file: string): AsyncGenerator<Buffer> {
  const iterator = input[Symbol.asyncIterator]();
  let head: Buffer = Buffer.alloc(0);
  let sourceError: unknown;
  async function* whole(): AsyncGenerator<Buffer> {
    try {
      yield head;
      for (let next = await iterator.next(); !next.done; next = await iterator.next()) yield next.value;
    } catch (error) {
      throw (sourceError = error);
    }
  }
  let compression: Compression | undefined;
  try {
    while (head.length < MAGIC_BYTES) {
      const { done, value } = await iterator.next();
      if (done) break;
      head = head.length > 0 ? Buffer.concat([head, value]) : value;
    }
    compression = compressionOf(head);
    if (compression === "gzip") yield* gunzip(whole(), OUTPUT_BYTES);
    else yield* compression ? unzstd(whole()) : whole();
  } catch (error) {
    if (!compression || error === sourceError) throw error;
    const message = `${compression} file "${file}" is damaged or cut short: ${(error as Error).message}`;
    throw new SqlError(SQLSTATE.dataException, message);
  } finally {
    iterator.return?.().catch(() => undefined);
  }
}
