// A quotient that fits no DECIMAL is computed as text, at microseconds a row. Whether it is above or below another
// number can nearly always be told from doubles.
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { isVolatile, type Scalar } from "../../plan/scalar.ts";
import type { Value } from "../form.ts";
import { cases, choose, share, type Branch } from "../sql.ts";
import { numberOf, shapeOf } from "./forms.ts";

/** A quotient has at least 16 digits, and each step in doubles loses the last of as many. */
const MARGIN = "1e-12";
/** The operands are compiled once more, which would double the SQL at each level of nesting. */
const LONGEST_SQL = 10_000;

/** Spares most rows the `exact` comparison of these operands. */
export function decidedByEstimates(
  scalar: Scalar,
  operands: readonly Value[],
  exact: Value,
  compile: (scalar: Scalar) => Value,
): Value {
  if (scalar.kind !== "compare" || scalar.op === "notDistinct" || exact.sql.text.length > LONGEST_SQL) return exact;
  if (operands.every(({ form }) => form.kind !== "digits") || isVolatile(scalar)) return exact;
  const [left, right] = scalar.args.map((operand) => estimateOf(operand, compile));
  if (!left || !right) return exact;
  const decided = share([left, right], (x, y) =>
    choose(duck`abs(${x} - ${y}) > ${MARGIN} * (abs(${x}) + abs(${y}))`, duck`${x} ${scalar.op} ${y}`),
  );
  return { ...exact, sql: duck`coalesce(${decided}, ${exact.sql})` };
}

/** A DOUBLE, which is NULL where the number is, and where dividing fails. */
function estimateOf(scalar: Scalar, compile: (scalar: Scalar) => Value): DuckSql | undefined {
  const asDouble = (part: Scalar): DuckSql | undefined => {
    const value = compile(part);
    return shapeOf(value.form) && duck`CAST(${numberOf(value)} AS DOUBLE)`;
  };
  const { args } = scalar;
  if (scalar.kind === "call" && scalar.fn.schema === "pg_catalog" && scalar.fn.name === "numeric_div") {
    const [dividend, divisor] = args.map(asDouble);
    return dividend && divisor && duck`(${dividend} / nullif(${divisor}, 0))`;
  }
  if (scalar.kind !== "case") return asDouble(scalar);
  const results = args
    .filter((_, at) => at % 2 === 1 || at === args.length - 1)
    .map((part) => estimateOf(part, compile));
  if (!results.every((result) => result !== undefined)) return undefined;
  const branches = results.slice(0, -1).map((result, at): Branch => [compile(args[2 * at]).sql, result]);
  return cases(branches, results.at(-1));
}
