import { isVolatile, reference, type Column, type Scalar } from "../../plan/scalar.ts";
import { compileScalar, type Scope, type Value } from "../../types/index.ts";
import { plain, withValues, type Select } from "./select.ts";

type Call = Readonly<{ column: Column; args: readonly Scalar[]; filter?: Scalar }>;

/** Above the ids of any query. */
const FIRST_ID = 3e9;

/** The SQL of an aggregate or a window call may repeat an operand, so a volatile one is computed beforehand. */
export function withSettledArguments<C extends Call>(
  rows: Select,
  calls: readonly C[],
  scopeOf: (select: Select) => Scope,
): Readonly<{ input: Select; calls: readonly C[] }> {
  const added = new Map<number, Value>();
  const settle = (operand: Scalar, { id }: Column): Scalar => {
    if (!isVolatile(operand)) return operand;
    const column = { id: FIRST_ID + id * 1000 + added.size, name: "operand", type: operand.type };
    added.set(column.id, compileScalar(operand, scopeOf(rows)));
    return reference(column);
  };
  const settled = calls.map((call) => ({
    ...call,
    args: call.args.map((arg) => settle(arg, call.column)),
    filter: call.filter && settle(call.filter, call.column),
  }));
  return { input: plain(withValues(rows, added)), calls: settled };
}
