import type { Placement, TableColumn } from "../../base/plan/table.ts";
import { hashFamily, PLACEMENT_FINGERPRINT } from "../../base/types/index.ts";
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
