import { readFile, rename, appendFile } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";

export type HistoryEntry = Readonly<{
  query_id: string;
  pid: number;
  usename: string;
  datname: string;
  query_start: string;
  duration_ms: number;
  queued_ms: number;
  motion_bytes: number;
  spill_bytes: number;
  sqlstate: string | null;
  error: string | null;
  query: string;
  plan: string | null;
}>;

const KEPT_ENTRIES = 1_000;
const KEPT_CHARACTERS = 8_000;
const WRITE_DELAY_MS = 250;

/** The latest statements. On disk they are lines of JSON in two files, of which the older is dropped in turn. */
export class History {
  readonly #path: string;
  readonly #log: Logger;
  #lines: string[] = [];
  #unwritten = 0;
  #linesInFile = 0;
  #writing?: Promise<void>;

  constructor(directory: string, log: Logger) {
    this.#path = join(directory, "query-history.jsonl");
    this.#log = log;
  }

  async load(): Promise<void> {
    const [older, newer] = [await readLines(`${this.#path}.1`), await readLines(this.#path)];
    this.#lines = [...older, ...newer].slice(-KEPT_ENTRIES);
    this.#linesInFile = newer.length;
  }

  add(entry: HistoryEntry): void {
    const shorten = (_key: string, value: unknown): unknown =>
      typeof value === "string" ? storable(value, KEPT_CHARACTERS) : value;
    if (this.#lines.push(JSON.stringify(entry, shorten)) > KEPT_ENTRIES) this.#lines.shift();
    if (this.#unwritten++ === 0) setTimeout(() => void this.flush(), WRITE_DELAY_MS).unref();
  }

  entries(): HistoryEntry[] {
    return this.#lines.map((line) => JSON.parse(line) as HistoryEntry);
  }

  /** A failure to write the history must not fail anybody's statement. */
  flush(): Promise<void> {
    const write = (): Promise<void> =>
      this.#write().catch((err) => this.#log.warn({ err }, "query history is not saved"));
    return (this.#writing = this.#writing?.then(write) ?? write());
  }

  async #write(): Promise<void> {
    if (this.#unwritten === 0) return;
    const lines = this.#lines.slice(-this.#unwritten);
    this.#unwritten = 0;
    // The line break comes first, so that a line torn by a crash spoils no other.
    await appendFile(this.#path, `\n${lines.join("\n")}`, { mode: 0o600 });
    this.#linesInFile += lines.length;
    if (this.#linesInFile < KEPT_ENTRIES) return;
    this.#linesInFile = 0;
    await rename(this.#path, `${this.#path}.1`);
  }
}

/** The start of a text, without the characters that PostgreSQL's JSON refuses. */
export function storable(text: string, length: number): string {
  return Buffer.from(text.slice(0, length)).toString().replaceAll("\0", "");
}

async function readLines(path: string): Promise<string[]> {
  const text = await readFile(path, "utf8").catch(() => "");
  return text.split("\n").filter((line) => {
    try {
      return typeof JSON.parse(line) === "object";
    } catch {
      return false;
    }
  });
}
