// A file that `damson load` reads, perhaps more than once.
import { createReadStream, createWriteStream } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { decompress } from "../../engine/foreign/io/compression.ts";
import type { Footer } from "../../engine/foreign/parquet/footer.ts";
import { readFooter } from "../../engine/foreign/parquet/local-copy.ts";

const READ_BYTES = 2 ** 18;
const EXTENSIONS = { csv: /\.(csv|tsv|tab|psv)$/i, jsonl: /\.(json|jsonl|ndjson)$/i, parquet: /\.parquet$/i };

export type Format = keyof typeof EXTENSIONS;

export type Input = Readonly<{
  file: string;
  format: Format;
  /** On disk. */
  size: number;
  /** Decompressed, and text in UTF-8. `onRead` is told of the bytes on disk. */
  read(onRead?: (bytes: number) => void): AsyncIterable<Buffer>;
}>;

export async function openInput(file: string, given: Readonly<{ format?: Format; encoding?: string }>): Promise<Input> {
  const found = await stat(file);
  if (!found.isFile()) throw new Error(`${file} is not a regular file`);
  async function* stored(onRead?: (bytes: number) => void): AsyncGenerator<Buffer> {
    for await (const piece of createReadStream(file, { highWaterMark: READ_BYTES })) {
      onRead?.(piece.length);
      yield piece;
    }
  }
  const plain: Input["read"] = (onRead) => decompress(stored(onRead), file);
  const { encoding, format = await formatOf(file, plain()) } = given;
  const read: Input["read"] =
    encoding && format !== "parquet" ? (onRead) => decode(plain(onRead), encoding, file) : plain;
  return { file, format, size: found.size, read };
}

async function formatOf(file: string, content: AsyncIterable<Buffer>): Promise<Format> {
  const name = file.replace(/\.(gz|zst)$/i, "");
  for (const [format, extension] of Object.entries(EXTENSIONS)) if (extension.test(name)) return format as Format;
  for await (const piece of content) {
    const start = piece.toString("utf8", 0, 256);
    return start.startsWith("PAR1") ? "parquet" : /^\s*(\[\s*)?\{/.test(start) ? "jsonl" : "csv";
  }
  return "csv";
}

async function* decode(content: AsyncIterable<Buffer>, encoding: string, file: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const convert = (piece?: Buffer): Buffer => {
    try {
      return Buffer.from(decoder.decode(piece, { stream: piece !== undefined }));
    } catch {
      throw new Error(`${file} is not in the encoding ${encoding}`);
    }
  };
  for await (const piece of content) yield convert(piece);
  yield convert();
}

/** A Parquet file that was compressed as a whole is unpacked into `folder`. */
export async function footerOf(input: Input, folder: string): Promise<Footer> {
  let path = input.file;
  for await (const start of createReadStream(path, { end: 3 })) {
    if (String(start) !== "PAR1") await pipeline(input.read(), createWriteStream((path = join(folder, "unpacked"))));
  }
  return readFooter(
    { file: input.file, read: (range) => createReadStream(path, { start: range?.start }) },
    (await stat(path)).size,
  );
}
