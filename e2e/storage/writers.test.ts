// A seeded model of concurrent row changes, with flushes, merges, resizes and kills between any two steps.
import type pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect, rows, withClient } from "../testing/client.ts";
import { removeFolder, startCluster, temporaryFolder, type TestCluster } from "../testing/cluster.ts";
import { Random } from "../testing/generator/random.ts";
import { damson } from "../testing/traffic.ts";

const SEED = process.env.DAMSON_SEED ?? "writers";
const ROUNDS = Number(process.env.DAMSON_ROUNDS ?? 6);
const [SESSIONS, TRANSACTIONS, KEYS, BULK] = [4, 12, 10, 1_200];
const LEVELS = ["READ COMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"];
const CONFLICTS = ["40001", "40P01", "23505"];

const dataDirectory = temporaryFolder();
let cluster: TestCluster;
const start = async () => void (cluster = await startCluster({ dataDirectory, flags: ["--anser-workers", "0"] }));

/**
 * A row carries a token that is its alone, and a version that each change raises. Every statement returns what it
 * changed, so the committed ones say which tokens are left, and must have made each version just once.
 */
type Change = Readonly<{ token: string; version: number; isGone: boolean }>;
const changesBy = new Map<number, Change[]>();
const acknowledged = new Set<number>();
let [tokens, transactions] = [0, 0];

function statement(random: Random): string {
  const [id, other] = [random.below(KEYS), random.below(KEYS)];
  const where = random.pick([
    `id = ${id}`,
    `id = ${id}`,
    `id IN (${id}, ${other})`,
    `id + 0 = ${id}`,
    `id BETWEEN ${id} AND ${id + 1}`,
  ]);
  const fresh = `VALUES (${id}, ${++tokens}, 0)`;
  const raise = "SET version = item.version + 1";
  const [changed, gone] = ["RETURNING token, version, false", "RETURNING token, version + 1, true"];
  return random.weighted(
    [8, () => `UPDATE item ${raise} WHERE ${where} ${changed}`],
    [2, () => `UPDATE item ${raise}, id = ${other} WHERE id = ${id} ${changed}`],
    [3, () => `DELETE FROM item WHERE ${where} ${gone}`],
    [2, () => `INSERT INTO item ${fresh} ${random.pick(["", "ON CONFLICT DO NOTHING"])} ${changed}`],
    [5, () => `INSERT INTO item ${fresh} ON CONFLICT (id) DO UPDATE ${raise} ${changed}`],
    [
      2,
      () =>
        `MERGE INTO item USING (${fresh}) s (a, b, c) ON id = a WHEN MATCHED THEN UPDATE ${raise} WHEN NOT MATCHED THEN INSERT VALUES (a, b, c) ${changed}`,
    ],
    [
      2,
      () =>
        `UPDATE item ${raise} WHERE id IN (SELECT id FROM item ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED) ${changed}`,
    ],
    [1, () => `UPDATE item ${raise} ${changed}`],
  );
}

async function transact(client: pg.Client, random: Random): Promise<void> {
  const number = ++transactions;
  const changes: Change[] = [];
  changesBy.set(number, changes);
  const run = async (sql: string) =>
    (await rows(client, sql)).map(([token, version, gone]) => ({
      token: token!,
      version: Number(version),
      isGone: gone === "t",
    }));
  try {
    await client.query(`BEGIN ISOLATION LEVEL ${random.pick(LEVELS)}; INSERT INTO ended VALUES (${number})`);
    for (const sql of random.several(1, 3, () => statement(random))) {
      if (random.percent(15)) await run(`SAVEPOINT s; ${sql}; ROLLBACK TO s`);
      else changes.push(...(await run(sql)));
    }
    if (random.percent(10)) return void (await client.query("ROLLBACK"));
    await client.query("COMMIT");
    acknowledged.add(number);
  } catch (error) {
    if (!CONFLICTS.includes((error as pg.DatabaseError).code!)) throw error;
    await client.query("ROLLBACK");
  }
}

/** `asOf` is a clause that reads both tables at an earlier moment. */
async function expectModel(client: pg.Client, asOf = ""): Promise<void> {
  const committed = (await rows(client, `SELECT number FROM ended ${asOf}`)).map(([number]) => Number(number));
  expect(new Set(committed).size).toBe(committed.length);
  if (!asOf) expect(committed).toEqual(expect.arrayContaining([...acknowledged]));
  const histories = new Map<string, Change[]>();
  for (const change of committed.flatMap((number) => changesBy.get(number)!)) {
    histories.set(change.token, [...(histories.get(change.token) ?? []), change]);
  }
  const left: string[] = [];
  for (const [token, history] of histories) {
    history.sort((a, b) => a.version - b.version);
    const isRight = history.every(
      ({ version, isGone }, at) => version === at && (!isGone || at === history.length - 1),
    );
    if (!isRight) expect.fail(`row ${token} went through ${JSON.stringify(history)}`);
    if (!history.at(-1)!.isGone) left.push(`${token} ${history.length - 1}`);
  }
  const stored = await rows(client, `SELECT id, token || ' ' || version FROM item ${asOf}`);
  expect(stored.map(([, row]) => row).sort()).toEqual(left.sort());
  expect(new Set(stored.map(([id]) => id)).size).toBe(stored.length);
  for (let id = 0; id < KEYS && !asOf; id++) {
    const found = await rows(client, `SELECT id, token || ' ' || version FROM item WHERE id = ${id}`);
    expect(found).toEqual(stored.filter((row) => row[0] === String(id)));
  }
}

beforeAll(async () => {
  await start();
  await withClient(cluster.url(), async (client) => {
    await client.query(`
      CREATE TABLE item (id int PRIMARY KEY, token int, version int);
      CREATE TABLE ended (number int) DISTRIBUTED RANDOMLY;
      INSERT INTO item SELECT n + ${KEYS}, -n, 0 FROM generate_series(1, ${BULK}) n;
      INSERT INTO ended VALUES (0);
      ALTER ROLE CURRENT_USER SET deadlock_timeout = '50ms'`);
  });
  changesBy.set(
    0,
    Array.from({ length: BULK }, (_, at) => ({ token: String(-1 - at), version: 0, isGone: false })),
  );
});

afterAll(async () => {
  await cluster.stop();
  removeFolder(dataDirectory);
});

test("no update is lost, no key repeated and no row brought back", async () => {
  const began = Date.now() + 1;
  for (let round = 0; round < ROUNDS; round++) {
    const random = new Random(`${SEED} ${round}`);
    const event = ["vacuum", "resize", "kill"][round % 3];
    const killAt = transactions + random.below(SESSIONS * TRANSACTIONS);
    let [isKilled, isOver] = [false, false];
    const unlessKilled = (error: unknown) => (isKilled ? undefined : Promise.reject(error));
    const sessions = Array.from({ length: SESSIONS }, (_, session) =>
      withClient(cluster.url(), async (client) => {
        const own = new Random(`${SEED} ${round} ${session}`);
        for (let count = 0; count < TRANSACTIONS; count++) await transact(client, own);
      }).catch(unlessKilled),
    );
    const upkeep = async () => {
      const client = await connect(cluster.url());
      if (event === "resize") await damson(cluster, "scale", "--segments", String(round % 2 === 1 ? 2 : 3));
      while (!isOver && !isKilled) {
        const vacuum = client.query("VACUUM item, ended").catch(unlessKilled);
        isKilled = event === "kill" && transactions >= killAt;
        await Promise.all([vacuum, isKilled && cluster.kill()]);
      }
      await client.end();
    };
    await Promise.all([Promise.all(sessions).finally(() => (isOver = true)), upkeep()]);
    if (isKilled) await start();
    await withClient(cluster.url(), async (client) => {
      await expectModel(client);
      for (const moment of random.several(4, 4, () => new Date(began + random.below(Date.now() - began)))) {
        await expectModel(client, `FOR SYSTEM_TIME AS OF '${moment.toISOString()}'`);
      }
    });
  }
  expect(acknowledged.size).toBeGreaterThan(ROUNDS * 5);
}, 600_000);
