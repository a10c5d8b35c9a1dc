// LIMIT, OFFSET and FETCH.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { compare, isNull, or, reference, type Scalar, type SortKey } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import { bigint, call, coalesce, filter, join, oneRow } from "../../base/plan/build.ts";
import { assert, numbered, Projection, raise } from "./build.ts";
import { scalarOf } from "./expression.ts";
import type { Scope } from "./scope.ts";
import type { QueryNode } from "./tree/nodes.ts";

const WITH_TIES = 1;
const NEGATIVE = {
  offset: [SQLSTATE.invalidRowCountInResultOffsetClause, "OFFSET must not be negative"],
  count: [SQLSTATE.invalidRowCountInLimitClause, "LIMIT must not be negative"],
} as const;

export function applyLimit(input: Relation, query: QueryNode, order: readonly SortKey[], scope: Scope): Relation {
  const [offset, count] = [query.limitOffset, query.limitCount].map((node) => node && scalarOf(node, scope));
  if (!offset && !count) return input;
  if (query.limitOption === WITH_TIES || [offset, count].some((bound) => bound && bound.kind !== "constant")) {
    return limitByNumbering(input, offset, count, order, query.limitOption === WITH_TIES, scope);
  }
  const [skipped, kept] = [constantBound(offset, "offset"), constantBound(count, "count")];
  // OFFSET 0 is how PostgreSQL's users keep a condition that may fail out of a subquery.
  if (!skipped && kept === undefined && order.length === 0) return { kind: "securityBarrier", inputs: [input] };
  return {
    kind: "limit",
    phase: "single",
    order,
    offset: skipped ?? 0,
    ...(kept !== undefined && { count: kept }),
    inputs: [input],
  };
}

/** Makes the rows arrive sorted, for an operator above whose effects show their order. */
export function inOrder(input: Relation, order: readonly SortKey[]): Relation {
  return { kind: "limit", phase: "single", order, count: Number.MAX_SAFE_INTEGER, offset: 0, inputs: [input] };
}

function constantBound(bound: Scalar | undefined, which: keyof typeof NEGATIVE): number | undefined {
  if (bound?.kind !== "constant" || bound.value === null) return undefined;
  if (bound.value.startsWith("-")) throw new SqlError(NEGATIVE[which][0], NEGATIVE[which][1]);
  // No table has this many rows, and an offset can still be added to it exactly.
  return Math.min(Number(bound.value), 2 ** 52 - 1);
}

/** For WITH TIES, and for bounds that come from a subquery or an enclosing query. */
function limitByNumbering(
  input: Relation,
  offset: Scalar | undefined,
  count: Scalar | undefined,
  order: readonly SortKey[],
  withTies: boolean,
  scope: Scope,
): Relation {
  const { ids } = scope.translation;
  const bounds = new Projection(oneRow(), ids);
  const skipped = reference(bounds.newColumn(offset ? coalesce(offset, bigint(0)) : bigint(0), "offset"));
  const kept = count && reference(bounds.newColumn(count, "count"));
  const checks = [["offset", skipped] as const, ...(kept ? [["count", kept] as const] : [])].map(([which, bound]) => ({
    violated: compare("<", bound, bigint(0)),
    error: raise(NEGATIVE[which][0], NEGATIVE[which][1]),
  }));
  const rows = numbered(input, ids, "row_number", [], order);
  const ranks = withTies ? numbered(rows.relation, ids, "rank", [], order) : rows;
  const conditions = [compare(">", rows.number, skipped)];
  if (kept) {
    const isWithin = compare("<=", call("int8mi", TYPES.int8, [ranks.number, skipped]), kept);
    conditions.push(or([isNull(kept), isWithin]), or([isNull(kept), compare(">", kept, bigint(0))]));
  }
  return filter(join("inner", ranks.relation, assert(bounds.extended(), checks), []), conditions);
}
