import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { BUSY_TABLE, ENDLESS_QUERY } from "../e2e/testing/cancel.ts";
import { connect } from "../e2e/testing/client.ts";
import { startCluster } from "../e2e/testing/cluster.ts";
import { printMachine, printRow, ratio, sideBySide, sum } from "./support/measure.ts";

type Flags = Readonly<{ rows: number; endless: number; runs: number }>;

const REPORTS = [
  "SELECT shop, sum(amount), avg(amount) FROM sales GROUP BY shop ORDER BY 2 DESC LIMIT 10",
  "SELECT count(DISTINCT customer) FROM sales WHERE amount > 20",
  "SELECT count(*) FROM sales a JOIN sales b ON a.customer = b.id WHERE a.shop < 20",
];

export async function benchmarkGroups(flags: Flags): Promise<void> {
  const cluster = await startCluster({ segments: 2 });
  const clients: pg.Client[] = [];
  const logIn = async (role: string): Promise<pg.Client> => {
    clients.push(await connect(cluster.url().replace("damson@", `${role}@`)));
    return clients.at(-1)!;
  };
  try {
    const admin = await logIn("damson");
    await admin.query(`${BUSY_TABLE};
      CREATE TABLE sales AS SELECT n AS id, n % 500 AS shop, n::bigint * 7919 % 200000 AS customer, n % 97 AS amount
      FROM generate_series(1, ${flags.rows}) n DISTRIBUTED BY (id); ANALYZE sales; GRANT SELECT ON busy, sales TO PUBLIC;
      CREATE RESOURCE GROUP heavy WITH (concurrency = ${flags.endless}, cpu_max_percent = 50);
      CREATE RESOURCE GROUP reports WITH (concurrency = 5, cpu_max_percent = 50);
      CREATE ROLE heavy LOGIN RESOURCE GROUP heavy; CREATE ROLE analyst LOGIN RESOURCE GROUP reports`);
    const analyst = await logIn("analyst");
    const time = async (client: pg.Client): Promise<number> => {
      const reports = REPORTS.map((sql) => () => client.query(sql));
      await sideBySide(reports, 2);
      return sum(await sideBySide(reports, flags.runs));
    };
    const [ungrouped, alone] = [await time(admin), await time(analyst)];
    const failures: unknown[] = [];
    for (let count = 0; count < flags.endless; count++)
      (await logIn("heavy")).query(ENDLESS_QUERY).catch((error) => failures.push(error));
    await sleep(3_000);
    const beside = await time(analyst);
    if (failures.length > 0) throw new Error("an endless query ended early", { cause: failures[0] });
    await admin.query("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE usename = 'heavy'");

    printMachine();
    printRow("three reports", "ms", "ratio");
    printRow("in a group, alone", alone, "");
    printRow(`beside ${flags.endless} endless queries`, beside, ratio(beside, alone));
    printRow("in no group, alone", ungrouped, ratio(ungrouped, alone));
  } finally {
    await Promise.all(clients.map((client) => client.end()));
    await cluster.stop();
  }
}
