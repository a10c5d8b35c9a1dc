import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql, type EngineType } from "../../../../proto/sql.ts";
import { elementOf, tokensOf } from "../containers/array.ts";
import { asText, documentOf, elementsOf, isArray, isObject, keysOf } from "../containers/json-parts.ts";
import { queryPath } from "./json-path.ts";
import { parseInterval } from "../datetime/interval.ts";
import { sessionZone } from "../datetime/zone.ts";
import type { Value } from "../form.ts";
import { cases, cast, choose, mapList, raise, refuse, share } from "../sql.ts";
import { ofPlainArrays, splitString } from "./arrays.ts";
import { forEach, indexOf, strictly, type CallContext, type Table } from "./definition.ts";
import { invalidJson } from "./json.ts";
import { everyMatch, splitByRegex } from "./regexes.ts";

/** A DuckDB list, and how each of its elements becomes a value. A list alone holds the plain form. */
export type Rows = Readonly<{ list: DuckSql; element(sql: DuckSql): Value | DuckSql }> | DuckSql;
export type SetImplementation = (args: readonly Value[], context: CallContext) => Rows | undefined;

function integerSeries(engine: EngineType): SetImplementation {
  return (args) => ({
    list: strictly(args, (from, to, step = duck`1`) =>
      choose(
        duck`${step} = 0`,
        raise(SQLSTATE.invalidParameterValue, "step size cannot equal zero"),
        duck`generate_series(${from}::BIGINT, ${to}::BIGINT, ${step}::BIGINT)`,
      ),
    ),
    element: (sql) => cast(sql, engine),
  });
}

/** DuckDB takes only a step whose parts agree in sign, and here knows no time zone. */
const timestampSeries: SetImplementation = (args, { type, settings }) => {
  const step = args[2].constant ? parseInterval(args[2].constant) : undefined;
  const signs = new Set(Object.values(step ?? {}).map((part) => Math.sign(Number(part))));
  if (!step || signs.has(1) === signs.has(-1)) return undefined;
  const movesCalendar = step.months !== 0 || step.days !== 0;
  if (type.kind === "timestamptz" && movesCalendar && sessionZone(settings) !== 0) return undefined;
  return strictly(args, (from, to, by) =>
    choose(
      duck`isinf(${from}) OR isinf(${to})`,
      refuse("generate_series with an infinite bound"),
      duck`generate_series(${from}, ${to}, ${by})`,
    ),
  );
};

function membersIf(json: Value, isRight: typeof isArray, membersOf: typeof elementsOf, message: string): DuckSql {
  return share([documentOf(json)], (x) =>
    cases([
      [isRight(x), membersOf(x, json.form.type.kind)],
      [duck`${x} IS NOT NULL`, invalidJson(message)],
    ]),
  );
}

const arrayElements = (json: Value): DuckSql =>
  membersIf(json, isArray, elementsOf, "cannot extract elements from a non-array");

/** Every set-returning function that segments compute. */
export const SET_FUNCTIONS: Table<SetImplementation> = {
  "generate_series(int4,int4)": integerSeries("INTEGER"),
  "generate_series(int4,int4,int4)": integerSeries("INTEGER"),
  "generate_series(int8,int8)": integerSeries("BIGINT"),
  "generate_series(int8,int8,int8)": integerSeries("BIGINT"),
  "generate_series(timestamp,timestamp,interval)": timestampSeries,
  "generate_series(timestamptz,timestamptz,interval)": timestampSeries,
  "unnest(array)": ofPlainArrays(([array]) => ({
    list: tokensOf(array.sql),
    element: (token: DuckSql) => elementOf(token, array.form.type),
  })),
  "jsonb_path_query(jsonb,jsonpath)": ([jsonb, path]) => queryPath(jsonb, path),
  "string_to_table(text,text)": splitString,
  "regexp_split_to_table(text,text)": everyMatch(splitByRegex) as SetImplementation,
  ...forEach<string, SetImplementation>(["json", "jsonb"], (kind) => ({
    [`${kind}_array_elements(${kind})`]: ([json]) => arrayElements(json),
    [`${kind}_array_elements_text(${kind})`]: ([json]) => mapList(arrayElements(json), asText),
    [`${kind}_object_keys(${kind})`]: ([json]) =>
      membersIf(json, isObject, keysOf, `cannot call ${kind}_object_keys on a non-object`),
  })),
};

export const findSetFunction = indexOf(SET_FUNCTIONS);
