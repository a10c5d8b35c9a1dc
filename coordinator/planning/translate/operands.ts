// NULLIF, CASE x, domains and row comparisons use an operand several times. Copies of copies would grow exponentially.
import { columnsIn, isVolatile, reference, someScalar, type Scalar } from "../../base/plan/scalar.ts";
import { MAX_REPEATED_NODES, tooComplex } from "./limits.ts";
import type { Scope } from "./scope.ts";

/** The optimizer sees through copies, so small operands are copied. */
const MOST_COPIED_NODES = 64;

/**
 * `build` calls `operand` for each use. A copy is translated anew, so that a subquery in it gets columns of its own. A
 * volatile operand may be used only once, which `build` must see to.
 */
export function withOperand(translate: () => Scalar, scope: Scope, build: (operand: () => Scalar) => Scalar): Scalar {
  const { translation } = scope;
  const before = translation.expressionNodes;
  const unused = [translate()];
  const [first] = unused;
  const size = translation.expressionNodes - before;
  if (size <= MOST_COPIED_NODES || isVolatile(first)) return build(() => unused.pop() ?? translate());

  const column = scope.column("operand", first.type);
  const body = build(() => reference(column));
  if (!isVolatile(body) && !someScalar(body, ({ kind }) => kind === "subquery")) {
    const others = [...columnsIn(body).values()].filter(({ id }) => id !== column.id);
    return {
      kind: "apply",
      type: body.type,
      body: translation.folder.fold(body),
      parameters: [column, ...others],
      args: [first, ...others.map(reference)],
    };
  }
  return build(() => {
    if ((translation.repeatedNodes += size) <= MAX_REPEATED_NODES) return unused.pop() ?? translate();
    throw tooComplex("It repeats large operands too often.");
  });
}
