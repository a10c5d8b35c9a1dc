import { choose, literal } from "../sql.ts";
import { eraYear } from "./arithmetic.ts";

/** The text of one field of the timestamp `x`. `isPadded` is false after the prefix FM. */
type Field = (x: string, isPadded: boolean) => string;

const NAME_WIDTH = 9;

const number =
  (width: number, value: (x: string) => string): Field =>
  (x, isPadded) =>
    isPadded ? `printf('%0${width}d', ${value(x)})` : `(${value(x)})::VARCHAR`;

/** Ignores FM. */
const fraction =
  (digits: number): Field =>
  (x) =>
    number(digits, () => `microsecond(${x}) % 1000000 // ${10 ** (6 - digits)}`)(x, true);

const year = (x: string): string => `abs(${eraYear(`year(${x})`)})`;
const hour12 = number(2, (x) => `(hour(${x}) + 11) % 12 + 1`);

const NUMBERS: Readonly<Record<string, Field>> = {
  YYYY: number(4, year),
  YY: number(2, (x) => `${year(x)} % 100`),
  IYYY: number(4, (x) => `abs(${eraYear(`isoyear(${x})`)})`),
  Q: number(1, (x) => `quarter(${x})`),
  MM: number(2, (x) => `month(${x})`),
  IW: number(2, (x) => `week(${x})`),
  WW: number(2, (x) => `(dayofyear(${x}) - 1) // 7 + 1`),
  W: number(1, (x) => `(day(${x}) - 1) // 7 + 1`),
  DDD: number(3, (x) => `dayofyear(${x})`),
  DD: number(2, (x) => `day(${x})`),
  D: number(1, (x) => `dayofweek(${x}) + 1`),
  ID: number(1, (x) => `isodow(${x})`),
  HH24: number(2, (x) => `hour(${x})`),
  HH12: hour12,
  HH: hour12,
  MI: number(2, (x) => `minute(${x})`),
  SS: number(2, (x) => `second(${x})`),
  MS: fraction(3),
  US: fraction(6),
};

/** A name follows the case in which its pattern is written. */
function inThreeCases(pattern: string, field: Field): [string, Field][] {
  return [
    [pattern, field],
    [pattern.toUpperCase(), (x, isPadded) => `upper(${field(x, isPadded)})`],
    [pattern.toLowerCase(), (x, isPadded) => `lower(${field(x, isPadded)})`],
  ];
}

const fullName =
  (name: string): Field =>
  (x, isPadded) =>
    isPadded ? `rpad(${name}(${x}), ${NAME_WIDTH}, ' ')` : `${name}(${x})`;
const halfOfDay: Field = (x) => choose(`hour(${x}) < 12`, "'AM'", "'PM'");

const FIELDS: ReadonlyMap<string, Field> = new Map([
  ...Object.entries(NUMBERS).flatMap(([pattern, field]): [string, Field][] => [
    [pattern, field],
    [pattern.toLowerCase(), field],
  ]),
  ...inThreeCases("Month", fullName("monthname")),
  ...inThreeCases("Day", fullName("dayname")),
  ...inThreeCases("Mon", (x) => `left(monthname(${x}), 3)`),
  ...inThreeCases("Dy", (x) => `left(dayname(${x}), 3)`),
  ...inThreeCases("AM", halfOfDay),
  ...inThreeCases("PM", halfOfDay),
]);

/** Longer patterns of PostgreSQL's that begin like one of ours. */
const OTHER_PATTERNS = /^(SSSS|IDDD|Y,YYY|YYY(?!Y))/i;
const PATTERNS = [...FIELDS.keys()].sort((a, b) => b.length - a.length).join("|");
const TOKEN = new RegExp(String.raw`^(?:(FM|fm)?(${PATTERNS})|"([^"\\]*)"|([^A-Za-z"\\]))`, "u");

/** What `to_char` gives for the timestamp `x`, a name. Undefined for a format that has other patterns. */
export function formatTimestamp(x: string, format: string): string | undefined {
  const pieces: string[] = [];
  for (let rest = format; rest;) {
    const [token, fill, pattern, quoted, character] = TOKEN.exec(rest) ?? [];
    if (!token || OTHER_PATTERNS.test(rest.slice(fill?.length))) return undefined;
    pieces.push(pattern ? FIELDS.get(pattern)!(x, !fill) : literal(quoted ?? character));
    rest = rest.slice(token.length);
  }
  return pieces.length === 0 ? undefined : choose(`isfinite(${x})`, `concat(${pieces.join(", ")})`);
}
