// A load takes a text of a field's shape without asking PostgreSQL, so PostgreSQL must store the same.
import fc from "fast-check";
import { expect, it } from "vitest";
import { CSV, TEXT } from "../../../engine/foreign/text/dialect.ts";
import { checkPlain } from "../../../engine/foreign/text/plain.ts";
import { duck } from "../../../proto/sql.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { canonicalText, fastInput, storedForm } from "../../base/types/index.ts";
import { useEngines } from "../../base/types/testing/engines.ts";
import { arrayOf, INET, typesOfKind } from "../../base/types/testing/sample-types.ts";
import { ROWS, sample, SEED, valuesOf } from "../../base/types/testing/sample-values.ts";
import { shapeOf } from "./field-shape.ts";

const engines = useEngines();

const ARRAYS = { bool: 1000, int2: 1005, int4: 1007, int8: 1016, text: 1009, date: 1182, numeric: 1231, uuid: 2951 };
const SHAPED: PgType[] = [
  ...["json", "jsonb", "bool", "uuid", "timestamptz", "daterange", "tsrange", "tstzrange"].flatMap(typesOfKind),
  ...Object.entries(ARRAYS).map(([kind, oid]) => ({ ...arrayOf(typesOfKind(kind)[0]), oid })),
  TYPES.numeric,
  INET,
];

const HARD: Readonly<Record<string, readonly string[]>> = {
  jsonb: [
    ...String.raw`{"b":1,"a":{"zz":[1,{"y":0,"x":-0.10}],"c":"\/"},"é":null,"ab":2} {"a":1,"a":2} -0.0 1. 01 tru [1,] {"a"}`.split(
      " ",
    ),
    ...String.raw`"\u0000" "\ud83d\ude00\u0022\u005C\u000a\u007f\u2028" "\ud83d" "\ude00" "\U00e9" "\x" "a nullx 1e2`.split(
      " ",
    ),
    `{${Array.from({ length: 600 }, (_, at) => `"${600 - at}":${at}`).join()}}`,
    "[".repeat(40) + "]".repeat(40),
  ],
  array: ["{null}", '{"null"}', '{"a"}', "{a b}", '{"a b",à}', '{""}', "{a,}", "{-0}", "{99999}", "{1900-02-29}"],
  opaque: ["1.2.3.4/32", "1.2.3.04", "1.2.3.256", "[2024-02-01,2024-02-01)", "[2024-03-01,2024-02-01)", "[,)", "(,)"],
  timestamptz: ["2023-02-29 00:00:00Z", "2024-02-29T23:59:59.5-15:59", "1000-01-01 00:00:00+05:30"],
};

/** What a load would go on with, if it takes the text for usual. */
function taken(text: string, type: PgType, isCsv: boolean): string | undefined {
  if (!isCsv && /[\t\r\n\\]/.test(text)) return undefined;
  const field = isCsv ? `"${text.replaceAll('"', '""')}"` : text;
  const line = isCsv ? `a,${field},b\n` : `a\t${field}\tb\n`;
  const shapes = [undefined, shapeOf(type, fastInput(duck`c0`, type, {}) !== undefined), undefined];
  const { usual, bytes } = checkPlain(
    { bytes: Buffer.from(line), firstLine: 1, newline: "LF" },
    isCsv ? CSV : TEXT,
    shapes,
  )!;
  const written = bytes.toString().slice(2, -3);
  if (!usual.has(1)) return void expect(written).toBe(field);
  return isCsv ? written.slice(1, -1).replaceAll('""', '"') : written;
}

it.each(SHAPED)("a text with the shape of $sqlName is stored as PostgreSQL stores it", async (type) => {
  const canonical = (await sample(engines, type, 2 * ROWS, "shape")).filter((text) => text !== null);
  const sound = [...canonical, ...fc.sample(valuesOf(type), { seed: SEED, numRuns: 2 * ROWS })];
  const edits = fc.tuple(fc.constantFrom(...sound), fc.nat(), fc.nat(1), fc.constantFrom("", ...'0123 9-."\\,:{}[]e'));
  const edited = fc.sample(edits, { seed: SEED, numRuns: 25 * ROWS }).map(([text, place, cut, added]) => {
    const characters = [...text];
    return characters.toSpliced(place % (characters.length + 1), cut, added).join("");
  });
  const texts = [...sound, ...edited, ...(HARD[type.kind === "json" ? "jsonb" : type.kind] ?? [])];
  const pairs = texts
    .flatMap((text) => [true, false].map((isCsv) => [text, taken(text, type, isCsv)]))
    .filter((pair): pair is string[] => pair[1] !== undefined);
  expect(pairs.length).toBeGreaterThan(10);

  await engines.store([TYPES.text, TYPES.text], pairs);
  const value = fastInput(duck`c1`, type, {})?.value ?? duck`c1`;
  const printed = canonicalText({ sql: duck`value`, form: storedForm(type) });
  const stored = await engines.duckdb(
    `SELECT c0, ${printed.text} FROM (SELECT *, ${value.text} AS value FROM operands)`,
  );
  const expected = await engines.expected(`$1[1]::${type.sqlName}`, stored);
  expect(stored).toEqual(stored.map(([text], at) => [text, expected[at]]));
});

it("spells compact JSON with its keys in any order", () => {
  expect(taken(String.raw`{"bb":[1,2.50],"a":{"y":"\u00e9","x":true}}`, TYPES.jsonb, true)).toBe(
    '{"a": {"x": true, "y": "é"}, "bb": [1, 2.50]}',
  );
});
