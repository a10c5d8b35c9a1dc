// Orders that only PostgreSQL knows. It ranks a key's distinct values, and DuckDB sorts and groups by their ranks.
import { pg } from "../../../../proto/sql.ts";
import { relianceOf } from "../../../base/host-sql/portability.ts";
import { orderSql } from "../../../base/host-sql/relation-sql.ts";
import { columnSql, EQUALS } from "../../../base/host-sql/scalar-sql.ts";
import type { Relation } from "../../../base/plan/relation.ts";
import { reference, uniqueColumns, type Column, type ColumnId, type SortKey } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import type { Isolation } from "./isolation.ts";
import { hostStep } from "./operators.ts";

const MOST_PRESORTED_ROWS = 100_000;

/** Adds to `relation` the rank of each column that it is asked about and that DuckDB cannot compare. */
export class Ranking {
  relation: Relation;
  readonly #isolation: Isolation;
  readonly #ranks = new Map<ColumnId, Column>();

  constructor(relation: Relation, isolation: Isolation) {
    this.relation = relation;
    this.#isolation = isolation;
  }

  /** A column that compares as this one does, and is NULL where it is. */
  comparable(column: Column): Column {
    const reason = this.#isolation.comparisonObstacle([column]);
    if (!reason) return column;
    if (!this.#ranks.has(column.id)) {
      const [key, rank] = [columnSql(column), this.#isolation.ids.column(column.name, TYPES.int8)];
      const place = pg`pg_catalog.dense_rank() OVER (ORDER BY ${key})`;
      const sql = pg`SELECT n, CASE WHEN pg_catalog.num_nulls(${key}) ${EQUALS} 0 THEN ${place} END FROM input`;
      const reliance = relianceOf([reference(column)]);
      this.relation = hostStep("ranks", this.relation, sql, [column], [rank], { reason, reliance });
      this.#ranks.set(column.id, rank);
    }
    return this.#ranks.get(column.id)!;
  }

  order(keys: readonly SortKey[]): SortKey[] {
    return keys.map((key) => ({ ...key, column: this.comparable(key.column) }));
  }
}

/**
 * If only the first `count` rows are wanted, each evaluator first drops the rows that cannot be among them. It sees no
 * key after the last that needs it, so that it can take each distinct value once, and DuckDB breaks the ties.
 */
export function isolateOrder(
  input: Relation,
  order: readonly SortKey[],
  isolation: Isolation,
  count = Infinity,
): Readonly<{ relation: Relation; order: readonly SortKey[] }> {
  const leading = order.slice(0, order.findLastIndex(({ column }) => isolation.comparisonObstacle([column])) + 1);
  const keys = uniqueColumns(leading.map(({ column }) => column));
  const reason = isolation.comparisonObstacle(keys);
  if (!reason) return { relation: input, order };
  const details = { reason, reliance: relianceOf(keys.map(reference)) };
  const best = pg`SELECT n FROM input ${orderSql(leading)} FETCH FIRST ${count} ROWS WITH TIES`;
  const ranking = new Ranking(
    count <= MOST_PRESORTED_ROWS ? hostStep("across", input, best, keys, [], details) : input,
    isolation,
  );
  const ranked = ranking.order(order);
  return { relation: ranking.relation, order: ranked };
}
