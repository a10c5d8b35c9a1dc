import { relative } from "node:path";
import { decompress } from "../io/compression.ts";
import { cutRows } from "../text/cut.ts";
import type { Dialect } from "../text/dialect.ts";
import { openFile } from "../wrappers/locations/file.ts";
import type { Listed } from "../wrappers/locations/protocol.ts";
import type { Block } from "../wrapper.ts";

const BLOCK_BYTES = 2 ** 18;

export type ServedBlock = Block & Readonly<{ offset: number }>;

/** One pass over some files, whose blocks go to whichever reader asks next. */
export class ReadSession {
  readers = 0;
  readonly #blocks: AsyncGenerator<ServedBlock>;
  #failure?: Error;

  constructor(root: string, files: readonly Listed[], dialect: Dialect) {
    this.#blocks = this.#read(root, files, dialect);
  }

  get failure(): Error | undefined {
    return this.#failure;
  }

  /** Undefined at the end. After a failure, every reader gets it: none may take the rows for complete. */
  async next(): Promise<ServedBlock | undefined> {
    const { value } = await this.#blocks.next();
    if (this.#failure) throw this.#failure;
    return value;
  }

  async close(): Promise<void> {
    await this.#blocks.return(undefined);
  }

  async *#read(root: string, files: readonly Listed[], dialect: Dialect): AsyncGenerator<ServedBlock> {
    try {
      for (const listed of files) {
        const file = relative(root, listed.name);
        const content = decompress((await openFile(listed)).read(), file);
        const options = { dialect, origin: { subject: file }, columns: [], chunkBytes: BLOCK_BYTES };
        let offset = 0;
        for await (const { bytes, firstLine } of cutRows(content, options)) {
          yield { file, firstLine, bytes, offset };
          offset += bytes.length;
        }
      }
    } catch (error) {
      this.#failure = error as Error;
    }
  }
}
