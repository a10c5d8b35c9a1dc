/** An array is held as its canonical text, which keeps its dimensions and bounds, and is taken apart to be used. */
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

const withoutBounds = (array: string): string => `substr(${array}, strpos(${array}, '{'))`;

/** A list of the elements as they are written, in storage order. */
export function tokensOf(array: string): string {
  return `regexp_extract_all(${share([array], withoutBounds)}, ${literal(ELEMENT)})`;
}

export function unquote(token: string): string {
  return share([token], (x) =>
    choose(`prefix(${x}, '"')`, String.raw`regexp_replace((${x})[2:-2], '\\(.)', '\1', 'g')`, `nullif(${x}, 'NULL')`),
  );
}

export function quote(text: string): string {
  return share([text], (x) =>
    cases(
      [
        [`${x} IS NULL`, "'NULL'"],
        [
          String.raw`regexp_matches(${x}, '^$|^(?i:null)$|[{},"\\ \t-\r]')`,
          String.raw`'"' || replace(replace(${x}, '\', '\\'), '"', '\"') || '"'`,
        ],
      ],
      x,
    ),
  );
}

export const textsOf = (array: string): string => mapList(tokensOf(array), unquote);

export function elementOf(token: string, { element }: PgType): Value {
  return fromCanonicalText(unquote(token), element!);
}

export function joinList(list: string, separator: string): string {
  return share([list], (x) =>
    choose(`len(${x}) = 0`, "''", `list_aggregate(${x}, 'string_agg', ${literal(separator)})`),
  );
}

export const arrayFromTokens = (list: string): string => `('{' || ${joinList(list, ",")} || '}')`;
export const arrayFromTexts = (list: string): string => arrayFromTokens(mapList(list, quote));

/** The rest take an array that is a name. An empty array has no dimensions. */
export function dimensionsOf(array: string): string {
  return `nullif(strlen(regexp_extract(${array}, '\\{+')) * (${array} <> '{}')::INTEGER, 0)`;
}

/** Counts the commas at one level of the first subarray there. */
export function lengthOf(array: string, dimension: string): string {
  return share([`${dimensionsOf(array)} - ${dimension}`], (below) => {
    const skeleton = `regexp_replace(${array}, ${literal(QUOTED)}, 'x', 'g')`;
    const first = `split_part(${skeleton}, repeat('}', ${below} + 1), 1)`;
    return choose(
      `${dimension} >= 1 AND ${below} >= 0`,
      `len(string_split(${first}, repeat('}', ${below}) || ','))::INTEGER`,
    );
  });
}

export function lowerBoundOf(array: string, dimension: string): string {
  const stated = `regexp_extract_all(split_part(${array}, '=', 1), '\\[(-?\\d+)', 1)[${dimension}]::INTEGER`;
  return choose(`prefix(${array}, '[')`, stated, "1");
}

/** The tokens of an array with one dimension that starts at 1. */
export function vectorTokens(array: string): string {
  const refusal = refuse("changing an array that has several dimensions or does not start at 1");
  return choose(`prefix(${array}, '[') OR prefix(${array}, '{{')`, refusal, tokensOf(array));
}

/** The elements of a constant with one dimension that starts at 1. */
export function parseVector(text: string): (string | null)[] | undefined {
  if (/^(\[|\{\{)/.test(text)) return undefined;
  return (text.match(new RegExp(ELEMENT, "gs")) ?? []).map((token) =>
    token.startsWith('"') ? token.slice(1, -1).replace(/\\(.)/gs, "$1") : token === "NULL" ? null : token,
  );
}
