// Finds each new row's leaf partition.
import { SQLSTATE } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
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
import type { Partition, PartitionBound, RangeLimit } from "../../../base/plan/table.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { rangeChoice } from "../../../base/types/functions/range-choice.ts";
import { compareValues } from "../../../base/types/index.ts";
import { bigint, choose } from "../../../base/plan/build.ts";
import { hostSql, listParts, raise } from "../build.ts";

type Parent = Pick<Partition, "oid" | "name" | "partitioning" | "isExternal">;
type KeyValue = (part: number | PgSql) => Scalar;
/** A partition by one key column. An absent limit is MINVALUE or MAXVALUE. */
type Range = Readonly<{ child: Partition; from?: string; to?: string }>;

/** Up to this many ranges are tried in turn. More are bisected. */
const LINEAR_RANGES = 8;
/** More adjoining leaves than this are looked up in a list. */
const SPELLED_RANGES = 32;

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
  const bounded = partitioning.children.filter((child) => child !== fallback);
  const sorted = keys.length === 1 ? sortedRanges(bounded, keys[0]) : undefined;
  if (!sorted) {
    const branches = bounded.flatMap((child) => [holds(child.bound, keys, oid), leafOf(child, valueOf)]);
    return choose(TYPES.int8, ...branches, otherwise);
  }
  const isBelow = ({ from }: Range): Scalar => compare("<", keys[0], constant(from ?? null, keys[0].type));
  // Every node compiles this for each insert, so a range that adjoins the last costs just one comparison.
  const withinRun = (run: readonly Range[]): Scalar =>
    listed(run, keys[0]) ??
    bisect(run, isBelow, (few) => [
      ...few.slice(1).flatMap((next, at) => [isBelow(next), leafOf(few[at].child, valueOf)]),
      leafOf(few.at(-1)!.child, valueOf),
    ]);
  return bisect(
    adjoiningRuns(sorted),
    ([first]) => isBelow(first),
    (runs) => [...runs.flatMap((run) => [holds(spanOf(run), keys, oid), withinRun(run)]), otherwise],
  );
}

function listed(run: readonly Range[], key: Scalar): Scalar | undefined {
  if (run.length <= SPELLED_RANGES || run.some(({ child }) => child.partitioning || child.isExternal)) return undefined;
  return rangeChoice(
    key,
    run.slice(1).map(({ from }) => from!),
    run.map(({ child }) => child.oid),
  );
}

/** `branchesOf` gives a CASE's conditions and results for a few of the sorted parts. */
function bisect<Part>(
  parts: readonly Part[],
  isBelow: (part: Part) => Scalar,
  branchesOf: (few: readonly Part[]) => Scalar[],
): Scalar {
  if (parts.length <= LINEAR_RANGES) return choose(TYPES.int8, ...branchesOf(parts));
  const middle = parts.length >> 1;
  const halves = [parts.slice(0, middle), parts.slice(middle)].map((half) => bisect(half, isBelow, branchesOf));
  return choose(TYPES.int8, isBelow(parts[middle]), ...halves);
}

function adjoiningRuns(sorted: readonly Range[]): Range[][] {
  const runs: Range[][] = [];
  for (const [at, range] of sorted.entries()) {
    if (at > 0 && sorted[at - 1].to === range.from) runs.at(-1)!.push(range);
    else runs.push([range]);
  }
  return runs;
}

function spanOf(run: readonly Range[]): PartitionBound {
  const [{ from }, { to }] = [run[0], run.at(-1)!];
  return {
    kind: "range",
    from: [from === undefined ? "min" : { value: from }],
    to: [to === undefined ? "max" : { value: to }],
  };
}

/** By lower bound, which the first may lack. Undefined unless they are ranges that can be ordered here. */
function sortedRanges(children: readonly Partition[], { type }: Scalar): Range[] | undefined {
  const ranges: Range[] = [];
  for (const child of children) {
    if (child.bound.kind !== "range") return undefined;
    const [from, to] = [child.bound.from, child.bound.to].map(([limit]) =>
      typeof limit === "string" ? undefined : limit.value,
    );
    ranges.push({ child, from, to });
  }
  let isOrdered = true;
  ranges.sort(({ from: a }, { from: b }) => {
    const order = a === undefined ? -1 : b === undefined ? 1 : compareValues(type, a, b);
    isOrdered &&= order !== undefined;
    return order ?? 0;
  });
  return isOrdered ? ranges : undefined;
}

function holds(bound: PartitionBound, keys: readonly Scalar[], parent: number): Scalar {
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
      const before = pg`pg_catalog.satisfies_hash_partition(${parent}, ${bound.modulus}, ${bound.remainder}, `;
      return hostSql(listParts(before, keys.length, pg`)`), TYPES.bool, keys);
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
