import type pg from "pg";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { connect, rows } from "../testing/client.ts";
import { metric, startCluster, type TestCluster } from "../testing/cluster.ts";
import { describeWithShared } from "../testing/shared.ts";
import { answers, loadTpc, queriesOf } from "../testing/tpc.ts";

describeWithShared("TPC-H", () => {
  describe.each([1, 2, 3])("on %i segments", (segments) => {
    let cluster: TestCluster;
    let client: pg.Client;
    beforeAll(async () => {
      cluster = await startCluster({ segments });
      await loadTpc(cluster.url(), "tpch");
      client = await connect(cluster.url());
    });
    afterAll(() => cluster?.stop());

    it("spreads lineitem evenly over all segments", async () => {
      const counts = await rows(client, "SELECT gp_segment_id, count(*) FROM lineitem GROUP BY 1 ORDER BY 1");
      expect(counts.map(([segment]) => Number(segment))).toEqual([...Array(segments).keys()]);
      for (const [, count] of counts) expect(Number(count) / (60_175 / segments)).toBeCloseTo(1, 1);
    });

    it.each(queriesOf("tpch"))("answers query $name", async (query) => {
      const { actual, expected } = await answers(client, "tpch", query);
      expect(actual).toEqual(expected);
    });

    it("has moved rows over the interconnect", async () => {
      expect(await metric(cluster, "damson_motion_bytes_total", { role: "segment" })).toBeGreaterThan(0);
    });
  });
});
