import { createHash } from "node:crypto";
import type * as k8s from "@kubernetes/client-node";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import type { PodFields } from "../api/fields.ts";
import { ANNOTATIONS, PORTS, type Role } from "../api/names.ts";
import { labelsOf, selectorOf, type Owner } from "./metadata.ts";
import { secretNames, type SecretData } from "./secrets.ts";

/** The image's user. */
const USER_ID = 1000;
const PEER_TLS_PATH = "/etc/damson/peer-tls";

export type PodRecipe = Readonly<{
  cluster: DamsonCluster;
  owner: Owner;
  role: Role;
  fields: PodFields;
  /** The Secrets that the process reads when it starts. */
  restartWith: readonly (SecretData | undefined)[];
  container: Omit<k8s.V1Container, "name"> & { args: string[] };
  volumes?: readonly k8s.V1Volume[];
}>;

/** Keeps Kubernetes from expanding `$(NAME)` in a user's text. */
export function literalArgument(text: string): string {
  return text.replaceAll("$", "$$$$");
}

export function fromSecret(name: string, secret: string, key: string): k8s.V1EnvVar {
  return { name, valueFrom: { secretKeyRef: { name: secret, key } } };
}

export function fromConfigMap(name: string, configMap: string, key: string): k8s.V1EnvVar {
  return { name, valueFrom: { configMapKeyRef: { name: configMap, key } } };
}

export function fromPod(name: string, fieldPath: string): k8s.V1EnvVar {
  return { name, valueFrom: { fieldRef: { fieldPath } } };
}

export function serviceAccountName(cluster: DamsonCluster): string {
  return `${cluster.metadata.name}-database`;
}

/** Ports and probes of a long-running role. Each opens its port last, so an open port means that it is ready. */
export function serving(name: "sql" | "peer"): Partial<k8s.V1Container> {
  const tcpSocket = { port: name };
  return {
    ports: [
      { name, containerPort: PORTS[name] },
      { name: "metrics", containerPort: PORTS.metrics },
    ],
    // Crash recovery or a restore may take up to a day.
    startupProbe: { tcpSocket, periodSeconds: 1, failureThreshold: 86_400 },
    readinessProbe: { tcpSocket, periodSeconds: 2 },
    // The kernel accepts connections for a frozen process, so this one needs an answer.
    livenessProbe: { httpGet: { port: "metrics", path: "/metrics" }, timeoutSeconds: 10, failureThreshold: 6 },
  };
}

function spreadOverNodes(owner: Owner, role: Role): k8s.V1Affinity {
  const labelSelector = { matchLabels: selectorOf(owner, role) };
  const podAffinityTerm = { topologyKey: "kubernetes.io/hostname", labelSelector };
  return { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] } };
}

/** What the pods of all roles share. It meets the restricted Pod Security profile. */
export function podTemplate(recipe: PodRecipe): k8s.V1PodTemplateSpec & { spec: k8s.V1PodSpec } {
  const { cluster, owner, role, container } = recipe;
  const { resources, podAnnotations, podLabels, nodeSelector, affinity, tolerations } = recipe.fields;
  const secrets = secretNames(cluster);
  const credentials = createHash("sha256").update(JSON.stringify(recipe.restartWith)).digest("hex").slice(0, 16);
  const main: k8s.V1Container = {
    ...container,
    name: role,
    image: cluster.spec.image,
    imagePullPolicy: cluster.spec.imagePullPolicy,
    args: [...container.args, `--tls-dir=${PEER_TLS_PATH}`],
    env: [
      fromSecret("DAMSON_SECRET", secrets.token, "token"),
      { name: "DAMSON_LOG_LEVEL", value: cluster.spec.logLevel },
      ...(container.env ?? []),
    ],
    resources,
    volumeMounts: [
      { name: "tmp", mountPath: "/tmp" },
      { name: "peer-tls", mountPath: PEER_TLS_PATH, readOnly: true },
      ...(container.volumeMounts ?? []),
    ],
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
  };
  return {
    metadata: {
      labels: { ...podLabels, ...labelsOf(owner, role) },
      annotations: { ...podAnnotations, [ANNOTATIONS.credentials]: credentials },
    },
    spec: {
      serviceAccountName: serviceAccountName(cluster),
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      imagePullSecrets: cluster.spec.imagePullSecrets,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: USER_ID,
        runAsGroup: USER_ID,
        fsGroup: USER_ID,
        // PostgreSQL refuses a data directory that a recursive change has opened to the group.
        fsGroupChangePolicy: "OnRootMismatch",
        seccompProfile: { type: "RuntimeDefault" },
      },
      nodeSelector,
      affinity: affinity ?? spreadOverNodes(owner, role),
      tolerations,
      topologySpreadConstraints: recipe.fields.topologySpreadConstraints,
      priorityClassName: recipe.fields.priorityClassName,
      containers: [main],
      volumes: [
        { name: "tmp", emptyDir: {} },
        { name: "peer-tls", secret: { secretName: secrets.peer, defaultMode: 0o440 } },
        ...(recipe.volumes ?? []),
      ],
    },
  };
}
