import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import type pg from "pg";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { BUSY_TABLE, cancelAfter, ENDLESS_QUERY, leftovers, sendCancel } from "../testing/cancel.ts";
import { connect, rows, value } from "../testing/client.ts";
import { metric, processIds, startCluster, type TestCluster } from "../testing/cluster.ts";

const SOON = { timeout: 60_000, interval: 20 };

let cluster: TestCluster;
let client: pg.Client;

const running = () => metric(cluster, "damson_slices_running", { role: "segment" });

/** Resolves once every segment is deep in the query. `ended` gives its SQLSTATE. */
async function startEndless(on = client) {
  const ended = on.query(ENDLESS_QUERY).catch((error) => error.code);
  const isSettled = async () => (await running()) === 3 && (await sleep(200).then(running)) === 3;
  await expect.poll(isSettled, SOON).toBe(true);
  return { ended };
}

beforeAll(async () => {
  cluster = await startCluster({ segments: 3 });
  client = await connect(cluster.url());
  await client.query(BUSY_TABLE);
});

afterEach(() => expect.poll(() => leftovers(cluster), SOON).toEqual([]));

afterAll(async () => {
  await client?.end();
  await cluster?.stop();
});

test("a cancel is one request to each segment, and its latency is recorded", async () => {
  const { ended } = await startEndless();
  await sendCancel(cluster, client);
  expect(await ended).toBe("57014");
  await expect.poll(() => metric(cluster, "damson_cancel_latency_seconds_count"), SOON).toBe(1);
  expect(await metric(cluster, "damson_cancel_requests_total")).toBe(3);
});

test("a recursion whose step reads a table stops at whatever moment it is cancelled", async () => {
  await client.query("CREATE TABLE links AS SELECT n AS id FROM generate_series(0, 19999) n; ANALYZE links");
  const endless = `WITH RECURSIVE w (n) AS (SELECT 0 UNION ALL SELECT id FROM w JOIN links ON id = (n + 1) % 20000)
    SELECT count(*) FROM w`;
  for (let timeout = 60; timeout < 110; timeout += 2) {
    await expect(client.query(`SET LOCAL statement_timeout = ${timeout}; ${endless}`)).rejects.toMatchObject({
      code: "57014",
    });
  }
});

test("an error on one segment, and a LIMIT that is met, stop the others", async () => {
  // Either side fails, since the broadcast one's rows arrive in any order and its first id might come minutes late.
  const failing = "SELECT max(md5(a.note || b.note)), max(1 / (least(a.id, b.id) - 1)) FROM busy a, busy b";
  await expect(client.query(failing)).rejects.toMatchObject({ code: "22012" });
  expect(
    await rows(client, "SELECT a.id FROM busy a, busy b, busy c WHERE a.id = 1 + b.k * 0 + c.k * 0 LIMIT 2"),
  ).toHaveLength(2);
});

test("a frozen segment holds up neither the client nor the others, and is reported by name", async () => {
  const { ended } = await startEndless();
  const frozen = processIds(cluster)["segment-1"];
  process.kill(frozen, "SIGSTOP");
  try {
    await sendCancel(cluster, client);
    expect(await ended).toBe("57014");
    expect(cluster.logs()).not.toContain("did not confirm");
    await expect.poll(running, SOON).toBe(0);
    await expect.poll(cluster.logs, SOON).toContain("segment 1 did not confirm the cancellation");
  } finally {
    process.kill(frozen, "SIGCONT");
  }
});

test("cancels at seeded moments leave nothing, and never hit the next statement", async () => {
  for (const delay of fc.sample(fc.integer({ min: 0, max: 60 }), { seed: 6, numRuns: 25 })) {
    expect(await cancelAfter(cluster, client, delay)).toBe("57014");
    expect(await value(client, "SELECT count(*) FROM busy WHERE k = 1")).toBe("50");
  }
});

test("segments drop the work of a coordinator that was killed", async () => {
  const { ended } = await startEndless();
  process.kill(processIds(cluster).coordinator, "SIGKILL");
  await ended;
});
