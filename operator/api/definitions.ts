// The custom resources, from whose schemas the chart's CRDs are generated.
import { z } from "zod";
import { PoolSpec, PoolStatus } from "./anser-pool.ts";
import { ClusterSpec, ClusterStatus } from "./damson-cluster.ts";
import { NAME_PATTERN, rules } from "./fields.ts";
import { GROUP, VERSION } from "./names.ts";

type Column = Readonly<{ name: string; type: "integer" | "string" | "boolean" | "date"; jsonPath: string }>;

type Definition = Readonly<{
  kind: string;
  description: string;
  spec: z.ZodType;
  status: z.ZodType;
  /** The field of both spec and status that `kubectl scale` works on. */
  replicas: string;
  columns: readonly Column[];
}>;

export function pluralOf(kind: string): string {
  return `${kind.toLowerCase()}s`;
}

function openApiSchema(type: z.ZodType): object {
  return z.toJSONSchema(type, {
    target: "openapi-3.0",
    io: "input",
    override({ jsonSchema }) {
      // Kubernetes has its own way to say that an object takes any field.
      if (jsonSchema["x-kubernetes-preserve-unknown-fields"]) delete jsonSchema.additionalProperties;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
}

function define({ kind, description, spec, status, replicas, columns }: Definition): object {
  const schema = {
    type: "object",
    description,
    required: ["spec"],
    ...rules([
      `self.metadata.name.matches('${NAME_PATTERN.source}')`,
      "the name must start with a letter and have at most 40 lower-case letters, digits and hyphens",
    ]),
    properties: {
      apiVersion: { type: "string" },
      kind: { type: "string" },
      metadata: { type: "object" },
      spec: openApiSchema(spec),
      // Without a status, `helm install --wait` would take a new object for a finished one.
      status: { ...openApiSchema(status), default: { observedGeneration: -1 } },
    },
  };
  const ready = '.status.conditions[?(@.type=="Ready")]';
  const version = {
    name: VERSION,
    served: true,
    storage: true,
    subresources: {
      status: {},
      scale: {
        specReplicasPath: `.spec.${replicas}`,
        statusReplicasPath: `.status.${replicas}`,
        labelSelectorPath: ".status.selector",
      },
    },
    additionalPrinterColumns: [
      ...columns,
      { name: "Ready", type: "string", jsonPath: `${ready}.status` },
      { name: "Reason", type: "string", jsonPath: `${ready}.reason` },
      { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
    ],
    schema: { openAPIV3Schema: schema },
  };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${pluralOf(kind)}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: "Namespaced",
      names: { kind, plural: pluralOf(kind), singular: kind.toLowerCase(), categories: ["damson"] },
      versions: [version],
    },
  };
}

/** The CustomResourceDefinitions, by plural name. */
export function customResourceDefinitions(): Record<string, object> {
  return {
    damsonclusters: define({
      kind: "DamsonCluster",
      description: "A Damson warehouse: one coordinator and its segments.",
      spec: ClusterSpec,
      status: ClusterStatus,
      replicas: "segments",
      columns: [
        { name: "Desired", type: "integer", jsonPath: ".spec.segments" },
        { name: "Segments", type: "integer", jsonPath: ".status.segments" },
        { name: "Rebalance", type: "string", jsonPath: ".status.rebalance.progress" },
        { name: "Mirrors", type: "boolean", jsonPath: ".spec.mirrors" },
      ],
    }),
    anserpools: define({
      kind: "AnserPool",
      description: "Stateless workers that merge a cluster's runtime filters.",
      spec: PoolSpec,
      status: PoolStatus,
      replicas: "replicas",
      columns: [
        { name: "Cluster", type: "string", jsonPath: ".spec.cluster" },
        { name: "Desired", type: "integer", jsonPath: ".spec.replicas" },
        { name: "Workers", type: "integer", jsonPath: ".status.readyReplicas" },
      ],
    }),
  };
}
