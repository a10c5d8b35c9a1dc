// The general way to remove a correlation (Neumann and Kemper, "Unnesting Arbitrary Queries"): run the subquery once
// for the whole domain, the distinct values of the outer columns that it names, and join the result back on those.
import { pg } from "../../../../../proto/sql.ts";
import { isAnonymousRow } from "../../../../base/host-sql/scalar-sql.ts";
import { outputOf, type Relation } from "../../../../base/plan/relation.ts";
import {
  compare,
  mapScalar,
  reference,
  type Column,
  type ColumnId,
  type Scalar,
} from "../../../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../../../base/plan/type.ts";
import { printsCanonically, type Settings } from "../../../../base/types/index.ts";
import { aggregate, extend, filter, rowNumber } from "../../../../base/plan/build.ts";
import { copyRelation } from "../copy.ts";
import { hasEffects } from "../properties.ts";
import type { Context } from "../rules.ts";
import { freeColumns, outputIds } from "../traverse.ts";
import type { Unnested } from "./correlation.ts";
import { pushDomain, type Bound, type Domain } from "./push-domain.ts";

/**
 * Outer rows that fail `guard` do not use the subquery's result, so it must not run, and perhaps fail, for them.
 * `isOnce` says that all outer rows share one run, even of a volatile subquery.
 */
export function unnestByDomain(
  outer: Relation,
  right: Relation,
  { ids, settings }: Context,
  {
    guard,
    sparse,
    isOnce,
    isPerRow,
  }: Pick<Domain, "sparse" | "isPerRow"> & Readonly<{ guard: readonly Scalar[]; isOnce: boolean }>,
): Unnested {
  const named = [...freeColumns(right).values()].filter(({ id }) => outputIds(outer).has(id));
  const images = named.flatMap((column) =>
    isIdentifiedByEquality(column.type)
      ? []
      : [{ original: column, column: ids.column(column.name, TYPES.text), value: imageOf(column, settings) }],
  );
  const keys = named.map((column) => images.find(({ original }) => original === column)?.column ?? column);
  let source = extend(
    outer,
    images.map(({ column, value }) => ({ column, value })),
  );
  if (hasEffects(right) && !isOnce) {
    // A volatile subquery runs anew for each outer row, also for equal ones.
    const call = rowNumber(ids);
    source = { kind: "window", partition: [], order: [], calls: [call], inputs: [source] };
    keys.push(call.column);
  }

  const cte = ids.id();
  const name = "outer_rows";
  const columns = outputOf(source);
  const definition = copyRelation(source, ids);
  const read = (as: (column: Column) => Column): Relation => ({
    kind: "cteScan",
    cte,
    name,
    columns: columns.map((column) => ({ column: as(column), source: definition.columnFor(column) })),
    inputs: [],
  });
  const instance = (): Bound => {
    const own = new Map(columns.map((column) => [column.id, ids.column(column.name, column.type)]));
    const as = (column: Column): Column => own.get(column.id) ?? column;
    const conditions = guard.map((condition) =>
      mapScalar(condition, (part) => (part.kind === "column" ? reference(as(part.column)) : part)),
    );
    return { relation: aggregate(filter(read(as), conditions), keys.map(as), []), keys: keys.map(as) };
  };
  const valuesFrom = (own: readonly Column[]): Map<ColumnId, Scalar> =>
    new Map(
      named.map((column, at) => [
        column.id,
        keys[at] === column ? reference(own[at]) : throughText(own[at], column.type),
      ]),
    );

  const outerIds = new Set(named.map(({ id }) => id));
  const bound = pushDomain(right, { outerIds, instance, valuesFrom, ids, sparse, isPerRow });
  return {
    left: read((column) => column),
    right: bound.relation,
    on: keys.map((key, at) => compare("notDistinct", reference(key), reference(bound.keys[at]))),
    enclose: (joined) => ({
      kind: "with",
      cte,
      name,
      columns: columns.map(definition.columnFor),
      materialized: "byCost",
      inputs: [definition.relation, joined],
    }),
  };
}

/** Other types have no equality, or equal values that can be told apart, as 1.0 and 1.00, or 0 and -0, can. */
function isIdentifiedByEquality({ kind, typmod, collation }: PgType): boolean {
  if ((kind === "bpchar" || kind === "numeric") && typmod < 0) return false;
  return !collation && !["float4", "float8", "interval", "json", "jsonb", "array", "opaque"].includes(kind);
}

/** Text that reads back as the same value. What a session prints may not: its floats can be rounded. */
function imageOf(column: Column, settings: Settings): Scalar {
  if (printsCanonically(column.type, settings) || isAnonymousRow(column.type)) return throughText(column, TYPES.text);
  const parts = [pg`pg_damson.canonical(`, pg`)`];
  return { kind: "hostSql", parts, volatility: "stable", type: TYPES.text, args: [reference(column)] };
}

function throughText(column: Column, type: PgType): Scalar {
  return { kind: "convert", via: "text", type, args: [reference(column)] };
}
