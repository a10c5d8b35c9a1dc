import {
  constant,
  isNull,
  isVolatile,
  not,
  or,
  reference,
  type Column,
  type Scalar,
} from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { columnOf } from "../estimate/estimate.ts";
import type { Group } from "../memo/memo.ts";
import { scalarsOf } from "../memo/operators.ts";
import type { ExplorationRule } from "./rule.ts";

/** A key is hot if it alone would give its segment this fraction of a fair share, and this many rows. */
const HOT_SHARE = 0.5;
const MIN_HOT_ROWS = 10_000;
const SPREADABLE_KINDS = ["int2", "int4", "int8", "text", "varchar", "date", "uuid"];

/**
 * Redistribution sends all rows with one key to one segment. Joined apart from the rest, the rows of a hot key can stay
 * where they are, and their few partners be broadcast.
 *
 *   Join a.k = b.k   =>   Append
 *                           Join (a where k is hot, b where k is hot)
 *                           Join (a where k is not, b where k is not)
 *
 * Equal keys fall on the same side of the split, and each left row is in one part only. Both inputs are read twice.
 */
export const spreadHotKeys: ExplorationRule<"join"> = {
  name: "SpreadHotKeys",
  description: "Joins the rows of a very common key apart from the others, so that no segment gets them all.",
  matches: ["join"],
  level: "full",
  apply({ operator, inputs }, group, { memo, settings }) {
    const segments = settings.costedSegments || memo.segments;
    const [key, ...moreKeys] = operator.keys;
    if (!key || moreKeys.length > 0 || key.nullsMatch || segments === 1 || !settings.penalizeSkew) return [];
    const { rows } = inputs[0].estimate;
    const isHot = (fraction: number): boolean => fraction * segments >= HOT_SHARE && fraction * rows >= MIN_HOT_ROWS;
    const { mostCommon, nullFraction } = columnOf(inputs[0].estimate, key.left);
    const hot = mostCommon.filter(({ fraction }) => isHot(fraction)).map(({ value }) => constant(value, key.left.type));
    const isSound =
      [key.left, key.right].every(({ type }) => SPREADABLE_KINDS.includes(type.kind) && !type.collation) &&
      !operator.residual.some(isVolatile) &&
      inputs.every(isPlainScan);
    if ((hot.length === 0 && !isHot(nullFraction)) || !isSound || memo.hotKeyParts.has(group)) return [];

    const listed = (column: Column): Scalar => ({ kind: "in", type: TYPES.bool, args: [reference(column), ...hot] });
    const isCommon = (column: Column): Scalar =>
      or([isNull(reference(column)), ...(hot.length > 0 ? [listed(column)] : [])]);
    const isRare = (column: Column): Scalar => not(hot.length > 0 ? listed(column) : isNull(reference(column)));
    const parts = [isCommon, isRare].map((test) => {
      const sides = [key.left, key.right].map((column, side) =>
        memo.insert({ kind: "filter", conditions: [test(column)] }, [inputs[side]]),
      );
      const part = memo.insert(operator, sides, { needed: group.outputIds });
      memo.hotKeyParts.add(part);
      return part;
    });
    return [
      {
        operator: { kind: "unionAll", columns: group.output, inputColumns: parts.map(() => group.output) },
        inputs: parts,
      },
    ];
  },
};

/** Anything else would be dear to compute twice, or might not give the same rows again. */
function isPlainScan({ expressions: [{ operator, inputs }] }: Group): boolean {
  if (operator.kind === "scan") return !operator.sample;
  const isRowByRow = operator.kind === "filter" || operator.kind === "project";
  return isRowByRow && !scalarsOf(operator).some(isVolatile) && isPlainScan(inputs[0]);
}
