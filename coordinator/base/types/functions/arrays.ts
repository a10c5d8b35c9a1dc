import { SPELLED_ONE_WAY } from "../../plan/type.ts";
import { comparisonKey, equalityKeys, segmentsCompare } from "../compare.ts";
import {
  arrayFromTexts,
  arrayFromTokens,
  dimensionsOf,
  elementOf,
  hasPlainElements,
  hasToken,
  joinList,
  lengthOf,
  lowerBoundOf,
  parseVector,
  quote,
  textsOf,
  tokensOf,
  vectorTokens,
} from "../containers/array.ts";
import type { Value } from "../form.ts";
import { canonicalText, printsCanonically } from "../io/output.ts";
import { cases, cast, choose, filterList, mapList, raise, share, shareValues } from "../sql.ts";
import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { strict, strictly, type Functions, type Implementation } from "./definition.ts";

/** Each is a search of its own, and more are slower than taking the array apart. */
const MOST_WORDS = 8;

const tokenOf = (value: Value): DuckSql => quote(canonicalText(value));

/** `ARRAY[...]` of values that are not arrays. */
export function arrayOf(values: readonly Value[]): DuckSql {
  return values.length === 0 ? duck`'{}'::VARCHAR` : duck`('{' || concat_ws(',', ${values.map(tokenOf)}) || '}')`;
}

const comparing =
  (implementation: Implementation): Implementation =>
  (args, context) =>
    args.every(({ form: { type } }) => segmentsCompare(type.element ?? type))
      ? implementation(args, context)
      : undefined;

/** Compares one of an array's tokens with a value. */
function tokenIs(
  operator: " = " | " IS DISTINCT FROM " | " IS NOT DISTINCT FROM ",
  token: DuckSql,
  array: Value,
  value: Value,
): DuckSql {
  return duck`(${duck.join(equalityKeys([elementOf(token, array.form.type), value]), operator)})`;
}

/** Whether a constant is an element just where the array has it as a token. */
function isWordOf({ form: { type } }: Value, text: string | null | undefined): text is string {
  const { kind } = type.element!;
  return SPELLED_ONE_WAY.includes(kind) && /^(?!null$)[\p{L}\d_-]+$/iu.test(text ?? "");
}

const anyEqual: Implementation = (args) => {
  const [{ constant, form }, { sql, form: arrayForm }] = args;
  if (form.type.kind === arrayForm.type.element!.kind && isWordOf(args[1], constant)) {
    return share([sql], (x) =>
      cases([
        [hasToken(x, constant), duck`true`],
        [duck`NOT contains(${x}, 'NULL') OR NOT ${hasToken(x, "NULL")}`, duck`false`],
      ]),
    );
  }
  return shareValues(args, (sought, array) =>
    share([mapList(tokensOf(array.sql), (token) => tokenIs(" = ", token, array, sought))], (results) =>
      cases([
        [duck`list_contains(${results}, true)`, duck`true`],
        [duck`list_count(${results}) = len(${results})`, duck`false`],
      ]),
    ),
  );
};

/** Keys that are equal across arrays whose elements have different typmods. */
function keysOf({ sql, form: { type } }: Value): DuckSql {
  const element = { ...type.element!, typmod: -1 };
  return mapList(tokensOf(sql), (token) => comparisonKey(elementOf(token, { ...type, element })));
}

/** A NULL element is contained in nothing. */
const contains = (outer: Value, inner: Value): DuckSql =>
  hasWords(outer, inner, " AND ") ??
  share([keysOf(outer), keysOf(inner)], (all, some) =>
    choose(duck`${all} IS NOT NULL`, duck`list_count(${some}) = len(${some}) AND list_has_all(${all}, ${some})`),
  );

const overlaps = (a: Value, b: Value): DuckSql =>
  hasWords(a, b, " OR ") ?? duck`list_has_any(${keysOf(a)}, ${keysOf(b)})`;

/** Undefined unless `sought` is a constant of a few words. */
function hasWords(array: Value, sought: Value, joiner: " AND " | " OR "): DuckSql | undefined {
  const words = sought.constant ? parseVector(sought.constant) : undefined;
  if (!words?.length || words.length > MOST_WORDS || !words.every((word) => isWordOf(array, word))) return undefined;
  return share(
    [array.sql],
    (x) =>
      duck`(${duck.join(
        words.map((word) => hasToken(x, word)),
        joiner,
      )})`,
  );
}

const subscript: Implementation = ([array, index]) => {
  const token = strictly([array, index], (x, at) =>
    share([duck`${at}::BIGINT - ${lowerBoundOf(x, duck`1`)} + 1`], (position) =>
      choose(duck`${position} >= 1 AND ${dimensionsOf(x)} = 1`, duck`${tokensOf(x)}[${position}]`),
    ),
  );
  return elementOf(token, array.form.type);
};

const position: Implementation = (args) =>
  shareValues(args, (array, sought) => {
    const hits = mapList(tokensOf(array.sql), (token) => tokenIs(" IS NOT DISTINCT FROM ", token, array, sought));
    return choose(
      duck`${dimensionsOf(array.sql)} > 1`,
      raise(SQLSTATE.featureNotSupported, "searching for elements in multidimensional arrays is not supported"),
      duck`list_position(${hits}, true) + ${lowerBoundOf(array.sql, duck`1`)} - 1`,
    );
  });

const toString: Implementation = ([array, separator, forNull], { settings }) => {
  if (typeof separator.constant !== "string" || !printsCanonically(array.form.type, settings)) return undefined;
  const texts = share([forNull?.sql ?? duck`NULL`], (fallback) =>
    mapList(textsOf(array.sql), (text) => duck`coalesce(${text}, ${fallback})`),
  );
  return joinList(
    filterList(texts, (text) => duck`${text} IS NOT NULL`),
    separator.constant,
  );
};

/** A list of texts. Without a separator, each character is one. */
export function splitString([text, separator, forNull]: readonly Value[]): DuckSql {
  return share([text.sql, separator.sql, forNull?.sql ?? duck`NULL`], (x, by, absent) => {
    const pieces = cases(
      [
        [duck`${x} IS NULL`, duck`NULL`],
        [duck`${x} = ''`, duck`[]`],
        [duck`${by} = ''`, duck`[${x}]`],
      ],
      duck`string_split(${x}, coalesce(${by}, ''))`,
    );
    return forNull ? mapList(pieces, (piece) => duck`nullif(${piece}, ${absent})`) : pieces;
  });
}

const concatenated = (...lists: DuckSql[]): DuckSql => arrayFromTokens(duck`list_concat(${lists})`);

const FUNCTIONS: Functions = {
  "damson.any_equal(any,array)": comparing(anyEqual),
  "damson.array_element(array,int4)": subscript,
  "cardinality(array)": ([x]) => cast(duck`len(${tokensOf(x.sql)})`, "INTEGER"),
  "array_ndims(array)": strict((x) => cast(dimensionsOf(x), "INTEGER")),
  "array_length(array,int4)": strict(lengthOf),
  "array_lower(array,int4)": strict((x, dimension) =>
    choose(duck`${dimension} BETWEEN 1 AND ${dimensionsOf(x)}`, lowerBoundOf(x, dimension)),
  ),
  "array_upper(array,int4)": strict(
    (x, dimension) => duck`${lengthOf(x, dimension)} - 1 + ${lowerBoundOf(x, dimension)}`,
  ),
  "array_position(array,any)": comparing(position),
  "arraycontains(array,array)": comparing(([a, b]) => contains(a, b)),
  "arraycontained(array,array)": comparing(([a, b]) => contains(b, a)),
  "arrayoverlap(array,array)": comparing(([a, b]) => overlaps(a, b)),
  "array_append(array,any)": ([array, value]) =>
    concatenated(share([array.sql], vectorTokens), duck`[${tokenOf(value)}]`),
  "array_prepend(any,array)": ([value, array]) =>
    concatenated(duck`[${tokenOf(value)}]`, share([array.sql], vectorTokens)),
  "array_cat(array,array)": ([a, b]) =>
    share([a.sql, b.sql], (x, y) =>
      choose(
        duck`${x} IS NULL OR ${y} IS NULL`,
        duck`coalesce(${x}, ${y})`,
        concatenated(vectorTokens(x), vectorTokens(y)),
      ),
    ),
  "array_remove(array,any)": comparing((args) =>
    shareValues(args, (array, value) =>
      arrayFromTokens(
        filterList(vectorTokens(array.sql), (token) => tokenIs(" IS DISTINCT FROM ", token, array, value)),
      ),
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
