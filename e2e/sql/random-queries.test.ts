// DAMSON_RANDOM_QUERIES and DAMSON_RANDOM_SEED choose how many queries run, and the first of them.
import { beforeAll, expect, it } from "vitest";
import { rows } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { expectSame, withoutGreenplum, type Pair } from "../testing/differential.ts";
import { generateAssignment, NESTED_SCHEMA } from "../testing/generator/assignments.ts";
import { differencesOf } from "../testing/generator/check.ts";
import { schemaScript } from "../testing/generator/tables.ts";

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

it("random assignments to parts of values agree with PostgreSQL", { timeout: 600_000 }, async () => {
  const updates = Array.from(
    { length: COUNT / 10 },
    (_, at) => `BEGIN; ${generateAssignment(FIRST_SEED + at)}; ROLLBACK`,
  );
  await expectSame(database, [NESTED_SCHEMA, ...updates].join(";\n"));
});

it("marks rows by a right semi join over a segment's share of a replicated table", async () => {
  const sql = `
    SELECT count(*), sum(n) FROM generate_series(0, 2) s (k) JOIN copied o ON s.k = o.c AND CASE WHEN EXISTS (
      (SELECT count(*) FROM ranged r WHERE r.f = 2 AND r.a = o.f GROUP BY r.b)
      INTERSECT ALL
      (SELECT v.x FROM (VALUES (5), (3), (1)) v (x) WHERE v.x::text <= 'b' AND v.x = o.a GROUP BY ROLLUP (v.x))
    ) THEN s.k ELSE o.b END > 0`;
  const plan = await rows(database.damson, `EXPLAIN ${sql}`);
  expect(plan.join("\n")).toMatch(/Mark Join.*Right Semi Join.*Hash Filter/s);
  expect(await rows(database.damson, sql)).toEqual(await rows(database.oracle, sql));
});
