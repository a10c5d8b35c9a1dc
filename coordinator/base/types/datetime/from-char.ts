import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { cases, literal, refuse, share } from "../sql.ts";

/** For each of PostgreSQL's patterns, DuckDB's, and the text that both read alike. */
const FIELDS: Readonly<Record<string, readonly [specifier: string, text: string]>> = {
  YYYY: ["%Y", String.raw`[12]\d{3}`],
  MON: ["%b", "[A-Za-z]{3}"],
  MM: ["%m", String.raw`\d\d`],
  DD: ["%d", String.raw`\d\d`],
  HH24: ["%H", String.raw`[01]\d|2[0-3]`],
  MI: ["%M", String.raw`[0-5]\d`],
  SS: ["%S", String.raw`[0-5]\d`],
};
const TOKEN = /YYYY|yyyy|MON|Mon|mon|MM|mm|DD|dd|HH24|hh24|MI|mi|SS|ss|[-/.:, ]|"T"/gy;

/** The timestamp that `to_timestamp` reads. Undefined for a format that has other patterns. */
export function parseTimestamp(text: DuckSql, format: string): DuckSql | undefined {
  const tokens = Array.from(format.matchAll(TOKEN), ([token]) => token.toUpperCase());
  const fields = tokens.filter((token) => token in FIELDS).map((token) => token.replace("MON", "MM"));
  const isPlain = tokens.join("").length === format.length && new Set(fields).size === fields.length;
  if (!isPlain || !fields.includes("YYYY") || !fields.includes("MM")) return undefined;
  const specifiers = tokens.map((token) => FIELDS[token]?.[0] ?? token.replaceAll('"', ""));
  const pattern = tokens.map((token, at) => {
    if (!(token in FIELDS)) return `[${specifiers[at]}]`;
    const isDelimited = !(tokens[at - 1] in FIELDS) && !(tokens[at + 1] in FIELDS);
    return `(${FIELDS[token][1]}${isDelimited && token !== "YYYY" && token !== "MON" ? String.raw`|\d` : ""})`;
  });
  return share([text], (x) => {
    const isUsual = duck`regexp_full_match(${x}, ${literal(pattern.join(""))})`;
    const parsed = cases([[isUsual, duck`try_strptime(${x}, ${literal(specifiers.join(""))})`]]);
    return duck`coalesce(${parsed}, ${cases([[duck`${x} IS NOT NULL`, refuse("this spelling of a date")]])})`;
  });
}
