import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, isSql, type DuckSql } from "../../../../proto/sql.ts";
import { TYPES } from "../../plan/type.ts";
import { parseVector, QUOTED } from "../containers/array.ts";
import {
  asText,
  documentOf,
  elementAt,
  fieldOf,
  isArray,
  isObject,
  jsonbKey,
  membersOf,
  parseMembers,
  toJson,
} from "../containers/json.ts";
import { isString, type Value } from "../form.ts";
import { constantValue } from "../io/canonical-input.ts";
import { cases, cast, choose, integer, literal, mapList, raise, share } from "../sql.ts";
import { forEach, type Functions, type Implementation } from "./definition.ts";

type Kind = "json" | "jsonb";

/** Each value in a constant that `@>` looks for adds a search to the SQL. */
const MOST_SOUGHT = 20;

const text = (value: string): Value => constantValue(value, TYPES.text);
export const invalidJson = (message: string): DuckSql => raise(SQLSTATE.invalidParameterValue, message);

/** jsonb treats a scalar as an array of one. */
function element(json: Value, index: DuckSql): DuckSql {
  if (json.form.type.kind === "json") return elementAt(documentOf(json), index);
  return elementAt(
    share([json.sql], (x) => choose(duck`${isArray(x)} OR ${isObject(x)}`, x, duck`'[' || ${x} || ']'`)),
    index,
  );
}

/** Undefined for a step that is not constant, or that only C's `strtol` would take for a number. */
function follow(json: Value, path: readonly (string | null | undefined)[] | undefined): DuckSql | undefined {
  if (!path || path.some((step) => typeof step !== "string" || /^(\s|\+|-?\d{10})/.test(step))) return undefined;
  return (path as string[]).reduce((found, step) => {
    if (!/^-?\d+$/.test(step)) return fieldOf(found, text(step));
    return share([found], (x) => duck`coalesce(${fieldOf(x, text(step))}, ${elementAt(x, integer(Number(step)))})`);
  }, documentOf(json));
}

const extractPath = ([json, ...steps]: readonly Value[]): DuckSql | undefined => {
  const [{ form, constant }] = steps;
  if (form.type.kind !== "array")
    return follow(
      json,
      steps.map((step) => step.constant),
    );
  return follow(json, constant ? parseVector(constant) : undefined);
};

const typeOf = (json: DuckSql): DuckSql =>
  duck`CASE left(${json}, 1) WHEN '{' THEN 'object' WHEN '[' THEN 'array' WHEN '"' THEN 'string' WHEN 'n' THEN 'null' WHEN 't' THEN 'boolean' WHEN 'f' THEN 'boolean' ELSE left('number', 6 * sign(strlen(${json}))) END`;

const anyMember = (array: DuckSql, test: (member: DuckSql) => DuckSql): DuckSql =>
  duck`list_contains(${mapList(membersOf(array), test)}, true)`;

/** Whether `jsonb` contains the constant `sought`. Below the top level, both must be of one kind. */
function contains(jsonb: DuckSql, sought: string): DuckSql {
  if (!/^[[{]/.test(sought)) return duck`(${jsonbKey(jsonb)} = ${jsonbKey(literal(sought))})`;
  return share([jsonb], (x) => {
    const tests = parseMembers(sought).map((member) => {
      if (sought.startsWith("[")) return anyMember(x, (item) => contains(item, member));
      const [key] = new RegExp(QUOTED).exec(member)!;
      return duck`coalesce(${contains(fieldOf(x, text(JSON.parse(key) as string)), member.slice(key.length + ": ".length))}, false)`;
    });
    return choose(
      sought.startsWith("[") ? isArray(x) : isObject(x),
      duck.join(tests, " AND ", duck`true`),
      duck`false`,
    );
  });
}

function containsConstant(jsonb: Value, { constant }: Value): DuckSql | undefined {
  if (!constant || constant.replace(new RegExp(QUOTED, "g"), "").split(/[,[{]/).length > MOST_SOUGHT) return undefined;
  return share([jsonb.sql], (x) =>
    cases(
      [[duck`${x} IS NULL`, duck`NULL`], !/^[[{]/.test(constant) && [isArray(x), contains(x, `[${constant}]`)]],
      contains(x, constant),
    ),
  );
}

const hasKey = (jsonb: DuckSql, key: Value): DuckSql =>
  share([jsonb, key.sql], (x, name) => {
    const isKey = (item: DuckSql): DuckSql => duck`prefix(${item}, '"') AND ${asText(item)} = ${name}`;
    return cases(
      [
        [duck`${x} IS NULL OR ${name} IS NULL`, duck`NULL`],
        [isObject(x), duck`${fieldOf(x, { ...key, sql: name })} IS NOT NULL`],
        [isArray(x), anyMember(x, isKey)],
      ],
      isKey(x),
    );
  });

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
      const result = (json: DuckSql | undefined): DuckSql | undefined => (json && suffix ? asText(json) : json);
      return {
        [`${kind}_object_field${suffix}(${kind},text)`]: ([json, key]) => result(fieldOf(documentOf(json), key)),
        [`${kind}_array_element${suffix}(${kind},int4)`]: ([json, index]) => result(element(json, index.sql)),
        [`${kind}_extract_path${suffix}(${kind},array)`]: (args) => result(extractPath(args)),
        [`${kind}_extract_path${suffix}(${kind},text,...)`]: (args) => result(extractPath(args)),
      };
    }),
    [`${kind}_typeof(${kind})`]: ([json]) => share([documentOf(json)], typeOf),
    [`${kind}_array_length(${kind})`]: ([json]) =>
      share([documentOf(json)], (x) =>
        cases([
          [isArray(x), cast(duck`len(${membersOf(x)})`, "INTEGER")],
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
  "jsonb_exists(jsonb,text)": ([jsonb, key]) => hasKey(jsonb.sql, key),
};
