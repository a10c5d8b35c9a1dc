// Seeded values of each type, its extremes among them, as PostgreSQL accepts them on input.
import fc from "fast-check";
import type { PgType } from "../../plan/type.ts";
import { numericTypmod, TYPMOD_OFFSET } from "../form.ts";
import type { Engines, Text } from "./engines.ts";
import { RANGES, spell } from "./sample-types.ts";

/** Set these to try more values, or other ones. */
export const ROWS = Number(process.env.DAMSON_TEST_ROWS ?? 40);

const ADDRESSES =
  "10.0.0.1|10.0.0.11|10.15.255.255|10.16.0.0/12|10.17.2.3/11|10.31.0.9/13|10.32.0.0|110.16.0.1|192.168.0.0/16|0.0.0.0/0|::1|::ffff:10.16.0.1|2001:db8::/32";
export const SEED = Number(process.env.DAMSON_TEST_SEED ?? 1);

type Texts = fc.Arbitrary<string>;

const oneOf = (texts: string): Texts => fc.constantFrom(...texts.split("|"));
const digitString = (most: number): Texts =>
  fc.string({ unit: fc.constantFrom(..."001234559996780"), maxLength: most, size: "max" });
const pad = (value: number, length = 2) => String(value).padStart(length, "0");

function integers(bits: bigint): Texts {
  const most = 2n ** (bits - 1n) - 1n;
  const small = fc.bigInt(-6n, 12n);
  const extremes = fc.constantFrom(most, most - 1n, -most, -most - 1n, 0n, -1n);
  return fc.oneof(small, small, fc.bigInt(-999n, 999n), extremes, fc.bigInt(-most, most)).map(String);
}

const decimals = (whole: number, scale: number): Texts =>
  fc.tuple(oneOf("||-"), digitString(whole), digitString(scale)).map(([sign, a, b]) => `${sign}0${a}.${b}`);

function numerics({ typmod }: PgType): Texts {
  if (typmod < 0) {
    const extremes = oneOf("NaN|Infinity|-Infinity|0|0.000|1|-1|0.5|-2.5|1.50|1.5|10000|9999.9999|1e-30|1e45|1e-70");
    return fc.oneof(extremes, decimals(3, 3), decimals(9, 6), decimals(20, 20), decimals(45, 45));
  }
  const { precision, scale } = numericTypmod(typmod);
  const most = `${"9".repeat(precision)}e${-scale}`;
  const any = decimals(precision - scale - (scale < 0 ? 1 : 0), Math.max(scale, 0));
  return fc.oneof(oneOf(`${most}|-${most}|0|1|2.5|-0.5|3`), decimals(2, Math.max(scale, 0)), any);
}

function floats(extremes: string, any: fc.Arbitrary<number>): Texts {
  const common = "NaN|Infinity|-Infinity|0|-0|1|-1|0.5|2.5|-3.5|0.1|100|1e6|1234567.5|1e15|1e16|0.0001|1e-5|32767.5";
  return fc.oneof(oneOf(`${common}|${extremes}`), decimals(2, 2), decimals(8, 6), any.map(String));
}

const days = fc.oneof(
  oneOf("2024-02-29|2024-01-31|2023-12-31|2021-01-01|2000-01-01|1999-12-31|1970-01-01|2024-03-10|2024-11-03"),
  fc
    .tuple(fc.integer({ min: 1970, max: 2036 }), fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 28 }))
    .map(([year, month, day]) => `${year}-${pad(month)}-${pad(day)}`),
);
const clocks = fc.oneof(
  oneOf("00:00:00|23:59:59.999999|12:00:00|01:30:00|02:30:00|06:30:00|10:00:00.5|00:00:00.0005"),
  fc
    .tuple(fc.nat(23), fc.nat(59), fc.nat(59), digitString(6))
    .map(([h, m, s, f]) => `${pad(h)}:${pad(m)}:${pad(s)}.${f}0`),
);
const OLD_DAYS =
  "infinity|-infinity|4714-11-25 BC|0044-03-15 BC|0001-12-31 BC|0001-01-01|1582-10-10|1900-02-28|12345-06-07";
const dayTimes = fc.tuple(days, clocks).map((parts) => parts.join(" "));
const timestamps = fc.oneof(
  dayTimes,
  dayTimes,
  dayTimes,
  oneOf(`${OLD_DAYS}|294246-12-30 23:59:59.999999|0100-05-05 10:11:12.5 BC`),
);

const intervalPart = (most: number) => fc.oneof(fc.constant(0), fc.integer({ min: -most, max: most }));
const intervals = fc.oneof(
  oneOf("0|1 mon|30 days|1 day|24:00|-1 day|1 year|15 minutes|1 mon -1 day|-0.000001 sec|36 hours|1 day -1 sec"),
  oneOf("2147483647 months|-2147483648 days|9223372036854775807 microseconds|-178000000 years|2000 hours|1 sec"),
  ...[100_000, 1e11].map((micros) =>
    fc
      .tuple(intervalPart(30), intervalPart(45), intervalPart(micros))
      .map(([months, days, us]) => `${months} months ${days} days ${us} microseconds`),
  ),
);

const strings = (most: number): Texts =>
  fc.oneof(
    fc.string({ unit: fc.constantFrom(..."ab"), maxLength: 2 }),
    fc.string({ unit: fc.constantFrom(..."aabAB ,%_1"), maxLength: most }),
    fc.string({ unit: fc.constantFrom(..."abc xZ.,'\"\\{}\n\t9éÉßİ́日😀 "), maxLength: most }),
  );

const jsonTexts: Texts = fc.letrec<{ value: string }>((again) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    oneOf('null|true|false|0|-0|1|-2|1.50|1e3|123456789012345678901234567890.10|"1"|"\\u00e9\\u001f"|"a,]}\\""|"}, {"'),
    strings(4).map((text) => JSON.stringify(text)),
    fc.array(again("value"), { maxLength: 4 }).map((items) => `[${items.join(" ,")}]`),
    ...[0, 1].map(() =>
      fc
        .array(fc.tuple(oneOf('a|b|ab||$.a|é|\\u0061|1|\\"'), again("value")), { maxLength: 4 })
        .map((members) => `{ ${members.map(([key, value]) => `"${key}": ${value}`).join(",\n")}}`),
    ),
  ),
})).value;

function arrays(element: PgType): Texts {
  const item = fc.option(
    valuesOf(element).map((text) => `"${text.replace(/["\\]/g, "\\$&")}"`),
    { nil: "NULL" },
  );
  const list = fc.array(item, { maxLength: 4 }).map((items) => `{${items.join(",")}}`);
  const pair = fc.tuple(item, item).map((items) => `{${items.join(",")}}`);
  const unusual = fc.oneof(
    fc.tuple(pair, pair).map((rows) => `{${rows.join(",")}}`),
    pair.map((items) => `[0:1]=${items}`),
  );
  return fc.oneof({ arbitrary: list, weight: 8 }, { arbitrary: unusual, weight: 1 });
}

function rangesOf({ oid }: PgType): Texts | undefined {
  const [, ...bounds] = Object.values(RANGES).find(([own]) => own === oid) ?? [];
  if (bounds.length === 0) return undefined;
  const pairs = ["", ...bounds].flatMap((low, at) =>
    [...bounds.slice(Math.max(at - 1, 0)), ""].map((high) => `${low},${high}`),
  );
  return fc.tuple(oneOf("[|("), fc.constantFrom(...pairs), oneOf("]|)")).map((parts) => parts.join(""));
}

export function valuesOf(type: PgType): Texts {
  switch (type.kind) {
    case "bool":
      return oneOf("t|f");
    case "int2":
      return integers(16n);
    case "int4":
      return integers(32n);
    case "int8":
      return integers(64n);
    case "float4":
      return floats("3.4028235e38|1e-45|1e30|-1e-30", fc.float());
    case "float8":
      return floats("1.7976931348623157e308|5e-324|1e200|-1e-200|2147483647.5|9007199254740993", fc.double());
    case "numeric":
      return numerics(type);
    case "text":
    case "varchar":
    case "bpchar":
      return strings(type.typmod < 0 ? 8 : type.typmod - TYPMOD_OFFSET);
    case "bytea":
      return fc.uint8Array({ maxLength: 70, size: "small" }).map((bytes) => `\\x${Buffer.from(bytes).toString("hex")}`);
    case "uuid":
      return fc.oneof(fc.uuid(), oneOf("00000000-0000-0000-0000-000000000000|ffffffff-ffff-ffff-ffff-ffffffffffff"));
    case "json":
    case "jsonb":
      return jsonTexts;
    case "date":
      return fc.oneof(days, days, days, oneOf(`${OLD_DAYS}|5874897-12-31|4714-11-24 BC`));
    case "time":
      return fc.oneof(clocks, clocks, clocks, oneOf("24:00:00|00:00:00"));
    case "timestamp":
    case "timestamptz":
      return timestamps;
    case "interval":
      return intervals;
    case "enum":
      return fc.constantFrom(...type.labels!);
    case "array":
      return arrays(type.element!);
    case "opaque":
      return rangesOf(type) ?? oneOf(ADDRESSES);
  }
}

/** Canonical text, now and then NULL. `label` varies the values from one use to the next. */
export async function sample(
  engines: Engines,
  type: PgType,
  count: number,
  label: string,
  texts = valuesOf(type),
): Promise<Text[]> {
  const seed = [...label].reduce((hash, character) => (Math.imul(hash, 31) + character.charCodeAt(0)) | 0, SEED);
  const values = fc.sample(fc.option(texts, { freq: 15 }), { seed, numRuns: count, unbiased: true });
  const canonical = await engines.postgres(
    `SELECT printed(item::${spell(type)}) FROM unnest($1::text[]) WITH ORDINALITY AS items (item, at) ORDER BY at`,
    [values],
  );
  return canonical.map(([text]) => text);
}
