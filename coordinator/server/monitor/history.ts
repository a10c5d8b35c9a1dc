import { existsSync } from "node:fs";
import { appendFile, mkdir, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Logger } from "pino";

export type HistoryEntry = Readonly<{
  query_id: string;
  pid: number;
  usename: string;
  /** Absent from the entries of format 1. */
  usesysid?: number;
  datname: string;
  client_addr?: string;
  query_start: string;
  duration_ms: number;
  queued_ms: number;
  motion_bytes: number;
  spill_bytes: number;
  sqlstate: string | null;
  error: string | null;
  query: string;
  plan: string | null;
  tables_read: readonly string[];
  tables_written: readonly string[];
}>;

export type Retention = Readonly<{ milliseconds: number; bytes: number }>;

/** `after` continues a listing. `roles` has the names, by oid, of those whose entries are wanted, if not all are. */
export type HistoryRequest = Readonly<{ since: number; after?: number; roles?: Readonly<Record<string, string>> }>;

/** `number` is its name, and `writtenAt` the time of its last entry. */
type File = { readonly number: number; bytes: number; writtenAt: number };

export const HISTORY_FOLDER = "query-history";

const KEPT_CHARACTERS = 8_000;
const WRITE_DELAY_MS = 250;
/** A file is read at one go, which must not hold up other sessions. */
const FILE_BYTES = 2 ** 18;
const HOUR_MS = 3_600_000;

/** Lines of JSON in numbered files. Only the last file grows, and the first ones are removed whole. */
export class History {
  readonly #folder: string;
  readonly #retention: Retention;
  readonly #log: Logger;
  readonly #files: File[] = [];
  readonly #oneAtATime = pLimit(1);
  #unwritten: string[] = [];
  #current?: Readonly<{ file: File; openedAt: number }>;
  #timer?: NodeJS.Timeout;

  private constructor(folder: string, retention: Retention, log: Logger) {
    this.#folder = folder;
    this.#retention = retention;
    this.#log = log;
  }

  static async open(dataDirectory: string, retention: Retention, log: Logger): Promise<History> {
    const history = new History(join(dataDirectory, HISTORY_FOLDER), retention, log);
    await mkdir(history.#folder, { recursive: true, mode: 0o700 });
    for (const [number, name] of ["query-history.jsonl.1", "query-history.jsonl"].entries()) {
      const ofFormat1 = join(dataDirectory, name);
      if (existsSync(ofFormat1)) await rename(ofFormat1, history.#pathOf(number));
    }
    const names = (await readdir(history.#folder)).filter((name) => /^\d+\.jsonl$/.test(name));
    for (const number of names.map((name) => parseInt(name)).sort((a, b) => a - b)) {
      const { size, mtimeMs } = await stat(history.#pathOf(number));
      history.#files.push({ number, bytes: size, writtenAt: mtimeMs });
    }
    history.#timer = setInterval(() => void history.#flush(), HOUR_MS).unref();
    await history.#flush();
    return history;
  }

  add(entry: HistoryEntry): void {
    const shorten = (_key: string, value: unknown): unknown =>
      typeof value === "string" ? storable(value, KEPT_CHARACTERS) : value;
    if (this.#unwritten.push(JSON.stringify(entry, shorten)) > 1) return;
    setTimeout(() => void this.#flush(), WRITE_DELAY_MS).unref();
  }

  /** The wanted entries of the next few files, and where to go on. */
  async page({ since, after, roles }: HistoryRequest): Promise<Readonly<{ entries: HistoryEntry[]; next?: number }>> {
    if (after === undefined) await this.#flush();
    const from = Math.max(since, Date.now() - this.#retention.milliseconds);
    const isWanted = ({ query_start: start, usesysid, usename }: HistoryEntry): boolean =>
      Date.parse(start) >= from &&
      (!roles || (usesysid === undefined ? Object.values(roles).includes(usename) : usesysid in roles));
    const entries: HistoryEntry[] = [];
    let bytes = 0;
    for (const file of this.#files.filter(({ number, writtenAt }) => number > (after ?? -1) && writtenAt >= from)) {
      const text = await readFile(this.#pathOf(file.number), "utf8").catch((error) =>
        error.code === "ENOENT" ? "" : Promise.reject(error),
      );
      for (const entry of text.split("\n").flatMap(parseEntry)) if (isWanted(entry)) entries.push(entry);
      if ((bytes += text.length) >= 4 * FILE_BYTES) return { entries, next: file.number };
    }
    return { entries };
  }

  stop(): Promise<void> {
    clearInterval(this.#timer);
    return this.#flush();
  }

  /** A failure to write the history must not fail anybody's statement. */
  #flush(): Promise<void> {
    return this.#oneAtATime(async () => {
      await this.#write().catch((err) => this.#log.warn({ err }, "query history is not saved"));
      await this.#expire().catch((err) => this.#log.warn({ err }, "old query history is not removed"));
    });
  }

  async #write(): Promise<void> {
    const lines = this.#unwritten;
    this.#unwritten = [];
    for (let at = 0; at < lines.length;) {
      const file = this.#fileToWrite();
      let text = "";
      // The line break comes first, so that a line torn by a crash spoils no other.
      while (at < lines.length && file.bytes + text.length < FILE_BYTES) text += `\n${lines[at++]}`;
      Object.assign(file, { bytes: file.bytes + Buffer.byteLength(text), writtenAt: Date.now() });
      await appendFile(this.#pathOf(file.number), text, { mode: 0o600 });
    }
  }

  #fileToWrite(): File {
    const now = Date.now();
    const current = this.#current;
    if (current && current.file.bytes < FILE_BYTES && now - current.openedAt < HOUR_MS) return current.file;
    const file = { number: Math.max(now, (this.#files.at(-1)?.number ?? 0) + 1), bytes: 0, writtenAt: now };
    this.#files.push(file);
    this.#current = { file, openedAt: now };
    return file;
  }

  async #expire(): Promise<void> {
    const { milliseconds, bytes } = this.#retention;
    let total = this.#files.reduce((sum, file) => sum + file.bytes, 0);
    while (this.#files.length > 0 && (total > bytes || this.#files[0].writtenAt < Date.now() - milliseconds)) {
      const file = this.#files.shift()!;
      total -= file.bytes;
      await rm(this.#pathOf(file.number), { force: true });
    }
  }

  #pathOf(number: number): string {
    return join(this.#folder, `${number}.jsonl`);
  }
}

/** The start of a text, without the characters that PostgreSQL's JSON refuses. */
export function storable(text: string, length: number): string {
  return Buffer.from(text.slice(0, length)).toString().replaceAll("\0", "");
}

function parseEntry(line: string): HistoryEntry[] {
  try {
    return line.startsWith("{") ? [JSON.parse(line) as HistoryEntry] : [];
  } catch {
    return [];
  }
}
