// DAMSON_RANDOM_QUERIES and DAMSON_RANDOM_SEED choose how many queries run, and the first of them.
import { beforeAll, expect, it } from "vitest";
import { useDatabase } from "./testing/database.ts";
import { withoutGreenplum } from "./testing/differential.ts";
import { differencesOf } from "./testing/generator/check.ts";
import { schemaScript } from "./testing/generator/tables.ts";

const COUNT = Number(process.env.DAMSON_RANDOM_QUERIES ?? 200);
const FIRST_SEED = Number(process.env.DAMSON_RANDOM_SEED ?? 1);
const BATCH = 100;

const batches = Array.from({ length: Math.ceil(COUNT / BATCH) }, (_, index) => ({
  first: FIRST_SEED + index * BATCH,
  last: FIRST_SEED + Math.min(COUNT, (index + 1) * BATCH) - 1,
}));

const database = useDatabase();
beforeAll(() =>
  Promise.all([database.damson.query(schemaScript()), database.oracle.query(withoutGreenplum(schemaScript()))]),
);

it.each(batches)("random queries $first to $last agree with PostgreSQL", { timeout: 600_000 }, async (batch) => {
  let compared = 0;
  for (let seed = batch.first; seed <= batch.last; seed++) {
    const differences = await differencesOf(database, seed);
    if (differences) compared++;
    for (const { actual, expected, settings, sql } of differences ?? []) {
      expect.soft(actual, `seed ${seed}: ${settings} ${sql}`).toEqual({ ...expected, code: undefined });
    }
  }
  expect(compared).toBeGreaterThanOrEqual(Math.floor((batch.last - batch.first + 1) * 0.9));
});
