import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { writeDurably } from "../../../runtime/durable.ts";

const FORMAT = 1;
const TOPOLOGY_FILE = "topology.json";
const IDENTITY_FILE = "cluster-identity";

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
export async function readTopology(dataDirectory: string): Promise<Topology | undefined> {
  const path = join(dataDirectory, TOPOLOGY_FILE);
  if (!existsSync(path)) return undefined;
  const text = await readFile(path, "utf8");
  try {
    return TopologySchema.extend({ format: z.literal(FORMAT) }).parse(JSON.parse(text));
  } catch {
    throw new SqlError(SQLSTATE.dataCorrupted, `file "${path}" is damaged, or from a later release`);
  }
}

export function writeTopology(dataDirectory: string, topology: Topology): Promise<void> {
  return writeDurably(join(dataDirectory, TOPOLOGY_FILE), `${JSON.stringify({ ...topology, format: FORMAT })}\n`);
}

/** Made once, and stamped on each segment, which then refuses any other coordinator. */
export async function clusterIdentity(dataDirectory: string): Promise<string> {
  const path = join(dataDirectory, IDENTITY_FILE);
  if (!existsSync(path)) await writeIdentity(dataDirectory, randomUUID());
  const identity = (await readFile(path, "utf8")).trim();
  if (identity === "") throw new SqlError(SQLSTATE.dataCorrupted, `file "${path}" is empty`);
  return identity;
}

export function writeIdentity(dataDirectory: string, identity: string): Promise<void> {
  return writeDurably(join(dataDirectory, IDENTITY_FILE), `${identity}\n`);
}
