// `damson load` and IMPORT FOREIGN SCHEMA, on files as people save them.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { DAMSON } from "../testing/cluster.ts";
import { useForeignData } from "./support.ts";

const { database, folder, run, write } = useForeignData();
let count = 0;

const definitionOf = async (table: string) =>
  (
    await run(`SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
      FROM pg_attribute WHERE attrelid = '${table}'::regclass AND attnum > 0`)
  )[0][0];
const contentOf = async (table: string) => [await definitionOf(table), ...(await run(`TABLE ${table} ORDER BY 1`))];

async function load(table: string, files: Record<string, string | Buffer>, ...flags: string[]): Promise<string> {
  const paths = Object.entries(files).map(([name, content]) => (write(name, content), join(folder, name)));
  const command = [DAMSON, "load", ...paths, "--table", table, "--url", database.url, ...flags];
  return (await promisify(execFile)(process.execPath, command)).stdout;
}

async function imported(content: string | Buffer, options = "format 'csv'") {
  const table = `imported${count++}`;
  await run(`IMPORT FOREIGN SCHEMA ${table} FROM SERVER gp_exttable_server INTO public
    OPTIONS (location_uris '${write(table, content)}', ${options})`);
  return contentOf(table);
}

const CLEAN =
  "id,name,zip,price,day\n1,Ann Lee,01234,1234.50,2024-01-31\n2,,90210,0.10,2024-02-01\n3,Zoë,00501,,2023-12-25\n";
const EXPECTED = [
  "id bigint, name text, zip text, price numeric, day date",
  ["1", "Ann Lee", "01234", "1234.50", "2024-01-31"],
  ["2", null, "90210", "0.10", "2024-02-01"],
  ["3", "Zoë", "00501", null, "2023-12-25"],
];
const withDates = (spelling: string, text = CLEAN) => text.replace(/(\d{4})-(\d\d)-(\d\d)/g, spelling);
const JSON_ROWS = `{"id": 1, "name": "Ann Lee", "zip": "01234", "price": 1234.50, "day": "2024-01-31"}
{"id": 2, "zip": "90210", "price": 0.10, "day": "2024-02-01"}
{"day": "2023-12-25", "id": 3, "name": "Zo\\u00eb", "zip": "00501", "price": null}`;
const VARIANTS: Record<string, string> = {
  "nothing odd": CLEAN,
  "tabs, a BOM and CRLF": `\ufeff${CLEAN.replaceAll(",", "\t").replaceAll("\n", "\r\n")}`,
  "both line ends": CLEAN.replace("\n", "\r\n"),
  "a title": `Sales, by "day"\n\n${CLEAN}`,
  "a title that a spreadsheet padded": `Sales,,,,\n,,,,\n${CLEAN}`,
  "a title as wide as the table": `Account,12345,EUR,Sales,North\n\n${CLEAN}`,
  "empty rows": `\n${CLEAN.replace("\n2", "\n\n  \n2")},,,,\n\n`,
  "capitals and spaces": CLEAN.replace(/.*/, (header) => header.toUpperCase()).replaceAll(",", ", "),
  "quotes everywhere": CLEAN.replace(/.+/g, (line) => `"${line.replaceAll(",", '","')}"`),
  "a separator at each line's end": CLEAN.replaceAll("\n", ",\n"),
  "months first": withDates("$2/$3/$1"),
  "months' names": CLEAN.replace("2024-01-31", "31 Jan 2024").replace("2024-02-01", '"February 1, 2024"'),
  thousands: CLEAN.replace("1234.50", '"1,234.50"'),
  "German habits": withDates("$3.$2.$1", CLEAN.replaceAll(",", ";").replaceAll(".", ",").replace("1234,", "1.234,")),
};

describe("IMPORT FOREIGN SCHEMA", () => {
  it.each(Object.keys(VARIANTS))("gives the same rows for CSV with %s", async (name) => {
    expect(await imported(VARIANTS[name])).toEqual(EXPECTED);
  });

  it("gives the same rows for JSON Lines, an array, and objects over many lines", async () => {
    const spread = JSON_ROWS.replace(/[{,]/g, "$&\r\n  ");
    for (const json of [JSON_ROWS, `[${spread.replaceAll("}\n", "},")}]`, withDates("$3/$2/$1", spread)])
      expect(await imported(json, "format 'json'")).toEqual(EXPECTED);
    await expect(imported(`// Exported\n[${spread}]`, "format 'json'")).rejects.toThrow("not a JSON object");
  });

  it.each([
    ["id,day\n1,01/02/2024\n", "more than one order", "date_order 'dmy'"],
    ["day\n13/01/2024\n01/13/2024\n", "in more than one order", "as text"],
    ['id,total\n1,"1,234"\n', "decimal mark", "decimal_mark ','"],
    ["name,city\nAnn,Oslo\n", "a header or data", "header 'true'"],
    ["a,b\n1,2,3\n4,5,6\n", "may be a title", "skip_lines '0'"],
    ["id,total\n1,2\n2,3\nTotal,5\n", "may hold totals", "Remove the row"],
    ["name,amount\na,2.5\nb,3.5\nTotal,6\n", "may hold totals", "Remove the row"],
    ["id,name,amount\n1,a,2.5\n2,b,3.5\n,,6\n", "may hold totals", "Remove the row"],
    ["id,amount\n1,2\n2,3\nPrinted on Monday,\n", "may be a note", "Remove the row"],
    ["id,amount\n1,2\n2,3\nid,amount\n3,4\n", "repeats the header", "Remove the line"],
    ["Sales, north, 2024\nid,name,amount\n1,a,2.5\n2,b,3\n", "may be the header", "skip_lines '1'"],
    ["Sales\n\namount\n1\n2\n", "may be the header", "skip_lines '2'"],
    ["country,2019,2020\nfi,1500,1600\npt,2500,2600\n", "a header or data", "header 'true'"],
    ["id;amount\n1;1.234\n2;999\n", "decimal mark", "decimal_mark ','"],
    ["1;2,5\n2;3,5\n", "may separate the fields", "delimiter ';'"],
  ])("says what is ambiguous in %j", async (content, message, hint) => {
    await expect(imported(content)).rejects.toMatchObject({
      message: expect.stringContaining(message),
      hint: expect.stringContaining(hint),
    });
  });

  it.each([
    ["a;b\n1,5;2,5\n3,5;4,5\n", "a numeric, b numeric", ["1.5", "2.5"], ["3.5", "4.5"]],
    ["id,tags\n1,a;b\n2,c;d\n", "id bigint, tags text", ["1", "a;b"], ["2", "c;d"]],
    ["id,s\n1,'tis the dogs'\n2,x\n", "id bigint, s text", ["1", "'tis the dogs'"], ["2", "x"]],
    ["id,s\n1,'a, b'\n2,x\n", "id bigint, s text", ["1", "a, b"], ["2", "x"]],
    ["land,1/22/20\nfi,10\n", "land text, 1/22/20 bigint", ["fi", "10"]],
    ["1,n/a\n2,3\n", "column1 bigint, column2 text", ["1", "n/a"], ["2", "3"]],
    ["firm,n\nBP,1\nEni,2\nTotal,4\n", "firm text, n bigint", ["BP", "1"], ["Eni", "2"], ["Total", "4"]],
    ["xmin,xmax\n1,2\n", "xmin_ bigint, xmax_ bigint", ["1", "2"]],
  ])("reads %j as it was meant", async (content, ...expected) => {
    expect(await imported(content)).toEqual(expected);
  });

  it("finds totals far from the start, also in a compressed file or another encoding", async () => {
    const rows = `name,note,amount\n${`Zoë,${"x".repeat(600)},1\n`.repeat(2000)}`;
    const file = `${rows}Total,,2000\n`;
    for (const content of [file, gzipSync(file)]) await expect(imported(content)).rejects.toThrow("may hold totals");
    await expect(imported(Buffer.from(file, "latin1"), "format 'csv', encoding 'LATIN1'")).rejects.toThrow(
      "may hold totals",
    );
    expect(await imported(`${rows}Total,a firm,7\n`)).toContainEqual(["Total", "a firm", "7"]);
  });

  it("types JSON's exponents and escaped dates", async () => {
    const json = String.raw`{"n": 1e5, "day": "15\/01\/2024"}`;
    expect(await imported(json, "format 'json'")).toEqual(["n numeric, day date", ["100000", "2024-01-15"]]);
  });

  it("takes the answer as an option, and keeps as text what no other type holds exactly", async () => {
    expect(await imported("id,day\n1,01/02/2024\n", "format 'csv', date_order 'dmy'")).toContainEqual([
      "1",
      "2024-02-01",
    ]);
    const row = ["7", "+4930123", "1.2.10", "12E3", "NO", '5" pipe', "2024-01-01 10:00:00.123456789"];
    const [definition, read] = await imported(`id\tphone\tversion\tgene\tland\tpart\tat\n${row.join("\t")}\n`);
    expect([String(definition).match(/ text/g)!.length, read]).toEqual([6, row]);
  });
});

describe("damson load", () => {
  it("loads files of every format and dialect into one table, by their columns' names", async () => {
    const files = {
      "a.csv.gz": gzipSync(VARIANTS["German habits"]),
      b: JSON_ROWS,
      "c.tsv": "DAY\tId\n1/31/24\t4\n",
      "d.csv": "",
    };
    expect(await load("mixed", files, "--dry-run")).toMatch(
      /CREATE TABLE "mixed"[^]*DISTRIBUTED BY \("id"\)[^]*DELIMITER ';'/,
    );
    await expect(run("TABLE mixed")).rejects.toMatchObject({ code: "42P01" });
    expect(await load("mixed", files)).toContain("Loaded 7 rows");
    await run(`COPY (SELECT day, 5 AS id FROM mixed WHERE id = 4) TO '${folder}/e.parquet' (FORMAT parquet)`);
    await load("mixed", { "e.gz": gzipSync(readFileSync(`${folder}/e.parquet`)) });
    const [definition, ...rows] = EXPECTED;
    const later = ["4", "5"].map((id) => [id, null, null, null, "2024-01-31"]);
    expect(await contentOf("mixed")).toEqual([definition, ...rows.flatMap((row) => [row, row]), ...later]);
  });

  it("starts again when later rows show a code, a fraction or the order of dates", async () => {
    const rows = Array.from({ length: 12_000 }, (_, id) => `${id},12345,7,2024-01-01\n`).join("");
    expect(await load("late", { "late.csv": `id,zip,fee,day\n${rows}-1,00501,7,2024-01-01\n` })).toContain(
      "Starting again",
    );
    await load("later", { "later.csv": `id,zip,fee,day\n${rows}-1,1,0.5,01/02/2024\n-2,1,1,13/02/2024\n` });
    expect(await run("SELECT * FROM late WHERE id = -1")).toEqual([["-1", "00501", "7", "2024-01-01"]]);
    expect(await run("SELECT * FROM later WHERE id = -1")).toEqual([["-1", "1", "0.5", "2024-02-01"]]);
  });

  it("drops no time of day or zone that only later rows have", async () => {
    const rows = Array.from({ length: 6000 }, (_, id) => `${id},2024-01-01,2024-01-01 10:00:00\n`).join("");
    await load("timed", { "timed.csv": `id,day,at\n${rows}-1,2024-01-02 10:30,2024-01-01 10:00:00\n` });
    expect(await run("SELECT day FROM timed WHERE id = -1")).toEqual([["2024-01-02 10:30:00"]]);
    await run("CREATE TABLE strict (day date, at timestamp)");
    const copy = (row: string) =>
      run(`COPY strict FROM '${new URL(write("strict.csv", row)).pathname}' (FORMAT csv, DATE_ORDER 'dmy')`);
    for (const row of ["2024-01-01T00:00:01,", "1/2/24 12:00 PM,", ",2024-01-01 10:00:00+02", ",1/2/24 1:00 pm EST"])
      await expect(copy(row)).rejects.toThrow("would lose its time");
    await copy("2024-01-01 00:00:00.0+01:00,2024-01-01T10:00:00Z\n1/2/24 12:00 AM,1/2/24 1:00 PM +00:00\n");
    expect(await run("TABLE strict ORDER BY 1")).toEqual([
      ["2024-01-01", "2024-01-01 10:00:00"],
      ["2024-02-01", "2024-02-01 13:00:00"],
    ]);
  });

  it("lets flags override its choices", async () => {
    const flags = [
      "--type",
      "order id=int",
      "--distributed-by",
      "day",
      "--date-order",
      "mdy",
      "--encoding",
      "windows-1252",
      "--quote",
      "",
    ];
    await load(
      'public."Odd Name"',
      { "odd.csv": Buffer.from('Order ID,day,note\n007,01/02/2024,"\x80"\n', "latin1") },
      ...flags,
    );
    expect(await contentOf('"Odd Name"')).toEqual([
      "order id integer, day date, note text",
      ["7", "2024-01-02", '"€"'],
    ]);
    expect(await run(`SELECT distkey FROM gp_distribution_policy WHERE localoid = '"Odd Name"'::regclass`)).toEqual([
      ["2"],
    ]);
  });

  it("takes a row of text for the header only if it stands out, and says so", async () => {
    expect(await load("towns", { "towns.csv": "name,town\nAnn,Oslo\n" })).toMatch(
      /taken for the header[^]*Loaded 1 row/,
    );
    const unnamed = { "unnamed.csv": "Ann,Oslo\nBob,Rome\n" };
    await expect(load("unnamed", unnamed)).rejects.toThrow(/no numbers or dates[^]*--header or --no-header/);
    expect(await load("unnamed", unnamed, "--no-header")).toContain("Loaded 2 rows");
  });

  it("names the cause of a failure, and leaves nothing", async () => {
    await expect(load("none", { "good.csv": CLEAN, "short.csv": `${CLEAN}4,x\n` })).rejects.toThrow(
      /missing data[^]*short.csv.*line 5/,
    );
    await expect(load("none", { "dates.csv": "id,day\n1,01/02/2024\n" })).rejects.toThrow(
      "--date-order dmy or --date-order mdy",
    );
    await expect(load("none", { "places.csv": "Ann,Oslo\nBob,Oslo\n" })).rejects.toThrow("--header or --no-header");
    const long = `name,amount\n${"a,1\n".repeat(40_000)}Total,40000\n`;
    await expect(load("none", { "long.csv": long })).rejects.toThrow("may hold totals");
    await expect(run("TABLE none")).rejects.toMatchObject({ code: "42P01" });
    await expect(load("mixed", { "extra.csv": "id,colour\n1,red\n" })).rejects.toThrow(
      '"colour", which the table lacks',
    );
  });
});
