/** A range is held as its canonical text, such as `[2024-01-01,2024-02-01)`. No bound of these types has a comma. */
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { TYPES, type PgType } from "../../plan/type.ts";
import { compareSql } from "../compare.ts";
import { storedForm, type Value } from "../form.ts";
import { fromCanonicalText } from "../io/canonical-input.ts";
import { cases, choose, share, shareValues } from "../sql.ts";
import { forEach, type Functions } from "./definition.ts";

const SUBTYPES = {
  int4range: TYPES.int4,
  int8range: TYPES.int8,
  numrange: TYPES.numeric,
  daterange: TYPES.date,
  tsrange: TYPES.timestamp,
  tstzrange: TYPES.timestamptz,
};
const SIDES = ["lower", "upper"] as const;
type Side = (typeof SIDES)[number];

/** Of a range that is a name. NULL where it has no such bound. */
function boundOf(range: DuckSql, side: Side, type: PgType): Value {
  const written = duck`split_part(${range}[2:-2], ',', ${side === "lower" ? 1 : 2})`;
  const bound = fromCanonicalText(
    choose(duck`${range} <> 'empty'`, duck`nullif(replace(${written}, '"', ''), '')`),
    type,
  );
  if (type.kind !== "date") return bound;
  const hasUsualDays = duck`strlen(${range}) = 23 AND substr(${range}, 12, 1) = ','`;
  const day = duck`substr(${range}, ${side === "lower" ? 2 : 13}, 10)::DATE`;
  return { ...bound, sql: choose(hasUsualDays, day, bound.sql) };
}

const includes = (range: DuckSql, side: Side): DuckSql =>
  side === "lower" ? duck`prefix(${range}, '[')` : duck`suffix(${range}, ']')`;

/** Whether a value, or another range's bound, does not lie beyond the range's. NULL only if the value is. */
function isWithin(range: DuckSql, side: Side, inner: Value, mayEqual: DuckSql): DuckSql {
  const bound = boundOf(range, side, { ...inner.form.type, typmod: -1 });
  const [inside, onOrInside] = side === "lower" ? (["<", "<="] as const) : ([">", ">="] as const);
  return shareValues([bound], (limit) =>
    cases(
      [
        [duck`${limit.sql} IS NULL`, duck`true`],
        [mayEqual, compareSql(onOrInside, limit, inner)],
      ],
      compareSql(inside, limit, inner),
    ),
  );
}

const containsElement = (range: Value, element: Value): DuckSql =>
  shareValues([range, element], ({ sql: x }, value) => {
    const tests = SIDES.map((side) => isWithin(x, side, value, includes(x, side)));
    return choose(
      duck`${x} IS NOT NULL AND ${value.sql} IS NOT NULL`,
      duck`${x} <> 'empty' AND ${duck.join(tests, " AND ")}`,
    );
  });

const containsRange = (outer: Value, inner: Value, type: PgType): DuckSql =>
  share([outer.sql, inner.sql], (x, y) => {
    const tests = SIDES.map((side) =>
      share([boundOf(y, side, type).sql], (sql) => {
        const mayEqual = duck`${includes(x, side)} OR NOT ${includes(y, side)}`;
        return duck`coalesce(${isWithin(x, side, { sql, form: storedForm(type) }, mayEqual)}, false)`;
      }),
    );
    const holds = duck`${y} = 'empty' OR ${x} <> 'empty' AND ${duck.join(tests, " AND ")}`;
    return choose(duck`${x} IS NOT NULL AND ${y} IS NOT NULL`, holds);
  });

export const RANGE_FUNCTIONS: Functions = forEach(Object.entries(SUBTYPES), ([range, type]) => ({
  [`range_contains_elem(${range},${type.kind})`]: ([x, element]) => containsElement(x, element),
  [`elem_contained_by_range(${type.kind},${range})`]: ([element, x]) => containsElement(x, element),
  [`range_contains(${range},${range})`]: ([a, b]) => containsRange(a, b, type),
  [`range_contained_by(${range},${range})`]: ([a, b]) => containsRange(b, a, type),
  [`isempty(${range})`]: ([x]) => duck`(${x.sql} = 'empty')`,
  ...forEach(SIDES, (side) => ({
    [`${side}(${range})`]: ([x]) => ({
      sql: share([x.sql], (name) => boundOf(name, side, type).sql),
      form: storedForm(type),
    }),
  })),
}));
