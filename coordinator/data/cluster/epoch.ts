import { existsSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { writeDurably } from "../../../runtime/durable.ts";

const FILE = "epoch";

/**
 * Dates the coordinator's folder. Segments remember the latest epoch that they were told, and so refuse an older copy of
 * the folder, whose catalog would take their newer files for dead.
 */
export class Epoch {
  value = 0;
  readonly #path: string;

  private constructor(path: string) {
    this.#path = path;
  }

  static async open(dataDirectory: string): Promise<Epoch> {
    const epoch = new Epoch(join(dataDirectory, FILE));
    if (existsSync(epoch.#path)) epoch.value = Number(await readFile(epoch.#path, "utf8"));
    else await epoch.advance();
    return epoch;
  }

  /** A restore goes back in time on purpose. */
  static forget(dataDirectory: string): Promise<void> {
    return rm(join(dataDirectory, FILE), { force: true });
  }

  /** Follows the clock, so that a folder with no epoch starts later than any before it. */
  async advance(): Promise<void> {
    const next = Math.max(this.value + 1, Date.now());
    await writeDurably(this.#path, String(next));
    this.value = next;
  }
}
