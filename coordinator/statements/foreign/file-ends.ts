// The first and last lines of a table's text files, as the coordinator reads them to derive the table.
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { compressionOf, decompress, MAGIC_BYTES } from "../../../engine/foreign/io/compression.ts";
import { Tail, TAIL_BYTES } from "../../../engine/foreign/sniff/last-row.ts";
import { readHead, type Head } from "../../../engine/foreign/sniff/text-files.ts";
import { CR, LF } from "../../../engine/foreign/text/dialect.ts";
import { transcode } from "../../../engine/foreign/text/transcode.ts";
import type { FileBatch } from "../../../engine/foreign/wrapper.ts";

/** For all the files of a table whose ends can be reached only by reading through them. */
export const MOST_STREAMED_BYTES = 2 ** 30;

/** Without a `tail`, the end lies past `MOST_STREAMED_BYTES`. */
export type Ends = Head & Readonly<{ file: string; tail?: Buffer }>;

export class TextFiles {
  readonly #toUtf8?: (lines: Buffer) => Promise<Buffer>;
  #streamedBytes = 0;

  constructor(toUtf8?: (lines: Buffer) => Promise<Buffer>) {
    this.#toUtf8 = toUtf8;
  }

  textOf(batch: FileBatch): AsyncIterable<Buffer> {
    return this.#converted(decompress(batch.read(), batch.file));
  }

  async endsOf(batch: FileBatch, headBytes: number): Promise<Ends> {
    const { file, size = 0 } = batch;
    if (size > headBytes && !compressionOf(await buffer(batch.read({ start: 0, end: MAGIC_BYTES })))) {
      const last = await buffer(batch.read({ start: Math.max(0, size - TAIL_BYTES), end: size }));
      const lines = last.subarray(last.findIndex((byte) => byte === LF || byte === CR) + 1);
      const tail = await buffer(this.#converted(Readable.from([lines])));
      return { file, ...(await readHead(this.textOf(batch), headBytes)), tail };
    }
    const tail = new Tail();
    const text = tail.follow(this.textOf(batch));
    // With no `return`, the stream stays open after the head.
    const head = await readHead({ [Symbol.asyncIterator]: () => ({ next: () => text.next() }) }, headBytes);
    for await (const { length } of text) {
      if ((this.#streamedBytes += length) > MOST_STREAMED_BYTES) return { file, ...head };
    }
    return { file, ...head, tail: tail.bytes };
  }

  #converted(bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    return this.#toUtf8 ? transcode(bytes, this.#toUtf8) : bytes;
  }
}
