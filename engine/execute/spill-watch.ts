import { duck } from "../../proto/sql.ts";
import type { Database } from "./database.ts";

const SAMPLE_MS = 250;

/** DuckDB pools the spilled blocks of an instance's statements, so those that run at the same time see each other's. */
export class SpillWatch {
  readonly #database: Database;
  readonly #listeners = new Set<(bytes: number) => void>();
  #timer?: NodeJS.Timeout;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Samples how much the instance has spilled while `work` runs. */
  during<T>(work: Promise<T>, onPeak: (bytes: number) => void): Promise<T> {
    let peak = 0;
    const listener = (bytes: number): void => void (bytes > peak && onPeak((peak = bytes)));
    // A file that goes while it is listed spoils only that sample.
    if (this.#listeners.size === 0)
      this.#timer = setInterval(() => void this.#sample().catch(() => undefined), SAMPLE_MS);
    this.#listeners.add(listener);
    return work.finally(() => {
      this.#listeners.delete(listener);
      if (this.#listeners.size === 0) clearInterval(this.#timer);
    });
  }

  async #sample(): Promise<void> {
    const [[bytes]] = await this.#database.run(duck`SELECT sum(size) FROM duckdb_temporary_files()`);
    for (const listener of this.#listeners) listener(Number(bytes));
  }
}
