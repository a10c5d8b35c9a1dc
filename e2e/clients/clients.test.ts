// Each client does the same work on Damson and on PostgreSQL, and must see the same.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import pg from "pg";
import copyStreams from "pg-copy-streams";
import Cursor from "pg-cursor";
import { beforeAll, expect, it } from "vitest";
import { psql } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { expectSame } from "../testing/differential.ts";
import { describeIf } from "../testing/shared.ts";

const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const python = (environment: string) => path(`../../node_modules/.cache/${environment}/bin/python`);
const JDBC_DRIVER = "/usr/share/java/postgresql.jar";

const database = useDatabase();

async function expectSameFrom<T>(client: (url: string) => Promise<T>): Promise<T> {
  const [actual, expected] = await Promise.all([client(database.url), client(database.oracleUrl)]);
  expect(actual).toEqual(expected);
  return actual;
}

async function printedBy(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args)).stdout;
}

it("psql", async () => {
  const script = String.raw`
    CREATE SCHEMA shop; SET search_path = shop;
    CREATE TABLE items (id int PRIMARY KEY, name text NOT NULL DEFAULT 'none');
    CREATE STATISTICS pairs ON id, name FROM items;
    CREATE VIEW names AS SELECT name FROM items;
    \copy items from stdin csv
1,nut
2,"bolt, long"
\.
    \dt
    \dv
    \di
    \dn shop
    \df
    \d items
    \d names
    \sv names
    \dp
    SELECT * FROM items WHERE id = $1 \bind 2 \g
    SELECT name, id + 0.5 AS more FROM items \gdesc
    \set FETCH_COUNT 1
    SELECT * FROM items ORDER BY id;
    \copy (SELECT * FROM items ORDER BY id) to stdout csv header`;
  expect(await expectSameFrom((url) => psql(url, script))).toContain('2,"bolt, long"');
  expect(await psql(database.url, String.raw`\l`)).toContain(database.name);
  expect(await psql(database.url, String.raw`\dn`)).not.toContain("pg_damson");
});

it("node-postgres", async () => {
  const seen = await expectSameFrom(async (url) => {
    const client = new pg.Client(url);
    await client.connect();
    await client.query("CREATE TABLE events (id int, body jsonb, raw bytea, tags text[], at timestamptz)");
    const insert = { name: "insert", text: "INSERT INTO events VALUES ($1, $2, $3, $4, $5) RETURNING *" };
    const inserted = [];
    for (const id of [-1, -2]) {
      const values = [id, { id }, Buffer.of(0, 255), ["a,b", null], new Date(86_400_000)];
      inserted.push((await client.query({ ...insert, values })).rows);
    }
    const lines = Array.from({ length: 30_000 }, (_, id) => `${id}\n`);
    await pipeline(Readable.from(lines), client.query(copyStreams.from("COPY events (id) FROM STDIN")));
    await client.query("BEGIN; DELETE FROM events; ROLLBACK");
    const cursor = client.query(new Cursor("SELECT id FROM events WHERE id >= $1 ORDER BY id", [10]));
    const pages = [await cursor.read(2), (await cursor.read(20_000)).at(-1)];
    await cursor.close();
    const { rowCount } = await client.query("SELECT * FROM events");
    await client.end();
    return { inserted, pages, rowCount };
  });
  expect(seen.rowCount).toBe(30_002);
});

it("what dbt sends, from four sessions at once", async () => {
  const script = readFileSync(path("dbt.sql"), "utf8");
  const threads = [1, 2, 3, 4].map(async (thread) => {
    const pair = { damson: await database.connect(), oracle: await database.connect(database.oracleUrl) };
    await expectSame(pair, script.replaceAll("MODELS", `models_${thread}`));
  });
  await Promise.all(threads);
});

describeIf(existsSync(python("connectorx")), ".ci/install-clients", "Python", () => {
  beforeAll(async () => {
    const sql =
      "CREATE TABLE trips AS SELECT i AS id, 'é' || i AS place, i / 4::float8 AS km FROM generate_series(1, 9000) i";
    await Promise.all([database.damson.query(sql), database.oracle.query(sql)]);
  });

  it.each([
    ["psycopg_client.py", "python-clients", "23505 readings_pkey"],
    ["pandas_client.py", "python-clients", "[600, 600, 303]"],
    ["pg8000_client.py", "python-clients", "[7]"],
    ["adbc_client.py", "adbc", "whole True"],
    ["connectorx_client.py", "connectorx", "(9000, 3) 40504500"],
  ])("%s", async (script, environment, line) => {
    expect(await expectSameFrom((url) => printedBy(python(environment), path(script), url))).toContain(line);
  });
});

describeIf(existsSync(JDBC_DRIVER), ".ci/install-clients", "Java", () => {
  it("JDBC", async () => {
    const run = (url: string) =>
      printedBy("java", "-cp", JDBC_DRIVER, path("JdbcClient.java"), `jdbc:${url.replace("damson@", "")}`);
    expect(await expectSameFrom(run)).toContain("8 false");
  });
});
