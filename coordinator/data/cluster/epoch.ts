import type { ClusterState } from "./cluster-state.ts";

/**
 * Dates the catalog. Segments remember the latest epoch that they were told, and so refuse an older copy of it, or a
 * leader that has been succeeded, either of which would take their newer files for dead.
 */
export function epochOf(state: ClusterState): number {
  return Number(state.get("epoch") ?? 0);
}

/** Follows the clock, so that a new or restored catalog starts later than any before it. */
export function advanceEpoch(state: ClusterState): Promise<void> {
  return state.set("epoch", String(Math.max(epochOf(state) + 1, Date.now())));
}
