import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { quoteHostLiteral } from "../../proto/quote.ts";
import { rows, value } from "../testing/client.ts";
import { removeFolder, temporaryFolder } from "../testing/cluster.ts";
import { useDatabase } from "../testing/database.ts";
import { expectSame } from "../testing/differential.ts";

const database = useDatabase();
const folder = temporaryFolder();
afterAll(() => removeFolder(folder));

// The remote server is the plain PostgreSQL. `asked` shows the query that is reading it.
beforeAll(async () => {
  await database.oracle.query(`
    CREATE SCHEMA far;
    CREATE TABLE far.growers AS
      SELECT n AS id, 'g' || n AS name, n % 3 AS region, date '2020-01-01' + n AS since FROM generate_series(1, 10500) n;
    CREATE TABLE far.regions AS SELECT n AS id, 'r' || n AS name FROM generate_series(0, 1) n;
    CREATE TABLE far.totals (id int PRIMARY KEY, kilos bigint);
    CREATE VIEW far.asked AS SELECT n AS id, (SELECT max(statement) FROM pg_cursors) AS sql FROM generate_series(1, 3) n`);
  chmodSync(folder, 0o755);
  const file = join(folder, "prices.csv");
  writeFileSync(file, "1,2.50\n2,\n3,0.10\n");
  const tables = `
    CREATE EXTENSION postgres_fdw;
    CREATE EXTENSION file_fdw;
    CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw
      OPTIONS (host '127.0.0.1', port '${new URL(database.oracleUrl).port}', dbname '${database.name}', use_remote_estimate 'true');
    CREATE USER MAPPING FOR CURRENT_USER SERVER remote OPTIONS (user 'damson');
    IMPORT FOREIGN SCHEMA far FROM SERVER remote INTO public;
    CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
    CREATE FOREIGN TABLE prices (grower int, price numeric(5, 2)) SERVER files
      OPTIONS (filename ${quoteHostLiteral(file)}, format 'csv');
    CREATE TABLE harvests AS SELECT n % 5 AS grower, n AS kilos FROM generate_series(1, 40) n`;
  await Promise.all([database.damson.query(tables), database.oracle.query(tables)]);
});

it("joins postgres_fdw and file_fdw with distributed tables", () =>
  expectSame(
    database,
    `SELECT g.name, r.name, sum(kilos) FROM harvests JOIN growers g ON g.id = grower JOIN regions r ON r.id = g.region GROUP BY 1, 2;
    SELECT grower, sum(kilos * price) FROM harvests LEFT JOIN prices USING (grower) GROUP BY 1;
    SELECT name, (SELECT max(kilos) FROM harvests WHERE grower = id) FROM growers WHERE id < 7 AND since > '2020-01-02';
    SELECT DISTINCT grower FROM harvests WHERE NOT EXISTS (SELECT FROM growers WHERE id = grower AND name LIKE 'g%');
    SELECT count(*), count(grower), max(name) FROM growers LEFT JOIN harvests ON grower = id;
    CREATE TABLE kept AS SELECT * FROM prices;
    INSERT INTO kept SELECT id, region FROM growers WHERE id = 9 RETURNING *;
    UPDATE harvests SET kilos = kilos * price FROM prices WHERE prices.grower = harvests.grower;`,
  ));

it.each([
  ["filters", "asked a ON a.id = grower AND a.id IN (1, 2) AND a.id + 1 > 2", /WHERE .*ANY.*\+ 1|WHERE .*\+ 1.*ANY/],
  ["joins", "asked a ON a.id = grower JOIN regions r ON r.id = a.id", /JOIN far\.regions/],
  ["aggregates", "(SELECT max(sql) AS sql, max(id) AS id FROM asked) a ON a.id = grower", /^DECLARE.*SELECT max\(/s],
  ["limits", "(SELECT * FROM asked ORDER BY id LIMIT 1) a ON a.id = grower", /ORDER BY id .*LIMIT 1/],
])("postgres_fdw sends %s to the remote server", async (_, joined, pattern) => {
  expect(await value(database.damson, `SELECT a.sql FROM harvests JOIN ${joined} LIMIT 1`)).toMatch(pattern);
});

it("writes distributed rows to a remote table, within the transaction", async () => {
  const { damson, oracle } = database;
  const remote = () => rows(oracle, "SELECT id, kilos FROM far.totals ORDER BY id");
  const count = async (sql: string) => (await damson.query(sql)).rowCount;
  const load = "INSERT INTO totals SELECT grower, count(*) FROM harvests GROUP BY 1";
  await damson.query(`BEGIN; ${load}; ROLLBACK`);
  expect(await remote()).toEqual([]);
  expect(await rows(damson, `${load} HAVING grower = 4 RETURNING id, kilos * 2`)).toEqual([["4", "16"]]);
  await expect(damson.query(load)).rejects.toMatchObject({ code: "23505" });
  expect(await count(`${load} ON CONFLICT DO NOTHING`)).toBe(4);
  expect(await count("UPDATE totals SET kilos = totals.kilos + 1 FROM harvests WHERE grower = id AND id < 2")).toBe(2);
  expect(await count("DELETE FROM totals WHERE id IN (SELECT grower FROM harvests WHERE grower > 2)")).toBe(2);
  expect(await remote()).toEqual([
    ["0", "9"],
    ["1", "9"],
    ["2", "8"],
  ]);
});
