// Random inputs, made of the bytes that matter, are read by PostgreSQL's COPY and by both of Damson's ways.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { DuckDBInstance, type DuckDBConnection } from "@duckdb/node-api";
import fc from "fast-check";
import copyStreams from "pg-copy-streams";
import { afterAll, beforeAll, expect, it } from "vitest";
import { duck } from "../../../proto/sql.ts";
import { rows } from "../../../e2e/testing/client.ts";
import { removeFolder, temporaryFolder } from "../../../e2e/testing/cluster.ts";
import { useOracle } from "../../../e2e/testing/database.ts";
import { cutRows } from "./cut.ts";
import { CSV, TEXT, type Dialect } from "./dialect.ts";
import { readCsvSql, readNormalSql } from "./normal-rows.ts";
import { parseDelimited } from "./parse.ts";
import { checkPlain } from "./plain.ts";
import type { Shape } from "./shapes.ts";

const oracle = useOracle();
const folder = temporaryFolder();
const file = join(folder, "chunk");
let duckdb: DuckDBConnection;

beforeAll(async () => void (duckdb = await (await DuckDBInstance.create(":memory:", { threads: "1" })).connect()));
afterAll(() => removeFolder(folder));

const DIALECTS: [options: string, Dialect][] = [
  ["FORMAT text", TEXT],
  ["FORMAT text, DELIMITER '|', NULL ''", { ...TEXT, delimiter: "|", null: "" }],
  ["FORMAT csv", CSV],
  ["FORMAT csv, HEADER, DELIMITER ';', NULL 'N'", { ...CSV, header: "skip", delimiter: ";", null: "N" }],
  ["FORMAT csv, ESCAPE '\\', FORCE_NULL (a)", { ...CSV, escape: "\\", forceNull: [0] }],
];

function inputs({ csv, delimiter, header }: Dialect): fc.Arbitrary<string> {
  const anything = fc.constantFrom(
    ...['"', '""', "\\", "\\N", "\\n", "\\x4", "\\101", "\n", "\r", " ", "N", "é", delimiter!],
  );
  const wild = fc.array(anything, { maxLength: 3 }).map((parts) => parts.join(""));
  const tame = fc.constantFrom("", "a", " b ", "N", "\\N", "é", "#");
  const quoted = wild.map((text) => (csv ? `"${text.replaceAll('"', '""')}"` : text.replace(/[\\\r\n]/g, "")));
  const field = fc.oneof({ arbitrary: tame, weight: 6 }, { arbitrary: quoted, weight: 5 }, wild);
  const lines = fc.array(
    fc.tuple(field, field).map((fields) => fields.join(delimiter)),
    { minLength: 1, maxLength: 4 },
  );
  return fc
    .tuple(lines, fc.constantFrom("\n", "\n", "\r\n", "\r"), fc.boolean())
    .map(
      ([all, newline, isEnded]) =>
        [...(header === "none" ? [] : ['"a";b']), ...all].join(newline) + (isEnded ? newline : ""),
    );
}

async function postgresReads(input: string, options: string) {
  await oracle.client.query("DELETE FROM pair");
  try {
    await pipeline(
      Readable.from([input]),
      oracle.client.query(copyStreams.from(`COPY pair (a, b) FROM STDIN (${options})`)),
    );
  } catch {
    return "refused";
  }
  return rows(oracle.client, "SELECT a, b FROM pair ORDER BY position");
}

async function select(bytes: Buffer, from: string) {
  writeFileSync(file, bytes);
  return (await duckdb.runAndReadAll(`SELECT a, b FROM ${from}`)).getRows();
}

async function damsonReads(input: string, dialect: Dialect, chunkBytes: number, onPlain: () => void) {
  const read = [];
  const options = { dialect, origin: { subject: "pair" }, columns: ["a", "b"], chunkBytes };
  const chunks = await Readable.from(cutRows(Readable.from([Buffer.from(input)]), options))
    .toArray()
    .catch(() => undefined);
  if (!chunks) return "refused";
  for (const chunk of chunks) {
    const { bytes, faults } = parseDelimited(chunk, dialect, options.columns);
    const plain = checkPlain(chunk, dialect, [undefined, undefined]);
    if (faults.size > 0) return plain ? "wrongly taken for plain" : "refused";
    const columns = options.columns.map(duck.identifier);
    const parsed = await select(bytes, readNormalSql(file, bytes.length, columns).text);
    read.push(...parsed);
    if (!plain) continue;
    onPlain();
    expect(await select(chunk.bytes, readCsvSql([file], chunk.bytes.length, columns, plain.options).text)).toEqual(
      parsed,
    );
    expect(plain.count).toBe(parsed.length);
  }
  return read;
}

it.each(DIALECTS)("reads %s as PostgreSQL does", async (options, dialect) => {
  await oracle.client.query("CREATE TABLE IF NOT EXISTS pair (position serial, a text, b text)");
  let plainChunks = 0;
  const agrees = fc.asyncProperty(inputs(dialect), fc.constantFrom(4, 1000), async (input, chunkBytes) => {
    expect(await damsonReads(input, dialect, chunkBytes, () => plainChunks++)).toEqual(
      await postgresReads(input, options),
    );
  });
  await fc.assert(agrees, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 150) });
  expect(plainChunks > 0).toBe(!dialect.forceNull);
});

const digits = (most: number) => fc.stringMatching(new RegExp(`^[0-9]{0,${most}}$`));
const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(""));
const numbers = (whole: number, fraction: number) =>
  joined(
    fc.constantFrom("", "", "-", "+"),
    digits(whole + 1),
    fc.oneof(fc.constant(""), joined(fc.constant("."), digits(fraction + 1))),
  );
const dates = joined(
  fc.constantFrom("0999", "1000", "1900", "2000", "2023", "2024", "2o24"),
  fc.constantFrom("-00", "-01", "-02", "-02", "-04", "-12", "-13"),
  fc.constantFrom("-00", "-01", "-28", "-29", "-29", "-30", "-31", "-32"),
);
const clocks = joined(
  ...[
    [" 00", "T23", " 24", "x01"],
    [":00", ":59", ":60"],
    [":00", ":59", ":60"],
    ["", ".", ".99", ".995"],
  ].map((texts) => fc.constantFrom(...texts)),
);

const SHAPES: [postgres: string, duckdb: string, Shape, fc.Arbitrary<string>][] = [
  ["int2", "SMALLINT", { kind: "number", whole: 4, fraction: 0 }, numbers(4, 0)],
  ["numeric(5, 2)", "DECIMAL(5, 2)", { kind: "number", whole: 3, fraction: 2 }, numbers(3, 2)],
  ["date", "DATE", { kind: "date" }, dates],
  ["timestamp(2)", "TIMESTAMP", { kind: "timestamp", fraction: 2 }, fc.oneof(dates, joined(dates, clocks))],
];

it.each(SHAPES)("a %s of the usual shape means the same to DuckDB", async (type, engineType, shape, texts) => {
  const usual = fc
    .sample(texts, { seed: 1, numRuns: 3000 })
    .filter((text) =>
      [`${text},a`, `"${text}",a`].some(
        (line) =>
          text !== "" &&
          checkPlain({ bytes: Buffer.from(line), firstLine: 1, newline: "LF" }, CSV, [shape, undefined])!.usual.has(0),
      ),
    );
  expect(usual.length).toBeGreaterThan(100);
  const cast = await duckdb.runAndReadAll(`SELECT unnest(['${usual.join("', '")}'])::${engineType}::VARCHAR`);
  expect(cast.getRows()).toEqual(await rows(oracle.client, `SELECT unnest($1::text[])::${type}`, [usual]));
});
