/** An array is held as its canonical text, which keeps its dimensions and bounds, and is taken apart to be used. */
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { PgType } from "../../plan/type.ts";
import type { Value } from "../form.ts";
import { fromCanonicalText } from "../io/canonical-input.ts";
import { cases, choose, literal, mapList, refuse, share } from "../sql.ts";

export const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const ELEMENT = `${QUOTED}|[^,{}]+`;
/** The one built-in type whose elements are not separated by commas. */
export const BOX_OID = 603;

/** False where the elements are arrays themselves, as those of an array of a domain can be. */
export function hasPlainElements({ element }: PgType): boolean {
  return element !== undefined && element.kind !== "array" && element.oid !== BOX_OID;
}

const withoutBounds = (array: DuckSql): DuckSql => duck`substr(${array}, strpos(${array}, '{'))`;

/** A list of the elements as they are written, in storage order. */
export function tokensOf(array: DuckSql): DuckSql {
  return share([array], (x) =>
    choose(
      duck`contains(${x}, '"') OR prefix(${x}, '{{') OR prefix(${x}, '[') OR ${x} = '{}'`,
      duck`regexp_extract_all(${withoutBounds(x)}, ${literal(ELEMENT)})`,
      duck`string_split(substr(${x}, 2, length(${x}) - 2), ',')`,
    ),
  );
}

/** Whether one of the tokens is `word`, which has no character that an array or a pattern would quote. */
export function hasToken(array: DuckSql, word: string): DuckSql {
  return duck`regexp_matches(${array}, ${literal(`^(?s:[^"]|${QUOTED})*[{,]${word}[,}]`)})`;
}

export function unquote(token: DuckSql): DuckSql {
  return share([token], (x) =>
    choose(duck`prefix(${x}, '"')`, duck`regexp_replace((${x})[2:-2], '\\(.)', '\1', 'g')`, duck`nullif(${x}, 'NULL')`),
  );
}

export function quote(text: DuckSql): DuckSql {
  return share([text], (x) =>
    cases(
      [
        [duck`${x} IS NULL`, duck`'NULL'`],
        [
          duck`regexp_matches(${x}, '^$|^(?i:null)$|[{},"\\ \t-\r]')`,
          duck`'"' || replace(replace(${x}, '\', '\\'), '"', '\"') || '"'`,
        ],
      ],
      x,
    ),
  );
}

export const textsOf = (array: DuckSql): DuckSql => mapList(tokensOf(array), unquote);

export function elementOf(token: DuckSql, { element }: PgType): Value {
  return fromCanonicalText(unquote(token), element!);
}

export function joinList(list: DuckSql, separator: string): DuckSql {
  return share([list], (x) =>
    choose(duck`len(${x}) = 0`, duck`''`, duck`list_aggregate(${x}, 'string_agg', ${literal(separator)})`),
  );
}

export const arrayFromTokens = (list: DuckSql): DuckSql => duck`('{' || ${joinList(list, ",")} || '}')`;
export const arrayFromTexts = (list: DuckSql): DuckSql => arrayFromTokens(mapList(list, quote));

/** The rest take an array that is a name. An empty array has no dimensions. */
export function dimensionsOf(array: DuckSql): DuckSql {
  return duck`nullif(strlen(regexp_extract(${array}, '\{+')) * (${array} <> '{}')::INTEGER, 0)`;
}

/** Counts the commas at one level of the first subarray there. */
export function lengthOf(array: DuckSql, dimension: DuckSql): DuckSql {
  return share([duck`${dimensionsOf(array)} - ${dimension}`], (below) => {
    const skeleton = duck`regexp_replace(${array}, ${literal(QUOTED)}, 'x', 'g')`;
    const first = duck`split_part(${skeleton}, repeat('}', ${below} + 1), 1)`;
    return choose(
      duck`${dimension} >= 1 AND ${below} >= 0`,
      duck`len(string_split(${first}, repeat('}', ${below}) || ','))::INTEGER`,
    );
  });
}

export function lowerBoundOf(array: DuckSql, dimension: DuckSql): DuckSql {
  const stated = duck`regexp_extract_all(split_part(${array}, '=', 1), '\[(-?\d+)', 1)[${dimension}]::INTEGER`;
  return choose(duck`prefix(${array}, '[')`, stated, duck`1`);
}

/** The tokens of an array with one dimension that starts at 1. */
export function vectorTokens(array: DuckSql): DuckSql {
  const refusal = refuse("changing an array that has several dimensions or does not start at 1");
  return choose(duck`prefix(${array}, '[') OR prefix(${array}, '{{')`, refusal, tokensOf(array));
}

/** The elements of a constant with one dimension that starts at 1. */
export function parseVector(text: string): (string | null)[] | undefined {
  if (/^(\[|\{\{)/.test(text)) return undefined;
  return (text.match(new RegExp(ELEMENT, "gs")) ?? []).map((token) =>
    token.startsWith('"') ? token.slice(1, -1).replace(/\\(.)/gs, "$1") : token === "NULL" ? null : token,
  );
}
