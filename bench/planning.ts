import assert from "node:assert";
import { queriesOf, schemaOf, tablesOf, type TpcQuery } from "../e2e/testing/tpc.ts";
import { median, printMachine, printRow, quantile, ratio, sideBySide } from "./support/measure.ts";
import { damsonSubject, type Subject } from "./support/subjects.ts";
import { tpcData } from "./support/tpc-data.ts";

type Step = Readonly<{
  "Node Type": string;
  "Relation Name"?: string;
  "Plan Rows": number;
  "Actual Rows"?: number;
  Plans?: readonly Step[];
}>;

const FACT_TABLE = /_sales$|_returns$|^inventory$/;
const WIDE_JOIN = 30;
const PARTITIONS = 1000;

type Flags = Readonly<{ scale: string; runs: number; queries?: string }>;

export async function benchmarkPlanning({ scale, runs, queries }: Flags): Promise<void> {
  const damson = await damsonSubject(schemaOf("tpcds"), { segments: 3 });
  try {
    await damson.load(tpcData("tpcds", scale), tablesOf("tpcds"));
    await damson.settle();
    printMachine();
    const chosen = queries?.split(",").map(Number);
    await measureTpcds(
      damson,
      queriesOf("tpcds").filter(({ name }) => chosen?.includes(Number(name)) ?? true),
      runs,
    );
    await measureLargeStatements(damson, runs);
  } finally {
    await damson.stop();
  }
}

function stepsOf(step: Step): Step[] {
  return [step, ...(step.Plans ?? []).flatMap(stepsOf)];
}

/** Whether a fact table's rows reach the coordinator one by one, with no aggregate or limit on the way. */
function gathersFacts(step: Step, isGathered = false): boolean {
  if (FACT_TABLE.test(step["Relation Name"] ?? "")) return isGathered;
  const type = step["Node Type"];
  const below =
    type === "Gather Motion" || (isGathered && type !== "Aggregate" && type !== "Limit" && !/Join|Loop/.test(type));
  return (step.Plans ?? []).some((child) => gathersFacts(child, below));
}

async function measureTpcds({ query }: Subject, queries: readonly TpcQuery[], runs: number): Promise<void> {
  const [planning, running, errors, gathering]: [number[], number[], number[], string[]] = [[], [], [], []];
  for (const { name, sql } of queries) {
    const [[json]] = await query(`EXPLAIN (ANALYZE, FORMAT JSON) ${sql}`);
    const [{ Plan: plan, "Execution Time": time }] = JSON.parse(json!) as [{ Plan: Step; "Execution Time": number }];
    if (gathersFacts(plan)) gathering.push(name);
    for (const step of stepsOf(plan).filter((each) => /Join|Loop|Aggregate/.test(each["Node Type"]))) {
      const counts = [step["Plan Rows"], step["Actual Rows"] ?? 0].map((count) => Math.max(count, 1));
      errors.push(Math.max(...counts) / Math.min(...counts));
    }
    planning.push((await sideBySide([() => query(`EXPLAIN ${sql}`)], runs))[0]);
    running.push(time);
  }
  const spread = (values: readonly number[]): number[] => [median(values), quantile(values, 0.9), Math.max(...values)];
  printRow("TPC-DS", "median", "90th", "worst");
  printRow("EXPLAIN, ms", ...spread(planning), `query ${queries[planning.indexOf(Math.max(...planning))].name}`);
  printRow("EXPLAIN / its ANALYZE, %", ...spread(planning.map((time, at) => (100 * time) / running[at])));
  printRow("q-error of joins and groups", ...spread(errors));
  console.log(`Plans that gather a fact table: ${gathering.join(" ") || "none"}\n`);
  if (gathering.length > 0) process.exitCode = 1;
}

async function measureLargeStatements({ query }: Subject, runs: number): Promise<void> {
  const compare = async (label: string, large: string, small: string): Promise<void> => {
    const times = await sideBySide(
      [large, small].map((sql) => () => query(`EXPLAIN ${sql}`)),
      runs,
    );
    printRow(label, ...times, ratio(times[0], times[1]));
  };
  const star = (tables: number): string =>
    Array.from({ length: tables - 1 }, (_, at) => at).reduce(
      (sql, at) => `${sql} JOIN date_dim d${at} ON d${at}.d_date_sk = ss_sold_date_sk + ${at} AND d${at}.d_dom > ${at}`,
      "SELECT count(*) FROM store_sales",
    );
  await query("CREATE TABLE whole (k int, v int)");
  await query(`CREATE TABLE parted (k int, v int) PARTITION BY RANGE (k) (START (0) END (${PARTITIONS}) EVERY (1))`);
  const plan = (await query("EXPLAIN SELECT * FROM parted WHERE k < 500")).join("\n");
  assert(plan.includes(`Partitions selected: 500 (out of ${PARTITIONS})`), plan);
  printRow("EXPLAIN, ms", "large", "small", "ratio");
  await compare(`${WIDE_JOIN} tables / 3`, star(WIDE_JOIN), star(3));
  await compare(
    `${PARTITIONS} partitions / none`,
    "SELECT * FROM parted WHERE k < 500",
    "SELECT * FROM whole WHERE k < 500",
  );
}
