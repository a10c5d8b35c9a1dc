import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, isSql, type DuckSql } from "../../../../proto/sql.ts";
import { TYPES } from "../../plan/type.ts";
import { joinList, parseVector } from "../containers/array.ts";
import {
  asText,
  documentOf,
  elementAt,
  elementsOf,
  fieldOf,
  isArray,
  isNumber,
  isObject,
} from "../containers/json-parts.ts";
import { openingOf, partAt, roughPartAt } from "../containers/json-parts.ts";
import { matchPath, pathExists, queryPath } from "./json-path.ts";
import { containsConstant, holdsKeys } from "../containers/json-search.ts";
import { jsonbKey, toJson } from "../containers/json.ts";
import { isString, type Value } from "../form.ts";
import { constantValue } from "../io/canonical-input.ts";
import { numericFromText } from "../io/text-casts.ts";
import { numericToFloat, numericToInteger } from "../numeric/casts.ts";
import { digits } from "../numeric/forms.ts";
import { cases, cast, literal, raise, raiseComputed, share } from "../sql.ts";
import { forEach, strictly, type Functions, type Implementation } from "./definition.ts";
import { INTEGERS } from "./integers.ts";

type Kind = "json" | "jsonb";
type Part = Value | DuckSql | undefined;

/** Each key that `?|` or `?&` looks for adds a search to the SQL. */
const MOST_KEYS = 20;

export const invalidJson = (message: string): DuckSql => raise(SQLSTATE.invalidParameterValue, message);

const field = ([json, { sql, constant }]: readonly Value[]): Part =>
  typeof constant === "string" ? partAt(json, [{ key: constant }]) : fieldOf(json, sql);

function element([json, { sql, constant }]: readonly Value[]): Part {
  const { kind } = json.form.type;
  return constant
    ? partAt(json, [{ index: Number(constant) }])
    : elementAt(documentOf(json), sql, kind, kind === "jsonb");
}

/** Undefined for a step that is not constant, or that only C's `strtol` would take for a number. */
function extractPath([json, ...operands]: readonly Value[]): Part {
  const [{ form, constant }] = operands;
  const path = form.type.kind === "array" ? constant && parseVector(constant) : operands.map((step) => step.constant);
  if (!path || !path.every((key): key is string => typeof key === "string" && !/^(\s|\+|-?\d{10})/.test(key))) {
    return undefined;
  }
  return partAt(
    json,
    path.map((key) => ({ key, index: /^-?\d+$/.test(key) ? Number(key) : undefined })),
  );
}

const typeOf = (json: DuckSql): DuckSql =>
  duck`CASE left(${json}, 1) WHEN '{' THEN 'object' WHEN '[' THEN 'array' WHEN '"' THEN 'string' WHEN 'n' THEN 'null' WHEN 't' THEN 'boolean' WHEN 'f' THEN 'boolean' ELSE left('number', 6 * sign(strlen(${json}))) END`;

function holdsListedKeys(joiner: " AND " | " OR "): Implementation {
  return ([jsonb, { constant }]) => {
    const keys = constant ? parseVector(constant)?.filter((key) => key !== null) : undefined;
    if (!keys?.length || keys.length > MOST_KEYS) return undefined;
    const values = keys.map((key) => constantValue(key, TYPES.text));
    return holdsKeys(jsonb, (holds) => duck.join(values.map(holds), joiner));
  };
}

/** The text of a scalar of the right kind. JSON's null is SQL's. */
function scalarFor(jsonb: Value, typeName: string, isRight = isNumber): DuckSql {
  return share([jsonb.sql], (x) => {
    const kind = duck`replace(${typeOf(x)}, 'number', 'numeric')`;
    const message = duck`'cannot cast jsonb ' || ${kind} || ${literal(` to type ${typeName}`)}`;
    return cases([
      [isRight(x), x],
      [duck`${x} <> 'null'`, raiseComputed(SQLSTATE.invalidParameterValue, { message })],
    ]);
  });
}

const CASTS: Functions = {
  "bool(jsonb)": ([x]) => duck`(${scalarFor(x, "boolean", (json) => duck`${json} IN ('true', 'false')`)} = 'true')`,
  "numeric(jsonb)": ([x], { settings }) =>
    numericFromText(scalarFor(x, "numeric"), settings, (text) => digits(text, true)),
  "float4(jsonb)": ([x]) => numericToFloat(digits(scalarFor(x, "real"), true), "FLOAT"),
  "float8(jsonb)": ([x]) => numericToFloat(digits(scalarFor(x, "double precision"), true), "DOUBLE"),
  ...forEach(INTEGERS, ({ kind, engine, name }) => ({
    [`${kind}(jsonb)`]: ([x]) => numericToInteger(digits(scalarFor(x, name), true), engine, name),
  })),
};

function ofPathResults(result: (list: DuckSql) => DuckSql): Implementation {
  return ([jsonb, path]) => {
    const list = queryPath(jsonb, path);
    return list && result(list);
  };
}

const PATHS: Functions = {
  ...forEach(["", "_opr"], (suffix) => ({
    [`jsonb_path_exists${suffix}(jsonb,jsonpath)`]: ([jsonb, path]) => pathExists(jsonb, path),
    [`jsonb_path_match${suffix}(jsonb,jsonpath)`]: ([jsonb, path]) => matchPath(jsonb, path),
  })),
  "jsonb_path_query_first(jsonb,jsonpath)": ofPathResults((list) => duck`(${list})[1]`),
  "jsonb_path_query_array(jsonb,jsonpath)": ofPathResults((list) => duck`('[' || ${joinList(list, ", ")} || ']')`),
};

function buildArray(kind: Kind): Implementation {
  return (args, { settings }) => {
    const items = args.map((value) => toJson(value, kind, settings));
    if (!items.every(isSql)) return undefined;
    return duck`concat('[', ${duck.join(
      items.map((item) => duck`coalesce(${item}, 'null')`),
      ", ', ', ",
    )}, ']')`;
  };
}

/** jsonb keeps the last of equal keys, and sorts them by length, then by their bytes. */
function buildObject(kind: Kind): Implementation {
  return (args, { settings }) => {
    const pairs: [key: string, json: DuckSql][] = [];
    for (let index = 0; index < args.length; index += 2) {
      const [{ constant, form }, value] = args.slice(index);
      const json = value && toJson(value, kind, settings);
      if (typeof constant !== "string" || !isString(form.type) || !json) return undefined;
      pairs.push([constant, json]);
    }
    const byKey = ([a]: [string, DuckSql], [b]: [string, DuckSql]): number =>
      Buffer.byteLength(a) - Buffer.byteLength(b) || Buffer.compare(Buffer.from(a), Buffer.from(b));
    const members = (kind === "json" ? pairs : [...new Map(pairs)].sort(byKey)).map(
      ([key, json]) =>
        duck`${literal(JSON.stringify(key) + (kind === "json" ? " : " : ": "))}, coalesce(${json}, 'null')`,
    );
    return duck`concat('{', ${duck.join(members, ", ', ', ")}, '}')`;
  };
}

export const JSON_FUNCTIONS: Functions = {
  ...forEach(["json", "jsonb"] as const, (kind) => ({
    ...forEach(["", "_text"], (suffix) => {
      const result =
        (find: (args: readonly Value[]) => Part): Implementation =>
        (args) => {
          const part = find(args);
          return part && suffix ? asText(isSql(part) ? part : part.sql) : part;
        };
      return {
        [`${kind}_object_field${suffix}(${kind},text)`]: result(field),
        [`${kind}_array_element${suffix}(${kind},int4)`]: result(element),
        [`${kind}_extract_path${suffix}(${kind},array)`]: result(extractPath),
        [`${kind}_extract_path${suffix}(${kind},text,...)`]: result(extractPath),
      };
    }),
    [`${kind}_typeof(${kind})`]: ([json]) => share([kind === "json" ? documentOf(json) : openingOf(json)], typeOf),
    [`${kind}_array_length(${kind})`]: ([json]) =>
      share([kind === "json" ? documentOf(json) : roughPartAt(json, [])], (x) =>
        cases([
          [
            isArray(x),
            cast(kind === "json" ? duck`len(${elementsOf(x, kind)})` : duck`json_array_length(${x})`, "INTEGER"),
          ],
          [isObject(x), invalidJson("cannot get array length of a non-array")],
          [duck`${x} IS NOT NULL`, invalidJson("cannot get array length of a scalar")],
        ]),
      ),
    [`to_${kind}(any)`]: ([value], { settings }) => toJson(value, kind, settings),
    [`${kind}_build_array(any,...)`]: buildArray(kind),
    [`${kind}_build_object(text,any,...)`]: buildObject(kind),
  })),
  "jsonb_contains(jsonb,jsonb)": ([a, b]) => containsConstant(a, b),
  "jsonb_contained(jsonb,jsonb)": ([a, b]) => containsConstant(b, a),
  "jsonb_exists(jsonb,text)": ([jsonb, key]) =>
    strictly([key], (sql) => holdsKeys(jsonb, (holds) => holds({ ...key, sql }))),
  "jsonb_exists_any(jsonb,array)": holdsListedKeys(" OR "),
  "jsonb_exists_all(jsonb,array)": holdsListedKeys(" AND "),
  "damson.jsonb_key(jsonb)": ([jsonb]) => jsonbKey(jsonb.sql),
  ...CASTS,
  ...PATHS,
};
