export type Backoff = Readonly<{ firstMs: number; longestMs: number }>;

/** Resolves to the time after which the key wants another pass, if it does. */
type Work = (key: string) => Promise<number | undefined>;

type Entry = { timer?: NodeJS.Timeout; isRunning: boolean; isDirty: boolean; failures: number };

/** Lets a burst of events become one pass. */
const GATHER_MS = 50;

/** Works on each key one pass at a time, and on different keys side by side. A pass that rejects is retried later. */
export class WorkQueue {
  readonly #entries = new Map<string, Entry>();
  readonly #work: Work;
  readonly #backoff: Backoff;
  readonly #onError: (error: unknown, key: string) => void;

  constructor(work: Work, backoff: Backoff, onError: (error: unknown, key: string) => void) {
    this.#work = work;
    this.#backoff = backoff;
    this.#onError = onError;
  }

  add(key: string): void {
    const entry = this.#entries.get(key) ?? { isRunning: false, isDirty: false, failures: 0 };
    this.#entries.set(key, entry);
    if (entry.isDirty) return;
    entry.isDirty = true;
    if (!entry.isRunning) this.#schedule(key, entry, GATHER_MS);
  }

  #schedule(key: string, entry: Entry, delay: number): void {
    clearTimeout(entry.timer);
    entry.timer = setTimeout(() => void this.#run(key, entry), delay);
  }

  async #run(key: string, entry: Entry): Promise<void> {
    entry.isRunning = true;
    entry.isDirty = false;
    let delay: number | undefined;
    try {
      delay = await this.#work(key);
      entry.failures = 0;
    } catch (error) {
      this.#onError(error, key);
      delay = Math.min(this.#backoff.firstMs * 2 ** entry.failures++, this.#backoff.longestMs);
    }
    entry.isRunning = false;
    if (entry.isDirty) delay = GATHER_MS;
    if (delay === undefined) this.#entries.delete(key);
    else this.#schedule(key, entry, delay);
  }
}
