/**
 * JSON is held as PostgreSQL's text, and cut into members by regular expressions. DuckDB's own parser would rewrite
 * numbers and spacing, and take the first of two equal keys.
 */
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { dateText, offsetBetween, offsetText, timestampText } from "../datetime/text.ts";
import { sessionZone, toLocal } from "../datetime/zone.ts";
import { isInteger, isString, type Settings, type Value } from "../form.ts";
import { canonicalText, printsCanonically } from "../io/output.ts";
import { cases, cast, choose, filterList, literal, mapList, refuse, share } from "../sql.ts";
import { joinList, QUOTED } from "./array.ts";

const DEEPEST = 24;

function nested(depth: number): string {
  return String.raw`[\[{](?:[^"\[\]{}]|${QUOTED}${depth > 1 ? `|${nested(depth - 1)}` : ""})*[\]}]`;
}

const MEMBER = String.raw`(?:[^"\[\]{},]|${QUOTED}|${nested(DEEPEST - 1)})+`;
const WHITESPACE = literal(" \t\n\r");

export const trimmed = (json: DuckSql): DuckSql => duck`trim(${json}, ${WHITESPACE})`;

/** A document without the spacing around it. */
export function documentOf({ sql, form }: Value): DuckSql {
  return form.type.kind === "json" ? trimmed(sql) : sql;
}

export const isArray = (json: DuckSql): DuckSql => duck`prefix(${json}, '[')`;
export const isObject = (json: DuckSql): DuckSql => duck`prefix(${json}, '{')`;

/** The elements of an array, or the `"key": value` pairs of an object. `json` is a name. */
export function membersOf(json: DuckSql): DuckSql {
  const isTooDeep = duck`len(string_split(${json}, '[')) + len(string_split(${json}, '{')) > ${DEEPEST + 2} AND NOT regexp_full_match(${json}, ${literal(nested(DEEPEST))})`;
  const members = mapList(duck`regexp_extract_all(${trimmed(duck`(${json})[2:-2]`)}, ${literal(MEMBER)})`, trimmed);
  return choose(isTooDeep, refuse(`JSON nested more than ${DEEPEST} deep`), members);
}

export const decodeString = (json: DuckSql): DuckSql =>
  choose(duck`contains(${json}, '\')`, duck`json_extract_string(${json}, '$')`, duck`(${json})[2:-2]`);

export const keyOf = (member: DuckSql): DuckSql =>
  share([duck`regexp_extract(${member}, ${literal(`^${QUOTED}`)})`], decodeString);
const valueOf = (member: DuckSql): DuckSql =>
  duck`regexp_replace(${member}, ${literal(String.raw`^${QUOTED}\s*:\s*`)}, '')`;

/** Of equal keys the last counts. NULL if `json` is no object. */
export function fieldOf(json: DuckSql, key: Pick<Value, "sql" | "constant">): DuckSql {
  return share([json, key.sql], (object, name) => {
    const hasKey = (member: DuckSql): DuckSql => {
      const decoded = duck`${keyOf(member)} = ${name}`;
      if (typeof key.constant !== "string") return decoded;
      return choose(
        duck`contains(${member}, '\')`,
        decoded,
        duck`prefix(${member}, ${literal(JSON.stringify(key.constant))})`,
      );
    };
    return choose(isObject(object), valueOf(duck`${filterList(membersOf(object), hasKey)}[-1]`));
  });
}

/** A negative index counts from the end. NULL if `json` is no array. */
export function elementAt(json: DuckSql, index: DuckSql): DuckSql {
  return share([json, index], (array, at) =>
    choose(isArray(array), duck`(${membersOf(array)})[${at}::BIGINT + (${at} >= 0)::INTEGER]`),
  );
}

/** What `->>` gives. */
export function asText(json: DuckSql): DuckSql {
  return share([json], (x) => choose(duck`prefix(${x}, '"')`, decodeString(x), duck`nullif(${x}, 'null')`));
}

/** Equal for equal jsonb values, whose text differs only in the trailing zeros of numbers. */
export function jsonbKey(jsonb: DuckSql): DuckSql {
  return duck`regexp_replace(${jsonb}, ${literal(String.raw`(${QUOTED})|(\.\d*[1-9])0*|\.0+`)}, '\1\2', 'g')`;
}

/** DuckDB writes the hexadecimal digits of an escape in upper case. */
export function encodeString(text: DuckSql): DuckSql {
  return share([text], (x) => {
    const escaped = mapList(duck`string_split(${x}, '')`, (character) =>
      share([duck`(to_json(${character})::VARCHAR)[2:-2]`], (json) =>
        choose(duck`strlen(${json}) = 6`, duck`lower(${json})`, json),
      ),
    );
    return choose(
      duck`regexp_matches(${x}, '[\x0b\x0e-\x1f]')`,
      duck`'"' || ${joinList(escaped, "")} || '"'`,
      duck`to_json(${x})::VARCHAR`,
    );
  });
}

const isoDateTime = (text: DuckSql): DuckSql => duck`regexp_replace(${text}, ' ', 'T')`;

/** A value as JSON, or NULL for NULL. Undefined for a type that the host must convert. */
export function toJson(value: Value, kind: "json" | "jsonb", settings: Settings): DuckSql | undefined {
  const { sql, form } = value;
  const { type } = form;
  if (isInteger(type) || type.kind === "bool") return cast(sql, "VARCHAR");
  if (type.kind === kind || type.kind === "jsonb") return sql;
  if (isString(type) || ["uuid", "enum", "time"].includes(type.kind)) return encodeString(canonicalText(value));
  if (type.kind === "date") return encodeString(dateText(sql));
  if (type.kind === "timestamp") return encodeString(isoDateTime(timestampText(sql)));
  if (type.kind === "timestamptz") {
    const zone = sessionZone(settings);
    if (zone === undefined) return undefined;
    const text = share([sql], (instant) =>
      share([toLocal(instant, zone)], (local) => timestampText(local, offsetText(offsetBetween(instant, local), true))),
    );
    return encodeString(isoDateTime(text));
  }
  // jsonb would write a float's exponent out.
  if (
    type.kind === "numeric" ||
    (kind === "json" && type.kind.startsWith("float") && printsCanonically(type, settings))
  ) {
    return share([canonicalText(value)], (x) => cases([[duck`right(${x}, 1) > '9'`, duck`'"' || ${x} || '"'`]], x));
  }
  return undefined;
}

/** The members of a constant jsonb array or object. */
export function parseMembers(jsonb: string): string[] {
  const members = [""];
  let depth = 0;
  for (const [token] of jsonb.slice(1, -1).matchAll(new RegExp(`${QUOTED}|.`, "gs"))) {
    depth += Number(token === "[" || token === "{") - Number(token === "]" || token === "}");
    if (token === "," && depth === 0) members.push("");
    else members[members.length - 1] += token;
  }
  return members.map((member) => member.trim()).filter(Boolean);
}
