import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import copyStreams from "pg-copy-streams";
import { afterAll, beforeAll, expect, test } from "vitest";
import { listCarried } from "../../coordinator/server/pair/carried-files.ts";
import { within } from "../../runtime/abort.ts";
import { connect, rows, value, withClient } from "../testing/client.ts";
import {
  metric,
  processIds,
  removeFolder,
  startCluster,
  temporaryFolder,
  type TestCluster,
} from "../testing/cluster.ts";
import { startOracle, type Oracle } from "../testing/oracle.ts";
import { AUDIT, audited, createBank, damson } from "../testing/traffic.ts";

const SOON = { timeout: 90_000, interval: 50 };
const NAMES = ["coordinator", "standby"];
const PAIR = "SELECT preferred_role, role, mode, status FROM gp_segment_configuration WHERE content = -1 ORDER BY dbid";

const folder = temporaryFolder();
const dataDirectory = join(folder, "cluster");
const acknowledged: number[] = [];
let cluster: TestCluster;
let publisher: Oracle;
let ids = 0;

const start = (...flags: string[]) => startCluster({ dataDirectory, flags: ["--anser-workers", "0", ...flags] });
const roster = () => JSON.parse(readFileSync(join(dataDirectory, "roster.json"), "utf8"));
const leader = () => NAMES[roster().leader];
const follower = () => NAMES[1 - roster().leader];
const query = (sql: string) => withClient(cluster.url(), (client) => rows(client, sql));
const standbyReady = (term = roster().term) => expect.poll(roster, SOON).toMatchObject({ term, isStandbyReady: true });

/** Two sessions write throughout, one of which asks not to wait for any disk. Both must write again afterwards. */
async function underWrites(work: () => Promise<unknown>) {
  let isOver = false;
  const write = async (synchronousCommit: string) => {
    let client: pg.Client | undefined;
    for (let isLast = false; !isLast;) {
      const [id, wasOver] = [ids++, isOver];
      try {
        client ??= await connect(cluster.url());
        await client.query(`SET synchronous_commit = ${synchronousCommit}; INSERT INTO entry VALUES (${id})`);
        acknowledged.push(id);
        isLast = wasOver;
      } catch {
        void client?.end();
        client = undefined;
      }
      await sleep(20);
    }
    await client?.end();
  };
  const writing = Promise.all([write("on"), write("off")]);
  const before = acknowledged.length;
  await expect.poll(() => acknowledged.length, SOON).toBeGreaterThan(before + 4);
  await work().finally(() => (isOver = true));
  await writing;
  await expectNothingLost();
}

async function expectNothingLost() {
  const stored = new Set((await query("SELECT id FROM entry")).flat().map(Number));
  expect(acknowledged.filter((id) => !stored.has(id))).toEqual([]);
  expect(await query(AUDIT)).toEqual(audited());
  const feed = `INSERT INTO fed VALUES (${ids++}); SELECT n FROM fed ORDER BY n`;
  const published = await withClient(publisher.url(), (client) => rows(client, feed));
  await expect.poll(() => query("SELECT n FROM fed ORDER BY n"), SOON).toEqual(published);
}

beforeAll(async () => {
  publisher = await startOracle({ fsync: "off", wal_level: "logical" });
  await withClient(publisher.url(), (client) =>
    client.query("CREATE TABLE fed (n int PRIMARY KEY); CREATE PUBLICATION fed FOR TABLE fed"),
  );
  cluster = await start("--segments", "2", "--standby");
  await withClient(cluster.url(), async (client) => {
    await createBank(client);
    await client.query("CREATE TABLE entry (id int) DISTRIBUTED BY (id)");
    await client.query(`CREATE SUBSCRIPTION fed CONNECTION 'host=127.0.0.1 port=${publisher.port} user=damson dbname=postgres'
      PUBLICATION fed WITH (create_tables)`);
  });
});

afterAll(async () => {
  await cluster?.stop();
  await publisher?.stop();
  removeFolder(folder);
});

test("when the coordinator dies the standby takes over, with the commits, logs and settings, and it returns", async () => {
  await standbyReady();
  expect((await query(PAIR)).join(" ")).toBe("p,p,s,u m,m,s,u");
  await withClient(cluster.url(), async (client) => {
    await client.query("ALTER SYSTEM SET work_mem = '77MB'");
    await client.query("CREATE TABLE strict (n int) DISTRIBUTED BY (n)");
    const copy = copyStreams.from("COPY strict FROM STDIN LOG ERRORS SEGMENT REJECT LIMIT 10");
    await pipeline(Readable.from(["1\nnot a number\n"]), client.query(copy));
    await client.query("SELECT count(*) AS remembered FROM account");
  });
  const standby = join(dataDirectory, "standby");
  const carried = async () => (await listCarried(standby)).map(({ path }) => readFileSync(join(standby, path))).join();
  await expect.poll(carried, SOON).toContain("remembered");
  await underWrites(async () => {
    process.kill(processIds(cluster).coordinator, "SIGKILL");
    await expect.poll(leader, SOON).toBe("standby");
  });
  expect(await query("SHOW work_mem")).toEqual([["77MB"]]);
  expect(await query("SELECT rawdata FROM gp_read_error_log('strict')")).toEqual([["not a number"]]);
  expect(await query("SELECT count(*) FROM gp_query_history WHERE query LIKE '%AS remembered%'")).toEqual([["1"]]);
  await standbyReady(2);
  await expect.poll(async () => (await query(PAIR)).join(" "), SOON).toBe("p,m,s,u m,p,s,u");
  expect(await metric(cluster, "damson_coordinator_leader", { member: "1" })).toBe(1);
});

test("no commit is acknowledged without the standby until the supervisor has given it up", async () => {
  await standbyReady();
  const [hasty, cancelled, admin] = await Promise.all([0, 1, 2].map(() => connect(cluster.url())));
  const pid = await value(cancelled, "SELECT pg_backend_pid()");
  const frozen = [processIds(cluster).supervisor, processIds(cluster)[follower()]];
  for (const each of frozen) process.kill(each, "SIGSTOP");
  try {
    const commits = [cancelled.query("CREATE ROLE cancelled")];
    const waiting = `BEGIN; SELECT pg_stat_clear_snapshot(); SELECT wait_event FROM pg_stat_get_activity(${pid})`;
    await expect.poll(() => value(admin, waiting), SOON).toBe("SyncRep");
    await admin.query(`SELECT pg_cancel_backend(${pid})`);
    commits.push(hasty.query("SET synchronous_commit = off; CREATE ROLE hasty"));
    expect(await within(1_000, Promise.race(commits))).toBeUndefined();
    process.kill(frozen[0], "SIGCONT");
    await Promise.all(commits);
    expect(roster().isStandbyReady).toBe(false);
    expect(await metric(cluster, "damson_standby_ready")).toBe(0);
  } finally {
    for (const each of frozen) process.kill(each, "SIGCONT");
    await Promise.all([hasty, cancelled, admin].map((client) => client.end()));
  }
});

test("a resize and a backup go on when the leader's volume is lost", async () => {
  await standbyReady();
  const blocker = await connect(cluster.url());
  await blocker.query("BEGIN; LOCK account");
  const resizing = damson(cluster, "scale", "--segments", "3");
  await expect.poll(resizing.printed, SOON).toContain("tables");
  const backingUp = damson(cluster, "backup", "--to", join(folder, "backups"));
  await expect.poll(() => existsSync(join(folder, "backups")), { ...SOON, interval: 5 }).toBe(true);
  rmSync(join(dataDirectory, leader()), { recursive: true, force: true, maxRetries: 20 });
  const [resized, backedUp] = await Promise.all([resizing, backingUp]);
  expect(resized).toContain("The cluster has 3 segments");
  expect(backedUp).toContain("Backup");
  expect(leader()).toBe("coordinator");
  await expectNothingLost();
  await blocker.end();
});

test("a planned switch lets an open transaction end, and new clients wait for the new leader", async () => {
  await standbyReady();
  const client = await connect(cluster.url());
  await client.query("BEGIN; INSERT INTO entry VALUES (-1)");
  const switching = damson(cluster, "switchover");
  await expect.poll(() => roster().handover, SOON).toBe("asked");
  await client.query("COMMIT");
  acknowledged.push(-1);
  await expect.poll(() => roster().handover, { ...SOON, interval: 5 }).not.toBe("asked");
  await expectNothingLost();
  expect(await switching).toContain("standby/ leads");
  await client.end();
});

test("the cluster remembers who leads, and can do without its standby again", async () => {
  await standbyReady();
  await cluster.stop();
  await expect(start("--set", "shared_buffers=lots")).rejects.toThrow('invalid value for parameter "shared_buffers"');
  cluster = await start("--no-standby");
  await expectNothingLost();
  expect((await query(PAIR)).join(" ")).toBe("p,p,n,u");
  expect(existsSync(join(dataDirectory, "standby"))).toBe(false);
});
