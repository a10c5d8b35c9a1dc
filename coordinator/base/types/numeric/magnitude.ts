// Declared precisions are generous, and arithmetic in 128 bits is five times slower than in 64. The stripes' minimums
// and maximums often prove that 64 are enough.
import { duck } from "../../../../proto/sql.ts";
import type { Scalar } from "../../plan/scalar.ts";
import { decimalType, type Bindings, type Value } from "../form.ts";
import { cast } from "../sql.ts";
import { INT64_PRECISION } from "./arithmetic.ts";
import { decimal } from "./forms.ts";

type Operator = "+" | "-" | "*";
const OPERATORS: Readonly<Partial<Record<string, Operator>>> = { numeric_add: "+", numeric_sub: "-", numeric_mul: "*" };

/** Undefined unless the scalar is a sum, difference or product that is certain to fit. */
export function narrowArithmetic(scalar: Scalar, [a, b]: readonly Value[], scope: Bindings): Value | undefined {
  const operator = operatorOf(scalar);
  if (!operator || a.form.kind !== "decimal" || b.form.kind !== "decimal") return undefined;
  const scale = operator === "*" ? a.form.scale + b.form.scale : Math.max(a.form.scale, b.form.scale);
  // One digit is kept spare, for the rounding in these doubles.
  const fits = Math.max(magnitude(scalar, scope), 1) < 10 ** (INT64_PRECISION - 1 - scale);
  const precisions = [a.form.precision, b.form.precision];
  const isWidened = precisions[0] + precisions[1] > INT64_PRECISION && Math.max(...precisions) <= INT64_PRECISION;
  if (!fits || !isWidened) return undefined;
  const shape = { precision: INT64_PRECISION, scale, wide: false };
  return decimal(cast(duck`${a.sql} ${operator} ${b.sql}`, decimalType(shape)), shape);
}

function operatorOf(scalar: Scalar): Operator | undefined {
  return scalar.kind === "call" && scalar.fn.schema === "pg_catalog" ? OPERATORS[scalar.fn.name] : undefined;
}

/** No value is further from zero than this. NaN or infinite when unknown. */
function magnitude(scalar: Scalar, scope: Bindings): number {
  if (scalar.kind === "constant") return Math.abs(Number(scalar.value));
  if (scalar.kind === "column") return scope.magnitudes?.get(scalar.column.id) ?? Infinity;
  const operator = operatorOf(scalar);
  if (!operator) return Infinity;
  const [a, b] = scalar.args.map((arg) => magnitude(arg, scope));
  return operator === "*" ? Math.max(a, 1) * Math.max(b, 1) : a + b;
}
