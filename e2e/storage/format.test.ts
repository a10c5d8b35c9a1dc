// A fixture is never made again once a release has written its format.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { expect, it, onTestFinished } from "vitest";
import { value, withClient } from "../testing/client.ts";
import { removeFolder, startCluster, temporaryFolder } from "../testing/cluster.ts";
import { expectSample } from "./sample.ts";

const fixtures = new URL("fixtures/", import.meta.url);

it.each(readdirSync(fixtures).filter((name) => name.endsWith(".tar.br")))(
  "opens and upgrades %s",
  { timeout: 600_000 },
  async (name) => {
    const dataDirectory = temporaryFolder();
    onTestFinished(() => removeFolder(dataDirectory));
    const input = brotliDecompressSync(readFileSync(new URL(name, fixtures)));
    execFileSync("tar", ["-x", "-f", "-", "-C", dataDirectory], { input });
    // Started as root, the first release left its PostgreSQL's files to `nobody`.
    const host = join(dataDirectory, "coordinator", "host");
    if (process.getuid?.() === 0) execFileSync("chown", ["-R", "65534:65534", host]);
    const inCluster = async (work: Parameters<typeof withClient>[1]) => {
      const cluster = await startCluster({ dataDirectory, flags: ["--anser-workers", "0"] });
      await withClient(cluster.url(), work).finally(cluster.stop);
    };

    await inCluster(async (client) => {
      await expectSample(client);
      for (const stamp of ["cluster.json", "segment-0/segment.json"]) {
        expect(JSON.parse(readFileSync(join(dataDirectory, stamp), "utf8")).format).toBe(2);
      }
      expect(execFileSync("find", [host, "-uid", "65534"]).toString()).toBe("");
      // As an earlier release would have left it.
      await client.query(`
      SET allow_system_table_mods = on;
      CREATE OR REPLACE FUNCTION pg_damson.describe_table(root oid) RETURNS json RETURN NULL::json;
      UPDATE pg_damson.installed_scripts SET checksum = 'earlier'`);
    });
    await inCluster(async (client) => {
      await client.query("VACUUM altered");
      expect(await value(client, "SELECT sum(later) FROM altered")).toBe("906");
      await client.query("INSERT INTO pg_damson.installed_scripts VALUES ('later.sql', '', '')");
    });
    await expect(startCluster({ dataDirectory })).rejects.toThrow(
      /format of a newer release .*later\.sql.*upgrade Damson/,
    );

    writeFileSync(join(dataDirectory, "cluster.json"), '{"format":1000,"segments":2}');
    await expect(startCluster({ dataDirectory })).rejects.toThrow(/has format 1000.*upgrade Damson/);
  },
);
