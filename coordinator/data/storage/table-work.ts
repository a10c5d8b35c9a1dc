// Counts for `pg_stat_user_tables`.
import type { TableWork } from "../../context/activity.ts";
import type { WithStatement } from "../../context/session.ts";
import type { TableAccess, Written } from "../../context/storage.ts";
import { accessedLeaves } from "./partition-tree.ts";

function workOn({ current: { tableWork } }: WithStatement, leaf: number): TableWork {
  return tableWork.get(leaf) ?? tableWork.set(leaf, { scans: 0, inserted: 0, updated: 0, deleted: 0 }).get(leaf)!;
}

export function countScans(session: WithStatement, reads: readonly TableAccess[]): void {
  for (const leaf of reads.flatMap(accessedLeaves)) workOn(session, leaf).scans++;
}

/** A row that goes and one that comes, in one statement and leaf, count as an update. */
export function countWrites(session: WithStatement, written: readonly Written[]): void {
  const changes = new Map<number, [come: number, gone: number]>();
  for (const each of written) {
    const side = each.kind === "stripes" || each.kind === "inserted" ? 0 : 1;
    const pieces = "files" in each ? each.files : each.rows.map(({ leaf }) => ({ leaf, rows: 1 }));
    for (const { leaf, rows } of pieces) (changes.get(leaf) ?? changes.set(leaf, [0, 0]).get(leaf)!)[side] += rows;
  }
  for (const [leaf, [come, gone]] of changes) {
    const [work, updated] = [workOn(session, leaf), Math.min(come, gone)];
    work.inserted += come - updated;
    work.updated += updated;
    work.deleted += gone - updated;
  }
}
