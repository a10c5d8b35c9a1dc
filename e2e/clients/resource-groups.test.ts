// Groups belong to the whole cluster, so theirs are named after the file's database.
import type pg from "pg";
import { beforeAll, expect, it } from "vitest";
import { BUSY_TABLE, ENDLESS_QUERY } from "../testing/cancel.ts";
import { rows, value } from "../testing/client.ts";
import { metric } from "../testing/cluster.ts";
import { useDatabase } from "../testing/database.ts";

const PATIENCE = { timeout: 60_000 };
const database = useDatabase();
const named = (name: string) => `${database.name}_${name}`;
const outcomeOf = (client: pg.Client, sql: string) =>
  client.query(sql).then(
    () => "done",
    ({ code }) => code,
  );
const statusOf = (pool: string) =>
  rows(database.damson, "SELECT num_running, num_queueing FROM gp_toolkit.gp_resgroup_status WHERE groupname = $1", [
    pool,
  ]);
const cancel = (role: string) =>
  database.damson.query("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE usename = $1", [role]);

async function member(role: string, of: string) {
  await database.damson.query(`CREATE ROLE ${role} LOGIN RESOURCE ${of}`);
  return database.connect(database.url.replace("damson@", `${role}@`));
}

beforeAll(() =>
  database.damson.query(`${BUSY_TABLE}; GRANT ALL ON busy TO PUBLIC; GRANT ALL ON SCHEMA public TO PUBLIC`),
);

it.each([
  ["GROUP", "concurrency = 1, cpu_max_percent = 50", "SET concurrency 2"],
  ["QUEUE", "active_statements = 1", "ACTIVE THRESHOLD 2"],
])("a %s counts all of its roles together, and a raised limit frees those that wait", async (kind, limits, raise) => {
  const pool = named(kind.toLowerCase());
  await database.damson.query(`CREATE RESOURCE ${kind} ${pool} WITH (${limits})`);
  const [first, second] = [await member(`${pool}1`, `${kind} ${pool}`), await member(`${pool}2`, `${kind} ${pool}`)];
  const endless = outcomeOf(first, ENDLESS_QUERY);
  await expect.poll(() => statusOf(pool), PATIENCE).toEqual([["1", "0"]]);
  const waiting = value(second, "SELECT count(*) FROM busy");
  await expect.poll(() => statusOf(pool), PATIENCE).toEqual([["1", "1"]]);
  expect(await metric(database.cluster, "damson_group_queries_queued", { group: pool })).toBe(1);
  await database.damson.query(`ALTER RESOURCE ${kind} ${pool} ${raise}`);
  expect(await waiting).toBe("50000");
  await cancel(`${pool}1`);
  expect(await endless).toBe("57014");
  await first.query("ALTER ROLE CURRENT_USER RESET ALL");
  await database.damson.query(`ALTER ROLE ${pool}1 RESET ALL; ALTER ROLE ${pool}2 RESET ALL`);
  expect(await outcomeOf(database.damson, `DROP RESOURCE ${kind} ${pool}`)).toBe("2BP01");
  expect(await outcomeOf(first, `ALTER ROLE CURRENT_USER RESOURCE ${kind} none`)).toBe("42501");
});

it("a group's own engine reads, writes and reports errors, and a query over its memory fails alone", async () => {
  await database.damson.query(`CREATE RESOURCE GROUP ${named("small")} WITH (cpu_rate_limit = 10, memory_quota = 64)`);
  const client = await member(named("frugal"), `GROUP ${named("small")}`);
  await client.query(
    "CREATE TABLE mine AS SELECT * FROM busy DISTRIBUTED BY (k); UPDATE mine SET id = -id WHERE k = 1",
  );
  expect(await value(client, "SELECT count(*) FROM mine JOIN busy USING (id)")).toBe("49950");
  expect(await outcomeOf(client, "SELECT sum(1 / k) FROM mine")).toBe("22012");
  const large = "SELECT length(string_agg(repeat(note, 100), '')) FROM busy";
  expect(await outcomeOf(client, large)).toBe("53200");
  expect(await value(database.damson, large)).toBe("160000000");
  expect(await value(client, "SELECT sum(1) FROM mine")).toBe("50000");
});

it("shows limits, removes them, and refuses bad ones", async () => {
  const group = named("shown");
  const config = `SELECT concurrency, cpu_max_percent, memory_limit FROM gp_toolkit.gp_resgroup_config WHERE groupname = '${group}'`;
  await database.damson.query(
    `CREATE RESOURCE GROUP ${group} WITH (concurrency = 3, cpu_rate_limit = 20, memory_limit = 30)`,
  );
  await database.damson.query(`ALTER RESOURCE GROUP ${group} SET memory_limit -1`);
  expect(await rows(database.damson, config)).toEqual([["3", "20", "-1"]]);
  for (const percent of [0, 101]) {
    expect(await outcomeOf(database.damson, `ALTER RESOURCE GROUP ${group} SET cpu_max_percent ${percent}`)).toBe(
      "22023",
    );
  }
  expect(await outcomeOf(database.damson, `ALTER RESOURCE GROUP ${group} SET concurency 1`)).toBe("42601");
  await database.damson.query(`DROP RESOURCE GROUP ${group}`);
  expect(await rows(database.damson, config)).toEqual([]);
});
