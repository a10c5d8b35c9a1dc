// DuckDB knows from its statistics that a sum of values that are not NULL is not NULL either. Where only that is asked,
// it would leave the sum out, and PostgreSQL's overflow error with it.
import { duck } from "../../../proto/sql.ts";
import { someScalar, type Scalar } from "../plan/scalar.ts";
import type { Bindings, Value } from "./form.ts";
import { lambda } from "./sql.ts";

const INTEGER_ARITHMETIC = /^(int[248]+(pl|mi|mul|div|abs)|abs)$/;

export function mayOverflow(scalar: Scalar, { overflowing }: Bindings): boolean {
  return someScalar(scalar, (part) =>
    part.kind === "column"
      ? overflowing?.has(part.column.id) === true
      : part.kind === "call" && INTEGER_ARITHMETIC.test(part.fn.name),
  );
}

/** For an operand of which only its being NULL may matter. A function's parameter has no statistics. */
export function alwaysComputed(scalar: Scalar, value: Value, scope: Bindings): Value {
  if (!mayOverflow(scalar, scope)) return value;
  return { sql: duck`invoke(${lambda(1, (x) => x)}, ${value.sql})`, form: value.form };
}
