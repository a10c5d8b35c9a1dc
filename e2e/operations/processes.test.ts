import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { PEER_TIMEOUT_MS } from "../../runtime/grpc.ts";
import { connect, psql, value, withClient } from "../testing/client.ts";
import {
  hostProcessId,
  isAlive,
  metric,
  processIds,
  removeFolder,
  startCluster,
  temporaryFolder,
  type TestCluster,
} from "../testing/cluster.ts";

const ENDLESS = "SELECT max(md5(a.n::text || b.n || c.n)) FROM numbers a, numbers b, numbers c";
const patience = { timeout: 60_000 };

describe("a local cluster", () => {
  const dataDirectory = temporaryFolder();
  let cluster: TestCluster;
  const total = () => withClient(cluster.url(), (client) => value(client, "SELECT sum(n) FROM numbers"));
  const everyProcess = () => [...Object.values(processIds(cluster)), hostProcessId(cluster)];

  beforeAll(async () => {
    cluster = await startCluster({ segments: 2, dataDirectory });
    // The slices of a background ANALYZE could be taken for those of a query that has not started yet.
    await psql(
      cluster.url(),
      "CREATE TABLE numbers AS SELECT n FROM generate_series(1, 100000) n DISTRIBUTED BY (n); ANALYZE numbers",
    );
  });
  afterAll(async () => {
    await cluster?.stop();
    removeFolder(dataDirectory);
  });

  it("refuses a data directory in use, and a taken port", async () => {
    await expect(startCluster({ dataDirectory })).rejects.toThrow(/^damson: another Damson is running .*--data-dir\n$/);
    await expect(startCluster({ flags: ["--port", String(cluster.port)] })).rejects.toThrow(
      /^damson: port \d+ is taken.*--port\n$/,
    );
  });

  it("fails a query whose segment dies, names the segment, and restarts it", async () => {
    const client = await connect(cluster.url());
    onTestFinished(() => client.end());
    const running = client.query(ENDLESS).catch((error) => error);
    await expect.poll(() => metric(cluster, "damson_slices_running", { segment: "1" }), patience).toBeGreaterThan(0);
    process.kill(processIds(cluster)["segment-1"], "SIGKILL");
    expect((await running).message).toContain("segment 1");
    await expect.poll(total, patience).toBe("5000050000");
  });

  it("keeps its segments and their work through a long pause of the coordinator", async () => {
    const [client, watcher] = [await connect(cluster.url()), await connect(cluster.url())];
    onTestFinished(async () => void (await Promise.all([client.end(), watcher.end()])));
    const pid = await value(client, "SELECT pg_backend_pid()");
    const running = client.query(ENDLESS).catch((error) => error);
    await expect.poll(() => metric(cluster, "damson_slices_running", { segment: "1" }), patience).toBeGreaterThan(0);
    process.kill(processIds(cluster).coordinator, "SIGSTOP");
    await sleep(PEER_TIMEOUT_MS + 2_500);
    process.kill(processIds(cluster).coordinator, "SIGCONT");
    expect(await total()).toBe("5000050000");
    await watcher.query("SELECT pg_cancel_backend($1)", [pid]);
    expect((await running).code).toBe("57014");
  });

  it("restarts a coordinator that dies", async () => {
    process.kill(processIds(cluster).coordinator, "SIGKILL");
    await expect.poll(total, patience).toBe("5000050000");
  });

  it("serves every process's metrics, and logs with the query's id", async () => {
    await withClient(cluster.url(), (client) => client.query("SELECT 1 / (n - n) FROM numbers").catch(() => undefined));
    expect(await metric(cluster, "damson_queries_total", { role: "coordinator" })).toBeGreaterThan(1);
    for (const segment of ["0", "1"])
      expect(await metric(cluster, "process_resident_memory_bytes", { segment })).toBeGreaterThan(0);
    await expect.poll(cluster.logs).toMatch(/^\{.*"queryId":.*22012.*\}$/m);
  });

  it("keeps what was committed, and nothing else, after kill -9 of everything", async () => {
    const client = await connect(cluster.url());
    await client.query("BEGIN; INSERT INTO numbers SELECT n FROM numbers");
    await cluster.kill();
    cluster = await startCluster({ dataDirectory });
    expect(await total()).toBe("5000050000");
  });

  it.each(["SIGINT", "SIGTERM", "SIGKILL"] as const)("stops every process on %s to the supervisor", async (signal) => {
    const pids = everyProcess();
    cluster.supervisor.kill(signal);
    await expect.poll(() => pids.filter(isAlive), patience).toEqual([]);
    if (signal === "SIGKILL") return;
    expect(cluster.supervisor.exitCode).toBe(0);
    cluster = await startCluster({ dataDirectory });
  });

  it("refuses another segment count, and a newer format", async () => {
    await expect(startCluster({ dataDirectory, segments: 3 })).rejects.toThrow(
      /^damson: .*has 2 segments.*damson scale.*\n$/,
    );
    writeFileSync(join(dataDirectory, "cluster.json"), '{"format":99,"segments":2}');
    await expect(startCluster({ dataDirectory })).rejects.toThrow(/^damson: .*format 99.*upgrade Damson\n$/);
  });
});
