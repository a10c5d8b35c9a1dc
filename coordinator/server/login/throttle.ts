import { LRUCache } from "lru-cache";

const FREE_FAILURES = 3;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5_000;
const LONGEST_WAIT_MS = 30_000;
const MEMORY_MS = 10 * 60_000;

/**
 * Spaces out the verdicts on a client that keeps failing. A success waits its turn too, so neither guessing in parallel
 * nor hanging up on a slow answer gains anything.
 */
export class Throttle {
  readonly #clients = new LRUCache<string, { failures: number; turn: number }>({ max: 100_000, ttl: MEMORY_MS });

  /** How many milliseconds to hold the verdict back. Undefined if too many wait already, and it must not be given. */
  wait(client: string, hasPassed: boolean, now = performance.now()): number | undefined {
    const { failures, turn } = this.#clients.get(client) ?? { failures: 0, turn: now };
    const pause = failures < FREE_FAILURES ? 0 : FIRST_PAUSE_MS * 2 ** (failures - FREE_FAILURES);
    const next = Math.max(turn, now) + Math.min(pause, LONGEST_PAUSE_MS);
    if (next - now > LONGEST_WAIT_MS) return undefined;
    if (hasPassed) this.#clients.delete(client);
    else this.#clients.set(client, { failures: failures + 1, turn: next });
    return next - now;
  }
}
