// Foreign tables on the coordinator: their options, their splits and their rejected rows.
import { findWrapper } from "../../../engine/foreign/registry.ts";
import type { ForeignRows } from "../../base/plan/relation.ts";
import type { Session } from "../../context/session.ts";
import { readTables } from "./catalog.ts";
import { openTable } from "./open-table.ts";
import { planTableScan } from "./table-scan.ts";
import { planTableWrite } from "./write.ts";

/** Call either method once for each use in each execution, after checking the table's privileges. */
export type MppForeignTable = Readonly<{
  scan(): Promise<Readonly<{ foreign: ForeignRows; rows: number }>>;
  /** `hashedBy` holds attnums. */
  insert(): Promise<Readonly<{ foreign: ForeignRows; hashedBy: readonly number[] }>>;
}>;

/** Those of the relations that are tables of Damson's wrappers. */
export async function describeForeignTables(
  session: Session,
  oids: Iterable<number>,
): Promise<Map<number, MppForeignTable>> {
  const tables = new Map<number, MppForeignTable>();
  const wanted = [...oids];
  for (const entry of wanted.length > 0 ? await readTables(session, wanted) : []) {
    if (!(await findWrapper(entry.wrapper))) continue;
    tables.set(entry.oid, {
      scan: async () => planTableScan(session, await openTable(session, entry, "read")),
      insert: async () => planTableWrite(session, await openTable(session, entry, "write")),
    });
  }
  return tables;
}
