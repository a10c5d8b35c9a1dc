// DAMSON_RANDOM_QUERIES and DAMSON_RANDOM_SEED choose how many queries run, and the first of them.
import { beforeAll, describe, expect, it } from "vitest";
import { rows } from "./testing/client.ts";
import { useDatabase } from "./testing/database.ts";
import { expectSame, outcomes } from "./testing/differential.ts";
import { generateQuery } from "./testing/generator/queries.ts";
import { schemaScript } from "./testing/generator/tables.ts";
import { withNotices } from "./testing/notices.ts";

const COUNT = Number(process.env.DAMSON_RANDOM_QUERIES ?? 200);
const FIRST_SEED = Number(process.env.DAMSON_RANDOM_SEED ?? 1);
const BATCH = 100;
/** One query in so many also runs with each of its rules off, and one in so many under each of its plans. */
const RULES_EVERY = 25;
const PLANS_EVERY = 100;

const batches = Array.from({ length: Math.ceil(COUNT / BATCH) }, (_, index) => ({
  first: FIRST_SEED + index * BATCH,
  last: FIRST_SEED + Math.min(COUNT, (index + 1) * BATCH) - 1,
}));

describe("random queries", () => {
  const database = useDatabase();
  beforeAll(() => expectSame(database, schemaScript()));

  async function under<Result>(settings: string, work: () => Promise<Result>): Promise<Result> {
    await database.damson.query(`RESET ALL; ${settings}`);
    return work();
  }

  /** False if PostgreSQL refuses the query, as it does some full joins. */
  async function check(seed: number, settings: string): Promise<boolean> {
    const sql = generateQuery(seed);
    const { actual, expected } = await under(settings, () => outcomes(database, { sql, isOrdered: false }));
    if (expected.code === "0A000") return false;
    expect.soft(expected.code, `seed ${seed} is not valid: ${sql}`).toBeUndefined();
    expect.soft(actual, `seed ${seed}: ${settings}; ${sql}`).toEqual(expected);
    return true;
  }

  async function explained(seed: number, settings: string): Promise<string> {
    const explain = () => database.damson.query(`EXPLAIN ${generateQuery(seed)}`).catch(() => undefined);
    return (await under(settings, () => withNotices(database.damson, explain))).join("\n");
  }

  async function planCount(seed: number): Promise<number> {
    return Number(/alternatives: (\d+)/.exec(await explained(seed, "SET optimizer_enumerate_plans = on"))?.[1] ?? 0);
  }

  const planNumbered = (id: number) => `SET optimizer_enumerate_plans = on; SET optimizer_plan_id = ${id}`;

  it.each(batches)("$first to $last agree with PostgreSQL", { timeout: 600_000 }, async ({ first, last }) => {
    const optional = (await rows(database.damson, "SELECT name FROM gp_optimizer_rules WHERE NOT required")).flat();
    let compared = 0;
    for (let seed = first; seed <= last; seed++) {
      // The cheapest plan for tables this small seldom moves rows, so most queries take another one.
      const plans = seed % 4 === 1 ? 0 : await planCount(seed);
      const filters = seed % 3 === 0 ? "SET gp_anser_force_runtime_filter = on; " : "";
      const chosen = plans > 0 ? planNumbered(1 + (seed % plans)) : "";
      if (!(await check(seed, filters + chosen))) continue;
      compared++;
      if (seed % RULES_EVERY === 0) {
        const fired = (await explained(seed, "SET optimizer_print_xform = on")).split("\n");
        for (const rule of optional.filter((name) => fired.includes(name!)))
          await check(seed, `SELECT disable_xform('${rule}')`);
        await check(seed, "SET optimizer = off");
      }
      if (seed % PLANS_EVERY === 0) for (let id = 1; id <= plans; id++) await check(seed, planNumbered(id));
    }
    expect(compared).toBeGreaterThanOrEqual(Math.floor((last - first + 1) * 0.9));
  });
});
