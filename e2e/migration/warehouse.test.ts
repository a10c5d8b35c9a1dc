// The steps of docs/migrating.md, on the example warehouse.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { afterAll, beforeAll, expect, it } from "vitest";
import { checkDump } from "../../coordinator/operations/dump-check/check-dump.ts";
import { startGpfdist, type Gpfdist } from "../../engine/foreign/gpfdist/server.ts";
import { psql } from "../testing/client.ts";
import { removeFolder, startCluster, temporaryFolder, type TestCluster } from "../testing/cluster.ts";
import { hasS3, startS3, type S3Store } from "../testing/s3.ts";
import { describeIf } from "../testing/shared.ts";
import { damson } from "../testing/traffic.ts";

const DUMP = readFileSync(new URL("warehouse.sql", import.meta.url), "utf8");

it("damson check refuses nothing in the example warehouse", async () => {
  const { findings } = await checkDump(DUMP.split("\n"));
  expect(new Set(findings.map(({ verdict }) => verdict))).toEqual(new Set(["differs"]));
});

describeIf(hasS3, ".ci/install-s3", "the example warehouse", () => {
  let folder: string;
  let cluster: TestCluster;
  let gpfdist: Gpfdist;
  let s3: S3Store;

  const as = async (role: string, sql: string) =>
    (await psql(cluster.url("orchard").replace("damson@", `${role}@`), sql, "-qAt")).trim().split("\n");

  async function night(day: string, feeds: { growers: string; deliveries: string; prices: string }) {
    await s3.put("growers/all.txt", feeds.growers);
    writeFileSync(join(folder, "deliveries.csv"), `id,grower,kilos\n${feeds.deliveries}`);
    writeFileSync(join(folder, "prices.csv"), feeds.prices);
    await as("scheduler", `SELECT stage.nightly('${day}')`);
    return {
      journal: await as("etl", `SELECT step, outcome FROM stage.journal WHERE night = '${day}' ORDER BY step`),
      summary: await as("analyst", "SELECT region, kilos, round(worth) FROM mart.by_region ORDER BY region"),
    };
  }

  beforeAll(async () => {
    folder = temporaryFolder();
    gpfdist = await startGpfdist({ directory: folder, host: "127.0.0.1", port: 0, log: pino({ enabled: false }) });
    await Promise.all([
      startCluster({ segments: 2 }).then((started) => (cluster = started)),
      startS3().then((started) => (s3 = started)),
    ]);
    const { accessKeyId, secretAccessKey } = s3.credentials;
    writeFileSync(
      join(folder, "s3.conf"),
      `[default]\naccessid = ${accessKeyId}\nsecret = ${secretAccessKey}\nencryption = false\n`,
    );
  });

  afterAll(async () => {
    await Promise.all([cluster?.stop(), gpfdist?.stop(), s3?.stop()]);
    removeFolder(folder);
  });

  it("restores with psql", async () => {
    const located = DUMP.replaceAll("etl.example:8081", `127.0.0.1:${gpfdist.port}`)
      .replace("s3.example", s3.endpoint)
      .replace("/etc/s3.conf", join(folder, "s3.conf"));
    await psql(cluster.url(), located);
    await as(
      "gpadmin",
      "GRANT USAGE ON FOREIGN DATA WRAPPER gp_exttable_fdw TO etl; GRANT pg_read_server_files TO etl",
    );
    expect(
      await as(
        "analyst",
        "SELECT concurrency FROM gp_toolkit.gp_resgroup_config WHERE groupname = 'reports'; SELECT sum(kilos) FROM mart.by_region",
      ),
    ).toEqual(["3", "150.0"]);
    expect(
      await as(
        "gpadmin",
        "SELECT rolpassword = 'md5' || md5('pippin' || rolname) FROM pg_authid WHERE rolname = 'analyst'",
      ),
    ).toEqual(["t"]);
    await expect(as("analyst", "SELECT * FROM mart.deliveries")).rejects.toThrow("permission denied");
  });

  it("runs a night with rejected rows", async () => {
    const feeds = {
      growers: "1|Kent\n2|Vale\nthree|Fens\n3|Fens\n",
      deliveries: "10,1,10\n11,3,20\n12,2,heavy\n13,2\n",
      prices: "Kent,2\nVale,3\nFens,4\n",
    };
    expect(await night("2024-09-01", feeds)).toEqual({
      journal: ["deliveries|2 loaded, 2 rejected", "growers|1 new versions"],
      summary: ["Fens|20.0|80", "Kent|110.0|220", "Vale|50.0|150"],
    });
  });

  it("runs a night across a resize, in which a grower moves and the prices are bad", async () => {
    const feeds = { growers: "1|Vale\n2|Vale\n3|Fens\n", deliveries: "20,1,5\n21,2,7\n", prices: "Kent,9\nVale,-1\n" };
    const [outcome] = await Promise.all([night("2024-09-02", feeds), damson(cluster, "scale", "--segments", "3")]);
    expect(outcome).toEqual({
      journal: ["deliveries|2 loaded, 0 rejected", "growers|1 new versions", "prices|failed with 23514"],
      summary: ["Fens|20.0|80", "Kent|110.0|220", "Vale|62.0|186"],
    });
  });

  it("runs a night on the larger cluster, and has kept every row and version", async () => {
    const deliveries = Array.from({ length: 60 }, (_, at) => `${100 + at},3,1\n`).join("");
    expect(await night("2024-09-03", { growers: "3|Fens\n", deliveries, prices: "Kent,1\nVale,1\nFens,1\n" })).toEqual({
      journal: ["deliveries|60 loaded, 0 rejected", "growers|0 new versions"],
      summary: ["Fens|80.0|80", "Kent|110.0|110", "Vale|62.0|62"],
    });
    expect(
      await as(
        "etl",
        `SELECT tableoid::regclass::text, count(*) FROM mart.deliveries GROUP BY 1 ORDER BY 1;
         SELECT region, valid_from, valid_to FROM mart.growers WHERE grower_id = 1 ORDER BY valid_from;
         SELECT count(DISTINCT gp_segment_id) FROM mart.deliveries WHERE day = '2024-09-03'`,
      ),
    ).toEqual([
      "mart.deliveries_1_prt_2|1",
      "mart.deliveries_1_prt_3|1",
      "mart.deliveries_1_prt_d20240901|2",
      "mart.deliveries_1_prt_d20240902|2",
      "mart.deliveries_1_prt_d20240903|60",
      "Kent|2024-01-01|2024-09-02",
      "Vale|2024-09-02|infinity",
      "3",
    ]);
  });
});
