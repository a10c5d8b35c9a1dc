import type * as k8s from "@kubernetes/client-node";
import { z } from "zod";
import { MOST_SEGMENTS } from "../../proto/admin.ts";
import { embedded, podFields, rules, statusFields, stringMap, type Resource } from "./fields.ts";

export const DEFAULT_SEGMENTS = 3;

const Storage = z
  .object({
    size: z
      .string()
      .regex(/^[1-9][0-9]*(Mi|Gi|Ti)$/)
      .default("10Gi")
      .describe(
        "The size of each pod's volume, in Mi, Gi or Ti. Volumes grow if their class allows it, and never shrink.",
      ),
    storageClassName: z.string().optional().describe("The class of volumes made from now on."),
  })
  .prefault({});

const StatefulPods = z.object({ ...podFields, storage: Storage });

const standby = z
  .boolean()
  .default(false)
  .describe("Run a second coordinator, which has every commit and takes over by itself.");

const location = z.string().regex(/^(\/|s3:\/\/)./);

export const ClusterSpec = z
  .object({
    segments: z
      .int()
      .min(1)
      .max(MOST_SEGMENTS)
      .optional()
      .describe("The number of segments. Changing it resizes the cluster while it serves queries."),
    mirrors: z.boolean().default(false).describe("Keep a second copy of every stripe on another segment."),
    image: z.string().min(1).describe("The image of every role."),
    imagePullPolicy: z.enum(["Always", "IfNotPresent", "Never"]).default("IfNotPresent"),
    imagePullSecrets: z.array(z.object({ name: z.string() })).optional(),
    settings: stringMap.optional().describe("Defaults for PostgreSQL's and Damson's settings, by name."),
    logLevel: z.enum(["debug", "info", "warn", "error"]).default("info"),
    coordinator: StatefulPods.extend({ standby }).prefault({}),
    segment: StatefulPods.prefault({}),
    env: z.array(embedded<k8s.V1EnvVar>()).optional().describe("Added to the coordinator and the segments."),
    envFrom: z.array(embedded<k8s.V1EnvFromSource>()).optional().describe("Secrets and ConfigMaps, such as S3 keys."),
    extraVolumes: z.array(embedded<k8s.V1Volume>()).optional().describe("Added to the coordinator and the segments."),
    extraVolumeMounts: z.array(embedded<k8s.V1VolumeMount>()).optional(),
    serviceAccountAnnotations: stringMap.optional().describe("For a cloud's workload identity."),
    service: z
      .object({
        type: z.enum(["ClusterIP", "NodePort", "LoadBalancer"]).default("ClusterIP"),
        annotations: stringMap.optional(),
      })
      .prefault({})
      .describe("The Service that clients connect to."),
    networkPolicy: z
      .object({
        enabled: z.boolean().default(true),
        clients: z
          .array(embedded<k8s.V1NetworkPolicyPeer>())
          .optional()
          .describe("Who may reach the SQL port. By default, anyone."),
      })
      .prefault({}),
    tls: z
      .object({
        peerSecretName: z
          .string()
          .optional()
          .describe("A Secret with ca.crt, tls.crt and tls.key for the name damson-peer, as both server and client."),
        serverSecretName: z.string().optional().describe("A Secret with the tls.crt and tls.key that SQL clients see."),
        extraHostNames: z.array(z.string()).optional().describe("More names for the certificate that SQL clients see."),
      })
      .prefault({})
      .describe("The operator issues and renews each certificate that is not given here."),
    logins: z
      .object({
        rules: z.array(z.string()).min(1).optional().describe("Lines of pg_hba.conf. A change restarts no pod."),
        secretName: z.string().optional().describe("A Secret with a pg_hba.conf, for rules that hold a password."),
        clientCaSecretName: z
          .string()
          .optional()
          .describe("A Secret with the ca.crt that signs clients' certificates."),
      })
      .meta(rules(["has(self.rules) != has(self.secretName)", "give either rules or secretName"]))
      .optional()
      .describe("Who may log in, from where and how. By default, every role with its password."),
    backup: z
      .object({
        schedule: z.string().min(1).describe("When to back up, in cron syntax and UTC."),
        destination: location.describe("An s3:// URL, or a folder on one of extraVolumes."),
        keep: z.int().min(1).max(1_000_000).optional().describe("Remove all but the latest so many backups."),
        keepFor: z
          .string()
          .regex(/^[1-9][0-9]*[hdw]$/)
          .optional()
          .describe("Remove backups older than this, such as 30d. With keep, only those that are past both."),
      })
      .optional(),
    restore: z
      .object({
        source: location.describe("The destination of another cluster's backups."),
        backup: z.string().optional().describe("The name of one of them. By default, the latest."),
      })
      .optional()
      .describe("Fills a new cluster from a backup. A cluster that has served ignores it."),
  })
  .meta(rules(["!self.mirrors || !has(self.segments) || self.segments >= 2", "mirrors need at least 2 segments"]));

export const ClusterStatus = z.object({
  ...statusFields,
  segments: z.int().optional().describe("The number of segments on which the data has settled."),
  readySegments: z.int().optional().describe("The number of segment pods that are ready."),
  coordinators: z
    .object({
      leader: z.string().describe("The pod that serves clients."),
      term: z.int().describe("Grows by one with each takeover."),
      standbyReady: z.boolean().describe("Whether the other pod has every acknowledged commit, and may take over."),
      standbyLagBytes: z.int().optional().describe("The WAL that the other pod has yet to flush, while it follows."),
    })
    .optional()
    .describe("Present with a standby."),
  rebalance: z
    .object({
      targetSegments: z.int(),
      tablesDone: z.int(),
      tablesTotal: z.int(),
      progress: z.string(),
      blockedBy: z.string().optional().describe("The transaction that a table's last step waits for."),
    })
    .optional()
    .describe("Present while a resize runs."),
});

export type ClusterSpec = z.infer<typeof ClusterSpec>;
export type ClusterStatus = z.infer<typeof ClusterStatus>;
export type DamsonCluster = Resource<"DamsonCluster", ClusterSpec, ClusterStatus>;
