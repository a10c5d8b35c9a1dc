import type { DuckSql } from "../../../../proto/sql.ts";
import type { CallContext, Table } from "../functions/definition.ts";
import type { Value } from "../form.ts";

export type AggregateContext = CallContext &
  Readonly<{
    /** A call of one of DuckDB's aggregates, with the FILTER and OVER clauses that apply. */
    over(name: string, ...operands: DuckSql[]): DuckSql;
    /** The same, in the call's ORDER BY. */
    ordered(name: string, ...operands: DuckSql[]): DuckSql;
  }>;

/** Like a scalar function's, but an operand may appear only inside `over` or `ordered`. */
export type AggregateImplementation = (
  args: readonly Value[],
  context: AggregateContext,
) => Value | DuckSql | undefined;
export type Aggregates = Table<AggregateImplementation>;
