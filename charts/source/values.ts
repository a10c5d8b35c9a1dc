// The schema of the chart's values, which reuses the specs of the two resources.
import { z } from "zod";
import { PoolSpec } from "../../operator/api/anser-pool.ts";
import { ClusterSpec } from "../../operator/api/damson-cluster.ts";
import { podFields, stringMap } from "../../operator/api/fields.ts";

const enabled = z.boolean();

const Values = z.object({
  /** Helm adds it when the chart is another's dependency. */
  global: z.looseObject({}).optional(),
  image: z.object({
    repository: z.string().min(1),
    tag: z.union([z.string(), z.number()]),
    pullPolicy: ClusterSpec.shape.imagePullPolicy,
    pullSecrets: ClusterSpec.shape.imagePullSecrets,
  }),
  cluster: ClusterSpec.omit({ image: true, imagePullPolicy: true, imagePullSecrets: true }).extend({
    enabled,
    segments: ClusterSpec.shape.segments.unwrap(),
    settings: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  }),
  anser: PoolSpec.omit({ cluster: true }).extend({ enabled, replicas: PoolSpec.shape.replicas.unwrap() }),
  operator: z.object({ enabled, replicas: z.int().min(0), ...podFields }),
  monitoring: z.object({
    dashboards: z.object({ enabled, labels: stringMap.optional() }),
    podMonitor: z.object({ enabled, labels: stringMap.optional(), interval: z.string().regex(/^\d+[smh]$/) }),
    prometheusRule: z.object({ enabled, labels: stringMap.optional() }),
    stack: z.object({ enabled, prometheusImage: z.string(), grafanaImage: z.string() }),
  }),
});

export function valuesSchema(): object {
  return z.toJSONSchema(Values, {
    target: "draft-7",
    io: "input",
    override({ jsonSchema }) {
      // A misspelt value must be an error, not a silent default.
      if (jsonSchema.type === "object") jsonSchema.additionalProperties ??= false;
      for (const key of Object.keys(jsonSchema)) if (key.startsWith("x-kubernetes-")) delete jsonSchema[key];
    },
  });
}
