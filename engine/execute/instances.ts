// A node's DuckDB instances. Threads and memory belong to an instance, so a resource group with limits has its own.
import type { Logger } from "pino";
import { duck } from "../../proto/sql.ts";
import type { Share } from "../../proto/task.ts";
import { AttachedStripes } from "./attached-stripes.ts";
import { Database, type DatabaseOptions } from "./database.ts";
import { SpillWatch } from "./spill-watch.ts";
import type { Store } from "./store.ts";

export type Instance = Readonly<{
  database: Database;
  stripes: AttachedStripes;
  spill: SpillWatch;
  spillDirectory: string;
}>;

export type Loan = Instance & Readonly<{ release(): void }>;

type GroupInstance = {
  readonly share: Share;
  readonly opened: Promise<Instance>;
  users: number;
  idle?: NodeJS.Timeout;
};

/** An unused group's memory goes back to the others after this long. */
const IDLE_MS = 30_000;
const GROUP_ATTACHMENTS = 250;
/** What groups may reserve together. The rest is for the roles of no such group. */
const MOST_RESERVED = 0.9;
/** DuckDB can scan and sort in no less. */
const LEAST_BYTES = 2 ** 25;

export class Instances {
  /** For every statement that has no share. */
  readonly common: Instance;
  readonly #options: DatabaseOptions;
  readonly #store: Store;
  readonly #log: Logger;
  /** By the whole share, so that running statements keep the limits that they began with. */
  readonly #groups = new Map<string, GroupInstance>();
  #opened = 0;

  constructor(database: Database, options: DatabaseOptions, store: Store, attachments: number, log: Logger) {
    const stripes = new AttachedStripes(database, store, attachments);
    this.common = { database, stripes, spill: new SpillWatch(database), spillDirectory: options.spillDirectory };
    this.#options = options;
    this.#store = store;
    this.#log = log;
  }

  async borrow(share: Share | undefined): Promise<Loan> {
    if (!share) return { ...this.common, release: () => undefined };
    const key = JSON.stringify(share);
    const group = this.#groups.get(key) ?? this.#open(key, share);
    clearTimeout(group.idle);
    group.users++;
    const release = (): void => {
      if (--group.users === 0) group.idle = setTimeout(() => void this.#close(key), IDLE_MS).unref();
    };
    return { ...(await group.opened), release };
  }

  async all(): Promise<Instance[]> {
    const groups = await Promise.allSettled([...this.#groups.values()].map(({ opened }) => opened));
    return [this.common, ...groups.flatMap((group) => (group.status === "fulfilled" ? [group.value] : []))];
  }

  async close(): Promise<void> {
    for (const { idle } of this.#groups.values()) clearTimeout(idle);
    for (const { database } of await this.all()) database.close();
  }

  #open(key: string, share: Share): GroupInstance {
    const open = async (): Promise<Instance> => {
      for (const [stale, other] of this.#groups) {
        if (other.share.group === share.group && other.users === 0) await this.#close(stale);
      }
      const spillDirectory = `${this.#options.spillDirectory}-${this.#opened++}`;
      const threads = Math.max(1, Math.round((this.#options.threads * (share.cpuPercent ?? 100)) / 100));
      const memoryLimit = this.#memoryOf(share);
      const database = await Database.open({
        ...this.#options,
        threads,
        memoryLimit,
        spillDirectory,
        capsThreads: true,
      });
      await this.#divideMemory(key);
      const stripes = new AttachedStripes(database, this.#store, GROUP_ATTACHMENTS);
      return { database, stripes, spill: new SpillWatch(database), spillDirectory };
    };
    const group = { share, users: 0, opened: Promise.resolve().then(open) };
    group.opened.catch(() => this.#groups.delete(key));
    this.#groups.set(key, group);
    return group;
  }

  async #close(key: string): Promise<void> {
    const group = this.#groups.get(key)!;
    clearTimeout(group.idle);
    this.#groups.delete(key);
    (await group.opened).database.close();
    await this.#divideMemory();
  }

  /** The instances that reserve nothing split what the others leave. */
  #memoryOf(share: Share | undefined): number {
    const total = this.#options.memoryLimit;
    const reserved = ({ memoryBytes, memoryPercent }: Share): number =>
      memoryBytes ?? (total * (memoryPercent ?? 0)) / 100;
    const shares = [...this.#groups.values()].map((group) => reserved(group.share));
    const asked = shares.reduce((sum, bytes) => sum + bytes, 0);
    const granted = Math.min(asked, total * MOST_RESERVED);
    const own = share ? reserved(share) : 0;
    const splitters = 1 + shares.filter((bytes) => bytes === 0).length;
    return Math.max(LEAST_BYTES, own > 0 ? (own * granted) / asked : (total - granted) / splitters);
  }

  /** Does not wait for the groups, since two that open together would wait for each other. */
  async #divideMemory(opening?: string): Promise<void> {
    const limit = (database: Database, share?: Share): Promise<unknown> =>
      database
        .run(duck`SET memory_limit = '${Math.floor(this.#memoryOf(share))}B'`)
        .catch((err) => this.#log.warn({ err }, "running statements hold more memory than their group's new share"));
    for (const [key, { share, opened }] of this.#groups) {
      if (key !== opening) opened.then(({ database }) => limit(database, share)).catch(() => undefined);
    }
    await limit(this.common.database);
  }
}
