// pgvector and PostGIS, which .ci/install-extensions installs. differential/evaluators.sql has PostgreSQL's own extensions.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { cacheFolder } from "../../postgres/binaries.ts";
import { connect, rows } from "../testing/client.ts";
import { startCluster, type TestCluster } from "../testing/cluster.ts";

const binaries = join(cacheFolder(), "extensions", "bin");
if (!existsSync(binaries)) console.warn("Skipping pgvector and PostGIS: run .ci/install-extensions");

describe.skipIf(!existsSync(binaries))("extensions from conda-forge", () => {
  let cluster: TestCluster;
  let client: Awaited<ReturnType<typeof connect>>;
  beforeAll(async () => {
    cluster = await startCluster({ segments: 2, flags: ["--anser-workers", "0"], env: { DAMSON_PG_BINDIR: binaries } });
    client = await connect(cluster.url());
    await client.query("CREATE EXTENSION vector; CREATE EXTENSION postgis");
  });
  afterAll(async () => {
    await client?.end();
    await cluster?.stop();
  });

  async function onEvaluators(sql: string) {
    expect((await rows(client, `EXPLAIN ${sql}`)).join("\n")).toMatch(/^(?![^]*On Coordinator)[^]*On Evaluator/);
    await client.query("SET evaluators = always");
    const plan = (await rows(client, `EXPLAIN ANALYZE ${sql}`)).join("\n");
    await client.query("RESET evaluators");
    expect(plan).toMatch(/^(?![^]*Stood In)[^]*Rows from Evaluators: [1-9]/);
    return rows(client, sql);
  }

  it("finds the ten nearest vectors", async () => {
    await client.query(`
      CREATE TABLE items (id int, embedding vector(3)) DISTRIBUTED BY (id);
      INSERT INTO items SELECT i, ARRAY[i, 1, 2] FROM generate_series(1, 2000) i`);
    const nearest = await onEvaluators("SELECT id FROM items ORDER BY embedding <-> '[700.25,1,2]' LIMIT 10");
    expect(nearest.flat().map(Number)).toEqual([700, 701, 699, 702, 698, 703, 697, 704, 696, 705]);
  });

  it("counts points by polygon", async () => {
    await client.query(`
      CREATE TABLE points (id int, place geometry(Point, 4326)) DISTRIBUTED BY (id);
      INSERT INTO points SELECT i, ST_Point(i % 50 + 0.5, i / 50 + 0.5, 4326) FROM generate_series(0, 1999) i;
      CREATE TABLE areas (name text, shape geometry) DISTRIBUTED REPLICATED;
      INSERT INTO areas VALUES ('small', ST_MakeEnvelope(0, 0, 2, 3, 4326)), ('large', ST_MakeEnvelope(10, 10, 30, 20, 4326))`);
    const sql = "SELECT name, count(*) FROM points JOIN areas ON ST_Contains(shape, place) GROUP BY 1 ORDER BY 1";
    expect(await onEvaluators(sql)).toEqual([
      ["large", "200"],
      ["small", "6"],
    ]);
  });
});
