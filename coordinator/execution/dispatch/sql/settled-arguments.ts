import { isVolatile, reference, type Column, type Scalar } from "../../../base/plan/scalar.ts";
import { compileScalar, type Bindings, type Value } from "../../../base/types/index.ts";
import { plain, withValues, type Select } from "./select.ts";

type Call = Readonly<{ column: Column; args: readonly Scalar[]; filter?: Scalar }>;

/** Above the ids of any query. */
const FIRST_ID = 3e9;

/** The SQL of an aggregate or a window call may repeat an operand, so a volatile or costly one is computed beforehand. */
export function withSettledArguments<C extends Call>(
  rows: Select,
  calls: readonly C[],
  scopeOf: (select: Select) => Bindings,
): Readonly<{ input: Select; calls: readonly C[] }> {
  const added = new Map<number, Value>();
  const settle = (operand: Scalar, { column: { id }, filter }: Call): Scalar => {
    const value = compileScalar(operand, scopeOf(rows));
    // Under a FILTER, an operand must not fail on the other rows.
    const isCostly =
      operand.kind === "call" && operand.type.kind === "numeric" && value.form.kind !== "decimal" && !value.parts;
    if (!isVolatile(operand) && (!isCostly || filter)) return operand;
    const column = { id: FIRST_ID + id * 1000 + added.size, name: "operand", type: operand.type };
    added.set(column.id, value);
    return reference(column);
  };
  const settled = calls.map((call) => ({
    ...call,
    args: call.args.map((arg) => settle(arg, call)),
    filter: call.filter && settle(call.filter, call),
  }));
  return { input: plain(withValues(rows, added)), calls: settled };
}
