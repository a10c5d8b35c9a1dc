import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { psql, rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const db = useDatabase();

it("restores a dump of Greenplum 7, with its rows, keys and placement", async () => {
  await psql(db.url, readFileSync(new URL("greenplum7.sql", import.meta.url), "utf8"));
  const { damson } = db;
  await damson.query("SET search_path = meters");
  expect(await rows(damson, "SELECT * FROM by_town ORDER BY kwh")).toEqual([
    ["Tartu", "3.250"],
    ["Évora", "11.500"],
  ]);
  expect(
    await rows(
      damson,
      "SELECT localoid::regclass, pg_get_table_distributedby(localoid) FROM gp_distribution_policy ORDER BY 1",
    ),
  ).toEqual([
    ["readings", "DISTRIBUTED BY (meter)"],
    ["readings_1_prt_jan", "DISTRIBUTED BY (meter)"],
    ["readings_1_prt_other", "DISTRIBUTED BY (meter)"],
    ["sites", "DISTRIBUTED REPLICATED"],
    ["by_town", "DISTRIBUTED BY (town)"],
  ]);
  await expect(damson.query("INSERT INTO readings VALUES (1, '2024-01-05')")).rejects.toMatchObject({ code: "23505" });
  expect(await value(damson, "INSERT INTO sites (town) VALUES ('Cork') RETURNING meter")).toBe("3");
  expect(await rows(damson, "SELECT planner(), serial FROM serials")).toEqual([["off", "7"]]);
});
