import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { DuckDBInstance } from "@duckdb/node-api";
import type pg from "pg";
import copyStreams from "pg-copy-streams";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { psql, rows, value } from "../testing/client.ts";
import { removeFolder, temporaryFolder } from "../testing/cluster.ts";
import { useDatabase } from "../testing/database.ts";
import { withNotices } from "../testing/notices.ts";

const database = useDatabase();
const folder = temporaryFolder();
afterAll(() => removeFolder(folder));

const run = (sql: string) => rows(database.damson, sql);
const copyOut = (client: pg.Client, sql: string) => buffer(client.query(copyStreams.to(sql)));

async function copyIn(sql: string, data: string | Buffer, client = database.damson) {
  const stream = client.query(copyStreams.from(sql));
  await pipeline(Readable.from([data]), stream);
  return stream.rowCount;
}

describe("files as people save them", () => {
  const CLEAN = "id,name,day\n1,Zoë,2024-02-01\n2,b,2024-02-13\n";
  const load = async (data: string | Buffer, options = "") => {
    await run("TRUNCATE people");
    await copyIn(`COPY people FROM STDIN (FORMAT csv, HEADER${options})`, data);
    return run("SELECT * FROM people ORDER BY id");
  };
  const EXPECTED = [
    ["1", "Zoë", "2024-02-01"],
    ["2", "b", "2024-02-13"],
  ];
  beforeAll(() => run("CREATE TABLE people (id int, name text, day date) DISTRIBUTED BY (id)"));

  it.each([
    ["a BOM", `\ufeff${CLEAN}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["no final newline", CLEAN.trimEnd()],
    ["an old psql's end marker", `${CLEAN}\\.\n`],
  ])("loads one with %s", async (_, data) => expect(await load(data)).toEqual(EXPECTED));

  it.each([
    ["a blank line", `${CLEAN}\n`, 4, "SKIP_BLANK_LINES", ", SKIP_BLANK_LINES"],
    ["semicolons", CLEAN.replaceAll(",", ";"), 2, "DELIMITER ';'", ", DELIMITER ';'"],
    ["a title", `People\n${CLEAN}`, 2, "SKIP_LINES 1", ", SKIP_LINES 1"],
    ["Latin-1", Buffer.from(CLEAN, "latin1"), 2, "ENCODING", ", ENCODING 'LATIN1'"],
  ])("names the line and the fix for %s", async (_, data, line, hint, fix) => {
    await expect(load(data)).rejects.toMatchObject({
      where: expect.stringContaining(`line ${line}`),
      hint: expect.stringContaining(hint),
    });
    expect(await load(data, fix)).toEqual(EXPECTED);
  });

  it("names UTF-16 and days before months", async () => {
    await expect(load(Buffer.from(`\ufeff${CLEAN}`, "utf16le"))).rejects.toThrow("UTF-16");
    await expect(load(CLEAN.replace("2024-02-13", "13/02/2024"))).rejects.toMatchObject({
      hint: expect.stringContaining("DateStyle"),
    });
  });

  it("refuses a header whose open quote would swallow the rows", async () => {
    await expect(load(`"${CLEAN}`)).rejects.toThrow("unterminated CSV quoted field");
  });

  it("warns of a header that has the columns in another order", async () => {
    const notices = await withNotices(database.damson, () => load("Name,ID,Day\n1,2,\n"));
    expect(notices).toEqual(["the header has the columns in another order: Name, ID, Day"]);
  });

  it("refuses a row past the limit", async () => {
    await expect(load(`${CLEAN}3,"${"x".repeat(33 * 2 ** 20)}`)).rejects.toMatchObject({
      code: "54000",
      where: "COPY people, line 4",
    });
  });
});

describe("many chunks", () => {
  const lines = Array.from(
    { length: 60_000 },
    (_, n) => `${n},"a ""note""\nof ${"x".repeat(n % 70)}",${n === 30_000 ? "1e1" : n % 7}\n`,
  );
  beforeAll(() => run("CREATE TABLE notes (id int, note text, n numeric(4, 1)) DISTRIBUTED BY (id)"));

  it("go in and come out through psql", async () => {
    const [source, copy] = [join(folder, "in.csv"), join(folder, "out.csv")];
    writeFileSync(source, lines.join(""));
    const script = `\\copy notes from '${source}' csv\n\\copy (SELECT id, note, n::int FROM notes ORDER BY id) to '${copy}' csv`;
    expect(await psql(database.url, script)).toBe("COPY 60000\nCOPY 60000\n");
    expect(readFileSync(copy, "utf8") === lines.join("").replace("1e1", "10")).toBe(true);
  });

  it("leave nothing when a late row is bad, and name its line", async () => {
    await run("TRUNCATE notes");
    const failure = copyIn("COPY notes FROM STDIN (FORMAT csv)", lines.with(59_000, "1,a,much\n").join(""));
    await expect(failure).rejects.toMatchObject({ code: "22P02", where: 'COPY notes, line 118001, column n: "much"' });
    expect(await run("SELECT count(*) FROM notes")).toEqual([["0"]]);
  });

  it("leave nothing when the client gives up", async () => {
    const stream = database.damson.query(copyStreams.from("COPY notes FROM STDIN (FORMAT csv)"));
    await new Promise((resolve) => stream.write(lines.join(""), resolve));
    await new Promise((resolve) => stream.on("error", resolve).destroy(new Error("enough")));
    expect(await run("SELECT count(*) FROM notes")).toEqual([["0"]]);
  });
});

it("exchanges binary and other encodings with PostgreSQL byte for byte", async () => {
  const { damson, oracle } = database;
  const create = `CREATE TABLE mixed (id int, t text, n numeric, f float8, z timestamptz, i interval, a text[], j jsonb, y bytea, p point)`;
  await Promise.all([damson.query(create), oracle.query(create)]);
  await oracle.query(`INSERT INTO mixed VALUES (1, 'é "q"', 1.50, 0.1, '2024-01-01 10:00+02', '1 mon 2 s', '{a,NULL}', '{"a": 1}', '\\x00ff', '(1,2)'),
    (2, '', 'NaN', '-Infinity', 'infinity', '-1 day', '{}', 'null', '', NULL); INSERT INTO mixed VALUES (3)`);
  for (const options of ["FORMAT binary", "FORMAT csv, ENCODING 'WIN1252'"]) {
    const select = `COPY (SELECT * FROM mixed ORDER BY id) TO STDOUT (${options})`;
    const theirs = await copyOut(oracle, select);
    await run("TRUNCATE mixed");
    expect(await copyIn(`COPY mixed FROM STDIN (${options})`, theirs)).toBe(3);
    expect((await copyOut(damson, select)).toString("latin1")).toBe(theirs.toString("latin1"));
  }
  const cutShort = (await copyOut(oracle, "COPY mixed TO STDOUT (FORMAT binary)")).subarray(0, 60);
  await expect(copyIn("COPY mixed FROM STDIN (FORMAT binary)", cutShort)).rejects.toMatchObject({ code: "22P04" });
});

describe("rejected rows", () => {
  const DATA = "1,10\noops,20\n3,30\n4,high\n5,50\n6,60,600\n7,70\n";
  const copy = (limit: string, data = DATA) =>
    copyIn(`COPY meter FROM STDIN (FORMAT csv) LOG ERRORS SEGMENT REJECT LIMIT ${limit}`, data);
  beforeAll(() => run("CREATE TABLE meter (id int, reading int NOT NULL) DISTRIBUTED BY (id)"));

  it("are counted once, and their log survives a rollback", async () => {
    await run("BEGIN");
    expect(await withNotices(database.damson, async () => expect(await copy("4 ROWS")).toBe(4))).toEqual([
      expect.stringContaining("found 3 data"),
    ]);
    await run("ROLLBACK");
    expect(await run("SELECT linenum, rawdata, errmsg FROM gp_read_error_log('meter') ORDER BY 1")).toEqual([
      ["2", "oops,20", 'invalid input syntax for type integer: "oops", column id'],
      ["4", "4,high", 'invalid input syntax for type integer: "high", column reading'],
      ["6", "6,60,600", "extra data after last expected column"],
    ]);
    await run("SELECT gp_truncate_error_log('meter')");
    expect(await run("SELECT count(*) FROM gp_read_error_log('meter')")).toEqual([["0"]]);
  });

  it("fail the statement at the limit, as a constraint always does", async () => {
    await expect(copy("3")).rejects.toThrow("segment reject limit reached");
    await expect(copy("10 PERCENT", DATA.repeat(50))).rejects.toThrow("segment reject limit reached");
    expect(await copy("50 PERCENT", DATA.repeat(50))).toBe(200);
    await expect(copy("10", "1,\n")).rejects.toMatchObject({ code: "23502" });
  });
});

it("reaches the server's files and programs only with PostgreSQL's roles, and never the data directory", async () => {
  const [role, path] = [`${database.name}_loader`, join(folder, "server.txt")];
  await run(`CREATE TABLE served AS SELECT 1 AS a; CREATE ROLE ${role}; COPY served TO '${path}'`);
  await run(`COPY served FROM '${path}'; COPY served FROM PROGRAM 'echo 5'`);
  expect(await value(database.damson, "SELECT sum(a) FROM served")).toBe("7");
  await expect(run("COPY served FROM PROGRAM 'echo 5; exit 3'")).rejects.toThrow("exit code 3");
  await expect(run(`COPY served FROM '${database.cluster.dataDirectory}/cluster.json'`)).rejects.toThrow(
    "a data directory",
  );

  const other = await database.connect();
  await other.query(`SET ROLE ${role}`);
  await expect(copyIn("COPY served FROM STDIN", "1\n", other)).rejects.toMatchObject({ code: "42501" });
  await expect(copyOut(other, "COPY served TO STDOUT")).rejects.toMatchObject({ code: "42501" });
  await run(`GRANT SELECT, INSERT ON served TO ${role}`);
  expect(await copyIn("COPY served FROM STDIN", "1\n", other)).toBe(1);
  for (const endpoint of [`FROM '${path}'`, `TO '${path}'`, "FROM PROGRAM 'true'"]) {
    await expect(other.query(`COPY served ${endpoint}`)).rejects.toMatchObject({ code: "42501" });
  }
  await run(`ALTER TABLE served ENABLE ROW LEVEL SECURITY; CREATE POLICY large ON served USING (a > 1)`);
  expect(String(await copyOut(other, "COPY served TO STDOUT"))).toBe("5\n");
  await expect(copyIn("COPY served FROM STDIN", "1\n", other)).rejects.toMatchObject({ code: "0A000" });
});

describe("Parquet and JSON", () => {
  beforeAll(() =>
    run(`CREATE TABLE kinds AS SELECT n AS id, 'é' || n AS note, (n / 4.0)::numeric(8, 2) AS price, n / 7.0 AS ratio,
        timestamptz '2024-01-01 10:00+02' + n * interval '1 s' AS at, ARRAY[n, NULL] AS list, jsonb_build_object('n', n) AS doc
      FROM generate_series(1, 5000) n DISTRIBUTED BY (id); CREATE TABLE again (LIKE kinds)`),
  );

  it("takes a table out as Parquet and back in, by the columns' names", async () => {
    const file = await copyOut(
      database.damson,
      "COPY (SELECT doc, list, at, ratio, price, note, id FROM kinds) TO STDOUT (FORMAT parquet)",
    );
    expect(await copyIn("COPY again FROM STDIN (FORMAT parquet)", file)).toBe(5000);
    expect(await run("TABLE again ORDER BY id")).toEqual(await run("TABLE kinds ORDER BY id"));
    await expect(copyIn("COPY again FROM STDIN (FORMAT parquet)", file.subarray(0, -9))).rejects.toThrow(
      "not a whole Parquet",
    );
    await run("CREATE TABLE narrow (id int, other text)");
    await expect(copyIn("COPY narrow FROM STDIN (FORMAT parquet)", file)).rejects.toThrow('no column "other"');
    expect(await copyIn("COPY narrow (id) FROM STDIN (FORMAT parquet) WHERE id > 4990", file)).toBe(10);
    await run("ALTER TABLE narrow DROP other");
    await expect(copyIn("COPY narrow FROM STDIN (FORMAT parquet)", file)).rejects.toThrow('no column "doc"');
  });

  it("writes a query's rows in its order, also with no rows or no distributed table", async () => {
    const duckdb = await (await DuckDBInstance.create()).connect();
    const ids = async (query: string) => {
      await run(`COPY (${query}) TO '${folder}/out.parquet' (FORMAT parquet)`);
      return (await duckdb.runAndReadAll(`SELECT id FROM '${folder}/out.parquet'`)).getRowsJS().flat();
    };
    expect(await ids("SELECT id FROM kinds ORDER BY ratio DESC")).toEqual(
      Array.from({ length: 5000 }, (_, at) => 5000 - at),
    );
    expect(await ids("SELECT id FROM kinds WHERE false")).toEqual([]);
    expect(await ids("SELECT 7 AS id")).toEqual([7]);
  });

  it("loads a JSON array, whatever its strings hold", async () => {
    await run("TRUNCATE again");
    const json = JSON.stringify([{ id: 1, note: '],\\"{', list: [1] }, { ID: 2 }], null, 2);
    expect(await copyIn("COPY again FROM STDIN (FORMAT jsonl)", json)).toBe(2);
    expect(await run("SELECT id, note, list FROM again ORDER BY id")).toEqual([
      ["1", '],\\"{', "{1}"],
      ["2", null, null],
    ]);
    await expect(copyIn("COPY again FROM STDIN (FORMAT jsonl)", '[{"id": 1},')).rejects.toThrow("cut short");
  });
});

it("reads every binary form as PostgreSQL wrote it", async () => {
  const { damson, oracle } = database;
  const columns = {
    bool: ["t", "f"],
    int2: ["-32768", "7"],
    int8: ["-9223372036854775808", "9007199254740993"],
    float4: ["0.1", "-0", "NaN", "1e-45", "3.4028235e38"],
    float8: ["0.1", "-0", "-Infinity", "5e-324", "1e21"],
    numeric: ["0", "0.000", "-0.00001234", "10000", "12345678.90", "1e30", "1e500", "NaN"],
    "numeric(8, 2)": ["-0.50", "123456.78"],
    "char(3)": ["é", 'a"'],
    jsonb: ['{"b": 1.50, "a": "\\n"}'],
    bytea: ["\\x00ff", ""],
    uuid: ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    date: ["1999-12-31", "0044-03-15 BC", "infinity", "9999-12-31"],
    time: ["00:00", "23:59:59.999999", "24:00"],
    timestamp: ["1999-12-31 23:59:59.000001", "-infinity", "2024-02-29 12:00"],
    timestamptz: ["1969-07-20 20:17:40.5+02"],
    interval: ["-1 year 2 days -00:00:00.000001", "2562047788:00:54.775807"],
    inet: ["10.0.0.1", "10.1.0.0/16", "::ffff:1.2.3.4", "2001:db8::/32"],
    "text[]": ["{}", '{"a\\\\b","NULL",""}', "{a,NULL}", "{{a},{b}}", "[0:0]={a}"],
    "timestamptz[]": ['{"2024-01-01 00:00+05"}'],
    int4range: ["[1,5)", "empty"],
  };
  const types = Object.keys(columns);
  const create = `CREATE TABLE forms (${types.map((type, at) => `c${at} ${type}`)})`;
  await Promise.all([damson, oracle].map((client) => client.query(create)));
  const arrays = types.map((type, at) => `unnest($${at + 1}::text[])::${type}`);
  await oracle.query(`INSERT INTO forms SELECT ${arrays}`, Object.values(columns));
  await damson.query("SET TimeZone = 'Asia/Kolkata'; SET IntervalStyle = sql_standard; SET DateStyle = 'SQL, DMY'");
  await copyIn("COPY forms FROM STDIN (FORMAT binary)", await copyOut(oracle, "COPY forms TO STDOUT (FORMAT binary)"));
  await damson.query("RESET TimeZone; RESET IntervalStyle; RESET DateStyle");
  const [mine, theirs] = await Promise.all([damson, oracle].map((client) => rows(client, "TABLE forms")));
  expect(mine.sort()).toEqual(theirs.sort());
});
