// Finds each new row's leaf partition.
import { SQLSTATE } from "../../../../proto/errors.ts";
import {
  and,
  compare,
  constant,
  FALSE,
  isNull,
  not,
  or,
  TRUE,
  type Comparison,
  type Scalar,
} from "../../../base/plan/scalar.ts";
import type { Partition, RangeLimit } from "../../../base/plan/table.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { compareValues } from "../../../base/types/index.ts";
import { bigint, choose, hostSql, listParts, raise } from "../build.ts";

type Parent = Pick<Partition, "oid" | "name" | "partitioning" | "isExternal">;
type KeyValue = (part: number | string) => Scalar;

/** Up to this many ranges are tried in turn. More are bisected. */
const LINEAR_RANGES = 8;

/** The leaf's oid, or the error for a row that fits no partition. */
export function leafOf({ oid, name, partitioning, isExternal }: Parent, valueOf: KeyValue): Scalar {
  if (isExternal) {
    const message = `writing to external partition "${name}" through its parent is not supported`;
    return raise(SQLSTATE.featureNotSupported, message, { type: TYPES.int8 });
  }
  if (!partitioning) return bigint(oid);
  const keys = partitioning.key.map(valueOf);
  const fallback = partitioning.children.find(({ bound }) => bound.kind === "default");
  const otherwise = fallback
    ? leafOf(fallback, valueOf)
    : raise(SQLSTATE.checkViolation, `no partition of relation "${name}" found for row`, {
        type: TYPES.int8,
        names: { table: name },
      });
  const among = (children: readonly Partition[]): Scalar =>
    choose(TYPES.int8, ...children.flatMap((child) => [holds(child, keys, oid), leafOf(child, valueOf)]), otherwise);
  const bounded = partitioning.children.filter((child) => child !== fallback);
  const sorted = keys.length === 1 ? sortedRanges(bounded, keys[0]) : undefined;
  const bisect = (ranges: NonNullable<typeof sorted>): Scalar => {
    if (ranges.length <= LINEAR_RANGES) return among(ranges.map(({ child }) => child));
    const middle = ranges.length >> 1;
    const isBelow = compare("<", keys[0], constant(ranges[middle].from ?? null, keys[0].type));
    return choose(TYPES.int8, isBelow, bisect(ranges.slice(0, middle)), bisect(ranges.slice(middle)));
  };
  return sorted ? bisect(sorted) : among(bounded);
}

/** By lower bound, which the first may lack. Undefined unless they are ranges that can be ordered here. */
function sortedRanges(
  children: readonly Partition[],
  { type }: Scalar,
): { child: Partition; from?: string }[] | undefined {
  if (!children.every(({ bound }) => bound.kind === "range")) return undefined;
  const ranges = children.map((child) => {
    const from = child.bound.kind === "range" ? child.bound.from[0] : "min";
    return { child, from: typeof from === "string" ? undefined : from.value };
  });
  let isOrdered = true;
  ranges.sort(({ from: a }, { from: b }) => {
    const order = a === undefined ? -1 : b === undefined ? 1 : compareValues(type, a, b);
    isOrdered &&= order !== undefined;
    return order ?? 0;
  });
  return isOrdered ? ranges : undefined;
}

function holds({ bound }: Partition, keys: readonly Scalar[], parent: number): Scalar {
  switch (bound.kind) {
    case "list": {
      const values = bound.values.filter((value) => value !== null).map((value) => constant(value, keys[0].type));
      const isListed: Scalar[] =
        values.length > 0 ? [{ kind: "in", type: TYPES.bool, args: [keys[0], ...values] }] : [];
      return or([...isListed, ...(bound.values.includes(null) ? [isNull(keys[0])] : [])]);
    }
    case "range":
      return and([...keys.map((key) => not(isNull(key))), beyond(keys, bound.from, ">"), beyond(keys, bound.to, "<")]);
    case "hash": {
      const before = `pg_catalog.satisfies_hash_partition(${parent}, ${bound.modulus}, ${bound.remainder}, `;
      return hostSql(listParts(before, keys.length, ")"), TYPES.bool, keys);
    }
    case "default":
      return TRUE;
  }
}

/** Compares the keys with a bound, column by column. A lower bound is inclusive. */
function beyond([key, ...keys]: readonly Scalar[], [limit, ...limits]: readonly RangeLimit[], side: "<" | ">"): Scalar {
  if (typeof limit === "string") return (limit === "min") === (side === ">") ? TRUE : FALSE;
  const test = (op: Comparison): Scalar => compare(op, key, constant(limit.value, key.type));
  if (keys.length === 0) return test(side === ">" ? ">=" : "<");
  return or([test(side), and([test("="), beyond(keys, limits, side)])]);
}
