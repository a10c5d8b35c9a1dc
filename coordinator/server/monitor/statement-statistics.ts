// What `pg_stat_statements` shows. The host's own module would count the coordinator's SQL and not the client's.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fingerprintSync, normalizeSync } from "libpg-query";
import { LRUCache } from "lru-cache";
import { writeDurably } from "../../../runtime/durable.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { isQueryOrWrite } from "../../base/syntax/tree.ts";
import { storable } from "./history.ts";
import { maskStatement } from "./secrets.ts";

type Key = Readonly<{ userid: number; dbid: number; queryid: string }>;
type Entry = Key & {
  readonly query: string;
  readonly stats_since: string;
  minmax_stats_since: string;
  calls: number;
  rows: number;
  total_exec_time: number;
  min_exec_time?: number;
  max_exec_time?: number;
  mean_exec_time: number;
  /** The sum of squared differences from the mean. */
  squares: number;
};
type Info = { dealloc: number; stats_reset: string };

/** A zero stands for any. */
export type Reset = Key & Readonly<{ minmaxOnly: boolean }>;

const MOST_ENTRIES = 5_000;
const KEPT_CHARACTERS = 2_000;
/** A longer statement is not parsed a second time, and is told apart by its start. */
const PARSED_CHARACTERS = 20_000;

export class StatementStatistics {
  info: Info = { dealloc: 0, stats_reset: new Date().toISOString() };
  readonly #path: string;
  readonly #entries = new LRUCache<string, Entry>({
    max: MOST_ENTRIES,
    dispose: (_entry, _key, reason) => void (reason === "evict" && this.info.dealloc++),
  });
  readonly #ids = new WeakMap<object, string>();

  constructor(dataDirectory: string) {
    this.#path = join(dataDirectory, "statement-statistics.json");
  }

  /** As in PostgreSQL, the counts outlast a clean stop, and an unreadable file only starts them anew. */
  async load(): Promise<void> {
    const saved = await readFile(this.#path, "utf8")
      .then<{ info: Info; entries: Entry[] }>(JSON.parse)
      .catch(() => undefined);
    this.info = saved?.info ?? this.info;
    for (const entry of saved?.entries ?? []) this.#entries.set(keyOf(entry), entry);
  }

  stop(): Promise<void> {
    return writeDurably(this.#path, JSON.stringify({ info: this.info, entries: [...this.#entries.rvalues()] }));
  }

  add(userid: number, dbid: number, statement: Statement, milliseconds: number, rows: number): void {
    const queryid = this.#ids.get(statement.ast) ?? idOf(statement);
    this.#ids.set(statement.ast, queryid);
    const key = { userid, dbid, queryid };
    const entry = this.#entries.get(keyOf(key)) ?? this.#create(key, statement);
    const deviation = milliseconds - entry.mean_exec_time;
    entry.calls++;
    entry.rows += rows;
    entry.total_exec_time += milliseconds;
    entry.mean_exec_time += deviation / entry.calls;
    entry.squares += deviation * (milliseconds - entry.mean_exec_time);
    entry.min_exec_time = Math.min(entry.min_exec_time ?? Infinity, milliseconds);
    entry.max_exec_time = Math.max(entry.max_exec_time ?? 0, milliseconds);
  }

  list(): object[] {
    return [...this.#entries.values()].map(({ squares, ...entry }) => ({
      ...entry,
      toplevel: true,
      stddev_exec_time: Math.sqrt(squares / entry.calls),
    }));
  }

  /** Gives the time. */
  reset({ userid, dbid, queryid, minmaxOnly }: Reset): string {
    const now = new Date().toISOString();
    const isChosen = (entry: Key): boolean =>
      [0, entry.userid].includes(userid) && [0, entry.dbid].includes(dbid) && ["0", entry.queryid].includes(queryid);
    for (const entry of [...this.#entries.values()].filter(isChosen)) {
      if (!minmaxOnly) this.#entries.delete(keyOf(entry));
      else Object.assign(entry, { min_exec_time: undefined, max_exec_time: undefined, minmax_stats_since: now });
    }
    if (!minmaxOnly && this.#entries.size === 0) this.info = { dealloc: 0, stats_reset: now };
    return now;
  }

  #create(key: Key, statement: Statement): Entry {
    const now = new Date().toISOString();
    const text = reparsed(statement, normalizeSync) ?? statement.text.slice(0, PARSED_CHARACTERS);
    const entry = {
      ...{ ...key, query: storable(maskStatement(text).trim(), KEPT_CHARACTERS) },
      ...{ stats_since: now, minmax_stats_since: now },
      ...{ calls: 0, rows: 0, total_exec_time: 0, mean_exec_time: 0, squares: 0 },
    };
    this.#entries.set(keyOf(key), entry);
    return entry;
  }
}

function keyOf({ userid, dbid, queryid }: Key): string {
  return `${userid} ${dbid} ${queryid}`;
}

/** Undefined for a statement that is told apart by its text. */
function reparsed(statement: Statement, read: (text: string) => string): string | undefined {
  if (statement.hostText.length > PARSED_CHARACTERS || !isQueryOrWrite(statement)) return undefined;
  try {
    return read(statement.hostText);
  } catch {
    // Once V8 has optimized these functions, their frames overflow the stack at a few dozen levels of nesting.
    return undefined;
  }
}

/** A hash of a secret could be guessed at, so the text is masked first. */
function idOf(statement: Statement): string {
  const hex =
    reparsed(statement, fingerprintSync) ??
    createHash("sha256")
      .update(maskStatement(statement.text.slice(0, PARSED_CHARACTERS)).trim())
      .digest("hex");
  return String(BigInt.asIntN(64, BigInt(`0x${hex.slice(0, 16)}`)));
}
