import type * as k8s from "@kubernetes/client-node";
import { z } from "zod";

/** A Kubernetes type, which the API server checks when the operator applies the object that holds it. */
export function embedded<T>(): z.ZodType<T, T> {
  return z.looseObject({}).meta({ "x-kubernetes-preserve-unknown-fields": true }) as unknown as z.ZodType<T, T>;
}

/** Validation rules in CEL, each a pair of the rule and the message for whoever breaks it. */
export function rules(...pairs: readonly (readonly [string, string])[]): Record<string, unknown> {
  return { "x-kubernetes-validations": pairs.map(([rule, message]) => ({ rule, message })) };
}

export const stringMap = z.record(z.string(), z.string());

/** Short enough that the names derived from it are valid for Services, pods and CronJobs. */
export const NAME_PATTERN = /^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/;

export const podFields = {
  resources: embedded<k8s.V1ResourceRequirements>()
    .optional()
    .describe("CPU and memory of each pod. The engine sizes its threads and memory from the limits."),
  nodeSelector: stringMap.optional(),
  affinity: embedded<k8s.V1Affinity>().optional().describe("By default, pods of one role prefer different nodes."),
  tolerations: z.array(embedded<k8s.V1Toleration>()).optional(),
  topologySpreadConstraints: z.array(embedded<k8s.V1TopologySpreadConstraint>()).optional(),
  priorityClassName: z.string().optional(),
  podAnnotations: stringMap.optional(),
  podLabels: stringMap.optional(),
};

export type PodFields = z.infer<z.ZodObject<typeof podFields>>;

const Condition = z.object({
  type: z.string(),
  status: z.enum(["True", "False"]),
  reason: z.string(),
  message: z.string(),
  observedGeneration: z.int(),
  lastTransitionTime: z.string().meta({ format: "date-time" }),
});

export type Condition = z.infer<typeof Condition>;

export const statusFields = {
  observedGeneration: z
    .int()
    .describe("The generation that this status describes; -1 until the operator has seen one."),
  selector: z.string().optional().describe("Selects the pods that scaling adds and removes, for autoscalers."),
  conditions: z
    .array(Condition)
    .meta({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"] })
    .optional(),
};

export type Resource<Kind extends string, Spec, Status> = Readonly<{
  apiVersion: string;
  kind: Kind;
  metadata: k8s.V1ObjectMeta & { name: string; namespace: string; uid: string; generation: number };
  spec: Spec;
  status?: Status;
}>;
