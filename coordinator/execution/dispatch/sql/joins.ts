import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { PhysicalOperator } from "../../../base/plan/physical.ts";
import type { Scalar } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { compileScalar, joinKeys, storedForm, type Bindings } from "../../../base/types/index.ts";
import { isLeakproof } from "../../../planning/optimizer/normalize/expressions.ts";
import { formsOf, joinable, nested, render, selectFrom, valueOf, withValues, type Select } from "./select.ts";

type Join = Extract<PhysicalOperator, { kind: "join" }>;

/** DuckDB's name for the column that a mark join adds. */
const MARK = "__mark_join_marker";

const JOIN_SYNTAX = {
  inner: "JOIN",
  left: "LEFT JOIN",
  right: "RIGHT JOIN",
  full: "FULL JOIN",
  semi: "SEMI JOIN",
  anti: "ANTI JOIN",
} as const;

/** DuckDB would compute each side of a bare comparison for the rows that no key matches too, and might fail on those. */
function isComputedApart(test: Scalar): boolean {
  if (test.kind === "not") return isComputedApart(test.args[0]);
  return test.kind === "compare" && !isLeakproof(test);
}

/** With its own join ordering off, DuckDB builds on whichever input is written on the right. */
export function joinSql(join: Join, inputs: readonly Select[], scopeOf: (select: Select) => Bindings): Select {
  const [left, right] = inputs.map(joinable);
  const both = withValues(left, right.values);
  const keys = join.keys.map((key) => {
    const [mine, theirs] = joinKeys(valueOf(left, key.left.id), valueOf(right, key.right.id));
    return duck`${mine} ${key.nullsMatch ? "IS NOT DISTINCT FROM" : "="} ${theirs}`;
  });
  const residual = join.residual.map((test) => {
    const { sql } = compileScalar(test, scopeOf(both));
    return keys.length > 0 && isComputedApart(test) ? duck`coalesce(${sql}, false)` : sql;
  });
  const tests = [...keys, ...residual];
  const on = duck.join(tests, " AND ", duck`true`);
  const joined = (from: DuckSql, { values }: Select): Select => ({ from, where: [], values, isJoin: true });

  if (join.type === "mark") {
    const marked = (select: Select, sql: DuckSql): Select =>
      withValues(select, [[join.mark!.id, { sql, form: storedForm(TYPES.bool) }]]);
    // DuckDB's mark join takes only plain equalities, and marks with NULL as IN does.
    if (tests.length === 1 && keys.length === 1 && !join.keys[0].nullsMatch) {
      const from = duck`${left.from} JOIN BY (TYPE mark) ${right.from} ON ${on}`;
      return nested(marked(joined(from, left), duck`coalesce(${MARK}, false)`));
    }
    // Written inside EXISTS, parts of the right side can pass for correlated, and DuckDB cannot flatten every join.
    const name = duck`sought${join.mark!.id}`;
    const select = marked(left, duck`EXISTS (SELECT 1 FROM ${name} WHERE ${on})`);
    return selectFrom(
      duck`(WITH ${name} AS NOT MATERIALIZED (FROM ${right.from}) ${render(select)})`,
      formsOf(select.values),
    );
  }
  const isFilter = join.type === "semi" || join.type === "anti";
  if (isFilter && join.buildLeft && keys.length > 0) {
    return joined(duck`${right.from} JOIN BY (TYPE right_${join.type}) ${left.from} ON ${on}`, left);
  }
  return joined(duck`${left.from} ${JOIN_SYNTAX[join.type]} ${right.from} ON ${on}`, isFilter ? left : both);
}
