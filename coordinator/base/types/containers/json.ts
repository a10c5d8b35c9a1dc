/** Writing and comparing JSON, which is held as PostgreSQL's text. */
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { dateText, offsetBetween, offsetText, timestampText } from "../datetime/text.ts";
import { sessionZone, toLocal } from "../datetime/zone.ts";
import { isInteger, isString, type Settings, type Value } from "../form.ts";
import { canonicalText, printsCanonically } from "../io/output.ts";
import { cases, cast, choose, literal, mapList, share } from "../sql.ts";
import { joinList, QUOTED } from "./array.ts";

/** Equal for equal jsonb values, whose text differs only in the trailing zeros of numbers. */
export function jsonbKey(jsonb: DuckSql): DuckSql {
  const zeros = literal(String.raw`(${QUOTED})|(\.\d*[1-9])0*|\.0+`);
  return share([jsonb], (x) => choose(duck`contains(${x}, '.')`, duck`regexp_replace(${x}, ${zeros}, '\1\2', 'g')`, x));
}

/** DuckDB writes the hexadecimal digits of an escape in upper case. */
function encodeString(text: DuckSql): DuckSql {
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
