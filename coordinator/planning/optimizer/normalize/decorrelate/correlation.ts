// What the two ways of removing a correlation have in common.
import type { Relation } from "../../../../base/plan/relation.ts";
import { compare, reference, type Column, type IdSource, type Scalar } from "../../../../base/plan/scalar.ts";
import { bigint, filter, rowNumber, type RelationOf } from "../../../../base/plan/build.ts";

/**
 * A correlated relation as a join: for each row of `left`, it returns the rows of `right` that meet `on`.
 * `enclose` goes around the join.
 */
export type Unnested = Readonly<{
  left: Relation;
  right: Relation;
  on: readonly Scalar[];
  enclose(joined: Relation): Relation;
}>;

/** Applies a limit to each group of rows with equal keys. */
export function limitPerGroup(
  { order, count, offset }: RelationOf<"limit">,
  input: Relation,
  keys: readonly Column[],
  ids: IdSource,
): Relation {
  if (count === undefined && offset === 0) return input;
  const call = rowNumber(ids);
  const position = reference(call.column);
  const last = count === undefined ? Infinity : offset + count;
  return filter({ kind: "window", partition: keys, order, calls: [call], inputs: [input] }, [
    ...(offset > 0 ? [compare(">", position, bigint(offset))] : []),
    ...(last <= Number.MAX_SAFE_INTEGER ? [compare("<=", position, bigint(last))] : []),
  ]);
}
