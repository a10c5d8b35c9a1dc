import { z } from "zod";
import { NAME_PATTERN, podFields, rules, statusFields, type Resource } from "./fields.ts";

export const DEFAULT_WORKERS = 1;

export const PoolSpec = z.object({
  cluster: z
    .string()
    .max(40)
    .regex(NAME_PATTERN)
    .describe("The DamsonCluster that the workers serve. They use its image and certificates.")
    .meta(rules(["self == oldSelf", "a pool cannot move to another cluster"])),
  replicas: z.int().min(0).max(256).optional().describe("With no workers, the coordinator merges runtime filters."),
  ...podFields,
});

export const PoolStatus = z.object({
  ...statusFields,
  replicas: z.int().optional(),
  readyReplicas: z.int().optional(),
});

export type PoolSpec = z.infer<typeof PoolSpec>;
export type PoolStatus = z.infer<typeof PoolStatus>;
export type AnserPool = Resource<"AnserPool", PoolSpec, PoolStatus>;
