import { duck } from "../../../../proto/sql.ts";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, it } from "vitest";
import { codecFor } from "../../../../engine/interconnect/frame-types.ts";
import { TYPES, type PgType } from "../../plan/type.ts";
import { canonicalText, canOutput, constantValue, engineType, fastInput, storedForm } from "../index.ts";
import { checkExpression } from "../testing/check-expression.ts";
import { REFUSED, useEngines, type Text } from "../testing/engines.ts";
import { ALL_TYPES, numeric, spell, varchar } from "../testing/sample-types.ts";
import { ROWS, sample, SEED, valuesOf } from "../testing/sample-values.ts";
import { outputBinary } from "./binary-output.ts";

const engines = useEngines();
const folder = mkdtempSync(join(tmpdir(), "damson-types-"));
afterAll(() => rmSync(folder, { recursive: true }));

const column = async (sql: string, from = "operands") =>
  (await engines.duckdb(`SELECT ${sql} FROM ${from} ORDER BY id`)).flat();
const rowsOf = (texts: readonly Text[]) => texts.map((text) => [text]);

describe.each(ALL_TYPES.map((type) => [spell(type), type] as const))("%s", (name, type) => {
  it("comes back exactly from a table, a frame and a literal", async () => {
    const texts = await sample(engines, type, ROWS * 5, name);
    const [value] = await engines.store([type], rowsOf(texts));
    expect(await column(canonicalText(value).text)).toEqual(texts);

    const codec = codecFor(engineType(value.form));
    const frame = join(folder, "frame.parquet");
    await engines.duckdb(`COPY (SELECT id, ${codec.encode(duck`c0`).text} AS c0 FROM operands) TO '${frame}'`);
    expect(
      await column(canonicalText(value).text, `(SELECT id, ${codec.decode(duck`c0`).text} AS c0 FROM '${frame}')`),
    ).toEqual(texts);

    const few = texts.slice(0, 12);
    expect(
      await engines.duckdb(`SELECT ${few.map((text) => canonicalText(constantValue(text, type)).text).join()}`),
    ).toEqual([few]);
  });

  if (canOutput(type, "binary", {})) {
    it("is sent in PostgreSQL's binary format", async () => {
      const texts = await sample(engines, type, ROWS, name);
      const [[send]] = await engines.postgres("SELECT typsend FROM pg_type WHERE oid = $1::regtype", [type.sqlName]);
      const [value] = await engines.store([type], rowsOf(texts));
      const expected = await engines.expected(`encode(${send}($1[1]::${name}), 'hex')`, rowsOf(texts));
      expect(await column(`lower(hex(${outputBinary(value).text}))`)).toEqual(expected);
    });
  }
});

const ODD_SPELLINGS = [
  ...[
    "",
    " ",
    " 1",
    "1 ",
    "+1",
    "-0",
    "007",
    "1.",
    ".5",
    "1.5",
    "1.005",
    "-0.00",
    "1e3",
    "1E-2",
    "1e400",
    "1e-400",
    "1e39",
  ],
  ...[
    "1_000",
    "1__0",
    "0x1F",
    "1,5",
    "nan",
    "NaN",
    "inf",
    "-Infinity",
    "infinity",
    "99999999999999999999",
    "32768",
    "١",
  ],
  ...[
    "t",
    "TRUE",
    "yes",
    "of",
    "o",
    "tr",
    "2024-02-30",
    "2024-2-3",
    "01/02/03",
    "0000-01-01",
    "2024-01-01 BC",
    "epoch",
  ],
  ...[
    "2024-01-01T10:00:00",
    "2024-01-01 24:00:00",
    "2024-01-01 10:00:60",
    "2024-01-01 10:00:00.1234567",
    "10:00:00 PM",
  ],
  ...["2024-07-01 10:00:00+02", "2024-07-01 10:00:00Z", "2024-07-01 10:00:00-03:30", "2024-07-01 10:00:00 PST"],
  ...["2024-03-10 02:30:00", "2024-11-03 01:30:00", "10:00:00.126", "\\xDEADBEEF", "\\x1", "toolongforit", "ab     "],
  ...[
    "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11",
    "{a0eebc999c0b4ef8bb6d6bb9bd380a11}",
    "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1",
  ],
];

describe("fast input accepts only what PostgreSQL reads alike", () => {
  const settings = { timezone: "America/New_York" };
  const types: PgType[] = [
    ...ALL_TYPES,
    varchar(4),
    numeric(3, 3),
    { ...TYPES.timestamp, typmod: 2 },
    { ...TYPES.time, typmod: 0 },
  ];
  for (const type of types.filter((type) => fastInput(duck`c0`, type, settings))) {
    it(spell(type), async () => {
      const usual = await sample(
        engines,
        type,
        ROWS,
        "usual",
        type.typmod === 7 + (3 << 16) ? fc.constant("0.5") : valuesOf(type),
      );
      const texts = [...usual, ...fc.sample(valuesOf(TYPES.numeric), { seed: SEED, numRuns: ROWS }), ...ODD_SPELLINGS];
      await engines.store([TYPES.text], rowsOf(texts));
      const { accepts, value } = fastInput(duck`c0`, type, settings)!;
      const printed = canonicalText({ sql: duck`value`, form: storedForm(type) });
      const accepted = await engines.duckdb(
        `SELECT c0, ${printed.text} FROM (SELECT c0, ${value.text} AS value FROM operands WHERE c0 IS NOT NULL AND ${accepts.text})`,
      );
      await engines.useSettings(settings);
      const cast =
        type.kind === "timestamptz" ? "($1[1]::timestamptz AT TIME ZONE 'UTC') || '+00'" : `$1[1]::${spell(type)}`;
      const expected = await engines.expected(cast, accepted).finally(() => engines.useSettings({}));
      expect(accepted).toEqual(accepted.map(([text], index) => [text, expected[index]]));
      expect(accepted.length).toBeGreaterThan(ROWS / 3);
    });
  }
});

it.each([
  "bool",
  "int2",
  "int4",
  "int8",
  "float4",
  "float8",
  "numeric",
  "uuid",
  "date",
  "time",
  "timestamp",
  "timestamptz",
  "bytea",
] as const)("casts text to %s", async (kind) => {
  const values = [...ODD_SPELLINGS, ...fc.sample(valuesOf(TYPES[kind]), { seed: SEED, numRuns: 30 })];
  const findings = await checkExpression(engines, {
    operands: [{ type: TYPES.text, values }],
    rows: 300,
    sql: ([text]) => `${text}::${kind}`,
    scalar: (args, type) => ({ kind: "convert", via: "text", args, type }),
  });
  expect(findings!.differences).toEqual([]);
  expect(findings!.agreed).toBeGreaterThan(20);
});

it("leaves output to the host under settings that segments do not follow", () => {
  expect(canOutput(TYPES.date, "text", { datestyle: "German, DMY" })).toBe(false);
  expect(canOutput(TYPES.date, "binary", { datestyle: "German, DMY" })).toBe(true);
  expect(canOutput(TYPES.interval, "text", { intervalstyle: "iso_8601" })).toBe(false);
  expect(canOutput(TYPES.float8, "text", { extra_float_digits: "0" })).toBe(false);
  expect(canOutput(TYPES.bytea, "text", { bytea_output: "escape" })).toBe(false);
  expect(canOutput(TYPES.timestamptz, "text", { timezone: "PST8PDT" })).toBe(false);
  expect(canOutput(TYPES.timestamptz, "text", { timezone: "Europe/Berlin" })).toBe(true);
});

it.each([
  ["NaN", numeric(10, 2)],
  ["infinity", TYPES.interval],
  ["294270-01-01 00:00:00", TYPES.timestamp],
])("refuses to store %s where it does not fit", async (text, type) => {
  await expect(engines.store([type], [[text]])).rejects.toMatchObject({ code: "0A000" });
  if (type.kind === "numeric") return;
  expect(await engines.outcomes(`SELECT ${constantValue(text, type).sql.text}`)).toEqual({ error: REFUSED });
});
