import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { PgType } from "../plan/type.ts";
import { compareSql, equalityKeys, orderingKey } from "./compare.ts";
import { commonFormOf, convertForm } from "./convert.ts";
import type { Value } from "./form.ts";
import { numberOf, shownScaleOf } from "./numeric/forms.ts";
import { choose, shareValues } from "./sql.ts";

/** `parts` repeat their operands, so beyond this length nesting would make the SQL grow exponentially. */
const LONGEST_WITH_PARTS = 4000;

/** A CASE or COALESCE: `pick` chooses among the SQL of `results`. `isRepeatable` lets it be evaluated twice. */
export function pickAmong(
  results: readonly Value[],
  type: PgType,
  pick: (results: DuckSql[]) => DuckSql,
  isRepeatable: boolean,
): Value {
  const form = commonFormOf(type, results);
  const sql = pick(results.map((result) => convertForm(result, form).sql));
  if (form.kind !== "mixedScale" || !isRepeatable || sql.text.length > LONGEST_WITH_PARTS) return { sql, form };
  const field = (read: (result: Value) => DuckSql): DuckSql =>
    pick(results.map((result) => (result.constant === null ? duck`NULL` : read(result))));
  return { sql, form, parts: { number: field((result) => numberOf(result, form)), shownScale: field(shownScaleOf) } };
}

/** Ignores NULLs, and of equal values keeps the first. */
export function extreme(kind: "greatest" | "least", values: readonly Value[], type: PgType): Value {
  const form = commonFormOf(type, values);
  const converted = values.map((value) => convertForm(value, form));
  if (orderingKey(converted[0]) === converted[0].sql) {
    return { sql: duck`${kind}(${converted.map(({ sql }) => sql)})`, form };
  }
  return converted.reduce((best, next) => ({
    sql: shareValues([best, next], (a, b) =>
      choose(duck`${a.sql} IS NULL OR ${compareSql(kind === "least" ? "<" : ">", b, a)}`, b.sql, a.sql),
    ),
    form,
  }));
}

export function isAmong(values: readonly Value[]): DuckSql {
  const [sought, ...list] = equalityKeys(values);
  return list.length === 0 ? duck`false` : duck`(${sought} IN (${list}))`;
}
