// DAMSON_RANDOM_QUERIES and DAMSON_RANDOM_SEED choose how many queries run, and the first of them.
import { beforeAll, expect, it } from "vitest";
import { useDatabase } from "./testing/database.ts";
import { withoutGreenplum, type Pair } from "./testing/differential.ts";
import { differencesOf } from "./testing/generator/check.ts";
import { schemaScript } from "./testing/generator/tables.ts";

const COUNT = Number(process.env.DAMSON_RANDOM_QUERIES ?? 200);
const FIRST_SEED = Number(process.env.DAMSON_RANDOM_SEED ?? 1);
const BATCH = 100;
/** One session leaves the cores idle while its messages travel. */
const SESSIONS = 3;

const batches = Array.from({ length: Math.ceil(COUNT / BATCH) }, (_, index) => ({
  first: FIRST_SEED + index * BATCH,
  last: FIRST_SEED + Math.min(COUNT, (index + 1) * BATCH) - 1,
}));

const database = useDatabase();
const pairs: Pair[] = [];
beforeAll(async () => {
  await Promise.all([database.damson.query(schemaScript()), database.oracle.query(withoutGreenplum(schemaScript()))]);
  while (pairs.length < SESSIONS) {
    const pair = { damson: await database.connect(), oracle: await database.connect(database.oracleUrl) };
    await pair.oracle.query("SET jit = off");
    pairs.push(pair);
  }
});

it.each(batches)("random queries $first to $last agree with PostgreSQL", { timeout: 600_000 }, async (batch) => {
  let [next, compared] = [batch.first, 0];
  const work = async (pair: Pair) => {
    while (next <= batch.last) {
      const differences = await differencesOf(pair, next++);
      if (differences) compared++;
      for (const { seed, actual, expected, settings, sql } of differences ?? []) {
        expect.soft(actual, `seed ${seed}: ${settings} ${sql}`).toEqual({ ...expected, code: undefined });
      }
    }
  };
  await Promise.all(pairs.map(work));
  expect(compared).toBeGreaterThanOrEqual(Math.floor((batch.last - batch.first + 1) * 0.9));
});
