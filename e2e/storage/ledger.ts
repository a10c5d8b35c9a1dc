// Random transactions from several sessions, and a model of what they must leave behind.
import type pg from "pg";
import { expect } from "vitest";
import { rows, value } from "../testing/client.ts";
import type { Random } from "../testing/generator/random.ts";

const ACCOUNTS = 12;
const OPENING_BALANCE = 100;

type Transfer = Readonly<{ id: number; from: number; to: number; amount: number }>;
type Fate = "committed" | "absent" | "unknown";

/** The moments in a transaction's life at which a test may strike. */
export const STEPS = ["writing", "written", "committing", "committed"] as const;
export type Step = (typeof STEPS)[number];

export class Ledger {
  readonly #transactions: { transfers: Transfer[]; fate: Fate }[] = [];
  #ids = 0;

  static async open(client: pg.Client): Promise<Ledger> {
    await client.query(`
      CREATE TABLE accounts (id int PRIMARY KEY, balance int);
      CREATE TABLE journal (id int, amount int) DISTRIBUTED RANDOMLY;
      INSERT INTO accounts SELECT g, ${OPENING_BALANCE} FROM generate_series(0, ${ACCOUNTS - 1}) g`);
    return new Ledger();
  }

  get committed(): number {
    return this.#transactions.filter(({ fate }) => fate === "committed").length;
  }

  /** Runs one transaction, and gives the error that ended it, if any. */
  async transact(
    client: pg.Client,
    random: Random,
    at?: (step: Step) => unknown,
  ): Promise<pg.DatabaseError | undefined> {
    const transaction = { transfers: [] as Transfer[], fate: "absent" as Fate };
    this.#transactions.push(transaction);
    try {
      await client.query(
        `BEGIN ISOLATION LEVEL ${random.pick(["READ COMMITTED", "READ COMMITTED", "REPEATABLE READ"])}`,
      );
      for (let left = 1 + random.below(2); left > 0; left--) {
        const transfer = {
          id: this.#ids++,
          from: random.below(ACCOUNTS),
          to: random.below(ACCOUNTS),
          amount: 1 + random.below(20),
        };
        const { id, from, to, amount } = transfer;
        const isUndone = random.percent(20);
        const writing = client.query(`
          SAVEPOINT transfer;
          INSERT INTO journal VALUES (${id}, ${amount});
          UPDATE accounts SET balance = balance - ${amount} WHERE id = ${from};
          UPDATE accounts SET balance = balance + ${amount} WHERE id = ${to};
          ${isUndone ? "ROLLBACK TO" : "RELEASE"} transfer`);
        await Promise.all([writing, at?.("writing")]);
        if (!isUndone) transaction.transfers.push(transfer);
      }
      await at?.("written");
      if (!at && random.percent(15)) return void (await client.query("ROLLBACK"));
      transaction.fate = "unknown";
      await Promise.all([client.query("COMMIT").then(() => (transaction.fate = "committed")), at?.("committing")]);
      await at?.("committed");
      return undefined;
    } catch (error) {
      await client.query("ROLLBACK").catch(() => undefined);
      return error as pg.DatabaseError;
    }
  }

  async expectTotal(client: pg.Client): Promise<void> {
    expect(await value(client, "SELECT count(*) || ' ' || sum(balance) FROM accounts")).toBe(
      `${ACCOUNTS} ${ACCOUNTS * OPENING_BALANCE}`,
    );
  }

  /** Every acknowledged transaction is there, every unacknowledged one whole or absent, and nothing else. */
  async expectModel(client: pg.Client): Promise<void> {
    const journal = (await rows(client, "SELECT id FROM journal ORDER BY id")).map(([id]) => Number(id));
    const applied = this.#transactions
      .filter(
        ({ fate, transfers }) => fate === "committed" || (fate === "unknown" && journal.includes(transfers[0]?.id)),
      )
      .flatMap(({ transfers }) => transfers);
    expect(journal).toEqual(applied.map(({ id }) => id).sort((a, b) => a - b));
    const balances = Array<number>(ACCOUNTS).fill(OPENING_BALANCE);
    for (const { from, to, amount } of applied) {
      balances[from] -= amount;
      balances[to] += amount;
    }
    expect((await rows(client, "SELECT balance FROM accounts ORDER BY id")).flat().map(Number)).toEqual(balances);
  }
}
