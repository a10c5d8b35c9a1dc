import type { Transaction } from "../../context/host/transaction.ts";
import type { Cursor } from "./cursor.ts";

/** A session's cursors over distributed queries, for as long as PostgreSQL would keep them. The host has the others. */
export class Cursors {
  readonly #transaction: Transaction;
  readonly #byName = new Map<string, Cursor>();

  constructor(transaction: Transaction) {
    this.#transaction = transaction;
  }

  find(name: string): Cursor | undefined {
    return this.#byName.get(name);
  }

  add(name: string, cursor: Cursor): void {
    this.#byName.set(name, cursor);
    const isOpen = (): boolean => this.find(name) === cursor;
    this.#transaction.onUndo(() => (isOpen() ? this.close(name) : undefined), true);
    this.#transaction.beforeEnd(async (commits) => {
      if (isOpen()) await (commits && cursor.definition.isHeld ? cursor.takeAllRows() : this.close(name));
    });
    this.#transaction.onEnd((outcome) => {
      const survives = outcome === "committed" && cursor.definition.isHeld;
      if (isOpen() && !survives) void this.close(name);
    });
  }

  async close(name: string): Promise<void> {
    const cursor = this.find(name);
    this.#byName.delete(name);
    await cursor?.close();
  }

  async closeAll(): Promise<void> {
    for (const name of this.#byName.keys()) await this.close(name);
  }
}
