import type { Transaction } from "../../context/host/transaction.ts";
import type { Cursor } from "./cursor.ts";

type Entry = Readonly<{ cursor: Cursor }>;

/** A session's cursors over distributed queries, for as long as PostgreSQL would keep them. The host has the others. */
export class Cursors {
  readonly #transaction: Transaction;
  readonly #entries = new Map<string, Entry>();

  constructor(transaction: Transaction) {
    this.#transaction = transaction;
  }

  find(name: string): Cursor | undefined {
    return this.#entries.get(name)?.cursor;
  }

  add(name: string, cursor: Cursor): void {
    const entry: Entry = { cursor };
    this.#entries.set(name, entry);
    const isOpen = (): boolean => this.#entries.get(name) === entry;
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
    this.#entries.delete(name);
    await cursor?.close();
  }

  async closeAll(): Promise<void> {
    for (const name of this.#entries.keys()) await this.close(name);
  }
}
