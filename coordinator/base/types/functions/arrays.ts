import { comparisonKey, equalityKeys, segmentsCompare } from "../compare.ts";
import {
  arrayFromTexts,
  arrayFromTokens,
  dimensionsOf,
  elementOf,
  hasPlainElements,
  joinList,
  lengthOf,
  lowerBoundOf,
  quote,
  textsOf,
  tokensOf,
  vectorTokens,
} from "../containers/array.ts";
import type { Value } from "../form.ts";
import { canonicalText, printsCanonically } from "../io/output.ts";
import { cases, cast, choose, filterList, mapList, raise, share, shareValues } from "../sql.ts";
import { SQLSTATE } from "../../../../proto/errors.ts";
import { strict, strictly, type Functions, type Implementation } from "./definition.ts";

const tokenOf = (value: Value): string => quote(canonicalText(value));

/** `ARRAY[...]` of values that are not arrays. */
export function arrayOf(values: readonly Value[]): string {
  return values.length === 0 ? "'{}'::VARCHAR" : `('{' || concat_ws(',', ${values.map(tokenOf).join(", ")}) || '}')`;
}

const comparing =
  (implementation: Implementation): Implementation =>
  (args, context) =>
    args.every(({ form: { type } }) => segmentsCompare(type.element ?? type))
      ? implementation(args, context)
      : undefined;

/** Compares one of an array's tokens with a value. */
function tokenIs(operator: string, token: string, array: Value, value: Value): string {
  return `(${equalityKeys([elementOf(token, array.form.type), value]).join(` ${operator} `)})`;
}

const anyEqual: Implementation = (args) =>
  shareValues(args, (sought, array) =>
    share([mapList(tokensOf(array.sql), (token) => tokenIs("=", token, array, sought))], (results) =>
      cases([
        [`list_contains(${results}, true)`, "true"],
        [`list_count(${results}) = len(${results})`, "false"],
      ]),
    ),
  );

/** Keys that are equal across arrays whose elements have different typmods. */
function keysOf({ sql, form: { type } }: Value): string {
  const element = { ...type.element!, typmod: -1 };
  return mapList(tokensOf(sql), (token) => comparisonKey(elementOf(token, { ...type, element })));
}

/** A NULL element is contained in nothing. */
const contains = (outer: Value, inner: Value): string =>
  share([keysOf(outer), keysOf(inner)], (all, some) =>
    choose(`${all} IS NOT NULL`, `list_count(${some}) = len(${some}) AND list_has_all(${all}, ${some})`),
  );

const subscript: Implementation = ([array, index]) => {
  const token = strictly([array, index], (x, at) =>
    share([`${at}::BIGINT - ${lowerBoundOf(x, "1")} + 1`], (position) =>
      choose(`${position} >= 1 AND ${dimensionsOf(x)} = 1`, `${tokensOf(x)}[${position}]`),
    ),
  );
  return elementOf(token, array.form.type);
};

const position: Implementation = (args) =>
  shareValues(args, (array, sought) => {
    const hits = mapList(tokensOf(array.sql), (token) => tokenIs("IS NOT DISTINCT FROM", token, array, sought));
    return choose(
      `${dimensionsOf(array.sql)} > 1`,
      raise(SQLSTATE.featureNotSupported, "searching for elements in multidimensional arrays is not supported"),
      `list_position(${hits}, true) + ${lowerBoundOf(array.sql, "1")} - 1`,
    );
  });

const toString: Implementation = ([array, separator, forNull], { settings }) => {
  if (typeof separator.constant !== "string" || !printsCanonically(array.form.type, settings)) return undefined;
  const texts = share([forNull?.sql ?? "NULL"], (fallback) =>
    mapList(textsOf(array.sql), (text) => `coalesce(${text}, ${fallback})`),
  );
  return joinList(
    filterList(texts, (text) => `${text} IS NOT NULL`),
    separator.constant,
  );
};

/** A list of texts. Without a separator, each character is one. */
export function splitString([text, separator, forNull]: readonly Value[]): string {
  return share([text.sql, separator.sql, forNull?.sql ?? "NULL"], (x, by, absent) => {
    const pieces = cases(
      [
        [`${x} IS NULL`, "NULL"],
        [`${x} = ''`, "[]"],
        [`${by} = ''`, `[${x}]`],
      ],
      `string_split(${x}, coalesce(${by}, ''))`,
    );
    return forNull ? mapList(pieces, (piece) => `nullif(${piece}, ${absent})`) : pieces;
  });
}

const concatenated = (...lists: string[]): string => arrayFromTokens(`list_concat(${lists.join(", ")})`);

const FUNCTIONS: Functions = {
  "damson.any_equal(any,array)": comparing(anyEqual),
  "damson.array_element(array,int4)": subscript,
  "cardinality(array)": ([x]) => cast(`len(${tokensOf(x.sql)})`, "INTEGER"),
  "array_ndims(array)": strict((x) => cast(dimensionsOf(x), "INTEGER")),
  "array_length(array,int4)": strict(lengthOf),
  "array_lower(array,int4)": strict((x, dimension) =>
    choose(`${dimension} BETWEEN 1 AND ${dimensionsOf(x)}`, lowerBoundOf(x, dimension)),
  ),
  "array_upper(array,int4)": strict((x, dimension) => `${lengthOf(x, dimension)} - 1 + ${lowerBoundOf(x, dimension)}`),
  "array_position(array,any)": comparing(position),
  "arraycontains(array,array)": comparing(([a, b]) => contains(a, b)),
  "arraycontained(array,array)": comparing(([a, b]) => contains(b, a)),
  "arrayoverlap(array,array)": comparing(([a, b]) => `list_has_any(${keysOf(a)}, ${keysOf(b)})`),
  "array_append(array,any)": ([array, value]) => concatenated(share([array.sql], vectorTokens), `[${tokenOf(value)}]`),
  "array_prepend(any,array)": ([value, array]) => concatenated(`[${tokenOf(value)}]`, share([array.sql], vectorTokens)),
  "array_cat(array,array)": ([a, b]) =>
    share([a.sql, b.sql], (x, y) =>
      choose(`${x} IS NULL OR ${y} IS NULL`, `coalesce(${x}, ${y})`, concatenated(vectorTokens(x), vectorTokens(y))),
    ),
  "array_remove(array,any)": comparing((args) =>
    shareValues(args, (array, value) =>
      arrayFromTokens(filterList(vectorTokens(array.sql), (token) => tokenIs("IS DISTINCT FROM", token, array, value))),
    ),
  ),
  "array_to_string(array,text)": toString,
  "array_to_string(array,text,text)": toString,
  "string_to_array(text,text)": (args) => arrayFromTexts(splitString(args)),
  "string_to_array(text,text,text)": (args) => arrayFromTexts(splitString(args)),
};

export const ofPlainArrays =
  <Result>(implementation: (...parameters: Parameters<Implementation>) => Result) =>
  (...[args, context]: Parameters<Implementation>): Result | undefined =>
    args.every(({ form: { type } }) => type.kind !== "array" || hasPlainElements(type))
      ? implementation(args, context)
      : undefined;

export const ARRAY_FUNCTIONS: Functions = Object.fromEntries(
  Object.entries(FUNCTIONS).map(([signature, implementation]) => [signature, ofPlainArrays(implementation)]),
);
