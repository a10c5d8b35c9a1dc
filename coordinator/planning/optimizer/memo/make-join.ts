import type { JoinKey } from "../../../base/plan/physical.ts";
import type { JoinType } from "../../../base/plan/relation.ts";
import {
  columnsIn,
  conjunctsOf,
  isVolatile,
  someScalar,
  type Column,
  type ColumnId,
  type Computed,
  type Scalar,
} from "../../../base/plan/scalar.ts";
import type { Expression, Group, Memo } from "./memo.ts";
import type { JoinOperator } from "./operators.ts";

export type Equality = Readonly<{ left: Scalar; right: Scalar; nullsMatch: boolean }>;

/** Separates the equalities that a hash join can use, each turned to put the right input's side on the right. */
export function splitConditions(
  conditions: readonly Scalar[],
  isRight: (column: ColumnId) => boolean,
): Readonly<{ equalities: Equality[]; residual: Scalar[] }> {
  const sideOf = (scalar: Scalar): "left" | "right" | undefined => {
    if (scalar.kind === "column") return isRight(scalar.column.id) ? "right" : "left";
    const ids = [...columnsIn(scalar).keys()];
    // A key is computed for every row, also for those that the other conditions would have kept from it.
    if (ids.length === 0 || isVolatile(scalar) || someScalar(scalar, (part) => part.kind === "raise")) return undefined;
    return ids.every(isRight) ? "right" : ids.some(isRight) ? undefined : "left";
  };
  const equalities: Equality[] = [];
  const residual: Scalar[] = [];
  for (const condition of conditions.flatMap(conjunctsOf)) {
    const isEquality = condition.kind === "compare" && (condition.op === "=" || condition.op === "notDistinct");
    const [first, second] = isEquality ? condition.args.map(sideOf) : [];
    if (isEquality && first && second && first !== second) {
      const [left, right] = first === "left" ? condition.args : condition.args.toReversed();
      equalities.push({ left, right, nullsMatch: condition.op === "notDistinct" });
    } else if (condition.kind !== "constant" || condition.value !== "t") {
      residual.push(condition);
    }
  }
  return { equalities, residual };
}

/** A join whose keys are columns: a side that compares expressions gets a projection that computes them. */
export function makeJoin(
  memo: Memo,
  { type, on, mark }: Readonly<{ type: JoinType; on: readonly Scalar[]; mark?: Column }>,
  left: Group,
  right: Group,
): Expression<JoinOperator> {
  const { equalities, residual } = splitConditions(on, (id) => right.outputIds.has(id));
  const computed: [Computed[], Computed[]] = [[], []];
  const asColumn = (value: Scalar, side: 0 | 1): Column => {
    if (value.kind === "column") return value.column;
    const column = memo.ids.column("key", value.type);
    computed[side].push({ column, value });
    return column;
  };
  const keys = equalities.map((equality): JoinKey => ({
    ...equality,
    left: asColumn(equality.left, 0),
    right: asColumn(equality.right, 1),
  }));
  const inputs = [left, right].map((input, side) =>
    computed[side].length === 0
      ? input
      : memo.insert({ kind: "project", keep: input.output, computed: computed[side] }, [input]),
  );
  return { operator: { kind: "join", type, keys, residual, ...(mark && { mark }) }, inputs };
}
