// Runs one generated query on both servers, under the plans that its seed picks.
import { isDeepStrictEqual } from "node:util";
import { rows } from "../client.ts";
import { outcomes, type Pair } from "../differential.ts";
import { withNotices } from "../notices.ts";
import { ZONES } from "./hazards.ts";
import { generateQuery } from "./queries.ts";
import { Random } from "./random.ts";

type Outcomes = Awaited<ReturnType<typeof outcomes>>;
export type Difference = Outcomes & Readonly<{ seed: number; settings: string; sql: string }>;

/** One query in so many also runs with each of its rules off, and one in so many under each of its plans. */
const RULES_EVERY = 50;
const PLANS_EVERY = 200;
const MAX_PLANS = 40;

const planNumbered = (id: number): string => `SET optimizer_enumerate_plans = on; SET optimizer_plan_id = ${id};`;

/** How many plans there are, if the query failed for asking for a later one. */
function planCountIn({ actual }: Outcomes): number | undefined {
  const count = /but the query has (\d+) plans/.exec(actual.message ?? "")?.[1];
  return count === undefined ? undefined : Number(count);
}

/** Undefined if PostgreSQL refuses the query, as it does some full joins. */
export async function differencesOf(pair: Pair, seed: number): Promise<Difference[] | undefined> {
  const { sql, isOrdered } = generateQuery(seed);
  const zone = `SET timezone = '${new Random(`zone ${seed}`).pick(ZONES)}';`;
  const runs: Difference[] = [];
  const run = async (settings: string): Promise<Outcomes> => {
    await Promise.all([pair.damson.query(`RESET ALL; ${zone} ${settings}`), pair.oracle.query(zone)]);
    const outcome = await outcomes(pair, { sql, isOrdered });
    if (planCountIn(outcome) === undefined) runs.push({ ...outcome, seed, settings: zone + settings, sql });
    return outcome;
  };

  // The cheapest plan for tables this small seldom moves rows, so most queries take another one.
  const filters = seed % 3 === 0 ? "SET gp_anser_force_runtime_filter = on; " : "";
  const wanted = Math.floor(seed / 4);
  const first = await run(filters + (seed % 4 === 1 ? "" : planNumbered(1 + (wanted % MAX_PLANS))));
  if (first.expected.code === "0A000") return undefined;
  const count = planCountIn(first);
  if (count !== undefined) await run(filters + planNumbered(1 + (wanted % count)));

  if (seed % RULES_EVERY === 0) {
    for (const rule of await optionalRulesBehind(pair, sql)) await run(`SELECT disable_xform('${rule}');`);
    await run("SET optimizer = off;");
  }
  for (let id = 1; seed % PLANS_EVERY === 0 && id <= MAX_PLANS; id++) {
    if (planCountIn(await run(planNumbered(id))) !== undefined) break;
  }
  return runs.filter(({ actual, expected }) => expected.code !== undefined || !isDeepStrictEqual(actual, expected));
}

async function optionalRulesBehind({ damson }: Pair, sql: string): Promise<string[]> {
  await damson.query("RESET ALL; SET optimizer_print_xform = on");
  // A query that cannot be planned has been counted as a difference already.
  const notices = await withNotices(damson, () => damson.query(`EXPLAIN ${sql}`).catch(() => undefined));
  const optional = (await rows(damson, "SELECT name FROM gp_optimizer_rules WHERE NOT required")).flat();
  return notices.flatMap((notice) => notice.split("\n")).filter((rule) => optional.includes(rule));
}
