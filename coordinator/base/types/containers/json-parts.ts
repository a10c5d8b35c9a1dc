/**
 * JSON is held as PostgreSQL's text. DuckDB's parser finds a part of it quickly, but rewrites fractions and spacing, and
 * takes the first of two equal keys. Only where that would show is the part cut from the text instead.
 */
import { isAsWritten, jsonPath, ROOT_PATH, UNSURE } from "../../../../proto/side-columns.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { JsonStep, Value } from "../form.ts";
import { cases, choose, filterList, integer, literal, mapList, refuse, share } from "../sql.ts";
import { QUOTED } from "./array.ts";

const DEEPEST = 12;

function nested(depth: number): string {
  return String.raw`[\[{](?:[^"\[\]{}]|${QUOTED}${depth > 1 ? `|${nested(depth - 1)}` : ""})*[\]}]`;
}

const CONTAINER = nested(DEEPEST - 1);
const MEMBER = String.raw`(?:[^"\[\]{},]|${QUOTED}|${CONTAINER})+`;
const JSONB_VALUE = String.raw`(?:[^"\[\]{}, ]+|${QUOTED}|${CONTAINER})`;

const trimmed = (json: DuckSql): DuckSql => duck`trim(${json}, ${literal(" \t\n\r")})`;
const isJsonb = ({ form }: Value): boolean => form.type.kind === "jsonb";

/** A document without the spacing around it. */
export const documentOf = (json: Value): DuckSql => (isJsonb(json) ? json.sql : trimmed(json.sql));

export const isArray = (json: DuckSql): DuckSql => duck`prefix(${json}, '[')`;
export const isObject = (json: DuckSql): DuckSql => duck`prefix(${json}, '{')`;
export const isString = (json: DuckSql): DuckSql => duck`prefix(${json}, '"')`;
/** A digit or a minus sign, which sort between a quote and all other openings. */
export const isNumber = (json: DuckSql): DuckSql => duck`(${json} > '#' AND ${json} < 'A')`;

const decodeString = (json: DuckSql): DuckSql =>
  choose(duck`contains(${json}, '\')`, duck`json_extract_string(${json}, '$')`, duck`(${json})[2:-2]`);

/** What `->>` gives. */
export function asText(json: DuckSql): DuckSql {
  return share([json], (x) => choose(isString(x), decodeString(x), duck`nullif(${x}, 'null')`));
}

function refuseIfTooDeep(json: DuckSql, otherwise?: DuckSql): DuckSql {
  const hasMany = duck`len(string_split(${json}, '[')) + len(string_split(${json}, '{')) > ${DEEPEST + 2}`;
  const isTooDeep = duck`${hasMany} AND NOT regexp_full_match(${json}, ${literal(nested(DEEPEST))})`;
  return choose(isTooDeep, refuse(`JSON nested more than ${DEEPEST} deep`), otherwise);
}

/** The elements of an array, or the `"key": value` pairs of an object. `json` is a name. */
function membersOf(json: DuckSql): DuckSql {
  const inside = trimmed(duck`(${json})[2:-2]`);
  return refuseIfTooDeep(json, mapList(duck`regexp_extract_all(${inside}, ${literal(MEMBER)})`, trimmed));
}

/** Splitting at each likely border is right if every piece then parses. `array` is a name. */
export function elementsOf(array: DuckSql, kind: string): DuckSql {
  if (kind !== "jsonb") return membersOf(array);
  const inside = duck`(${array})[2:-2]`;
  const pieces = choose(
    duck`prefix(${array}, '[{')`,
    duck`string_split(replace(${inside}, '}, {', '}' || chr(10) || '{'), chr(10))`,
    duck`string_split(${inside}, ', ')`,
  );
  return share([pieces], (list) => {
    const parses = mapList(list, (piece) => duck`json_valid(${piece})`);
    return choose(duck`list_contains(${parses}, false)`, membersOf(array), list);
  });
}

/** The operand is a name. */
export function valuesOf(jsonbObject: DuckSql): DuckSql {
  const tokens = duck`regexp_extract_all((${jsonbObject})[2:-2], ${literal(`${QUOTED}: ${JSONB_VALUE}`)})`;
  return refuseIfTooDeep(jsonbObject, mapList(tokens, valueOf));
}

/** `object` is a name. */
export function keysOf(object: DuckSql, kind: string): DuckSql {
  return kind === "jsonb" ? duck`json_keys(${object})` : mapList(membersOf(object), keyOf);
}

const keyOf = (member: DuckSql): DuckSql =>
  share([duck`regexp_extract(${member}, ${literal(`^${QUOTED}`)})`], decodeString);
const valueOf = (member: DuckSql): DuckSql =>
  duck`regexp_replace(${member}, ${literal(String.raw`^${QUOTED}\s*:\s*`)}, '')`;

/** Of equal keys the last counts. NULL if `json` is no object. */
function cutField(json: DuckSql, key: DuckSql): DuckSql {
  return share([json, key], (object, name) => {
    const found = filterList(membersOf(object), (member) => duck`${keyOf(member)} = ${name}`);
    return choose(isObject(object), valueOf(duck`${found}[-1]`));
  });
}

/** jsonb spells a key in one way, so a pattern can skip all that comes before it. */
function cutJsonbField(jsonb: DuckSql, key: string): DuckSql {
  const spelled = JSON.stringify(key).replace(/[$(-+.?[-^{-}]/g, "\\$&");
  return share([jsonb], (x) => {
    const before = duck`regexp_extract(${x}, ${literal(String.raw`^\{(?:${QUOTED}: ${JSONB_VALUE}, )*${spelled}: `)})`;
    const value = duck`regexp_extract(substr(${x}, length(nullif(${before}, '')) + 1), ${literal(`^${JSONB_VALUE}`)})`;
    return duck`coalesce(nullif(${value}, ''), ${choose(isObject(x), refuseIfTooDeep(x))})`;
  });
}

/** A negative index counts from the end. With `wrapsScalar`, a scalar is an array of one. */
export function elementAt(json: DuckSql, index: DuckSql, kind: string, wrapsScalar = false): DuckSql {
  return share([json, index], (x, at) =>
    cases([
      [isArray(x), duck`(${elementsOf(x, kind)})[${at}::BIGINT + (${at} >= 0)::INTEGER]`],
      wrapsScalar && [duck`${at} IN (0, -1) AND NOT ${isObject(x)}`, x],
    ]),
  );
}

function cutStep(json: DuckSql, { key, index }: JsonStep, kind: string): DuckSql {
  const field = (x: DuckSql): DuckSql => (kind === "jsonb" ? cutJsonbField(x, key!) : cutField(x, literal(key!)));
  if (index === undefined) return field(json);
  const element = (x: DuckSql): DuckSql => elementAt(x, integer(index), kind, kind === "jsonb" && key === undefined);
  return key === undefined ? element(json) : share([json], (x) => choose(isObject(x), field(x), element(x)));
}

/** The parser also drops the sign of json's `-0`. */
function asWritten(parsed: DuckSql, cut: DuckSql, kind: string): DuckSql {
  return share([parsed], (x) =>
    choose(duck`NOT ${isAsWritten(x)}${kind === "json" ? duck` OR ${x} = '0'` : ""}`, cut, x),
  );
}

/** `json` is a name. */
function exactPart(json: Value, steps: readonly JsonStep[]): DuckSql {
  const { kind } = json.form.type;
  const cut = steps.reduce((part, step) => cutStep(part, step, kind), documentOf(json));
  const path = jsonPath(steps.map(({ key, index }) => index ?? key!));
  if (path === undefined) return cut;
  let parsed = duck`json_extract(${json.sql}, ${literal(path)})::VARCHAR`;
  // The parser takes an index only to arrays.
  if (steps.some(({ index }) => index !== undefined)) parsed = duck`coalesce(${parsed}, ${UNSURE})`;
  if (kind === "jsonb") return asWritten(parsed, cut, kind);
  const mayRepeat = steps.flatMap(({ key }) =>
    key === undefined ? [] : [duck`${json.sql} LIKE ${literal(`%"${key}"%"${key}"%`)}`],
  );
  const isUnsure = duck.join([duck`contains(${json.sql}, '\')`, ...mayRepeat], " OR ");
  return asWritten(choose(isUnsure, UNSURE, parsed), cut, kind);
}

/** The document that a value is part of, and the way there and on by `further`. */
function wayTo(json: Value, further: readonly JsonStep[]): NonNullable<Value["origin"]> & { path?: string } {
  const { document, steps: own } = json.origin ?? { document: json, steps: [] };
  const steps = [...own, ...further];
  const keys = steps.flatMap(({ key, index }) => (index === undefined ? [key!] : []));
  return { document, steps, path: keys.length === steps.length ? jsonPath(keys) : undefined };
}

/** A chain of steps parses its document once, or not at all where stripes keep the part beside it. */
export function partAt(json: Value, further: readonly JsonStep[]): Value {
  if (further.length === 0) return { sql: documentOf(json), form: json.form };
  const { document, steps, path } = wayTo(json, further);
  const sql = document.sides?.get(path!) ?? share([document.sql], (x) => exactPart({ ...document, sql: x }, steps));
  return { sql, form: json.form, origin: { document, steps } };
}

/** A part of a jsonb value for a test that does not mind its numbers and spacing. */
export function roughPartAt(jsonb: Value, further: readonly JsonStep[]): DuckSql {
  const { document, steps, path } = wayTo(jsonb, further);
  if (steps.length === 0 || !path || document.sides?.has(path)) return partAt(jsonb, further).sql;
  return duck`json_extract(${document.sql}, ${literal(path)})::VARCHAR`;
}

/** Text that starts as a jsonb value does, and so tells its kind. */
export const openingOf = (jsonb: Value): DuckSql => jsonb.sides?.get(ROOT_PATH) ?? roughPartAt(jsonb, []);

/** For a key that varies. */
export function fieldOf(json: Value, key: DuckSql): DuckSql {
  if (!isJsonb(json)) return cutField(documentOf(json), key);
  return share([json.sql, key], (x, name) => {
    const pointer = duck`'/' || replace(replace(${name}, '~', '~0'), '/', '~1')`;
    return choose(isObject(x), asWritten(duck`json_extract(${x}, ${pointer})::VARCHAR`, cutField(x, name), "jsonb"));
  });
}

/** Lets `build` look into a value many times, while its document is computed once. */
export function shareJson(json: Value, build: (shared: Value) => DuckSql): DuckSql {
  const { document, steps } = wayTo(json, []);
  return share([document.sql], (sql) => {
    const whole = { ...document, sql };
    return build(steps.length === 0 ? whole : partAt(whole, steps));
  });
}
