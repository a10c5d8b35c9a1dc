import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { IdSource } from "../../../base/plan/scalar.ts";

const MAX_ADDED_COLUMNS = 20_000;

/** Nested subqueries can double a query at each level. Every copy takes new ids, so counting those bounds the work. */
export class BoundedIds extends IdSource {
  private readonly end = this.next + MAX_ADDED_COLUMNS;

  override id(): number {
    if (this.next < this.end) return super.id();
    throw new SqlError(SQLSTATE.statementTooComplex, "query is too large to plan", {
      detail: `Turning its subqueries into joins adds more than ${MAX_ADDED_COLUMNS} columns.`,
      hint: "Compute the innermost ones into temporary tables.",
    });
  }
}
