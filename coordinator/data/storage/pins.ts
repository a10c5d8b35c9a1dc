import { randomBytes } from "node:crypto";

/** The files that no committed manifest may name, but that this coordinator's sessions still need. */
export class Pins {
  readonly #prefixes = new Set<string>();
  readonly #reads = new Set<Promise<() => readonly string[]>>();
  #holds = 0;

  /** A prefix for new files, and the function that gives it up. */
  reserve(): [prefix: string, release: () => void] {
    const prefix = randomBytes(6).toString("hex");
    this.#prefixes.add(prefix);
    return [prefix, () => void this.#prefixes.delete(prefix)];
  }

  /** Tests a file against the prefixes that are reserved at this moment. */
  reservedNow(): (file: string) => boolean {
    const prefixes = new Set(this.#prefixes);
    return (file) => prefixes.has(file.split("-")[0]);
  }

  /** Takes a promise, because a file needs its pin from the moment that the manifest is read. */
  pin(files: Promise<() => readonly string[]>): () => void {
    const settled = files.catch(() => () => []);
    this.#reads.add(settled);
    return () => void this.#reads.delete(settled);
  }

  /** Gives a test of whether all snapshots that are open at this moment have been released. */
  openNow(): () => boolean {
    const reads = [...this.#reads];
    return () => !reads.some((read) => this.#reads.has(read));
  }

  async pinned(): Promise<Set<string>> {
    return new Set((await Promise.all(this.#reads)).flatMap((list) => list()));
  }

  holdAll(): () => void {
    let isHeld = true;
    this.#holds++;
    return () => {
      if (isHeld) this.#holds--;
      isHeld = false;
    };
  }

  get isHoldingAll(): boolean {
    return this.#holds > 0;
  }
}
