// Runs the SQL examples of every page in their order, on a cluster of their own since they make roles.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { psql } from "../testing/client.ts";
import { removeFolder, startCluster, temporaryFolder, type TestCluster } from "../testing/cluster.ts";
import { useDatabase } from "../testing/database.ts";
import { examplesOf } from "../testing/manual.ts";

type Surroundings = {
  /** What the page takes for granted. */
  before?: string;
  /** Stand-ins for its servers and files. */
  replace?: () => Record<string, string>;
  /** A query, and what it prints once the examples have run. */
  then: [string, string];
};

const remote = useDatabase();
const folder = temporaryFolder();
const ORDERS = "CREATE TABLE orders (id bigint, customer int, total numeric);";

const PAGES: Record<string, Surroundings> = {
  "README.md": { then: ["SELECT count(*) FROM orders", "100000"] },
  "docs/foreign-data.md": {
    before: `CREATE ROLE analyst;
      CREATE WRITABLE EXTERNAL TABLE unload (id bigint) LOCATION ('file://localhost${folder}/trips') FORMAT 'PARQUET';
      INSERT INTO unload VALUES (1), (2);`,
    replace: () => ({ "localhost/data": `localhost${folder}` }),
    then: [
      `SELECT (SELECT sum(total) FROM sales), (SELECT sum(total) FROM same_sales), (SELECT count(*) FROM trips),
        (SELECT sum(square) FROM squares)`,
      "9.50|9.50|2|332833500",
    ],
  },
  "docs/history.md": {
    before: `${ORDERS} INSERT INTO orders VALUES (1, 1, 5), (2, 1, 7);`,
    then: ["SELECT (SELECT sum(total) FROM orders), (SELECT sum(total) FROM orders_before)", "0|12"],
  },
  "docs/limits.md": {
    before: "CREATE ROLE analyst",
    then: ["SELECT concurrency FROM gp_toolkit.gp_resgroup_config WHERE groupname = 'reports'", "6"],
  },
  "docs/loading.md": {
    before: `${ORDERS} CREATE TABLE readings (sensor int, value numeric);`,
    replace: () => ({
      "'orders.csv'": `'${folder}/orders.csv'`,
      "'large.parquet'": `'${folder}/large.parquet'`,
      "LIMIT 100 ROWS;\n": "LIMIT 100 ROWS;\n1,2.5\n2,none\n\\.\n",
    }),
    then: ["SELECT (SELECT count(*) FROM orders), (SELECT count(*) FROM readings)", "2|1"],
  },
  "docs/migrating.md": {
    before: "CREATE ROLE etl",
    then: ["SELECT has_foreign_data_wrapper_privilege('etl', 'gp_exttable_fdw', 'USAGE')", "t"],
  },
  "docs/procedures.md": { then: ["CALL keep_high(10); TABLE failures", 'relation "high" already exists'] },
  "docs/security.md": { before: ORDERS, then: ["SELECT has_table_privilege('analyst', 'orders', 'SELECT')", "t"] },
  "docs/settings.md": {
    before: "CREATE ROLE analyst",
    then: ["SELECT rolconfig FROM pg_roles WHERE rolname = 'analyst'", "{damson.gp_anser_enable=off}"],
  },
  "docs/sql.md": {
    before: `${ORDERS} CREATE TABLE stock (item int PRIMARY KEY, amount int); INSERT INTO stock VALUES (1, 5);
      CREATE TABLE deliveries AS SELECT 1 AS item, 2 AS amount;`,
    replace: () => ({
      "host 'crm.example', dbname 'crm'": `host '127.0.0.1', port '${remote.oracle.port}', dbname '${remote.name}'`,
      "'reader'": "'damson'",
    }),
    then: ["SELECT amount, name FROM stock, customers", "7|Quince Ltd"],
  },
  "docs/tables.md": { then: ["SELECT count(*) FROM pg_partitions WHERE tablename = 'sales'", "13"] },
  "docs/tutorial.md": {
    replace: () => ({ "'visits.csv'": `'${folder}/visits.csv'`, "1000000": "10000" }),
    then: [
      "SELECT count(*), pg_get_table_distributedby('visits'::regclass) FROM visits",
      "10000|DISTRIBUTED BY (visitor)",
    ],
  },
};

const root = new URL("../..", import.meta.url);
/** Its examples need an Iceberg writer, so e2e/foreign/iceberg.test.ts runs them. */
const ICEBERG_PAGE = "docs/iceberg.md";

let cluster: TestCluster;
beforeAll(async () => {
  mkdirSync(join(folder, "sales"));
  writeFileSync(join(folder, "sales", "a.csv"), "id,day,total\n1,2024-01-01,9.50\n");
  writeFileSync(join(folder, "orders.csv"), "id,customer,total\n1,1,50\n2,1,150\n");
  const wrapper = join(folder, "squares.mjs");
  writeFileSync(wrapper, examplesOf("docs/foreign-data.md", "js"));
  await remote.oracle.query("CREATE TABLE customers AS SELECT 1 AS id, 'Quince Ltd' AS name, 'PT' AS country");
  cluster = await startCluster({ segments: 2, flags: ["--anser-workers", "0"], env: { DAMSON_WRAPPERS: wrapper } });
});
afterAll(async () => {
  await cluster?.stop();
  removeFolder(folder);
});

it("knows every page that has SQL examples", () => {
  const pages = ["README.md", ...readdirSync(new URL("docs", root)).map((name) => `docs/${name}`)];
  expect(pages.filter((page) => examplesOf(page, "sql")).sort()).toEqual([...Object.keys(PAGES), ICEBERG_PAGE].sort());
});

it.each(Object.entries(PAGES))("%s works as it is written", async (page, { before = "", replace, then }) => {
  const examples = examplesOf(page, "sql", replace?.());
  await psql(cluster.url(), "DROP DATABASE IF EXISTS page; DROP ROLE IF EXISTS analyst; CREATE DATABASE page");
  await psql(cluster.url("page"), `${before};\n${examples}`);
  expect(await psql(cluster.url("page"), then[0], "-Atq")).toBe(`${then[1]}\n`);
});
