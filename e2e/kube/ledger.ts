// A workload whose right answers are known at every moment: money moves between accounts, and each move is logged.
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { expect } from "vitest";
import { connect, query } from "./connections.ts";

const ACCOUNTS = 20_000;
const OPENING_BALANCE = 100;
const PAUSE_MS = 150;

// The join needs a motion, and one statement sees one snapshot of both tables.
const AUDIT = `
  SELECT count(*)::int, sum(balance)::int, sum(coalesce(received, 0))::int,
         count(*) FILTER (WHERE balance <> ${OPENING_BALANCE} + coalesce(received, 0) - coalesce(paid, 0))::int
  FROM accounts
  LEFT JOIN (SELECT payee, count(*) AS received FROM transfers GROUP BY payee) i ON payee = id
  LEFT JOIN (SELECT payer, count(*) AS paid FROM transfers GROUP BY payer) o ON payer = id`;

export type Traffic = Readonly<{ reads: number; writes: number; failures: readonly string[] }>;

export class Ledger {
  readonly #cluster: string;
  readonly #committed = new Set<number>();
  #attempts = 0;

  constructor(cluster: string) {
    this.#cluster = cluster;
  }

  async create(): Promise<void> {
    await query(
      this.#cluster,
      `CREATE TABLE accounts (id int NOT NULL, balance int NOT NULL) DISTRIBUTED BY (id);
       CREATE TABLE transfers (serial int NOT NULL, payer int, payee int) DISTRIBUTED BY (serial);
       INSERT INTO accounts SELECT i, ${OPENING_BALANCE} FROM generate_series(1, ${ACCOUNTS}) i`,
    );
  }

  /** Reads and writes without pause while `work` runs. A wrong answer rejects; failed statements are listed. */
  async during(work: () => Promise<void>): Promise<Traffic> {
    const traffic = { reads: 0, writes: 0, failures: [] as string[] };
    const wrongAnswers: string[] = [];
    let isOver = false;
    const repeat = async (step: (client: pg.Client) => Promise<void>) => {
      let client: pg.Client | undefined;
      do {
        try {
          await step((client ??= await connect(this.#cluster)));
        } catch (error) {
          traffic.failures.push((error as Error).message);
          await client?.end();
          client = undefined;
          await sleep(1_000);
        }
        await sleep(PAUSE_MS);
      } while (!isOver);
      await client?.end();
    };
    const loops = [
      repeat(async (client) => {
        await this.#transfer(client);
        traffic.writes++;
      }),
      repeat(async (client) => {
        const least = this.#committed.size;
        const [answer] = (await client.query({ text: AUDIT, rowMode: "array" })).rows;
        if (!this.#isPossible(answer, least)) wrongAnswers.push(`${answer} after ${least} commits`);
        traffic.reads++;
      }),
    ];
    try {
      await work();
    } finally {
      isOver = true;
      await Promise.all(loops);
    }
    expect(wrongAnswers).toEqual([]);
    return traffic;
  }

  /** Every acknowledged transfer is there exactly once, and the balances agree with the log. */
  async verify(cluster = this.#cluster): Promise<void> {
    const serials = (await query(cluster, "SELECT serial FROM transfers")).flat();
    const present = new Set(serials);
    expect([...this.#committed].filter((serial) => !present.has(serial))).toEqual([]);
    expect(present.size).toBe(serials.length);
    expect(await query(cluster, AUDIT)).toEqual([[ACCOUNTS, ACCOUNTS * OPENING_BALANCE, serials.length, 0]]);
  }

  async #transfer(client: pg.Client): Promise<void> {
    const serial = ++this.#attempts;
    const payer = ((serial * 7919) % ACCOUNTS) + 1;
    const payee = (payer % ACCOUNTS) + 1;
    await client.query("BEGIN");
    await client.query(
      "UPDATE accounts SET balance = balance + CASE id WHEN $1 THEN -1 ELSE 1 END WHERE id IN ($1, $2)",
      [payer, payee],
    );
    await client.query("INSERT INTO transfers VALUES ($1, $2, $3)", [serial, payer, payee]);
    await client.query("COMMIT");
    this.#committed.add(serial);
  }

  #isPossible([accounts, money, transfers, unbalanced]: number[], leastTransfers: number): boolean {
    const isWhole = accounts === ACCOUNTS && money === ACCOUNTS * OPENING_BALANCE && unbalanced === 0;
    return isWhole && transfers >= leastTransfers && transfers <= this.#attempts;
  }
}
