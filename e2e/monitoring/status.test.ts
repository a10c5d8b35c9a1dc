import { execFile } from "node:child_process";
import { expect, it, onTestFinished } from "vitest";
import { connect } from "../testing/client.ts";
import { DAMSON, processIds, removeFolder, startCluster, temporaryFolder } from "../testing/cluster.ts";

const PATIENCE = { timeout: 60_000, interval: 500 };

it("damson status tells a cluster's health", async () => {
  const [cluster, backups] = [await startCluster({ segments: 2, flags: ["--anser-workers", "0"] }), temporaryFolder()];
  onTestFinished(() => cluster.stop().then(() => removeFolder(backups)));
  const damson = (...args: string[]) =>
    new Promise<string>((resolve) =>
      execFile(process.execPath, [DAMSON, ...args, "--data-dir", cluster.dataDirectory], (error, stdout, stderr) =>
        resolve(`${stdout}${stderr}exit ${error?.code ?? 0}`),
      ),
    );
  const client = await connect(cluster.url());
  await client.query(
    "CREATE TABLE lopsided AS SELECT 1 AS same, n FROM generate_series(1, 20000) n DISTRIBUTED BY (same)",
  );
  client.query("SELECT pg_sleep(600)").catch(() => undefined);
  const first = await damson("status");
  for (const line of [
    /processes +coordinator up; 2 of 2 segments up/,
    /copies +one of each file/,
    /disk +[\d.]+[KM]B stored; the fullest volume, of .*, has [\d.]+[MGT]B free/,
    /skew +at worst 2.00 times the average on one segment, in damson.public.lopsided/,
    /statements +1 running, 0 queued, in 1 sessions; the oldest began/,
    /backup +none yet/,
  ]) {
    expect(first).toMatch(line);
  }

  await damson("backup", "--to", backups);
  const segment = processIds(cluster)["segment-1"];
  process.kill(segment, "SIGSTOP");
  try {
    await expect
      .poll(() => damson("status"), PATIENCE)
      .toMatch(/^Damson needs attention: processes[^]*! processes.*\(down: 1\)[^]*backup +\d+m?s? ago[^]*exit 1$/);
  } finally {
    process.kill(segment, "SIGKILL");
  }
});
