import { pg, type PgSql } from "../../../../proto/sql.ts";
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import { constant, reference, type Column, type IdSource } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { namesOf } from "../../../base/host-sql/relation-sql.ts";
import { columnName, EQUALS } from "../../../base/host-sql/scalar-sql.ts";

/** `queries[i]` reads the rows of the ith relation back from `input`. */
export type Carried = Readonly<{ relation: Relation; columns: readonly Column[]; queries: readonly PgSql[] }>;

/** Any number of relations travel to a host step in one, each row marked with its origin. */
export function carryTogether(relations: readonly Relation[], ids: IdSource): Carried {
  const outputs = relations.map(outputOf);
  const carried = outputs.map((columns) => columns.map(({ name, type }) => ids.column(name, type)));
  const origin = ids.column("origin", TYPES.int4);
  const inputs = relations.map((input, at): Relation => {
    const values = outputs.flatMap((columns, other) =>
      columns.map((column) => (other === at ? reference(column) : constant(null, column.type))),
    );
    const marked = [constant(String(at), TYPES.int4), ...values];
    const computed = marked.map((value) => ({ column: ids.column("?column?", value.type), value }));
    return { kind: "project", keep: [], computed, inputs: [input] };
  });
  const columns = [origin, ...carried.flat()];
  return {
    relation: { kind: "unionAll", columns, inputColumns: inputs.map(outputOf), inputs },
    columns,
    queries: carried.map(
      (own, at) => pg`SELECT ${namesOf(own)} FROM input WHERE ${columnName(origin)} ${EQUALS} ${at}`,
    ),
  };
}
