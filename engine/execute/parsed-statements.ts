// Parsing is a third of a small task's work, so a statement that comes again keeps its parse tree. DuckDB still binds and
// plans it for each run, and holds no file and no row in between.
import { LRUCache } from "lru-cache";
import type { Template } from "../../proto/sql.ts";

const MOST_BYTES = 2 ** 26;
const MEMORY_FRACTION = 1 / 32;
/** What a parse tree and its connection take, as measured. */
const BYTES_PER_CHARACTER = 32;
const CONNECTION_BYTES = 20_000;

type Holder = { signal?: AbortSignal; close(): void };

/** A parse tree belongs to a connection, so each has one of its own, which is absent here while it runs. */
type Entry<Connection> = { connection?: Connection; isRunning: boolean };

export class ParsedStatements<Connection extends Holder> {
  /** Those seen only once count in full, so that no tree is made that would be evicted before its next run. */
  readonly #entries: LRUCache<string, Entry<Connection>>;
  readonly #connect: () => Promise<Connection>;

  constructor(memoryLimit: number, connect: () => Promise<Connection>) {
    this.#connect = connect;
    this.#entries = new LRUCache({
      maxSize: Math.ceil(Math.min(MOST_BYTES, memoryLimit * MEMORY_FRACTION)),
      sizeCalculation: (_, text) => CONNECTION_BYTES + text.length * BYTES_PER_CHARACTER,
      dispose: ({ connection }) => connection?.close(),
    });
  }

  /**
   * Calls `run` with the template's own connection, unless that is busy or the template is new: keeping a tree slows the
   * run that makes it. With no values DuckDB would keep the plan too, and with it the files that it reads.
   */
  ifRepeated<Result>(
    { text, values }: Template,
    run: (connection: Connection) => Promise<Result>,
  ): Promise<Result> | undefined {
    if (values.length === 0) return undefined;
    const entry = this.#entries.get(text);
    if (!entry) this.#entries.set(text, { isRunning: false });
    return entry && !entry.isRunning ? this.#lend(text, entry, run) : undefined;
  }

  clear(): void {
    this.#entries.clear();
  }

  async #lend<Result>(
    text: string,
    entry: Entry<Connection>,
    run: (connection: Connection) => Promise<Result>,
  ): Promise<Result> {
    let { connection } = entry;
    [entry.connection, entry.isRunning] = [undefined, true];
    try {
      const result = await run((connection ??= await this.#connect()));
      connection.signal = undefined;
      if (this.#entries.peek(text) === entry) entry.connection = connection;
      return result;
    } finally {
      entry.isRunning = false;
      if (!entry.connection) connection?.close();
    }
  }
}
