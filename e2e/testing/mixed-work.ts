// Lookups, reports and loads in a fixed mix, each of which knows its right answer.
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type pg from "pg";
import copyStreams from "pg-copy-streams";
import { rows } from "./client.ts";
import { Random } from "./generator/random.ts";

/** Milliseconds, by the kind of work. */
export type Latencies = Record<string, number[]>;

const SHOPS = 1_000;
const REGIONS = 10;
const COPIED_ROWS = 1_000;
const ROUND = ["lookup", "lookup", "lookup", "lookup", "catalog", "total", "report", "insert", "copy"] as const;

export class MixedWork {
  readonly #sales: number;
  readonly #random = new Random(1);
  #loaded = 0;

  /** Each shop has as many sales, so the count is rounded up to a multiple of the shops. */
  constructor(sales: number) {
    this.#sales = Math.ceil(sales / SHOPS) * SHOPS;
  }

  async createTables(client: pg.Client): Promise<void> {
    await client.query(`
      CREATE TABLE shop AS SELECT n AS shop, n % ${REGIONS} AS region FROM generate_series(0, ${SHOPS - 1}) n DISTRIBUTED BY (shop);
      CREATE TABLE sale AS SELECT n AS id, n % ${SHOPS} AS shop, n % ${SHOPS} + 1 AS amount, n / ${SHOPS} AS buyer
        FROM generate_series(0, ${this.#sales - 1}) n DISTRIBUTED BY (id);
      CREATE TABLE event (id int, note text) DISTRIBUTED BY (id);
      ANALYZE`);
  }

  /** Does each part of the mix once, from a seeded place in it. Rejects at an error or a wrong answer. */
  async runRound(client: pg.Client, latencies: Latencies = {}): Promise<void> {
    const first = this.#random.below(ROUND.length);
    for (const kind of [...ROUND.slice(first), ...ROUND.slice(0, first)]) {
      const started = performance.now();
      await this.#run(kind, client);
      (latencies[kind] ??= []).push(performance.now() - started);
    }
  }

  checkLoaded(client: pg.Client): Promise<void> {
    const sql = "SELECT count(*), count(DISTINCT id) FROM event";
    return check(client, sql, [], [[this.#loaded, this.#loaded]]);
  }

  async #run(kind: (typeof ROUND)[number], client: pg.Client): Promise<unknown> {
    const buyers = this.#sales / SHOPS;
    const shop = this.#random.below(SHOPS);
    switch (kind) {
      case "lookup": {
        const id = this.#random.below(buyers) * SHOPS + shop;
        return check(client, "SELECT amount FROM sale WHERE id = $1", [id], [[shop + 1]]);
      }
      case "catalog":
        return check(
          client,
          "SELECT count(*) FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0",
          ["sale"],
          [[4]],
        );
      case "total":
        return check(client, "SELECT sum(amount) FROM sale WHERE shop = $1", [shop], [[(shop + 1) * buyers]]);
      case "report": {
        const sql = `SELECT region, count(*), count(DISTINCT buyer) FROM sale JOIN shop USING (shop)
          WHERE buyer + amount > $1 GROUP BY region ORDER BY region`;
        const each = Array.from({ length: REGIONS }, (_, region) => [region, this.#sales / REGIONS, buyers]);
        return check(client, sql, [-shop], each);
      }
      case "insert":
        return client.query("INSERT INTO event VALUES ($1, $2)", [this.#loaded++, "typed in"]);
      case "copy": {
        const lines = Array.from({ length: COPIED_ROWS }, () => `${this.#loaded++},copied\n`);
        return pipeline(Readable.from([lines.join("")]), client.query(copyStreams.from("COPY event FROM STDIN CSV")));
      }
    }
  }
}

async function check(client: pg.Client, sql: string, values: unknown[], expected: number[][]): Promise<void> {
  const [found, wanted] = [await rows(client, sql, values), expected].map((each) => each.join("; "));
  if (found !== wanted) throw new Error(`${sql} with ${values} gave ${found}, and not ${wanted}`);
}
