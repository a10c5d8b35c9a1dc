import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { ClusterState } from "./cluster-state.ts";

export const TopologySchema = z.object({
  /** Every segment that may hold rows or serve a query. */
  segments: z.array(z.object({ host: z.string(), port: z.number() })).readonly(),
  /** The count that new tables get, and that a resize moves the others to. */
  target: z.number().int().positive(),
  /** The count on which all tables were when the last resize ended. */
  settled: z.number().int().positive(),
  /** Stays set when a resize is reversed, since some tables are still to come back. */
  isResizing: z.boolean(),
});

/** What a coordinator remembers of its cluster's shape. */
export type Topology = Readonly<z.infer<typeof TopologySchema>>;

/** Undefined until the coordinator has first reached all of its segments. */
export function readTopology(state: ClusterState): Topology | undefined {
  const text = state.get("topology");
  return text === undefined ? undefined : TopologySchema.parse(JSON.parse(text));
}

export function writeTopology(state: ClusterState, topology: Topology): Promise<void> {
  return state.set("topology", JSON.stringify(topology));
}

/** Made once, and stamped on each segment, which then refuses any other coordinator. */
export async function clusterIdentity(state: ClusterState): Promise<string> {
  if (!state.get("identity")) await state.set("identity", randomUUID());
  return state.get("identity")!;
}
