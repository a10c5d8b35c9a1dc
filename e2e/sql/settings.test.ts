import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { SETTINGS } from "../../coordinator/context/settings/definitions.ts";
import { psql, rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const database = useDatabase();

it("sets, shows and resets Greenplum's settings, within transactions", async () => {
  const client = await database.connect();
  expect(await value(client, "SET Optimizer = false; SHOW OPTIMIZER")).toBe("off");
  expect((await client.query("SHOW optimizer")).fields[0].name).toBe("optimizer");
  expect(await value(client, "BEGIN; SET LOCAL optimizer TO 1; SELECT current_setting('optimizer')")).toBe("on");
  expect(await value(client, "COMMIT; SHOW optimizer")).toBe("off");
  expect(await value(client, "RESET optimizer; SHOW optimizer")).toBe("on");
  expect(await value(client, "SELECT set_config('gp_anser_enable', 'no', false)")).toBe("off");
  expect(await rows(client, "SELECT setting, vartype FROM pg_settings WHERE name = 'gp_anser_enable'")).toEqual([
    ["off", "bool"],
  ]);
  expect(await value(client, "RESET ALL; SHOW gp_anser_enable")).toBe("on");
});

it("lets a setting reach the optimizer", async () => {
  const client = await database.connect();
  await client.query("CREATE TABLE t (a int) DISTRIBUTED BY (a)");
  const plan = async () => (await rows(client, "EXPLAIN SELECT * FROM t WHERE a = 1")).join("\n");
  expect(await plan()).toContain("Gather Motion 1:1");
  await client.query("SET optimizer_enable_direct_dispatch = off");
  expect(await plan()).toContain("Gather Motion 3:1");
});

it.each([
  ["SET optimizer = maybe", "22023"],
  ["SET optimizer_join_order = fastest", "22023"],
  ["SET optimizer_join_order_threshold = 13", "22023"],
  ["SET optimizer_segments = ''", "22023"],
  ["SELECT set_config('optimizer', 'maybe', false)", "22023"],
  ["ALTER ROLE damson SET optimizer = maybe", "22023"],
  ["SET optimiser = on", "42704"],
  ["SELECT current_setting('optimiser')", "42704"],
])("refuses %s", async (sql, code) => {
  await expect(database.damson.query(sql)).rejects.toMatchObject({ code });
});

it("takes defaults from the role, the database and the connection", async () => {
  const { damson, name, url } = database;
  await damson.query(`CREATE ROLE ${name} LOGIN; ALTER DATABASE ${name} SET optimizer_segments = 7`);
  const own = url.replace("damson@", `${name}@`);
  await psql(own, "ALTER ROLE CURRENT_USER SET enable_parallel = on");
  const options = encodeURIComponent("-c optimizer=no --optimizer-join-order=greedy -c work_mem=5MB");
  const shown = ["enable_parallel", "optimizer_segments", "optimizer", "optimizer_join_order", "work_mem"];
  const printed = await psql(`${own}?options=${options}`, shown.map((setting) => `SHOW ${setting};`).join(""), "-At");
  expect(printed).toBe("on\n7\noff\ngreedy\n5MB\n");
  await expect(psql(`${own}?options=-coptimizer%3Dmaybe`, "")).rejects.toThrow("requires a Boolean value");
  await damson.query(`DROP ROLE ${name}`);
});

it("does not let a made-up setting stand in for a real one", async () => {
  expect(await value(database.damson, "SET damson.role = 'other'; SELECT current_setting('role')")).toBe("none");
});

it("names both PostgreSQL and Damson in its version", async () => {
  expect(await value(database.damson, "SELECT version()")).toMatch(
    /^PostgreSQL 18\.\d+.* \(Damson \d+\.\d+\.\d+\) on /,
  );
});

it("has every setting in the manual", () => {
  const manual = readFileSync(new URL("../../docs/settings.md", import.meta.url), "utf8");
  expect(Object.keys(SETTINGS).filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});

it("refuses a role's limit that is no number", async () => {
  const alter = database.damson.query("ALTER ROLE damson SET damson.max_role_queries = 'two'");
  await expect(alter).rejects.toMatchObject({ code: "22023" });
});
