import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type pg from "pg";
import { afterAll, beforeAll, expect, it } from "vitest";
import { connect, postgresTool, psql, rows, value, withClient } from "../testing/client.ts";
import { startCluster, type TestCluster } from "../testing/cluster.ts";

let cluster: TestCluster;
let owner: pg.Client;

const urlOf = (role: string) => cluster.url().replace("damson@", `${role}@`);
const codeOf = (client: pg.Client, sql: string) =>
  client.query(sql).then(
    () => "done",
    ({ code }) => code,
  );

/** The log's records about a session, once it has ended. */
async function loggedBy(role: string, work: (client: pg.Client) => Promise<unknown>) {
  const pid = await withClient(urlOf(role), async (client) => {
    await work(client);
    return (client as pg.Client & { processID: number }).processID;
  });
  const records = () =>
    (cluster.logs().match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line)).filter(({ session }) => session === pid);
  await expect.poll(() => records().at(-1)?.msg, { timeout: 30_000 }).toBe("disconnection");
  return records();
}

beforeAll(async () => {
  const settings = ["log_connections=on", "log_disconnections=on"].flatMap((setting) => ["--set", setting]);
  cluster = await startCluster({
    segments: 1,
    flags: ["--anser-workers", "0", ...settings],
    env: { DAMSON_LOG_LEVEL: "debug" },
  });
  owner = await connect(cluster.url());
  await owner.query(`CREATE ROLE ann LOGIN; CREATE SCHEMA shop; GRANT ALL ON SCHEMA shop TO ann;
    CREATE TABLE shop.pay (n int); CREATE TABLE shop."Big Sales" AS SELECT n FROM generate_series(1, 9) n;
    CREATE VIEW shop.sales AS SELECT * FROM shop."Big Sales"; GRANT SELECT ON shop.sales TO ann`);
});

afterAll(async () => {
  await owner?.end();
  await cluster?.stop();
});

it("says who read and wrote which table, from where, and what was refused", async () => {
  const sales = 'shop."Big Sales"';
  const expected = [
    ["SELECT count(*) FROM sales", null, sales, ""],
    ["CREATE TABLE mine AS SELECT * FROM sales", null, sales, "shop.mine"],
    ["UPDATE mine SET n = 0 FROM sales WHERE mine.n = sales.n + 8", null, `${sales} shop.mine`, "shop.mine"],
    ["SELECT n FROM mine WHERE n = 0 FOR UPDATE", null, "shop.mine", ""],
    ["COPY mine TO STDOUT", null, "shop.mine", ""],
    ["COPY mine FROM STDIN", null, "", "shop.mine"],
    ["DO 'BEGIN PERFORM FROM sales; TRUNCATE mine; END'", null, sales, "shop.mine"],
    ["CREATE FUNCTION total() RETURNS bigint STABLE RETURN (SELECT count(*) FROM sales)", null, "", ""],
    ["SELECT total() FROM mine", null, `${sales} shop.mine`, ""],
    ["CREATE TABLE twin CLONE mine", null, "shop.mine", "shop.twin"],
    ["GRANT SELECT ON mine TO PUBLIC", null, "", ""],
    ["SELECT * FROM pay", "42501", "shop.pay", ""],
    ["SELEC", "42601", "", ""],
    ["SET ROLE damson", "42501", "", ""],
    ["DROP TABLE mine", null, "", "shop.mine"],
  ];
  const script = expected.map(([sql]) => `${sql};\n${sql!.endsWith("STDIN") ? "1\n\\.\n" : ""}`).join("");
  await postgresTool("psql", ["-X", urlOf("ann")], `SET search_path = shop; SELECT 1;\n${script}`);
  const history = `SELECT rtrim(query, ';'), sqlstate, array_to_string(tables_read, ' '), array_to_string(tables_written, ' ')
    FROM gp_query_history WHERE client_addr = '127.0.0.1' AND usename = 'ann' ORDER BY query_start`;
  expect(await rows(owner, history)).toEqual(expected);
  const own = "SELECT DISTINCT usename FROM gp_query_history_since(now() - interval '1 hour')";
  expect(await withClient(urlOf("ann"), (ann) => rows(ann, own))).toEqual([["ann"]]);
  expect(await rows(owner, "SELECT FROM gp_query_history_since('infinity')")).toEqual([]);
});

it("logs connections, and statements as the settings ask", async () => {
  const records = await loggedBy("damson", async (client) => {
    for (const sql of [
      ...["CREATE TABLE unlogged_one (n int)", "SET log_statement = ddl", "CREATE TABLE one (n int)"],
      ...["INSERT INTO one VALUES (1)", "SET log_statement = 'mod'", "SELECT * FROM one", "DELETE FROM one"],
      ...["PREPARE p AS INSERT INTO one VALUES (2)", "EXECUTE p", "BEGIN", "SET LOCAL log_statement = 'all'"],
      ...[
        "SELECT 2",
        "COMMIT",
        "SELECT 3",
        "CREATE RESOURCE GROUP readers WITH (CONCURRENCY = 2)",
        "SET log_min_duration_statement = '50ms'",
      ],
    ]) {
      await client.query(sql);
    }
    await client.query("SELECT pg_sleep($1)", [0.06]);
  });
  const statements = (kind: string) => records.filter(({ msg }) => msg === kind).map(({ statement }) => statement);
  expect(records[0]).toMatchObject({
    msg: "connection authorized",
    user: "damson",
    address: "127.0.0.1",
    method: "trust",
  });
  expect(statements("statement")).toEqual([
    "CREATE TABLE one (n int)",
    "DELETE FROM one",
    "EXECUTE p",
    "SELECT 2",
    "COMMIT",
    "CREATE RESOURCE GROUP readers WITH (CONCURRENCY = 2)",
  ]);
  expect(statements("duration")).toEqual(["SELECT pg_sleep($1)"]);
  expect(await withClient(urlOf("ann"), (ann) => codeOf(ann, "SET log_statement = none"))).toBe("42501");
});

it("counts statements for pg_stat_statements", async () => {
  await owner.query("CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()");
  for (const limit of [2, 5]) await owner.query(`SELECT n FROM shop.sales WHERE n <= ${limit}`);
  const counted = `SELECT query, calls, rows, min_exec_time <= mean_exec_time AND total_exec_time > 0, wal_bytes
    FROM pg_stat_statements WHERE rows = 7 AND userid = 'damson'::regrole
      AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())`;
  expect(await rows(owner, counted)).toEqual([["SELECT n FROM shop.sales WHERE n <= $1", "2", "7", "t", "0"]]);
  expect(await value(owner, "SELECT dealloc FROM pg_stat_statements_info")).toBe("0");
  await withClient(urlOf("ann"), async (ann) => {
    expect(await value(ann, counted)).toBe("<insufficient privilege>");
    expect(await codeOf(ann, "SELECT pg_stat_statements_reset()")).toBe("42501");
  });
  expect((await postgresTool("pg_dump", ["-s", cluster.url()])).stdout).not.toMatch(
    /CREATE (FUNCTION public|EVENT)|gp_disk_free|pg_stat_last/,
  );
});

it("records no password of a role, a user mapping or a subscription", async () => {
  const statements = [
    "CREATE ROLE bob LOGIN PASSWORD 'hunter2'",
    "CREATE ROLE bob LOGIN PASSWORD 'hunter2'",
    "ALTER ROLE bob PASSWORD hunter2",
    "DO $$ BEGIN EXECUTE format('ALTER ROLE bob PASSWORD %L', 'hunter2'); END $$",
    "CREATE USER MAPPING FOR bob SERVER gp_exttable_server OPTIONS (password 'hunter2')",
    "CREATE SUBSCRIPTION feed CONNECTION 'host=127.0.0.1 port=1 password=hunter2' PUBLICATION p WITH (connect = false)",
    "ALTER SUBSCRIPTION feed CONNECTION 'host=127.0.0.1 password=x hunter2'",
  ];
  const records = await loggedBy("damson", async (client) => {
    await client.query(
      "SET log_statement = 'all'; SET log_min_duration_statement = 0; SET log_min_error_statement = error",
    );
    for (const sql of statements) await codeOf(client, sql);
  });
  const kept = await rows(owner, "SELECT query, error FROM gp_query_history WHERE pid = $1 AND query !~ 'SET log'", [
    records[0].session,
  ]);
  expect(kept).toHaveLength(statements.length);
  expect(kept[0]).toEqual(["CREATE ROLE bob LOGIN PASSWORD '***'", null]);
  expect(records.filter(({ msg, statement }) => msg === "statement" && statement.includes("***"))).toHaveLength(6);
  const folder = join(cluster.dataDirectory, "coordinator", "query-history");
  const files = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
  const counted = await psql(
    cluster.url(),
    "CREATE EXTENSION IF NOT EXISTS pg_stat_statements; TABLE pg_stat_statements",
  );
  expect(
    [cluster.logs(), ...files, counted]
      .join("\n")
      .split("\n")
      .filter((line) => line.includes("hunter2")),
  ).toEqual([]);
});

it.each([
  ["SET log_lock_waits = on", "0A000"],
  ["ALTER SYSTEM SET archive_command = 'true'", "0A000"],
  ["ALTER SYSTEM SET shared_preload_libraries = 'auto_explain'", "0A000"],
  ["ALTER ROLE ann SET temp_file_limit = '1GB'", "0A000"],
  ["LOAD 'auto_explain'", "0A000"],
  ["CREATE EXTENSION pgstattuple", "0A000"],
  ["SET log_lock_waits = off", "done"],
  ["CREATE EXTENSION citext", "done"],
])("refuses what would have no effect: %s", async (sql, outcome) => {
  expect(await codeOf(owner, sql)).toBe(outcome);
});
