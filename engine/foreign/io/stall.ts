import { SqlError, SQLSTATE } from "../../../proto/errors.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Fails a wait on a source that has gone silent. Time that Damson itself spends between waits does not count. */
export class StallWatch {
  readonly #seconds: number;
  readonly #onStall?: (error: SqlError) => void;
  readonly #timers = new Set<NodeJS.Timeout>();

  /** With 0 seconds it waits for ever. */
  constructor(seconds: number, onStall?: (error: SqlError) => void) {
    this.#seconds = seconds;
    this.#onStall = onStall;
  }

  noteProgress(): void {
    for (const timer of this.#timers) timer.refresh();
  }

  during<T>(wait: Promise<T>, source = "the foreign source"): Promise<T> {
    if (this.#seconds === 0) return wait;
    return new Promise((resolve, reject) => {
      const stall = (): void => {
        const hint = "The table's timeout option sets how long to wait, in seconds.";
        const message = `${source} timed out: nothing happened for ${this.#seconds} seconds`;
        const error = new SqlError(SQLSTATE.connectionFailure, message, { hint });
        reject(error);
        this.#onStall?.(error);
      };
      const timer = setTimeout(stall, Math.min(this.#seconds * 1000, LONGEST_TIMER_MS)).unref();
      this.#timers.add(timer);
      wait.then(resolve, reject).finally(() => {
        clearTimeout(timer);
        this.#timers.delete(timer);
      });
    });
  }

  async *each<T>(items: AsyncIterable<T>, source?: string): AsyncGenerator<T> {
    const iterator = items[Symbol.asyncIterator]();
    try {
      for (;;) {
        const next = await this.during(iterator.next(), source);
        if (next.done) return;
        yield next.value;
      }
    } finally {
      // A stalled iterator would not answer this either.
      iterator.return?.().catch(() => undefined);
    }
  }
}
