import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect, rows, value, withClient } from "../testing/client.ts";
import { metric, processIds, startCluster, type TestCluster } from "../testing/cluster.ts";
import { AUDIT, audited, createBank, damson, underTraffic } from "../testing/traffic.ts";

const SOON = { timeout: 60_000, interval: 50 };

let cluster: TestCluster;
let client: pg.Client;

const folderOf = (segment: number) => join(cluster.dataDirectory, `segment-${segment}`);
const statuses = async () =>
  (
    await rows(
      client,
      "SELECT status FROM gp_segment_configuration WHERE content >= 0 AND preferred_role = 'p' ORDER BY content",
    )
  ).join();

/** The supervisor is held still, so that the segment stays away until `work` has ended, and comes back empty. */
async function withoutSegment(segment: number, work: () => Promise<unknown>): Promise<void> {
  const pids = processIds(cluster);
  process.kill(pids.supervisor, "SIGSTOP");
  try {
    process.kill(pids[`segment-${segment}`], "SIGKILL");
    await expect.poll(statuses, SOON).toContain("d");
    rmSync(folderOf(segment), { recursive: true });
    await work();
  } finally {
    process.kill(pids.supervisor, "SIGCONT");
  }
  await expect.poll(statuses, SOON).not.toContain("d");
}

async function expectRefilled(segment: number): Promise<void> {
  await expect.poll(() => readdirSync(join(folderOf(segment), "stripes")).length, SOON).toBeGreaterThan(0);
  await expect.poll(() => metric(cluster, "damson_unmirrored_files"), SOON).toBe(0);
}

beforeAll(async () => {
  cluster = await startCluster({ segments: 3, flags: ["--mirrors", "--anser-workers", "0"] });
  client = await connect(cluster.url());
  await createBank(client);
});

afterAll(async () => {
  await client?.end();
  await cluster?.stop();
});

test("reads and writes go on without a segment, which comes back empty and refills itself", async () => {
  let transfers = 0;
  await withoutSegment(1, async () => {
    ({ transfers } = await underTraffic(cluster.url(), () => client.query("INSERT INTO branch VALUES (10, 'new')")));
    const roles = "SELECT preferred_role, role, status FROM gp_segment_configuration WHERE content = 1 ORDER BY dbid";
    expect((await rows(client, roles)).join(" ")).toBe("p,m,d m,p,u");
    expect(await value(client, "SELECT count(DISTINCT gp_segment_id) FROM account")).toBe("3");
  });
  await expectRefilled(1);
  // Segment 2 had the other copy of everything that segment 1 holds.
  await withoutSegment(2, async () => {
    expect(await rows(client, AUDIT)).toEqual(audited());
    expect(await value(client, "SELECT sum(1) FROM transfer")).toBe(String(transfers));
  });
  await expectRefilled(2);
});

test("a read that loses a segment before its first row is run again", async () => {
  const pid = processIds(cluster)["segment-1"];
  process.kill(pid, "SIGSTOP");
  const reading = rows(client, AUDIT);
  const waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'Segments'";
  await expect.poll(() => withClient(cluster.url(), (other) => value(other, waiting)), SOON).toBe("1");
  // Time to plan it, and to send the frozen segment its slice.
  await sleep(500);
  process.kill(pid, "SIGKILL");
  expect(await reading).toEqual(audited());
  await expect.poll(statuses, SOON).not.toContain("d");
});

test("a mirrored cluster shrinks to two segments, each the other's mirror, and no further", async () => {
  await expect(damson(cluster, "scale", "--segments", "1")).rejects.toThrow("mirrors need at least 2 segments");
  await damson(cluster, "scale", "--segments", "2");
  await withoutSegment(0, async () => expect(await rows(client, AUDIT)).toEqual(audited()));
  await expectRefilled(0);
});

test("a file that no segment has is an error, and never an empty table", async () => {
  await client.query("CREATE TABLE doomed AS SELECT n FROM generate_series(1, 100) n DISTRIBUTED BY (n)");
  for (const segment of [0, 1]) {
    const stripes = join(folderOf(segment), "stripes");
    for (const file of readdirSync(stripes)) rmSync(join(stripes, file), { force: true });
  }
  await expect(client.query("SELECT sum(n) FROM doomed")).rejects.toMatchObject({
    code: "58P01",
    hint: expect.stringContaining("restore a backup"),
  });
});
