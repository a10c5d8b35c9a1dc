import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { arrayFromTexts } from "../containers/array.ts";
import { paddedText } from "../convert.ts";
import type { Value } from "../form.ts";
import { translateRegex, type EngineRegex } from "../regex/translate.ts";
import { cast, choose, literal, share } from "../sql.ts";
import { forEach, type Functions, type Implementation } from "./definition.ts";
import { ofDefaultCollation } from "./strings.ts";

/** DuckDB extracts no later group. */
const MOST_CAPTURES = 9;

/** Undefined unless the pattern and the flags are constants that RE2 can be made to read as PostgreSQL does. */
function regexOf(pattern: Value, flags: Value | string | undefined, allowed = /^i?$/): EngineRegex | undefined {
  const letters = typeof flags === "object" ? flags.constant : (flags ?? "");
  if (typeof pattern.constant !== "string" || typeof letters !== "string" || !allowed.test(letters)) return undefined;
  return translateRegex(pattern.constant, letters.includes("i"));
}

const matches = (text: DuckSql, { pattern }: EngineRegex): DuckSql =>
  duck`regexp_matches(${text}, ${literal(pattern)})`;

function matcher(ownFlags: string | undefined, prefix: DuckSql): Implementation {
  return ofDefaultCollation(([text, pattern, flags]) => {
    const regex = regexOf(pattern, ownFlags ?? flags);
    return regex && duck`(${prefix}${matches(paddedText(text), regex)})`;
  });
}

/** For functions that use the text of the first match, and give NULL without one. */
function firstMatch(build: (group: (index: number) => DuckSql, regex: EngineRegex) => DuckSql): Implementation {
  return ofDefaultCollation(([text, pattern, flags]) => {
    const regex = regexOf(pattern, flags);
    if (!regex?.findsSameText || regex.skipsCaptures || regex.captures > MOST_CAPTURES) return undefined;
    const group = (x: DuckSql) => (index: number) => duck`regexp_extract(${x}, ${literal(regex.pattern)}, ${index})`;
    return share([text.sql], (x) => choose(matches(x, regex), build(group(x), regex)));
  });
}

/** For functions that use every match. The engines step over an empty one differently, and `^` may match again. */
export function everyMatch(build: (text: DuckSql, pattern: DuckSql) => DuckSql): Implementation {
  return ofDefaultCollation(([text, pattern, flags]) => {
    const regex = regexOf(pattern, flags);
    const isSafe = regex?.findsSameText && !regex.matchesEmpty && !regex.pattern.includes("^");
    return isSafe ? build(text.sql, literal(regex.pattern)) : undefined;
  });
}

const replace = ofDefaultCollation(([text, pattern, replacement, flags]) => {
  const regex = regexOf(pattern, flags, /^(i?g?|gi)$/);
  const isGlobal = flags?.constant?.includes("g");
  if (!regex?.findsSameText || (isGlobal && regex.matchesEmpty) || typeof replacement.constant !== "string")
    return undefined;
  const rewrite = replacement.constant.replace(/\\(.?)/gs, (_, next: string) => {
    if (next === "&") return "\\0";
    if (/[1-9]/.test(next)) return Number(next) <= regex.captures ? `\\${next}` : "";
    return next === "\\" ? "\\\\" : `\\\\${next}`;
  });
  return duck`regexp_replace(${text.sql}, ${literal(regex.pattern)}, ${literal(rewrite)}${isGlobal ? ", 'g'" : ""})`;
});

export const splitByRegex = (text: DuckSql, pattern: DuckSql): DuckSql =>
  duck`regexp_split_to_array(${text}, ${pattern})`;

export const REGEX_FUNCTIONS: Functions = {
  ...forEach(["text", "bpchar"], (kind) => ({
    [`${kind}regexeq(${kind},text)`]: matcher("", duck``),
    [`${kind}regexne(${kind},text)`]: matcher("", duck`NOT `),
    [`${kind}icregexeq(${kind},text)`]: matcher("i", duck``),
    [`${kind}icregexne(${kind},text)`]: matcher("i", duck`NOT `),
  })),
  ...forEach(["", ",text"], (flags) => ({
    [`regexp_like(text,text${flags})`]: matcher(undefined, duck``),
    [`regexp_replace(text,text,text${flags})`]: replace,
    [`regexp_match(text,text${flags})`]: firstMatch((group, { captures }) => {
      const groups = captures === 0 ? [group(0)] : Array.from({ length: captures }, (_, index) => group(index + 1));
      return arrayFromTexts(duck`[${groups}]`);
    }),
    [`regexp_split_to_array(text,text${flags})`]: everyMatch((text, pattern) =>
      arrayFromTexts(splitByRegex(text, pattern)),
    ),
  })),
  "substring(text,text)": firstMatch((group, { captures }) => group(Math.min(captures, 1))),
  "regexp_substr(text,text)": firstMatch((group) => group(0)),
  "regexp_count(text,text)": everyMatch((text, pattern) =>
    cast(duck`len(regexp_extract_all(${text}, ${pattern}))`, "INTEGER"),
  ),
};
