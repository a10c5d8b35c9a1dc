import type { CopyStmt } from "libpg-query";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import type { InputField } from "../../data/foreign/scan.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { columnsIn, IdSource, type Column, type Scalar } from "../../base/plan/scalar.ts";
import { bindQuery } from "../query/bind.ts";
import { textAfter } from "../../base/syntax/inner-statement.ts";
import type { Session } from "../../context/session.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { spellRelation } from "../../data/catalog/names.ts";

export type InputRows = Readonly<{
  ids: IdSource;
  columns: readonly Readonly<{ attnum: number; column: Column }>[];
  conditions: readonly Scalar[];
}>;

/** A column for each field, and the conditions of COPY's WHERE over them, which are bound as a query's would be. */
export async function bindInput(
  session: Session,
  statement: Statement,
  copy: CopyStmt,
  fields: readonly InputField[],
): Promise<InputRows> {
  if (!copy.whereClause) {
    const ids = new IdSource();
    return {
      ids,
      columns: fields.map(({ attnum, name, type }) => ({ attnum, column: ids.column(name, type) })),
      conditions: [],
    };
  }
  if (JSON.stringify(copy.whereClause).includes('{"SubLink":')) {
    throw new SqlError(SQLSTATE.featureNotSupported, "cannot use subquery in COPY FROM WHERE condition");
  }
  const sql = pg`SELECT FROM ${spellRelation(copy.relation!)} WHERE ${textAfter(statement, "where")}`;
  const { root, nextId } = await (await bindQuery(session, sql))!.instantiate([]);
  const conditions: Scalar[] = [];
  let relation: Relation = root;
  for (; relation.kind !== "scan"; relation = relation.inputs[0]) {
    if (relation.kind === "filter") conditions.push(...relation.conditions);
    else if (relation.kind !== "project") throw unsupported("this condition in COPY FROM");
  }
  const scanned = relation.columns;
  const columns = fields.map((field) => scanned.find(({ attnum }) => attnum === field.attnum)!);
  const read = conditions.flatMap((condition) => [...columnsIn(condition).keys()]);
  if (read.some((id) => columns.every(({ column }) => column.id !== id))) {
    throw unsupported("a condition of COPY FROM on a column that is not copied");
  }
  return { ids: new IdSource(nextId), columns, conditions };
}
