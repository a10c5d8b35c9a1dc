import type { Placement, Table, TableColumn } from "../../base/plan/table.ts";
import { hashFamily, PLACEMENT_FINGERPRINT } from "../../base/types/index.ts";
import type { Cluster } from "../../context/cluster.ts";
import type { StoredPlacement } from "../manifest/tables.ts";

/** Rows that another hash function placed, or whose key has no hash, may be anywhere. */
export function effectivePlacement(stored: StoredPlacement, columns: readonly TableColumn[]): Placement {
  const { policy, key, segments, fingerprint } = stored;
  if (policy !== "hashed") return { kind: policy, segments };
  const isHashable = (attnum: number): boolean =>
    columns.some((column) => column.attnum === attnum && hashFamily(column.type) !== undefined);
  return fingerprint === PLACEMENT_FINGERPRINT && key.every(isHashable)
    ? { kind: "hashed", segments, attnums: key }
    : { kind: "random", segments };
}

/** Past rows lie where an earlier key or size put them, which may be a segment that a resize is about to remove. */
export function pastPlacement(cluster: Pick<Cluster, "describe">): Placement {
  return { kind: "random", segments: cluster.describe().length };
}

/** Today's constraints may not have held then. */
export function tableAsOf(table: Table, asOf: string, cluster: Pick<Cluster, "describe">): Table {
  const columns = table.columns.map((column) => ({ ...column, notNull: false }));
  return { ...table, asOf, columns, uniqueKeys: [], placement: pastPlacement(cluster) };
}
