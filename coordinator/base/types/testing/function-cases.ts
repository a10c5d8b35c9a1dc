// How each entry of the function table is called in tests. Most need nothing but their signature.
import { TYPES, type PgType } from "../../plan/type.ts";
import { parseSignature } from "../functions/definition.ts";
import type { Operand } from "./check-expression.ts";
import { arrayOf, char, numeric, typesOfKind, varchar } from "./sample-types.ts";

/** An operand's values, by position: as a column where the function allows it, and each as a constant. */
type Samples = Readonly<Record<number, readonly string[]>>;

const words = (text: string) => text.split(" ");
const typmods = (types: PgType[]) => types.map(({ typmod }) => String(typmod));

const UNITS = words(
  "year isoyear decade century millennium quarter month week day dow isodow doy hour minute second milliseconds microseconds epoch timezone",
);
const ZONES = words("UTC America/New_York Asia/Kolkata Australia/Lord_Howe UTC+3 Etc/GMT-14 PST");
const COUNTS = words("-3 -1 0 1 2 5 30");
const LIKE_PATTERNS = [
  "a%",
  "%b",
  "%a%",
  "a_",
  "%",
  "",
  "_%_",
  "a %",
  "a_%",
  "%\\%",
  "%\\_%",
  "\\a%",
  "%É%",
  "ab",
  "%\\\\%",
];

const REGEXES = [
  ...words(
    String.raw`a ^a b$ a.b [aA]+ \d+ (a)(b*) a|ab \w+ [^a-c\s] (a|b)\1 ^(?:a.*)$ (.*)a(.*) a*? \W{2} [[:alpha:]], (a)?b`,
  ),
  "",
];
const DATE_FORMATS = [
  "YYYY-MM-DD HH24:MI:SS.MS",
  "FMMonth FMDD, YY Month|DAY|dy MON",
  'IYYY-"W"IW-ID Q WW W DDD D',
  "hh12:mi pm HH AM US FMYYYY FMMS FMHH24",
  "yyyymmdd",
  "DDth SSSS",
];
const DATE_TEXTS = [
  ...words("2024-02-29 2023-02-29 2024-2-3 2024-13-01 1999-12-31 20240105 2024015 2024.07 0000-01-01 24-01-05"),
  ...[
    "10/03/2024 02:30:00",
    "3/11/2024 1:30:5",
    "31/12/2024 24:00:00",
    "Jan 05, 2024",
    "sEP 5, 1999",
    "Xyz 05, 2024",
    "",
  ],
];
const SOUGHT_JSON = [
  "{}",
  "[]",
  "1.5",
  '"1"',
  "[0]",
  "[null, true]",
  "[[]]",
  '{"a": {}}',
  '{"a": 1}',
  '{"b": []}',
  "[{}]",
  '{"a": {"b": true}, "é": "1"}',
  '{"a": [1.5, "1"]}',
  '[{"a": null}, {"": 1}]',
  '{"a": "é\\u001f"}',
];
/** As PostgreSQL prints them. */
const JSON_PATHS = [
  ...words('$ $."a" $."a"."b" $[*] $[0] $[1]."a" $.* $."a"[*]."b" $."é"[0][0] $."$.a" $."\\"" $.**'),
  "$?(@ > 0)",
  '$."a"?(@ == 1.5 || @ == "1")',
  '$[*]?(@."a" != null && @."b" <= true)."a"',
  '$.*?(@[*] < "b")',
  '$."a"."b"?(@ != true)',
  '$."a"?(@."b" >= 0 || @ == null)',
];
const JSON_CONDITIONS = [
  "($ >= 1)",
  '($."a" == true)',
  '($[*] != "1" || $.* == null && $."b" < -1.5)',
  "($.* <= null)",
];

const NETWORKS = words("10.16.0.0/12 10.17.2.3/11 10.0.0.1 10.0.0.8/29 10.0.0.0/8 0.0.0.0/0 128.0.0.0/1 ::/0");

const SAMPLES: readonly (readonly [RegExp, Samples])[] = [
  [/^(extract|date_part)\(/, { 0: UNITS }],
  [/^date_trunc\(/, { 0: UNITS, 2: ZONES }],
  [/^timezone\(/, { 0: ZONES }],
  [/^time(stamp)?(tz)?\(\w+,int4/, { 1: words("0 2 5 6") }],
  [
    /^numeric\(numeric,int4/,
    {
      1: typmods([
        numeric(15, 2),
        numeric(5, 0),
        numeric(3, 3),
        numeric(2, 4),
        numeric(4, -1),
        numeric(38, 20),
        numeric(50, 2),
      ]),
    },
  ],
  [/^varchar\(/, { 1: typmods([varchar(2), varchar(5)]), 2: ["t", "f", "f"] }],
  [/^bpchar\(/, { 1: typmods([char(2), char(7)]), 2: ["t", "f", "f"] }],
  [/^(round|trunc)\(numeric,int4/, { 1: words("-50 -2 -1 0 1 2 6 40") }],
  [/^([lr]pad|repeat)\(/, { 1: COUNTS }],
  [/[^_]like\(/, { 1: LIKE_PATTERNS }],
  [/^make_date\(/, { 0: words("2024 2023 0 -44 1 5874898 -4714"), 1: words("0 1 2 12 13"), 2: words("0 1 29 31") }],
  [/^date_bin\(/, { 0: ["00:15:00", "1 day", "7 days 00:00:00.5", "1 mon", "-01:00:00", "00:00:00"] }],
  [/regex.*\(|^substring\(text,text/, { 1: REGEXES }],
  [
    /^to_char\((int|numeric)/,
    { 1: words("999 FM999 0000 9,999.99 FM9,990.00 FM999.99 $99,999,999.09 FM0.0% 90,0.9 fm$9.009 9G999") },
  ],
  [
    /^to_date|^to_timestamp\(text/,
    { 0: DATE_TEXTS, 1: ["YYYY-MM-DD", "yyyymmdd", "DD/MM/YYYY HH24:MI:SS", "Mon DD, YYYY", "YYYY.MM", "YY-DDD"] },
  ],
  [/^network_sub/, { 1: NETWORKS }],
  [/^network_sup/, { 0: NETWORKS }],
  [/^convert_to/, { 1: words("UTF8 LATIN1") }],
  [/^(numeric_)?pow(er)?\(numeric/, { 1: words("1 2 3 2.0 4 0 -1 0.5") }],
  [/^width_bucket\(numeric/, { 1: words("0 -100.5 1 7"), 2: words("900 3.25 1 7"), 3: COUNTS }],
  [/^to_char\(/, { 1: DATE_FORMATS }],
  [/^format\(/, { 0: ["%s and %L, 100%%", "%L", "%I"] }],
  [/^encode\(/, { 1: words("hex base64 escape") }],
  [/^jsonb_exists_a/, { 1: words("{a} {a,b,NULL} {1,é} {}") }],
  [
    /^(bool|int\d|float\d|numeric)\(jsonb/,
    { 0: words('null true false 0 -2 2.50 -0.5 40000 3000000000 1e45 "1" [] {}') },
  ],
  [/^jsonb?_object_field|^jsonb_exists/, { 1: ["a", "", "$.a", "é", '"', "1"] }],
  [/^jsonb?_extract_path\w*\(\w+,array/, { 1: words("{} {a} {0} {-1,a} {1,1} {a,b}") }],
  [/^jsonb?_extract_path/, { 1: words("a 0 1 -1"), 2: words("b 0") }],
  [/^jsonb_path_match/, { 1: JSON_CONDITIONS }],
  [/^jsonb_path_/, { 1: JSON_PATHS }],
  [/^jsonb?_array_element\w*\(\w+,int4/, { 1: words("0 1 -1 -2 3") }],
  [/^jsonb?_build_object/, { 0: ["key", 'é"\n'] }],
  [/^jsonb_contains/, { 1: SOUGHT_JSON }],
  [/^jsonb_contained/, { 0: SOUGHT_JSON }],
  [/^array_to_string/, { 1: [",", ""] }],
  [/^array_(length|lower|upper)/, { 1: words("0 1 1 2 3") }],
  [/^generate_series\(int/, { 0: COUNTS, 1: COUNTS, 2: COUNTS }],
  [
    /^generate_series/,
    {
      0: ["2024-01-31 00:00:00"],
      1: ["2024-05-01 00:00:00", "2023-11-30 12:00:00"],
      2: ["1 mon", "-7 days", "100:00:00"],
    },
  ],
  [/^width_bucket\(/, { 3: COUNTS }],
];

export function samplesFor(signature: string): Samples {
  if (signature.startsWith("regexp_replace"))
    return { 1: REGEXES, 2: ["X", String.raw`[\1\&\\\x]`, ""], 3: ["g", "gi"] };
  const samples = SAMPLES.find(([pattern]) => pattern.test(signature))?.[1] ?? {};
  return samples[1] === REGEXES ? { ...samples, 2: ["i"] } : samples;
}

/** Lists of operands that cover every form of each parameter, and every sample as a constant. */
export function operandLists(signature: string): Operand[][] {
  const { name, parameters } = parseSignature(signature);
  const further = name.endsWith("_object") ? [] : name.includes("_path") ? ["text"] : ["any"];
  const kinds = parameters.flatMap((kind) => (kind === "..." ? further : [kind]));
  const samples = samplesFor(signature);
  const variants = kinds.map((kind) => {
    if (kind === "array" && name.startsWith("json")) return [arrayOf(TYPES.text)];
    if (kind === "any" && kinds.includes("array")) return typesOfKind("array").map(({ element }) => element!);
    return typesOfKind(kind).filter((type) => type.kind !== "array" || !name.endsWith("cat") || kind === "array");
  });
  const pick = <T>(items: readonly T[], turn: number) => items[turn % items.length];
  const inTurn = (count: number, operand: (turn: number, index: number) => Operand) =>
    Array.from({ length: count }, (_, turn) => kinds.map((_, index) => operand(turn, index)));
  const forms = Math.max(1, ...variants.map(({ length }) => length));
  const isPolymorphic = kinds.includes("array") || kinds.includes("any");
  const mixes = !isPolymorphic && variants.filter(({ length }) => length > 1).length > 1 ? 2 : 1;
  const typeAt = (turn: number, index: number) => pick(variants[index], turn + (turn >= forms ? index : 0));
  const constants = Math.max(0, ...Object.values(samples).map(({ length }) => length));
  if (/^\w+\(jsonb\)/.test(signature) && samples[0]) return [[{ type: TYPES.jsonb, values: samples[0] }]];
  // These take a constant format, and then a column of texts.
  if (/^to_date|^to_timestamp\(text/.test(signature)) {
    return samples[1].map((constant) => [
      { type: TYPES.text, values: samples[0] },
      { type: TYPES.text, constant },
    ]);
  }
  return [
    ...inTurn(forms * mixes, (turn, index) => ({ type: typeAt(turn, index), values: samples[index] })),
    ...inTurn(constants * Math.min(forms, 2), (turn, index) => ({
      type: pick(variants[index], Math.floor(turn / constants)),
      constant: samples[index] && pick(samples[index], turn),
    })),
  ];
}
