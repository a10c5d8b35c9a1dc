import type { TransactionStmtKind } from "libpg-query";
import type { Transaction } from "../../context/host/transaction.ts";
import type { Cursor } from "./cursor.ts";

type Entry = Readonly<{ cursor: Cursor; number: number }>;

/** A session's cursors over distributed queries, for as long as PostgreSQL would keep them. The host has the others. */
export class Cursors {
  readonly #transaction: Transaction;
  readonly #entries = new Map<string, Entry>();
  #savepoints: Readonly<{ name: string; declared: number }>[] = [];
  #savepointsOf = -1;
  #declared = 0;

  constructor(transaction: Transaction) {
    this.#transaction = transaction;
  }

  find(name: string): Cursor | undefined {
    return this.#entries.get(name)?.cursor;
  }

  add(name: string, cursor: Cursor): void {
    const entry: Entry = { cursor, number: ++this.#declared };
    this.#entries.set(name, entry);
    const isOpen = (): boolean => this.#entries.get(name) === entry;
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

  async closeAll(declaredAfter = 0): Promise<void> {
    for (const [name, { number }] of this.#entries) if (number > declaredAfter) await this.close(name);
  }

  /** Rolling back to a savepoint closes the cursors that were declared since. */
  async followSavepoint(kind: TransactionStmtKind, name: string): Promise<void> {
    if (this.#savepointsOf !== this.#transaction.number) this.#savepoints = [];
    this.#savepointsOf = this.#transaction.number;
    if (kind === "TRANS_STMT_SAVEPOINT") return void this.#savepoints.push({ name, declared: this.#declared });
    const index = this.#savepoints.findLastIndex((savepoint) => savepoint.name === name);
    if (index < 0) return;
    if (kind === "TRANS_STMT_ROLLBACK_TO") await this.closeAll(this.#savepoints[index].declared);
    this.#savepoints.length = kind === "TRANS_STMT_RELEASE" ? index : index + 1;
  }
}
