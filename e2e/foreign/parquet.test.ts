import { createReadStream, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { DuckDBInstance } from "@duckdb/node-api";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { serve } from "./http-server.ts";
import { useForeignData } from "./support.ts";

const { folder, run, write, external } = useForeignData();
const PARQUET = "FORMAT 'PARQUET'";
const fixture = (name: string) => fileURLToPath(new URL(`parquet/${name}.parquet`, import.meta.url));
const copyOf = (name: string) => write(`${name}.parquet`, readFileSync(fixture(name)));
const at = (name: string) => `file://localhost${folder}/${name}`;

async function save(name: string, select: string): Promise<void> {
  write(name, "");
  await (
    await (await DuckDBInstance.create()).connect()
  ).run(`COPY (${select}) TO '${folder}/${name}' (FORMAT parquet)`);
}

async function read(location: string, columns: string): Promise<(string | null)[][]> {
  const table = await external(location, PARQUET, `id int, ${columns}`);
  return (await run(`SELECT * FROM ${table} ORDER BY id`)).map((row) => row.slice(1));
}

async function imported(name: string, location: string, format = "parquet"): Promise<string | null> {
  await run(`IMPORT FOREIGN SCHEMA ${name} FROM SERVER gp_exttable_server INTO public
    OPTIONS (location_uris '${location}', format '${format}')`);
  const [[columns]] =
    await run(`SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
    FROM pg_attribute WHERE attrelid = '${name}'::regclass AND attnum > 0`);
  return columns;
}

beforeAll(() => run("SET TimeZone = 'Asia/Tokyo'"));

describe("page checksums", () => {
  const sound = readFileSync(fixture("checksums"));
  const columns = "amount bigint, word text";

  it("pass in a sound file", async () => {
    expect(await read(copyOf("checksums"), columns)).toEqual(
      Array.from({ length: 40 }, (_, at) => [String(1000 + at), "sound"]),
    );
  });

  it.each([
    ["the last data page", Buffer.from(BigInt64Array.of(1039n).buffer)],
    ["a dictionary", Buffer.from("sound")],
  ])("find a flipped bit in %s, on disk and over HTTP", async (_, value) => {
    const damaged = Buffer.from(sound);
    damaged[sound.indexOf(value)] ^= 1;
    const server = await serve((_request, response) => response.end(damaged));
    onTestFinished(server.stop);
    for (const location of [write("flipped.parquet", damaged), `http://127.0.0.1:${server.port}/flipped.parquet`])
      await expect(read(location, columns)).rejects.toMatchObject({
        message: expect.stringMatching(/flipped.parquet" is damaged/),
        detail: expect.stringContaining("does not match its checksum"),
      });
  });
});

describe("values", () => {
  it.each(["double", "single"])("finds the NaN that the bounds of a %s leave out", async (column) => {
    const table = await external(copyOf("floats"), PARQUET, "id bigint, double float8, single float4");
    for (const test of ["= 'NaN'", "> 2", "<> 2"])
      expect(await run(`SELECT id FROM ${table} WHERE ${column} ${test}`), test).toEqual([["1"]]);
    expect(await run(`SELECT max(${column}) FROM ${table}`)).toEqual([["NaN"]]);
  });

  it("keeps every digit of a wide decimal, and leaves the file as it is", async () => {
    const server = await serve((_, response) => createReadStream(fixture("decimals")).pipe(response));
    onTestFinished(server.stop);
    const nines = "9".repeat(38);
    const texts = [
      "0.3",
      "-0.3",
      "0",
      "100",
      `-0.${"0".repeat(37)}1`,
      `${nines}.${nines}`,
      "-98765432109876543210.01",
      null,
    ];
    for (const location of [copyOf("decimals"), `http://127.0.0.1:${server.port}/a`])
      expect(await read(location, "wide numeric, list numeric[]")).toEqual(
        texts.map((text) => [text, `{${text ?? "NULL"}}`]),
      );
    expect(readFileSync(`${folder}/decimals.parquet`)).toEqual(readFileSync(fixture("decimals")));
  });

  it("reads durations in their own units, and refuses a number that has none", async () => {
    const location = copyOf("durations");
    expect(await read(location, "s interval, ms interval, us interval, ns interval, list interval[]")).toEqual([
      [...Array(4).fill("00:01:30"), "{00:00:01.5}"],
      [...Array(4).fill("-00:00:01"), "{}"],
    ]);
    expect(await read(location, "ms bigint")).toEqual([["90000"], ["-1000"]]);
    await expect(read(copyOf("floats"), "double interval")).rejects.toThrow(/column "double" .* no unit/);
  });

  it("reads instants the same in every time zone", async () => {
    const instant = "2021-03-04 21:00:00+09";
    for (const type of ["timestamptz", "timestamptz(3)"]) {
      expect(await read(copyOf("int96"), `at ${type}, list ${type}[]`)).toEqual([[instant, `{"${instant}"}`]]);
      expect(await read(copyOf("nanoseconds"), `at ${type}, clock time`)).toEqual([[instant, "00:00:01"]]);
    }
    expect(await read(copyOf("int96"), "at timestamp")).toEqual([["2021-03-04 12:00:00"]]);
  });

  it("converts whole floats, nested values and unmarked UUIDs", async () => {
    const doc = String.raw`{"at": "2021-03-04T12:00:00+00:00", "low": "-Infinity", "raw": "\\x00ff", "sum": 12345678901234567890.12, "part": 0.5, "tags": [["a\""], null], "odd name": "NaN"}`;
    expect(await read(copyOf("nested"), "whole bigint, doc jsonb, pairs jsonb, grid int[], key uuid")).toEqual([
      ["4", doc, '{"1": 0.5}', "{{1,2},{3,NULL}}", "f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff"],
      ["1000000000000000", null, "{}", "{}", null],
    ]);
    await expect(read(copyOf("nested"), "key text")).rejects.toThrow(/column "key" .* not UTF-8/);
    await save("half.parquet", "SELECT 0 AS id, 2.5::DOUBLE AS half");
    await expect(read(at("half.parquet"), "half int")).rejects.toMatchObject({ code: "22P02" });
  });
});

describe("names", () => {
  it("tells apart columns that differ in letter case", async () => {
    const table = await external(copyOf("twins"), PARQUET, `n bigint, "N" bigint`);
    expect(await run(`SELECT n, "N" FROM ${table} WHERE n = 7 AND "N" = 700`)).toEqual([["7", "700"]]);
    await expect(read(copyOf("twins"), "doc jsonb")).rejects.toThrow(/column "doc" .* letter case/);
    const writable = await external(at("twins"), PARQUET, `n int, "N" int`, "WRITABLE");
    await expect(run(`INSERT INTO ${writable} VALUES (1, 2)`)).rejects.toMatchObject({ code: "0A000" });
  });

  it("takes columns only from folders below the location, and never one that the file has", async () => {
    await save("site=north/visits/city=old/year=2020/a.parquet", "SELECT 0 AS id, 'Oslo' AS city");
    write("site=north/visits/city=old_$folder$", "");
    for (const location of [at("site=north/visits"), at("site=north/visits/*/*/*.parquet")]) {
      const table = await external(location, PARQUET, "city text, year int");
      expect(await run(`SELECT * FROM ${table} WHERE city = 'Oslo'`)).toEqual([["Oslo", "2020"]]);
      await expect(read(location, "site text")).rejects.toThrow('no column "site"');
    }
  });
});

describe("IMPORT FOREIGN SCHEMA", () => {
  it("gives each type its own", async () => {
    expect(await imported("spans", copyOf("durations"))).toContain("us interval, ns interval, list interval[]");
    expect(await imported("wide", copyOf("decimals"))).toContain("wide numeric, list numeric[]");
    for (const name of ["int96", "nanoseconds"])
      expect(await imported(name, copyOf(name))).toContain("at timestamp with time zone");
  });

  it("makes room for every file, and a column that a file lacks is NULL", async () => {
    await save("grown/day=1/a.parquet", "SELECT 1 AS id, 2.50::DECIMAL(4, 2) AS fee, 'x' AS dropped");
    await save("grown/day=late/b.parquet", `SELECT 5000000000 AS "ID", 0.125::DECIMAL(9, 3) AS fee, 'new' AS added`);
    expect(await imported("grown", at("grown"))).toBe("id bigint, fee numeric, dropped text, added text, day text");
    expect(await run("SELECT * FROM grown ORDER BY id")).toEqual([
      ["1", "2.50", "x", null, "1"],
      ["5000000000", "0.125", null, "new", "late"],
    ]);
    expect(await run("SELECT added FROM grown WHERE day = '1'")).toEqual([[null]]);
    await save("grown/day=z/c.parquet", "SELECT true AS fee");
    await expect(imported("clashing", at("grown"))).rejects.toThrow(/column "fee" is bool in .*c.parquet/);
  });

  it("looks at every file of text too", async () => {
    write("lines/a.jsonl", '{"n": 1, "N": "2"}');
    write("lines/b.jsonl", '{"n": 1.5, "later": "2020-01-01"}');
    expect(await imported("lines", at("lines"), "jsonl")).toBe("n numeric, N text, later date");
    write("fields/a.csv", "1,2\n3,4");
    write("fields/b.csv", "1,b");
    expect(await imported("fields", at("fields"), "csv")).toBe("column1 bigint, column2 text");
  });
});
