/** The simple part of SQL/JSON's path language: keys, indexes, wildcards and comparisons with constants, in lax mode. */
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { TYPES } from "../../plan/type.ts";
import { compareSql } from "../compare.ts";
import { plain, type Value } from "../form.ts";
import { constantValue } from "../io/canonical-input.ts";
import { digits } from "../numeric/forms.ts";
import { cases, choose, filterList, integer, literal, mapList, share } from "../sql.ts";
import { QUOTED } from "../containers/array.ts";
import { asText, elementAt, elementsOf, isArray, isNumber, isObject, isString } from "../containers/json-parts.ts";
import { openingOf, partAt, shareJson, valuesOf } from "../containers/json-parts.ts";

/** Each step adds a search to the SQL. */
const MOST_STEPS = 12;

const ACCESSOR = String.raw`\.${QUOTED}|\.\*(?!\*)|\[(?:\*|\d{1,9})\]`;
const OPERATORS = { "==": "=", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">=" } as const;
const COMPARISON = String.raw`[$@]((?:${ACCESSOR})*) (==|!=|<=?|>=?) (-?\d+(?:\.\d+)?|${QUOTED}|true|false|null)`;
const conditionOn = (subject: string): string => {
  const one = COMPARISON.replace("[$@]", () => subject);
  return String.raw`\(${one}(?: (?:&&|\|\|) ${one})*\)`;
};
const STEP = String.raw`${ACCESSOR}|\?${conditionOn("@")}`;
const PATH = String.raw`\$(?:${STEP})*`;

/** Of a constant as PostgreSQL prints it. Its own escapes are JSON's. */
function hasForm(path: string, form: string): boolean {
  return path.split(/[.[?]/).length <= MOST_STEPS && new RegExp(`^${form}$`, "s").test(path);
}

const item = (sql: DuckSql): Value => plain(sql, TYPES.jsonb);
const unwrapped = (items: DuckSql): DuckSql =>
  duck`flatten(${mapList(items, (x) => choose(isArray(x), elementsOf(x, "jsonb"), duck`[${x}]`))})`;
const present = (items: DuckSql): DuckSql => filterList(items, (x) => duck`${x} IS NOT NULL`);
const keyOf = (step: string): string => JSON.parse(step.slice(1)) as string;

function follow(items: DuckSql, step: string): DuckSql {
  if (step === "[*]") return unwrapped(items);
  if (step.startsWith("[")) {
    const index = Number(step.slice(1, -1));
    const element = (x: DuckSql): DuckSql => elementAt(x, integer(index), "jsonb");
    return present(mapList(items, (x) => (index === 0 ? choose(isArray(x), element(x), x) : element(x))));
  }
  const each = unwrapped(items);
  if (step === ".*") return duck`flatten(${mapList(each, (x) => choose(isObject(x), valuesOf(x), duck`[]`))})`;
  if (step.startsWith("?")) return filterList(each, (x) => holds(item(x), step));
  return present(mapList(each, (x) => partAt(item(x), [{ key: keyOf(step) }]).sql));
}

/** The keys that a path starts with, and its other steps. */
function stepsOf(path: string): Readonly<{ keys: readonly string[]; others: readonly string[] }> {
  const steps = path.match(new RegExp(STEP, "gs")) ?? ([] as string[]);
  const leading = [...steps, ""].findIndex((step) => !step.startsWith('."'));
  return { keys: steps.slice(0, leading), others: steps.slice(leading) };
}

/** Where keys alone lead to something, no array stood in their way. */
const directly = (jsonb: Value, keys: readonly string[]): DuckSql =>
  partAt(
    jsonb,
    keys.map((step) => ({ key: keyOf(step) })),
  ).sql;

/** The list of what the steps lead to. `jsonb` may be repeated. */
function itemsAt(jsonb: Value, path: string): DuckSql {
  const { keys, others } = stepsOf(path);
  const stepwise = keys.reduce(follow, duck`[${jsonb.sql}]`);
  const start = share([directly(jsonb, keys)], (x) => choose(duck`${x} IS NOT NULL`, duck`[${x}]`, stepwise));
  return others.reduce(follow, keys.length === 0 ? stepwise : start);
}

/** Mostly keys lead to one item that is no array, which `test` can take without any list. */
function ofOneItem(jsonb: Value, keys: readonly string[], test: (x: DuckSql) => DuckSql, otherwise: DuckSql): DuckSql {
  return share([directly(jsonb, keys)], (x) => choose(duck`NOT ${isArray(x)}`, test(x), otherwise));
}

/** NULL where the kinds differ, except that JSON's null is simply unequal to the rest. */
function compared(x: DuckSql, operator: keyof typeof OPERATORS, constant: string): DuckSql {
  const op = OPERATORS[operator];
  if (constant === "null") return choose(duck`${x} = 'null'`, duck`(0 ${op} 0)`, duck`${op === "<>"}`);
  return cases([
    constant.startsWith('"')
      ? [isString(x), duck`${asText(x)} ${op} ${literal(JSON.parse(constant) as string)}`]
      : /\d/.test(constant)
        ? [isNumber(x), compareSql(op, digits(x, true), constantValue(constant, TYPES.numeric))]
        : [duck`${x} IN ('true', 'false')`, duck`${x} ${op} ${literal(constant)}`],
    [duck`${x} = 'null'`, duck`${op === "<>"}`],
  ]);
}

/** A comparison holds if it does for any item, and is otherwise unknown if it is for any. */
function holds(jsonb: Value, condition: string): DuckSql {
  const comparisons = [...condition.matchAll(new RegExp(`(&& |\\|\\| )?${COMPARISON}`, "gs"))];
  const tests = comparisons.map(([, joiner, path, operator, constant]) => {
    const test = (x: DuckSql): DuckSql => compared(x, operator as keyof typeof OPERATORS, constant);
    const ofAny = share([mapList(unwrapped(itemsAt(jsonb, path)), test)], (results) =>
      cases([
        [duck`list_contains(${results}, true)`, duck`true`],
        [duck`list_count(${results}) = len(${results})`, duck`false`],
      ]),
    );
    const { keys, others } = stepsOf(path);
    const result = others.length === 0 ? ofOneItem(jsonb, keys, test, ofAny) : ofAny;
    return duck`${!joiner ? "" : joiner === "&& " ? " AND " : " OR "}${result}`;
  });
  return duck`(${duck.join(tests, "")})`;
}

function unlessNull(jsonb: Value, build: (shared: Value) => DuckSql): DuckSql {
  return shareJson(jsonb, (x) => choose(duck`${openingOf(x)} IS NOT NULL`, build(x)));
}

/** The list of a path's results. Undefined for a path beyond this part. */
export function queryPath(jsonb: Value, { constant: path }: Value): DuckSql | undefined {
  return path && hasForm(path, PATH) ? unlessNull(jsonb, (x) => itemsAt(x, path)) : undefined;
}

export function pathExists(jsonb: Value, { constant: path }: Value): DuckSql | undefined {
  if (!path || !hasForm(path, PATH)) return undefined;
  const { keys, others } = stepsOf(path);
  return unlessNull(jsonb, (x) => {
    const hasAny = duck`(len(${itemsAt(x, path)}) > 0)`;
    if (others.length !== 1 || !others[0].startsWith("?")) return hasAny;
    return ofOneItem(x, keys, (one) => duck`(${holds(item(one), others[0])} IS TRUE)`, hasAny);
  });
}

export function matchPath(jsonb: Value, { constant: path }: Value): DuckSql | undefined {
  return path && hasForm(path, conditionOn("\\$")) ? unlessNull(jsonb, (x) => holds(x, path)) : undefined;
}
