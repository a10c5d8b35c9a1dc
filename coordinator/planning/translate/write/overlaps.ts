import { SQLSTATE } from "../../../../proto/errors.ts";
import type { Relation } from "../../../base/plan/relation.ts";
import { compare, reference, type Column } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { assert, raise } from "../build.ts";
import type { Scope } from "../scope.ts";

function storesOf(oid: number, { catalog }: Scope): number[] {
  return [oid, ...catalog.relation(oid).partitions.map((partition) => partition.oid)];
}

function overlap(first: number, second: number, scope: Scope): boolean {
  const own = new Set(storesOf(first, scope));
  return storesOf(second, scope).some((store) => own.has(store));
}

/** Whether another part of the statement writes to the same table, or to another member of its partitioned table. */
export function isWrittenTwice(oid: number, scope: Scope): boolean {
  return scope.catalog.written.filter((other) => overlap(oid, other, scope)).length > 1;
}

/**
 * All parts of a statement see one snapshot, so two of them could each replace the same row. PostgreSQL then makes one
 * of the changes, and does not say which.
 */
export function refuseOverlaps(rows: Relation, identity: readonly Column[], oid: number, scope: Scope): Relation {
  const { name } = scope.catalog.relation(oid);
  const error = raise(
    SQLSTATE.featureNotSupported,
    `changing a row of "${name}" twice in one statement is not supported`,
  );
  return scope.translation.modified
    .filter(({ table }) => overlap(oid, table, scope))
    .reduce((input, { read }) => {
      const { relation, output } = read();
      const on = identity.map((column, at) => compare("=", reference(column), reference(output[at])));
      const mark = scope.column("changed", TYPES.bool);
      return assert({ kind: "join", type: "mark", mark, on, inputs: [input, relation] }, [
        { violated: reference(mark), error },
      ]);
    }, rows);
}
