import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { choose, literal } from "../sql.ts";
import { eraYear } from "./arithmetic.ts";

/** The text of one field of the timestamp `x`. `isPadded` is false after the prefix FM. */
type Field = (x: DuckSql, isPadded: boolean) => DuckSql;

const NAME_WIDTH = 9;

const number =
  (width: number, value: (x: DuckSql) => DuckSql): Field =>
  (x, isPadded) =>
    isPadded ? duck`printf('%0${width}d', ${value(x)})` : duck`(${value(x)})::VARCHAR`;

/** Ignores FM. */
const fraction =
  (digits: number): Field =>
  (x) =>
    number(digits, () => duck`microsecond(${x}) % 1000000 // ${10 ** (6 - digits)}`)(x, true);

const year = (x: DuckSql): DuckSql => duck`abs(${eraYear(duck`year(${x})`)})`;
const hour12 = number(2, (x) => duck`(hour(${x}) + 11) % 12 + 1`);

const NUMBERS: Readonly<Record<string, Field>> = {
  YYYY: number(4, year),
  YY: number(2, (x) => duck`${year(x)} % 100`),
  IYYY: number(4, (x) => duck`abs(${eraYear(duck`isoyear(${x})`)})`),
  Q: number(1, (x) => duck`quarter(${x})`),
  MM: number(2, (x) => duck`month(${x})`),
  IW: number(2, (x) => duck`week(${x})`),
  WW: number(2, (x) => duck`(dayofyear(${x}) - 1) // 7 + 1`),
  W: number(1, (x) => duck`(day(${x}) - 1) // 7 + 1`),
  DDD: number(3, (x) => duck`dayofyear(${x})`),
  DD: number(2, (x) => duck`day(${x})`),
  D: number(1, (x) => duck`dayofweek(${x}) + 1`),
  ID: number(1, (x) => duck`isodow(${x})`),
  HH24: number(2, (x) => duck`hour(${x})`),
  HH12: hour12,
  HH: hour12,
  MI: number(2, (x) => duck`minute(${x})`),
  SS: number(2, (x) => duck`second(${x})`),
  MS: fraction(3),
  US: fraction(6),
};

/** A name follows the case in which its pattern is written. */
function inThreeCases(pattern: string, field: Field): [string, Field][] {
  return [
    [pattern, field],
    [pattern.toUpperCase(), (x, isPadded) => duck`upper(${field(x, isPadded)})`],
    [pattern.toLowerCase(), (x, isPadded) => duck`lower(${field(x, isPadded)})`],
  ];
}

const fullName =
  (name: "monthname" | "dayname"): Field =>
  (x, isPadded) =>
    isPadded ? duck`rpad(${name}(${x}), ${NAME_WIDTH}, ' ')` : duck`${name}(${x})`;
const halfOfDay: Field = (x) => choose(duck`hour(${x}) < 12`, duck`'AM'`, duck`'PM'`);

const FIELDS: ReadonlyMap<string, Field> = new Map([
  ...Object.entries(NUMBERS).flatMap(([pattern, field]): [string, Field][] => [
    [pattern, field],
    [pattern.toLowerCase(), field],
  ]),
  ...inThreeCases("Month", fullName("monthname")),
  ...inThreeCases("Day", fullName("dayname")),
  ...inThreeCases("Mon", (x) => duck`left(monthname(${x}), 3)`),
  ...inThreeCases("Dy", (x) => duck`left(dayname(${x}), 3)`),
  ...inThreeCases("AM", halfOfDay),
  ...inThreeCases("PM", halfOfDay),
]);

/** Longer patterns of PostgreSQL's that begin like one of ours. */
const OTHER_PATTERNS = /^(SSSS|IDDD|Y,YYY|YYY(?!Y))/i;
const PATTERNS = [...FIELDS.keys()].sort((a, b) => b.length - a.length).join("|");
const TOKEN = new RegExp(String.raw`^(?:(FM|fm)?(${PATTERNS})|"([^"\\]*)"|([^A-Za-z"\\]))`, "u");

/** What `to_char` gives for the timestamp `x`, a name. Undefined for a format that has other patterns. */
export function formatTimestamp(x: DuckSql, format: string): DuckSql | undefined {
  const pieces: DuckSql[] = [];
  for (let rest = format; rest;) {
    const [token, fill, pattern, quoted, character] = TOKEN.exec(rest) ?? [];
    if (!token || OTHER_PATTERNS.test(rest.slice(fill?.length))) return undefined;
    pieces.push(pattern ? FIELDS.get(pattern)!(x, !fill) : literal(quoted ?? character));
    rest = rest.slice(token.length);
  }
  return pieces.length === 0 ? undefined : choose(duck`isfinite(${x})`, duck`concat(${pieces})`);
}
