import { randomUUID } from "node:crypto";
import { open, rm, type FileHandle } from "node:fs/promises";
import { join } from "node:path";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { measureRows } from "../../base/wire/rows.ts";

type Block = Readonly<{ rowsBefore: number; offset: number; bytes: number }>;

/** DataRow messages in a file that has no name, so that not even a crash leaves it behind. */
export class Spool {
  readonly #file: FileHandle;
  readonly #blocks: Block[] = [];
  #rows = 0;
  #bytes = 0;

  private constructor(file: FileHandle) {
    this.#file = file;
  }

  static async create(directory: string): Promise<Spool> {
    const path = join(directory, `cursor-${randomUUID()}`);
    const file = await open(path, "ax+", 0o600);
    await rm(path);
    return new Spool(file);
  }

  async append(messages: Buffer, rows: number): Promise<void> {
    await this.#file.appendFile(messages).catch((error: NodeJS.ErrnoException) => {
      const code = error.code === "ENOSPC" ? SQLSTATE.diskFull : SQLSTATE.ioError;
      throw new SqlError(code, `could not store a cursor's rows: ${error.message}`);
    });
    this.#blocks.push({ rowsBefore: this.#rows, offset: this.#bytes, bytes: messages.length });
    this.#rows += rows;
    this.#bytes += messages.length;
  }

  /** The rows `first` to `last`, counted from 1. */
  async read(first: number, last: number): Promise<Buffer> {
    const [start, end] = [this.#blockOf(first), this.#blockOf(last)];
    const bytes = Buffer.allocUnsafe(end.offset + end.bytes - start.offset);
    await this.#file.read(bytes, 0, bytes.length, start.offset);
    const wanted = bytes.subarray(measureRows(bytes, first - 1 - start.rowsBefore).end);
    return wanted.subarray(0, measureRows(wanted, last - first + 1).end);
  }

  close(): Promise<void> {
    return this.#file.close();
  }

  #blockOf(row: number): Block {
    let [low, high] = [0, this.#blocks.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#blocks[middle].rowsBefore < row) low = middle;
      else high = middle - 1;
    }
    return this.#blocks[low];
  }
}
