import { readText } from "../run/execute.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { Relation } from "../../base/plan/relation.ts";
import type { Column, IdSource } from "../../base/plan/scalar.ts";
import { planQuery } from "./run.ts";
import type { Session } from "../../context/session.ts";
import type { TableAccess } from "../../context/storage.ts";

export type TableScan = Readonly<{ relation: Relation; columns: ReadonlyMap<number, Column> }>;

/** All of a table's rows, whatever the session's privileges and row security. `extra` adds system columns. */
export function scanTable(
  { table, partitions }: TableAccess,
  ids: IdSource,
  extra: ReadonlyMap<number, Column> = new Map(),
): TableScan {
  const columns = new Map(table.columns.map(({ attnum, name, type }) => [attnum, ids.column(name, type)]));
  const scanned = [...columns, ...extra].map(([attnum, column]) => ({ attnum, column }));
  return { columns, relation: { kind: "scan", table, partitions, alias: table.name, columns: scanned, inputs: [] } };
}

/** Any one row of the relation, as canonical text. */
export async function findRow(
  session: Session,
  relation: Relation,
  output: readonly Column[],
  ids: IdSource,
): Promise<Row | undefined> {
  const root: Relation = { kind: "limit", phase: "single", order: [], count: 1, offset: 0, inputs: [relation] };
  const plan = await planQuery(session, { root, output, order: [], nextId: ids.next });
  return (await readText(session, plan))[0];
}
