// Reads and writes that go on while something is done to a cluster, and that know what every answer must be.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type pg from "pg";
import { connect, rows, value, withClient } from "./client.ts";
import { DAMSON, type TestCluster } from "./cluster.ts";

export const ACCOUNTS = 30_000;

/** Runs a `damson` command on the cluster's data directory. `printed` gives its output so far. */
export function damson({ dataDirectory }: Pick<TestCluster, "dataDirectory">, ...args: string[]) {
  const running = promisify(execFile)(process.execPath, [DAMSON, ...args, "--data-dir", dataDirectory]);
  let printed = "";
  running.child.stdout!.on("data", (text) => (printed += text));
  const ended = running.then(
    ({ stdout }) => stdout,
    (error) => Promise.reject(new Error(error.stderr)),
  );
  return Object.assign(ended, { printed: () => printed });
}

export async function createBank(client: pg.Client, accounts = ACCOUNTS): Promise<void> {
  await client.query(`
    CREATE TABLE account (id int, branch int, balance bigint) DISTRIBUTED BY (id);
    CREATE TABLE transfer (id int, amount int) DISTRIBUTED RANDOMLY;
    CREATE TABLE branch (branch int, name text) DISTRIBUTED REPLICATED;
    INSERT INTO account SELECT n, n % 10, 100 FROM generate_series(1, ${accounts}) n;
    INSERT INTO branch SELECT n, 'branch ' || n FROM generate_series(0, 9) n`);
}

/** The count of accounts and their money, which no transfer changes, and whether each logged transfer was made. */
export const AUDIT = `SELECT count(*), sum(balance), sum(balance) FILTER (WHERE id = 1) - 100 = (SELECT count(*) FROM transfer)
  FROM account JOIN branch USING (branch)`;

export function audited(accounts = ACCOUNTS): string[][] {
  return [[String(accounts), String(accounts * 100), "t"]];
}

export type TrafficReport = Readonly<{ transfers: number; readMilliseconds: number[]; writeMilliseconds: number[] }>;

/** Rejects if any statement failed or any audit was wrong while `work` ran. */
export async function underTraffic(
  url: string,
  work: () => Promise<unknown>,
  accounts = ACCOUNTS,
): Promise<TrafficReport> {
  const before = Number(await withClient(url, (client) => value(client, "SELECT count(*) FROM transfer")));
  let isOver = false;
  const repeat = async (step: (client: pg.Client, turn: number) => Promise<unknown>): Promise<number[]> => {
    const client = await connect(url);
    const times: number[] = [];
    try {
      do {
        const started = performance.now();
        await step(client, times.length);
        times.push(performance.now() - started);
      } while (!isOver);
    } finally {
      await client.end();
    }
    return times;
  };
  const writing = repeat((client, turn) =>
    client.query(`
      UPDATE account SET balance = balance + CASE id WHEN 1 THEN 1 ELSE -1 END WHERE id IN (1, ${2 + ((turn * 7919) % (accounts - 1))});
      INSERT INTO transfer VALUES (${turn}, 1)`),
  );
  const reading = repeat(async (client) => {
    const found = await rows(client, AUDIT);
    if (String(found) !== String(audited(accounts))) throw new Error(`the audit gave ${found}`);
  });
  const settled = await Promise.allSettled([work().finally(() => (isOver = true)), writing, reading]);
  for (const outcome of settled) if (outcome.status === "rejected") throw outcome.reason;
  const writeMilliseconds = await writing;
  return { transfers: before + writeMilliseconds.length, writeMilliseconds, readMilliseconds: await reading };
}
