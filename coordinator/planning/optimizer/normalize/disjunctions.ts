import { and, conjunctsOf, isVolatile, or, type ColumnId, type Scalar } from "../../../base/plan/scalar.ts";
import { distinctScalars, keyOf, mayFail, mentions, mentionsOnly } from "./expressions.ts";
import type { Context } from "./rules.ts";

/** `(a AND b) OR (a AND c)` becomes `a` and `b OR c`, which lets `a` be a join key or go to a scan. */
export function factorDisjunction(condition: Scalar, context: Context): Scalar[] {
  if (condition.kind !== "or" || isVolatile(condition)) return [condition];
  const branches = condition.args.map(conjunctsOf);
  const keys = branches.map((branch) => new Set(branch.map(keyOf)));
  const shared = distinctScalars(branches[0]).filter((part) => keys.every((own) => own.has(keyOf(part))));
  // A part that may fail may be guarded by the rest of its branch.
  const common = shared.filter((part) => !mayFail(part));
  if (common.length === 0 || !context.fire("FactorDisjunction")) return [condition];
  const taken = new Set(common.map(keyOf));
  const rests = branches.map((branch) => branch.filter((part) => !taken.has(keyOf(part))));
  return rests.some((rest) => rest.length === 0) ? common : [...common, or(rests.map(and))];
}

/** A weaker condition on only the given columns: `(a1 AND b1) OR (a2 AND b2)` implies `a1 OR a2`. */
export function impliedFor(condition: Scalar, ids: ReadonlySet<ColumnId>): Scalar | undefined {
  if (mentionsOnly(condition, ids)) {
    return mentions(condition, ids) && !isVolatile(condition) && !mayFail(condition) ? condition : undefined;
  }
  if (condition.kind !== "and" && condition.kind !== "or") return undefined;
  const parts = condition.args.map((part) => impliedFor(part, ids));
  const found = distinctScalars(parts.filter((part) => part !== undefined));
  if (condition.kind === "or") return parts.includes(undefined) ? undefined : or(found);
  return found.length > 0 ? and(found) : undefined;
}
