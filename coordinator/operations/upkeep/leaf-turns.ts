/** A flush finds rows by their places in stripes, which a merge changes. So on each leaf they take turns. */
export class LeafTurns {
  readonly #last = new Map<string, Promise<unknown>>();

  take<T>(database: string, leaf: number, work: () => Promise<T>): Promise<T> {
    const key = `${leaf} ${database}`;
    const result = (this.#last.get(key) ?? Promise.resolve()).then(work);
    const leave = (): void => void (this.#last.get(key) === ended && this.#last.delete(key));
    const ended: Promise<void> = result.then(leave, leave);
    this.#last.set(key, ended);
    return result;
  }

  /** Waits for a turn, which lasts until the returned function is called. */
  until(database: string, leaf: number): Promise<() => void> {
    return new Promise((begin) => void this.take(database, leaf, () => new Promise<void>(begin)));
  }

  /** Undefined while it is another's turn. */
  tryToTake<T>(database: string, leaf: number, work: () => Promise<T>): Promise<T> | undefined {
    return this.#last.has(`${leaf} ${database}`) ? undefined : this.take(database, leaf, work);
  }
}
