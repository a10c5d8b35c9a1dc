import type { Shape } from "../../../engine/foreign/text/shapes.ts";
import { ARRAY_ELEMENT_PATTERN } from "../../../proto/array-element.ts";
import type { PgType } from "../../base/plan/type.ts";
import { numericTypmod, TYPMOD_OFFSET } from "../../base/types/form.ts";
import { BOOLEANS, CANONICAL_NUMERIC, clockPattern, OFFSET } from "../../base/types/io/fast-input.ts";

const NUMBER_DIGITS: Readonly<Record<string, readonly [whole: number, fraction: number]>> = {
  int2: [4, 0],
  int4: [9, 0],
  int8: [18, 0],
  float4: [18, 18],
  float8: [40, 40],
};

const MONTH_DAY = String.raw`(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31`;
const LEAP_YEAR = String.raw`[12]\d(?:0[48]|[2468][048]|[13579][26])|2000`;
const DATE = String.raw`(?:[12]\d{3}-(?:${MONTH_DAY})|(?:${LEAP_YEAR})-02-29)`;
const TIMESTAMP = String.raw`${DATE} (?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{0,5}[1-9])?`;
const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
const OCTET = String.raw`(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;

const matching = (pattern: string): Shape => ({ kind: "pattern", pattern });
const integer = (digits: number): string => String.raw`0|-?[1-9]\d{0,${digits - 1}}`;
/** With no NULL, whose meaning depends on a setting. */
const arrayOf = (element: string): Shape => matching(String.raw`\{(?:(?:${element})(?:,(?:${element}))*)?\}`);
/** Such bounds are in the order of their texts. */
const rangeOf = (bound: string, quote = ""): Shape => ({
  kind: "pattern",
  pattern: String.raw`(?:\[${quote}(${bound})${quote}|\(),(?:${quote}(${bound})${quote})?\)|empty`,
  ascends: true,
});

/** The usual canonical texts of built-in types that are stored as text, by oid. */
const CANONICAL = new Map<number, Shape>([
  [114, { kind: "json" }],
  [3802, { kind: "jsonb" }],
  [869, matching(String.raw`${OCTET}(?:\.${OCTET}){3}(?:/(?:3[01]|[12]?\d))?`)], // inet
  [829, matching("[0-9a-f]{2}(?::[0-9a-f]{2}){5}")], // macaddr
  [3912, rangeOf(DATE)],
  [3908, rangeOf(TIMESTAMP, '"')],
  [3910, rangeOf(String.raw`${TIMESTAMP}\+00`, '"')],
  [1000, arrayOf("t|f")],
  [1005, arrayOf(integer(4))],
  [1007, arrayOf(integer(9))],
  [1016, arrayOf(integer(18))],
  [1009, arrayOf(ARRAY_ELEMENT_PATTERN)],
  [1015, arrayOf(ARRAY_ELEMENT_PATTERN)], // varchar[]
  [1182, arrayOf(DATE)],
  [1231, arrayOf(CANONICAL_NUMERIC)],
  [2951, arrayOf(UUID)],
]);

/** For a type that has a `fastInput`: a part of what that accepts. For any other: canonical texts. */
export function shapeOf(type: PgType, isFast: boolean): Shape | undefined {
  const { kind, typmod, oid } = type;
  if (!isFast) return typmod < 0 ? CANONICAL.get(oid) : undefined;
  if (kind === "text" || kind === "varchar" || kind === "bpchar") {
    return { kind: "text", maxBytes: typmod < 0 ? Number.MAX_SAFE_INTEGER : typmod - TYPMOD_OFFSET };
  }
  if (kind === "bool") return matching(BOOLEANS.join("|"));
  if (kind === "uuid") return matching(UUID);
  if (kind === "date") return { kind: "date" };
  if (kind === "timestamp") return { kind: "timestamp", fraction: typmod < 0 ? 6 : typmod };
  if (kind === "timestamptz") return matching(`${DATE}[ T]${clockPattern(type)}${OFFSET}`);
  if (kind === "numeric") {
    if (typmod < 0) return matching(CANONICAL_NUMERIC);
    const { precision, scale } = numericTypmod(typmod);
    return { kind: "number", whole: precision - scale, fraction: scale };
  }
  const digits = NUMBER_DIGITS[kind];
  return digits && { kind: "number", whole: digits[0], fraction: digits[1] };
}
