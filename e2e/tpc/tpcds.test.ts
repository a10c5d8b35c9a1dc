import { afterAll, beforeAll, describe, expect, it } from "vitest";
import type pg from "pg";
import { connect, rows } from "../testing/client.ts";
import { startCluster, type TestCluster } from "../testing/cluster.ts";
import { useDatabase } from "../testing/database.ts";
import { describeWithShared } from "../testing/shared.ts";
import { answers, loadTpc, queriesOf, schemaOf } from "../testing/tpc.ts";

/** The keys in date_dim of the first days of 1998 to 2003. */
const YEAR_STARTS = [2450815, 2451180, 2451545, 2451911, 2452276, 2452641];

function answersAll(client: () => pg.Client): void {
  it.each(queriesOf("tpcds"))("answers $name", async (query) => {
    const { actual, expected } = await answers(client(), "tpcds", query);
    expect(actual).toEqual(expected);
  });
}

/** Each fact table by years of its first column, a date key. A key that is NULL goes to the default partition. */
function partitionedSchema(): string {
  const facts = /CREATE TABLE (\w+_sales|\w+_returns|inventory) \(\s*(\w+)([^;]*?)(DISTRIBUTED[^;]*);/g;
  return schemaOf("tpcds").replace(facts, (_, table, key, columns, distribution) => {
    const bounds = YEAR_STARTS.slice(1).map((end, at) => `FOR VALUES FROM (${YEAR_STARTS[at]}) TO (${end})`);
    const partitions = [...bounds, "DEFAULT"].map(
      (bound, at) => `CREATE TABLE ${table}_${at} PARTITION OF ${table} ${bound};`,
    );
    return [`CREATE TABLE ${table} (${key}${columns} PARTITION BY RANGE (${key}) ${distribution};`, ...partitions].join(
      "\n",
    );
  });
}

describeWithShared("TPC-DS", () => {
  describe("on three segments", () => {
    const database = useDatabase();
    beforeAll(() => loadTpc(database.url, "tpcds"));
    answersAll(() => database.damson);
  });

  describe("with the fact tables partitioned by date", () => {
    const database = useDatabase();
    beforeAll(() => loadTpc(database.url, "tpcds", partitionedSchema()));
    it("has partitioned all seven", async () => {
      expect(await rows(database.damson, "SELECT count(*) FROM pg_partitioned_table")).toEqual([["7"]]);
    });
    answersAll(() => database.damson);
  });

  describe("on one segment", () => {
    let cluster: TestCluster;
    let client: pg.Client;
    beforeAll(async () => {
      cluster = await startCluster({ segments: 1 });
      await loadTpc(cluster.url(), "tpcds");
      client = await connect(cluster.url());
    });
    afterAll(async () => {
      await client?.end();
      await cluster?.stop();
    });
    answersAll(() => client);
  });
});
