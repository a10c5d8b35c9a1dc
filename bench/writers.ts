// Small writes from several clients at once, driven by pgbench, and what they do to a report.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { postgresTool, psql, rows, value, withClient } from "../e2e/testing/client.ts";
import { processIds, removeFolder, startCluster, temporaryFolder, type TestCluster } from "../e2e/testing/cluster.ts";
import { startOracle } from "../e2e/testing/oracle.ts";
import { median, milliseconds, peakMemory, printMachine, printRow, ratio } from "./support/measure.ts";

type Flags = Readonly<{
  rows: number;
  clients: number;
  seconds: number;
  steady: number;
  segments: number;
  rate: number;
}>;

const SCRIPTS = {
  "one-row insert": "\\set id random(1, 1000000000)\nINSERT INTO events VALUES (:id, 'clicked', now())",
  upsert: `\\set id random(1, :rows)
    INSERT INTO stock VALUES (:id, :id % 100, 1) ON CONFLICT (id) DO UPDATE SET held = stock.held + excluded.held`,
};
const REPORT = "SELECT kind, count(*), sum(held) FROM stock GROUP BY kind ORDER BY kind";
const BATCH = 100;
const WARM_UP_SECONDS = 3;

async function pgbench(url: string, ...flags: string[]): Promise<Readonly<{ count: number; rate: number }>> {
  const { stdout, stderr, status } = await postgresTool("pgbench", [...flags, url]);
  assert.equal(status, 0, stderr);
  const number = (pattern: RegExp): number => Number(pattern.exec(stdout)?.[1]);
  return { count: number(/actually processed: (\d+)/), rate: number(/tps = ([\d.]+)/) };
}

export async function benchmarkWriters(flags: Flags): Promise<void> {
  const folder = temporaryFolder();
  const damson = await startCluster({ segments: flags.segments });
  try {
    const postgres = await startOracle({ fsync: "on", synchronous_commit: "on" });
    await compare([damson.url(), postgres.url()], folder, flags).finally(() => postgres.stop());
    if (flags.steady > 0) await underSteadyWrites(damson, folder, flags);
  } finally {
    await damson.stop();
    removeFolder(folder);
  }
}

function scriptFlags(name: keyof typeof SCRIPTS, folder: string, { rows: size, clients }: Flags): string[] {
  writeFileSync(join(folder, name), SCRIPTS[name]);
  return ["-n", "-c", String(clients), "-M", "prepared", "-D", `rows=${size}`, "-f", join(folder, name)];
}

async function compare(urls: readonly string[], folder: string, flags: Flags): Promise<void> {
  for (const url of urls) {
    await psql(
      url,
      `CREATE TABLE events (id int, what text, at timestamptz);
       CREATE TABLE stock (id int PRIMARY KEY, kind int, held bigint);
       INSERT INTO stock SELECT n, n % 100, 0 FROM generate_series(1, ${flags.rows}) n;
       ANALYZE stock`,
    );
    await pgbench(url, "-i", "-s", String(flags.clients));
  }
  const subjects = [
    ["one-row insert", scriptFlags("one-row insert", folder, flags), "SELECT count(*) FROM events"],
    ["upsert", scriptFlags("upsert", folder, flags), "SELECT sum(held) FROM stock"],
    [
      "pgbench's own script",
      ["-n", "-c", String(flags.clients)],
      "SELECT count(*) FROM pgbench_history HAVING sum(delta) = ALL (SELECT sum(abalance) FROM pgbench_accounts UNION SELECT sum(bbalance) FROM pgbench_branches)",
    ],
  ] as const;
  printMachine();
  printRow("transactions a second", "Damson", "PostgreSQL", "slower by");
  for (const [label, script, tally] of subjects) {
    const rates: number[] = [];
    for (const url of urls) {
      const warmUp = await pgbench(url, ...script, "-T", String(WARM_UP_SECONDS));
      const { count, rate } = await pgbench(url, ...script, "-T", String(flags.seconds));
      assert.equal(await withClient(url, (client) => value(client, tally)), String(warmUp.count + count));
      rates.push(rate);
    }
    printRow(label, ...rates, ratio(rates[1], rates[0]));
  }
  printRow("milliseconds", "one upsert", `${BATCH} in a pipeline`, "ratio");
  for (const [at, url] of urls.entries()) {
    const times: number[] = [];
    for (const count of [1, BATCH]) {
      writeFileSync(join(folder, "batch"), `\\startpipeline\n${`${SCRIPTS.upsert};\n`.repeat(count)}\\endpipeline`);
      const script = ["-n", "-M", "extended", "-D", `rows=${flags.rows}`, "-f", join(folder, "batch")];
      times.push(1000 / (await pgbench(url, ...script, "-T", String(flags.seconds))).rate);
    }
    printRow(["Damson", "PostgreSQL"][at], ...times, ratio(times[1], times[0]));
  }
}

/** Prints a line for each tenth of the time. */
async function underSteadyWrites(damson: TestCluster, folder: string, flags: Flags): Promise<void> {
  await withClient(damson.url(), async (client) => {
    const timeReport = async (): Promise<number> => {
      const times: number[] = [];
      while (times.length < 21) times.push(await milliseconds(() => client.query(REPORT)));
      return median(times);
    };
    const files = `SELECT count(*), round(sum(bytes) / 1e6, 1) FROM pg_damson.named_files()`;
    const print = async (label: string, time: number): Promise<void> => {
      const [[count, megabytes]] = await rows(client, files);
      printRow(
        label,
        time,
        ratio(time, atRest),
        count!,
        megabytes!,
        peakMemory(processIds(damson).coordinator) / 2 ** 20,
      );
    };
    await client.query("VACUUM");
    await timeReport();
    const atRest = await timeReport();
    printRow(`${flags.rate} upserts a second`, "report, ms", "ratio", "live files", "their MB", "peak MiB");
    await print("at rest", atRest);
    const load = pgbench(
      damson.url(),
      ...scriptFlags("upsert", folder, flags),
      "-R",
      String(flags.rate),
      "-T",
      String(flags.steady + 2),
    );
    const started = performance.now();
    for (let tenth = 1; tenth <= 10; tenth++) {
      await sleep(Math.max(0, started + tenth * flags.steady * 100 - performance.now()));
      await print(`after ${(tenth * flags.steady) / 10} s`, await timeReport());
    }
    await load;
  });
}
