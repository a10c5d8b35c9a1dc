import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { DuckDBInstance } from "@duckdb/node-api";
import { beforeAll, describe, expect, it } from "vitest";
import { rows } from "../testing/client.ts";
import { isAlive, metric } from "../testing/cluster.ts";
import { withNotices } from "../testing/notices.ts";
import { checksumOf, csvRows, eachOnce, useForeignData } from "./support.ts";

const { database, folder, run, explain, write, external } = useForeignData();
const at = (name: string) => `file://localhost${folder}/${name}`;
const duckdb = async (sql: string) => (await (await DuckDBInstance.create()).connect()).run(sql);

describe("text and CSV", () => {
  it("reads each file of a pattern once, with its own header, newline and compression", async () => {
    write("parts/a.csv", `\ufeffID,NAME\r\n${csvRows(0, 10).replaceAll("\n", "\r\n")}`);
    write("parts/b.csv.gz", gzipSync(`id,name\n${csvRows(10, 20).trimEnd()}`));
    write("parts/d.csv", "");
    await duckdb(`COPY (SELECT range AS id, 'z' FROM range(20, 30)) TO '${folder}/parts/c.csv.zst' (COMPRESSION zstd)`);
    expect(await run(checksumOf(await external(at("parts/*.csv*"), "FORMAT 'CSV' (HEADER)")))).toEqual(eachOnce(30));
  });

  it("verifies zstd's checksums, and follows references far back", async () => {
    // From `zstd --long`: one line, 40 MB of other lines, and the first again.
    const fixture = readFileSync(new URL("long-window.zst", import.meta.url));
    const read = async (bytes: Buffer) =>
      run(
        `SELECT count(*), max(line) FROM ${await external(write("long.zst", bytes), "FORMAT 'TEXT'", "line text")} WHERE line > 'y'`,
      );
    expect(await read(Buffer.concat([fixture, fixture]))).toEqual([["4", `z${createHash("sha512").digest("hex")}`]]);
    await expect(read(Buffer.concat([fixture.subarray(0, -1), Buffer.of(~fixture.at(-1)!)]))).rejects.toThrow(
      "checksum",
    );
    await expect(read(fixture.subarray(0, -9))).rejects.toThrow("cut short");
  });

  it("takes Greenplum's settings, and the same as a foreign table's options", async () => {
    const location = write("odd.txt", Buffer.from("Title\n1|caf\xe9\\\n\n2\n3|-\n", "latin1"));
    const settings = "DELIMITER AS '|' NULL '-' ESCAPE 'OFF' FILL MISSING FIELDS SKIP_LINES 1 SKIP_BLANK_LINES";
    const table = await external(location, `FORMAT 'TEXT' (${settings}) ENCODING 'LATIN1'`);
    await run(`CREATE FOREIGN TABLE odd (id int, name text) SERVER gp_exttable_server OPTIONS (location_uris '${location}', delimiter '|',
      null '-', escape 'off', fill_missing_fields 'true', skip_lines '1', skip_blank_lines 'true', encoding 'LATIN1', mpp_execute 'coordinator')`);
    for (const name of [table, "odd"])
      expect(await run(`SELECT * FROM ${name} ORDER BY id`)).toEqual([
        ["1", "café\\"],
        ["2", null],
        ["3", null],
      ]);
    expect(await explain("SELECT * FROM odd")).not.toContain("Motion");
  });

  it("names the file, line and column of a bad value, even one that the query does not read", async () => {
    const table = await external(write("bad.csv", "1,a\nx,b\n"));
    const where = `External table ${table}, line 2 of ${folder}/bad.csv, column id: "x"`;
    await expect(run(`SELECT max(name) FROM ${table} WHERE name = 'a'`)).rejects.toMatchObject({
      code: "22P02",
      where,
    });
  });

  it.each([
    ["missing", () => at("nothing.csv"), "No such file"],
    ["matched by nothing", () => at("nothing*"), "no file matches"],
    ["missing beside a like name", () => (write("copy 1.csv", "1,a"), at("copy (1).csv")), "No such file"],
    [
      "a link to nothing among others",
      () => (write("links/a.csv", "1,a"), symlinkSync(`${folder}/gone`, `${folder}/links/b.csv`), at("links/*.csv")),
      "No such file",
    ],
    ["cut short", () => write("short.gz", gzipSync(csvRows(0, 5000)).subarray(0, 3000)), "cut short"],
    [
      "in the data directory",
      () => `file://localhost${database.cluster.dataDirectory}/cluster.json`,
      "a data directory",
    ],
  ])("fails on a file that is %s", async (_, location, message) => {
    await expect(run(checksumOf(await external(location())))).rejects.toThrow(message);
  });

  it("reads small files together, whatever their ends, and still names the one with a bad value", async () => {
    for (let id = 0; id < 12; id++) write(`small/${id}.csv`, `${id},t${["\n", "", "\r\n"][id >> 2]}`);
    const options = "FORMAT 'CSV' OPTIONS (mpp_execute 'any', enable_parallel 'false')";
    const table = await external(at("small"), options, "id int, seen bool");
    expect(await run(`${checksumOf(table)} WHERE seen`)).toEqual(eachOnce(12));
    write("small/5.csv", "5,x");
    await expect(run(checksumOf(table))).rejects.toMatchObject({ where: expect.stringContaining("small/5.csv") });
  });

  it("holds values to their domain, and says which segment read them", async () => {
    await run("CREATE DOMAIN positive AS int CHECK (VALUE > 0)");
    const table = (from: number) =>
      external(write(`from${from}.csv`, csvRows(from, 3)), undefined, "id positive, t text");
    await expect(run(`SELECT max(t) FROM ${await table(0)}`)).rejects.toMatchObject({ code: "23514" });
    expect(await run(`SELECT gp_segment_id, sum(id) FROM ${await table(1)} GROUP BY 1`)).toEqual([["0", "3"]]);
  });

  it("takes parentheses in a pattern as they are", async () => {
    write("copies/a (1).csv", csvRows(0, 3));
    write("copies/b 1.csv", csvRows(3, 4));
    expect(await run(checksumOf(await external(at("copies/* (1).csv"))))).toEqual(eachOnce(3));
  });

  it("refuses a header that has the columns in another order", async () => {
    const table = await external(write("swapped.csv", "Name,ID\n1,2\n"), "FORMAT 'CSV' (HEADER)");
    await expect(run(checksumOf(table))).rejects.toThrow("in another order");
  });

  it("feeds the optimizer after ANALYZE", async () => {
    const table = await external(write("analyzed.csv", csvRows(0, 2000)));
    await run(`ANALYZE ${table}`);
    expect(await explain(`SELECT * FROM ${table} WHERE name = 'name 3'`, "COSTS")).toMatch(/Foreign Scan .* rows=200 /);
  });
});

describe("one large file with quoted newlines", () => {
  const [COUNT, BAD] = [100_000, [5, 50_000, 99_990]];
  const note = `"${'a ""quote"",\n0,"" '.repeat(14)}"`;
  let table: string;
  beforeAll(async () => {
    const lines = Array.from({ length: COUNT }, (_, id) => `${id},${note}\n${BAD.includes(id) ? "bad,row\n" : ""}`);
    table = await external(write("large.csv", lines.join("")), "FORMAT 'CSV' LOG ERRORS SEGMENT REJECT LIMIT 10");
  });

  it("is read once by all workers, which reject each bad row once", async () => {
    const rejects = () => metric(database.cluster, "damson_foreign_rejected_rows_total", { wrapper: "file" });
    const before = await rejects();
    const notices = await withNotices(database.damson, async () =>
      expect(await run(checksumOf(table))).toEqual(eachOnce(COUNT)),
    );
    expect(notices).toEqual([expect.stringContaining("found 3 data formatting errors")]);
    const logged = await run(`SELECT filename, linenum FROM gp_read_error_log('${table}') ORDER BY 2`);
    expect(logged).toEqual(BAD.map((id, earlier) => [`${folder}/large.csv`, String((id + 1) * 15 + earlier + 1)]));
    expect((await rejects()) - before).toBeGreaterThanOrEqual(3);
    expect(await metric(database.cluster, "damson_scan_parallelism_count")).toBeGreaterThan(0);
  });

  it("groups by several columns before the motion, though it has no statistics", async () => {
    expect(await explain(`SELECT count(*) FROM ${table} GROUP BY id, name`)).toMatch(/Motion[^]*Partial HashAggregate/);
  });

  it("shows its workers, which settings and options turn off", async () => {
    const count = `SELECT count(*) FROM ${table}`;
    expect(await explain(count, "ANALYZE")).toMatch(
      /Partial Aggregate.*\n.*Parallel Foreign Scan.*\n.*Workers Planned: 2\n.*Workers Launched: 2/,
    );
    for (const change of [
      "SET enable_parallel = off",
      "SET max_parallel_workers_per_gather = 0",
      `ALTER EXTERNAL TABLE ${table} OPTIONS (ADD enable_parallel 'false')`,
      `ALTER FOREIGN TABLE ${table} OPTIONS (ADD max_workers '1')`,
    ]) {
      await run(`BEGIN; ${change}`);
      expect(await explain(count), change).not.toContain("Parallel");
      await run("ROLLBACK");
    }
  });
});

describe("Parquet", () => {
  const COLUMNS = "id bigint, name text, price numeric(9, 2), region text";
  beforeAll(() =>
    duckdb(`SET threads = 1; COPY (SELECT range AS id, md5(range::VARCHAR) AS "Name", (range / 100)::DECIMAL(9, 2) AS price, ['east', 'west'][range // 20480 + 1] AS region
      FROM range(40960)) TO '${folder}/hive' (FORMAT parquet, PARTITION_BY region, ROW_GROUP_SIZE 2048)`),
  );
  const rowsRead = async (sql: string) => Number(/Rows Read: (\d+)/.exec(await explain(sql, "ANALYZE"))![1]);

  it("skips folders and row groups", async () => {
    const table = await external(at("hive"), "FORMAT 'PARQUET'", COLUMNS);
    expect(await run(checksumOf(table))).toEqual(eachOnce(40_960));
    expect(await run(`SELECT id, price, region FROM ${table} WHERE id = 30000`)).toEqual([["30000", "300.00", "west"]]);
    expect(await rowsRead(`SELECT * FROM ${table} WHERE region = 'east'`)).toBe(20_480);
    expect(await rowsRead(`SELECT * FROM ${table} WHERE id = 30000`)).toBeLessThan(10_000);
  });

  it("converts and checks values of other types", async () => {
    const table = await external(at("hive"), "FORMAT 'PARQUET'", "id smallint, price numeric(4, 1)");
    await expect(run(`SELECT max(id) FROM ${table}`)).rejects.toMatchObject({
      code: "22003",
      where: expect.stringContaining("line 12289"),
    });
    expect(await run(`SELECT max(price) FROM ${table}`)).toEqual([["409.6"]]);
    await expect(run(`SELECT * FROM ${await external(at("hive"), "FORMAT 'PARQUET'", "nope int")}`)).rejects.toThrow(
      'no column "nope"',
    );
    await expect(
      run(`SELECT * FROM ${await external(write("no.parquet", csvRows(0, 9)), "FORMAT 'PARQUET'")}`),
    ).rejects.toThrow("not a whole Parquet file");
  });
});

it.each([
  ["parquet", "hive", "", "id bigint, name text, price numeric(9,2), region text"],
  ["csv", "derived.csv", "Id,Zip,Price,Day\n1,01234,1.5,2024-01-01\n", "id bigint, zip text, price numeric, day date"],
  ["jsonl", "derived.jsonl", '{"id": 1, "tags": [1]}\n{"ok": true}', "id bigint, tags jsonb, ok boolean"],
])("IMPORT FOREIGN SCHEMA derives a table from %s", async (format, name, content, columns) => {
  const options = `location_uris '${content ? write(name, content) : at(name)}', format '${format}'${format === "csv" ? ", header 'true'" : ""}`;
  await run(`IMPORT FOREIGN SCHEMA from_${format} FROM SERVER gp_exttable_server INTO public OPTIONS (${options})`);
  const spelled = `string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)`;
  expect(
    await run(`SELECT ${spelled} FROM pg_attribute WHERE attrelid = 'from_${format}'::regclass AND attnum > 0`),
  ).toEqual([[columns]]);
  expect(await run(`SELECT count(*) FROM from_${format} WHERE id = 1`)).toEqual([["1"]]);
});

describe("writable tables", () => {
  beforeAll(() =>
    run(`CREATE TABLE kinds AS SELECT n AS id, E'é,"\\n\\t\\\\' || n AS note, nullif(n, 3) / 7.0 AS ratio, (n / 4.0)::numeric(6, 2) AS price, n / 3::float8 AS f,
        n % 2 = 0 AS even, date '2024-01-01' + n AS day, timestamptz '2024-01-01 10:00:00.5+02' AS at, n * interval '1 mon 1 s' AS span,
        ARRAY[n, NULL] AS list, jsonb_build_object('n', n) AS doc, '\\x00ff'::bytea AS bytes, 'ab'::char(4) AS code
      FROM generate_series(1, 50) n DISTRIBUTED BY (id); SET TimeZone = 'Asia/Tokyo'`),
  );

  it.each([
    "'TEXT'",
    "'CSV' (HEADER) OPTIONS (compression 'gzip')",
    "'CSV' ENCODING 'LATIN1'",
    "'PARQUET' OPTIONS (compression 'zstd')",
    "'JSONL'",
  ])("unload %s on all segments, and it reads back", async (format) => {
    const name = `out${format.replace(/\W/g, "")}`;
    const writable = await external(at(name), `FORMAT ${format} DISTRIBUTED BY (id)`, "LIKE kinds", "WRITABLE");
    expect((await database.damson.query(`INSERT INTO ${writable} SELECT * FROM kinds`)).rowCount).toBe(50);
    expect(readdirSync(join(folder, name))).toHaveLength(3);
    const readable = await external(at(name), `FORMAT ${format}`, "LIKE kinds");
    expect(await run(`SELECT * FROM ${readable} ORDER BY id`)).toEqual(await run("SELECT * FROM kinds ORDER BY id"));
  });

  it("send nothing anywhere when the statement fails on one segment, or after the write", async () => {
    await run(`CREATE TABLE keyed (id int PRIMARY KEY);
      CREATE WRITABLE EXTERNAL WEB TABLE sent (id int) EXECUTE 'cat >> ${folder}/sent' FORMAT 'TEXT'`);
    for (const table of [await external(at("failed"), "FORMAT 'CSV'", "id int", "WRITABLE"), "sent"]) {
      await expect(run(`INSERT INTO ${table} SELECT 1 / (id - 7) FROM kinds`)).rejects.toMatchObject({ code: "22012" });
      await expect(
        run(`WITH added AS (INSERT INTO keyed SELECT id / 2 FROM kinds RETURNING id) INSERT INTO ${table} TABLE added`),
      ).rejects.toMatchObject({ code: "23505" });
    }
    expect(["failed", "sent"].filter((name) => existsSync(join(folder, name)))).toEqual([]);
  });

  it("go one way only, and take nothing but INSERT", async () => {
    const [writable, readable] = [
      await external(at("one"), "FORMAT 'CSV'", undefined, "WRITABLE"),
      await external(at("one")),
    ];
    await expect(run(`SELECT * FROM ${writable}`)).rejects.toMatchObject({ code: "42809" });
    await expect(run(`INSERT INTO ${readable} VALUES (1, 'a')`)).rejects.toMatchObject({ code: "42809" });
    for (const sql of [`DELETE FROM ${readable}`, `UPDATE ${readable} SET id = 1`])
      await expect(run(sql)).rejects.toMatchObject({ code: "0A000" });
    await expect(run(`BEGIN READ ONLY; INSERT INTO ${writable} VALUES (1, 'a')`)).rejects.toMatchObject({
      code: "25006",
    });
    await run("ROLLBACK");
  });
});

describe("EXECUTE", () => {
  const output = async (command: string, placement = "", rest = "") => {
    await run("DROP EXTERNAL TABLE IF EXISTS printed");
    await run(`CREATE EXTERNAL WEB TABLE printed (a text) EXECUTE $$${command}$$ ${placement} FORMAT 'TEXT'`);
    return (await run(`SELECT * FROM printed ${rest}`)).flat().sort();
  };

  it("runs where it is told to", async () => {
    const command = "echo $GP_SEGMENT_ID/$GP_SEGMENT_COUNT";
    expect(await output(command)).toEqual(["0/3", "1/3", "2/3"]);
    expect(await output(command, "ON SEGMENT 1")).toEqual(["1/3"]);
    expect(await output(command, "ON COORDINATOR")).toEqual(["-1/1"]);
  });

  it("tells its command about the statement and the cluster", async () => {
    const [[port, directory]] = await run(
      "SELECT port, datadir FROM gp_segment_configuration WHERE content = 1 AND role = 'p'",
    );
    const command =
      'set -u; echo "$GP_QUERY_STRING|$GP_MASTER_PORT|$GP_SEG_PORT|$GP_SEG_DATADIR|$GP_MASTER_HOST|$GP_CID$GP_SN"';
    const [line] = await output(command, "ON SEGMENT 1", "OFFSET 0");
    const expected = ["SELECT * FROM printed OFFSET 0", String(database.damson.port), port, directory, hostname()];
    expect(line!.split("|")).toEqual([...expected, expect.stringMatching(/^[\da-f]+$/)]);
  });

  it("fails with its command", async () => {
    await expect(output("echo 1; echo broken >&2; exit 2")).rejects.toMatchObject({ code: "38000", detail: "broken" });
  });

  it("ends an endless command at a LIMIT", async () => {
    const [pid] = await output("exec yes ${$}", "ON SEGMENT 0", "LIMIT 1");
    await expect.poll(() => isAlive(Number(pid)), { timeout: 60_000 }).toBe(false);
  });

  it("ends the branches of a union at a LIMIT", async () => {
    await run("CREATE EXTERNAL WEB TABLE endless (line text) EXECUTE 'yes' ON SEGMENT 0 FORMAT 'TEXT'");
    expect(await run("TABLE endless UNION ALL TABLE endless LIMIT 1")).toEqual([["y"]]);
  });

  it("takes a writable table's rows", async () => {
    await run(
      `CREATE WRITABLE EXTERNAL WEB TABLE piped (a int) EXECUTE 'cat >> ${folder}/piped' FORMAT 'TEXT'; INSERT INTO piped VALUES (1), (2)`,
    );
    expect(readFileSync(join(folder, "piped"), "utf8").split("\n").sort()).toEqual(["", "1", "2"]);
  });
});

it.each([
  [
    "CREATE EXTERNAL TABLE e (a int) LOCATION ('file:///a') FORMAT 'CUSTOM' (formatter=fixedwidth_in)",
    "0A000",
    "foreign-data wrapper",
  ],
  ["CREATE TRUSTED PROTOCOL mine (readfunc = 'f')", "0A000", "foreign-data wrapper"],
  ["CREATE EXTERNAL TABLE e (a int) LOCATION ('gphdfs://host/a') FORMAT 'TEXT'", "0A000", "webhdfs://"],
  [
    "CREATE EXTERNAL TABLE e (a int) LOCATION ('file:///a') FORMAT 'CSV' OPTIONS (paralel 'on')",
    "HV00D",
    "enable_parallel",
  ],
])("%s names what to use instead", async (sql, code, hint) => {
  await expect(run(sql)).rejects.toMatchObject({ code, hint: expect.stringContaining(hint) });
});

it("a table's owner needs the server roles or a grant, and its reader only SELECT", async () => {
  const [role, other, location] = [`${database.name}_analyst`, await database.connect(), write("owned.csv", "1\n")];
  const shared = await external(location, "FORMAT 'CSV'", "a int");
  await run(`CREATE ROLE ${role}; GRANT CREATE ON SCHEMA public TO ${role}`);
  await other.query(`SET ROLE ${role}`);
  for (const [source, grant] of [
    [`LOCATION ('${location}')`, "pg_read_server_files"],
    ["EXECUTE 'echo 1' ON 1", "pg_execute_server_program"],
    ["LOCATION ('http://127.0.0.1:1/a')", "USAGE ON FOREIGN DATA WRAPPER gp_exttable_fdw"],
  ]) {
    const create = `CREATE EXTERNAL WEB TABLE own (a int) ${source} FORMAT 'CSV'`;
    await expect(other.query(create)).rejects.toMatchObject({ code: "42501", hint: expect.stringContaining(grant) });
    await run(`GRANT ${grant} TO ${role}`);
    await other.query(create);
    await run(`REVOKE ${grant} FROM ${role}`);
    await expect(other.query("SELECT * FROM own")).rejects.toMatchObject({ code: "42501" });
    await other.query("DROP EXTERNAL TABLE own");
  }
  for (const from of [shared, `gp_read_error_log('${shared}')`])
    await expect(other.query(`SELECT * FROM ${from}`)).rejects.toMatchObject({ code: "42501" });
  await run(`GRANT SELECT ON ${shared} TO ${role}`);
  expect(await rows(other, `SELECT * FROM ${shared}`)).toEqual([["1"]]);
});
