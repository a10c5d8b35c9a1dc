import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { paddedText, trimmedText } from "../convert.ts";
import { TYPMOD_OFFSET, type Settings, type Value } from "../form.ts";
import { canOutputText, outputText } from "../io/output.ts";
import { call, cases, cast, choose, mapList, raise, refuse, share } from "../sql.ts";
import { direct, forEach, strict, strictly, type Functions, type Implementation } from "./definition.ts";
import { namedClass, setPattern } from "../regex/character-sets.ts";

/** PostgreSQL's limit on the size of a value. */
const MAX_BYTES = 2 ** 30 - 5;
const TOO_LONG = raise(SQLSTATE.programLimitExceeded, "requested length too large");
const NEGATIVE_LENGTH = raise(SQLSTATE.substringError, "negative substring length not allowed");

/** DuckDB makes 2,048 values in a step that cannot be interrupted. PostgreSQL makes the longer ones, singly. */
const LONG_VALUE_BYTES = 2 ** 16;
const LONG_VALUE = refuse("making a very long string");
/** A value may always grow by this factor, so that the memory for it is bounded by that of the input. */
const MODEST_GROWTH = 4;
/** A statement that may decline cannot stream, which is too dear for the usual small constant. */
const MOST_UNCHECKED_REPEATS = 256;
const isOutsized = (text: DuckSql, size: DuckSql): DuckSql =>
  duck`${size} > greatest(${LONG_VALUE_BYTES}, ${MODEST_GROWTH} * strlen(${text}))`;

const int4 = (sql: DuckSql): DuckSql => cast(sql, "INTEGER");
const isAtLeast = ({ constant }: Value, least: number): boolean => Boolean(constant) && Number(constant) >= least;
const isAtMost = ({ constant }: Value, most: number): boolean => Boolean(constant) && Number(constant) <= most;

/** Positions before the first character count, but hold nothing. */
function slice(text: DuckSql, start: DuckSql, length?: DuckSql): DuckSql {
  if (length === undefined) return duck`substr(${text}, greatest(${start}, 1))`;
  const kept = duck`greatest(${length}::BIGINT + least(${start}::BIGINT - 1, 0), 0)`;
  return choose(duck`${length} < 0`, NEGATIVE_LENGTH, duck`substr(${text}, greatest(${start}, 1), ${kept})`);
}

const substring: Implementation = (args) => {
  const isOrdinary = isAtLeast(args[1], 1) && (args.length === 2 || isAtLeast(args[2], 0));
  return isOrdinary ? duck`substr(${args.map(({ sql }) => sql)})` : strictly(args, slice);
};

function overlay(text: DuckSql, placing: DuckSql, start: DuckSql, length = duck`length(${placing})::INTEGER`): DuckSql {
  const replaced = duck`left(${text}, ${start} - 1) || ${placing} || ${slice(text, duck`(${start} + ${length})`)}`;
  return choose(duck`${start} <= 0`, NEGATIVE_LENGTH, replaced);
}

function pad(side: "lpad" | "rpad"): Implementation {
  return (args) =>
    strictly(args, (text, length, fill = duck`' '`) =>
      cases(
        [
          [duck`${length} <= 0`, duck`''`],
          [duck`${fill} = ''`, duck`left(${text}, ${length})`],
          [duck`${length} > ${MAX_BYTES >> 2}`, TOO_LONG],
          !isAtMost(args[1], LONG_VALUE_BYTES) && [isOutsized(text, length), LONG_VALUE],
        ],
        duck`${side}(${text}, ${length}, ${fill})`,
      ),
    );
}

const repeat: Implementation = (args) =>
  strictly(args, (text, count) => {
    const size = duck`strlen(${text}) * ${count}`;
    return cases(
      [
        [duck`${size} > ${MAX_BYTES}`, TOO_LONG],
        !isAtMost(args[1], MOST_UNCHECKED_REPEATS) && [isOutsized(text, size), LONG_VALUE],
      ],
      duck`repeat(${text}, ${count})`,
    );
  });

const splitPart = strict((text, separator, position) =>
  cases(
    [
      [duck`${position} = 0`, raise(SQLSTATE.invalidParameterValue, "field position must not be zero")],
      [duck`${separator} = ''`, choose(duck`${position} IN (1, -1)`, text, duck`''`)],
    ],
    duck`split_part(${text}, ${separator}, ${position})`,
  ),
);

/** An explicit cast cuts what is too long. An assignment may cut only blanks. */
function limitLength(kind: "varchar" | "bpchar"): Implementation {
  return ([value, typmod, explicit], { type }) => {
    if (!typmod.constant || !explicit.constant) return undefined;
    const length = Number(typmod.constant) - TYPMOD_OFFSET;
    if (length < 0) return value;
    const name = kind === "varchar" ? "character varying" : "character";
    const tooLong = raise(SQLSTATE.stringDataRightTruncation, `value too long for type ${name}(${length})`);
    const cut = (text: DuckSql): DuckSql =>
      explicit.constant === "t"
        ? duck`left(${text}, ${length})`
        : share([text], (x) =>
            cases([
              [duck`strlen(${x}) <= ${length}`, x],
              [duck`length(rtrim(${x}, ' ')) > ${length}`, tooLong],
              [duck`true`, duck`left(${x}, ${length})`],
            ]),
          );
    if (kind === "varchar") return cut(value.sql);
    const fits = value.form.kind === "trimmed" && value.form.length <= length;
    return { sql: fits ? value.sql : duck`rtrim(${cut(value.sql)}, ' ')`, form: { kind: "trimmed", type, length } };
  };
}

/** Undefined if the host must print one of them. */
export function printed(values: readonly Value[], settings: Settings): DuckSql[] | undefined {
  if (!values.every(({ form }) => canOutputText(form.type, settings))) return undefined;
  return values.map((value) => outputText(value, settings));
}

/** `||` uses the cast to text, which differs from the output for booleans and char(n). */
const concatenateAny: Implementation = (args, { settings }) => {
  const texts = printed(args, settings)?.map((text, index) => {
    const { kind } = args[index].form.type;
    if (kind === "bpchar") return duck`rtrim(${args[index].sql}, ' ')`;
    return kind === "bool" ? cast(args[index].sql, "VARCHAR") : text;
  });
  const isOpaque = args.some(({ form }) => form.type.kind === "opaque");
  return isOpaque ? undefined : texts && duck`(${duck.join(texts, " || ")})`;
};

/** DuckDB alone gives ß a capital. */
export const upper = (text: DuckSql): DuckSql =>
  share([text], (x) =>
    choose(
      duck`contains(${x}, 'ß')`,
      duck`list_aggregate(${mapList(duck`string_split(${x}, 'ß')`, (part) => duck`upper(${part})`)}, 'string_agg', 'ß')`,
      duck`upper(${x})`,
    ),
  );

/** For functions whose result depends on the collation's idea of a letter. */
export function ofDefaultCollation(implementation: Implementation): Implementation {
  return (args, context) =>
    args.some(({ form }) => form.type.collation !== undefined) ? undefined : implementation(args, context);
}

const initcap = (text: DuckSql): DuckSql => {
  const letters = setPattern(namedClass("alnum")!);
  const words = duck`regexp_extract_all(${text}, ${duck.literal(`(?s)${letters}+|.`)})`;
  const capitalized = mapList(words, (word) => duck`${upper(duck`left(${word}, 1)`)} || lower(substr(${word}, 2))`);
  return duck`coalesce(list_aggregate(${capitalized}, 'string_agg', ''), ${text})`;
};

const character = strict((code) =>
  cases(
    [
      [duck`${code} < 0`, raise(SQLSTATE.invalidParameterValue, "character number must be positive")],
      [duck`${code} = 0`, raise(SQLSTATE.programLimitExceeded, "null character not permitted")],
      [
        duck`${code} > 1114111 OR ${code} BETWEEN 55296 AND 57343`,
        raise(SQLSTATE.programLimitExceeded, "requested character not valid for encoding"),
      ],
    ],
    duck`chr(${code})`,
  ),
);

export const quotedLiteral = (text: DuckSql): DuckSql =>
  share([text], (x) => {
    const escaped = duck`replace(replace(${x}, '''', ''''''), '\', '\\')`;
    return duck`(${choose(duck`contains(${x}, '\')`, duck`'E'''`, duck`''''`)} || ${escaped} || '''')`;
  });

export const STRING_FUNCTIONS: Functions = {
  "text(bpchar)": ([x]) => trimmedText(x),
  "text(text)": direct((x) => x),
  "varchar(text,int4,bool)": limitLength("varchar"),
  "bpchar(bpchar,int4,bool)": limitLength("bpchar"),
  "textcat(text,text)": direct((a, b) => duck`(${a} || ${b})`),
  "textanycat(text,any)": concatenateAny,
  "anytextcat(any,text)": concatenateAny,
  "concat(any,...)": (args, { settings }) => {
    const texts = printed(args, settings);
    return texts && duck`concat(${texts})`;
  },
  "concat_ws(text,any,...)": (args, { settings }) => {
    const texts = printed(args, settings);
    return texts && duck`concat_ws(${texts})`;
  },
  ...forEach(["length", "char_length", "character_length"], (name) => ({
    [`${name}(text)`]: direct((x) => int4(duck`length(${x})`)),
    [`${name}(bpchar)`]: ([x]) => int4(duck`length(${trimmedText(x)})`),
  })),
  "octet_length(text)": direct((x) => int4(duck`strlen(${x})`)),
  "octet_length(bpchar)": ([x]) => int4(duck`strlen(${paddedText(x)})`),
  "bit_length(text)": direct((x) => int4(duck`strlen(${x}) * 8`)),
  ...forEach(["substr", "substring"], (name) => ({
    [`${name}(text,int4)`]: substring,
    [`${name}(text,int4,int4)`]: substring,
  })),
  "overlay(text,text,int4)": strict(overlay),
  "overlay(text,text,int4,int4)": strict(overlay),
  "left(text,int4)": direct((x, count) => duck`left(${x}, ${count})`),
  // PostgreSQL's negation of the smallest integer overflows, and keeps everything.
  "right(text,int4)": direct(
    (x, count) => duck`right(${x}, ${share([count], (n) => choose(duck`${n} = -2147483648`, duck`2147483647`, n))})`,
  ),
  "lower(text)": ofDefaultCollation(direct((x) => duck`lower(${x})`)),
  "upper(text)": ofDefaultCollation(direct(upper)),
  "initcap(text)": ofDefaultCollation(strict(initcap)),
  ...forEach(["ltrim", "rtrim", "btrim"], (name) => {
    const trim = direct((x, characters = duck`' '`) => call(name.replace("b", ""), x, characters));
    return { [`${name}(text)`]: trim, [`${name}(text,text)`]: trim };
  }),
  ...forEach(["lpad", "rpad"] as const, (side) => ({
    [`${side}(text,int4)`]: pad(side),
    [`${side}(text,int4,text)`]: pad(side),
  })),
  ...forEach(["strpos", "position"], (name) => ({
    [`${name}(text,text)`]: ofDefaultCollation(direct((x, sought) => int4(duck`strpos(${x}, ${sought})`))),
  })),
  "starts_with(text,text)": ofDefaultCollation(direct((x, start) => duck`starts_with(${x}, ${start})`)),
  "replace(text,text,text)": ofDefaultCollation(direct((x, from, to) => duck`replace(${x}, ${from}, ${to})`)),
  "translate(text,text,text)": direct((x, from, to) => duck`translate(${x}, ${from}, ${to})`),
  "split_part(text,text,int4)": ofDefaultCollation(splitPart),
  "repeat(text,int4)": repeat,
  // DuckDB's `reverse` keeps combining marks with their letters.
  "reverse(text)": direct((x) => duck`list_aggregate(string_split(${x}, '')[:-:-1], 'string_agg', '')`),
  "ascii(text)": direct((x) => duck`ascii(${x})`),
  "chr(int4)": character,
  "md5(text)": direct((x) => duck`md5(${x})`),
  "quote_literal(text)": direct(quotedLiteral),
  "quote_nullable(text)": direct((x) => duck`coalesce(${quotedLiteral(x)}, 'NULL')`),
};
