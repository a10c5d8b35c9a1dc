/** Whether a jsonb value holds a key, or contains a constant. */
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { TYPES } from "../../plan/type.ts";
import { plain, type JsonStep, type Value } from "../form.ts";
import { cases, choose, literal, mapList, share } from "../sql.ts";
import { QUOTED } from "./array.ts";
import { asText, elementsOf, fieldOf, isArray, isObject, isString } from "./json-parts.ts";
import { openingOf, partAt, roughPartAt, shareJson } from "./json-parts.ts";
import { jsonbKey } from "./json.ts";

/** Each value in a constant that `@>` looks for adds a search to the SQL. */
const MOST_SOUGHT = 20;

const withoutStrings = (jsonb: string): string => jsonb.replace(new RegExp(QUOTED, "g"), '""');
const anyIn = (list: DuckSql, test: (item: DuckSql) => DuckSql): DuckSql =>
  duck`list_contains(${mapList(list, test)}, true)`;
const roughElementsOf = (array: DuckSql): DuckSql => duck`json_extract(${array}, '$[*]')::VARCHAR[]`;

/** The members of a constant array or object. */
function parseMembers(jsonb: string): string[] {
  const members = [""];
  let depth = 0;
  for (const [token] of jsonb.slice(1, -1).matchAll(new RegExp(`${QUOTED}|.`, "gs"))) {
    depth += Number(token === "[" || token === "{") - Number(token === "]" || token === "}");
    if (token === "," && depth === 0) members.push("");
    else members[members.length - 1] += token;
  }
  return members.map((member) => member.trim()).filter(Boolean);
}

/** Whether the part at `steps` contains `sought`, both being of one kind. Never NULL. */
function contains(jsonb: Value, steps: readonly JsonStep[], sought: string): DuckSql {
  // The parser's spelling will do, unless a number is sought, or a key or string that it would spell otherwise.
  const isRough = !/\d/.test(withoutStrings(sought)) && !/[\\*\p{Cc}]|""/u.test(sought);
  const part = isRough ? roughPartAt(jsonb, steps) : partAt(jsonb, steps).sql;
  const members = /^[[{]/.test(sought) ? parseMembers(sought) : undefined;
  if (!members) return duck`coalesce(${isRough ? part : jsonbKey(part)} = ${jsonbKey(literal(sought))}, false)`;
  if (sought.startsWith("[")) {
    return share([part], (x) => {
      const all = share([isRough ? roughElementsOf(x) : elementsOf(x, "jsonb")], (elements) => {
        const tests = members.map((member) =>
          anyIn(elements, (item) => contains(plain(item, TYPES.jsonb), [], member)),
        );
        return duck.join(tests, " AND ", duck`true`);
      });
      return choose(isArray(x), all, duck`false`);
    });
  }
  const tests = members.map((member) => {
    const [key] = new RegExp(QUOTED).exec(member)!;
    return contains(jsonb, [...steps, { key: JSON.parse(key) as string }], member.slice(key.length + ": ".length));
  });
  return duck`(${duck.join(tests, " AND ", duck`coalesce(${isObject(part)}, false)`)})`;
}

export function containsConstant(jsonb: Value, { constant }: Value): DuckSql | undefined {
  if (!constant || withoutStrings(constant).split(/[,[{]/).length > MOST_SOUGHT) return undefined;
  return shareJson(jsonb, (x) =>
    share([openingOf(x)], (opening) =>
      cases([
        !/^[[{]/.test(constant) && [isArray(opening), contains(x, [], `[${constant}]`)],
        [contains(x, [], constant), duck`true`],
        [duck`${opening} IS NOT NULL`, duck`false`],
      ]),
    ),
  );
}

/** An array holds the strings that are its elements, and a string holds itself. `test` gets a test of one key. */
export function holdsKeys(jsonb: Value, test: (holds: (key: Value) => DuckSql) => DuckSql): DuckSql {
  return shareJson(jsonb, (x) =>
    share([openingOf(x)], (opening) => {
      const isField = ({ sql, constant }: Value): DuckSql =>
        duck`${constant ? roughPartAt(x, [{ key: constant }]) : fieldOf(x, sql)} IS NOT NULL`;
      const whole = roughPartAt(x, []);
      const items = choose(isArray(opening), roughElementsOf(whole), duck`[${whole}]`);
      const amongItems = share([items], (list) =>
        test(({ sql }) => anyIn(list, (item) => duck`${isString(item)} AND ${asText(item)} = ${sql}`)),
      );
      return cases([
        [isObject(opening), test(isField)],
        [duck`${opening} IS NOT NULL`, amongItems],
      ]);
    }),
  );
}
