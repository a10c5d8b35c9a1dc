// The Kubernetes objects that a cluster consists of, as functions of its spec.
import type * as k8s from "@kubernetes/client-node";
import { MEMBERS, type Roster } from "../../proto/succession.ts";
import type { AnserPool } from "../api/anser-pool.ts";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import { DATA_VOLUME, peerAddress, PORTS, segmentAddresses, workloadName, type StatefulRole } from "../api/names.ts";
import { loginFiles, RULES_KEY } from "./logins.ts";
import { labelsOf, ownedMetadata, selectorOf, type Manifest, type Owner } from "./metadata.ts";
import {
  fromConfigMap,
  fromPod,
  fromSecret,
  literalArgument,
  podTemplate,
  serviceAccountName,
  serving,
} from "./pod.ts";
import { secretNames, type Secrets } from "./secrets.ts";
import { sortSettings } from "./settings.ts";
import { claimSpec, type StoringRole } from "./storage.ts";

const DATA_PATH = "/var/lib/damson";
const SERVER_TLS_PATH = "/etc/damson/server-tls";
const POD_INDEX = "metadata.labels['apps.kubernetes.io/pod-index']";
const LISTEN = ["--listen=0.0.0.0", `--metrics-port=${PORTS.metrics}`];

function statefulSet(
  owner: Owner,
  role: StatefulRole,
  spec: Pick<k8s.V1StatefulSetSpec, "replicas" | "template" | "volumeClaimTemplates">,
): Manifest<k8s.V1StatefulSet> {
  const name = workloadName(owner.metadata.name, role);
  return {
    apiVersion: "apps/v1",
    kind: "StatefulSet",
    metadata: ownedMetadata(owner, name, role),
    spec: {
      ...spec,
      serviceName: name,
      selector: { matchLabels: selectorOf(owner, role) },
      podManagementPolicy: "Parallel",
      // The operator itself replaces pods that hold data: see steps/rollout.ts.
      updateStrategy: { type: spec.volumeClaimTemplates ? "OnDelete" : "RollingUpdate" },
    },
  };
}

/** A StatefulSet's claim template cannot change, so one that exists keeps its own. */
function claimTemplates(
  cluster: DamsonCluster,
  role: StoringRole,
  current: k8s.V1StatefulSet | undefined,
): k8s.V1PersistentVolumeClaim[] {
  const metadata = { name: DATA_VOLUME, labels: labelsOf(cluster, role) };
  return [{ metadata, spec: current?.spec?.volumeClaimTemplates?.[0]?.spec ?? claimSpec(cluster, role) }];
}

function storingContainer(
  { spec }: DamsonCluster,
  own: Readonly<{ args: string[]; env: k8s.V1EnvVar[]; volumeMounts?: k8s.V1VolumeMount[] }>,
): Partial<k8s.V1Container> & { args: string[] } {
  return {
    // A folder of its own, since the volume's root may hold lost+found and belongs to another user.
    args: [...own.args, ...LISTEN, `--data-dir=${DATA_PATH}/data`],
    env: [...own.env, ...(spec.env ?? [])],
    envFrom: spec.envFrom,
    volumeMounts: [
      { name: DATA_VOLUME, mountPath: DATA_PATH },
      ...(own.volumeMounts ?? []),
      ...(spec.extraVolumeMounts ?? []),
    ],
  };
}

function topologyName(cluster: DamsonCluster): string {
  return `${cluster.metadata.name}-topology`;
}

/** What a coordinator starts with. Kept out of its pod template, so that a change does not restart it. */
export function topology(cluster: DamsonCluster, segments: number): Manifest<k8s.V1ConfigMap> {
  // Once the cluster has served, a coordinator that loses its volume must not go back to the backup unasked.
  const hasServed = cluster.status?.segments !== undefined;
  const { source: restoreFrom = "", backup: restoreBackup = "" } = (!hasServed && cluster.spec.restore) || {};
  const rules = cluster.spec.logins?.rules;
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: ownedMetadata(cluster, topologyName(cluster)),
    data: {
      segments: segmentAddresses(cluster.metadata.name, segments).join(","),
      restoreFrom,
      restoreBackup,
      ...(rules && { [RULES_KEY]: rules.join("\n") }),
      settings: JSON.stringify(sortSettings(cluster).live),
    },
  };
}

/** The authority's record of which coordinator leads. */
export function rosterMap(cluster: DamsonCluster, roster: Roster | undefined): Manifest<k8s.V1ConfigMap> {
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: ownedMetadata(cluster, `${cluster.metadata.name}-roster`),
    data: { roster: roster ? JSON.stringify(roster) : "" },
  };
}

export function coordinatorSet(
  cluster: DamsonCluster,
  { replicas, isPair }: Readonly<{ replicas: number; isPair: boolean }>,
  secrets: Secrets,
  current: k8s.V1StatefulSet | undefined,
): Manifest<k8s.V1StatefulSet> {
  const { spec } = cluster;
  const names = secretNames(cluster);
  const logins = loginFiles(spec, topologyName(cluster));
  const chosen = [
    ...(spec.mirrors ? ["--mirrors"] : []),
    ...Object.entries(sortSettings(cluster).fixed).map(([name, value]) => `--set=${name}=${value}`),
  ];
  const container = storingContainer(cluster, {
    args: [
      "coordinator",
      `--port=${PORTS.sql}`,
      `--admin-port=${PORTS.peer}`,
      "--internal-host=$(POD_IP)",
      "--segments=$(SEGMENTS)",
      "--restore-from=$(RESTORE_FROM)",
      "--restore-backup=$(RESTORE_BACKUP)",
      `--tls-cert=${SERVER_TLS_PATH}/tls.crt`,
      `--tls-key=${SERVER_TLS_PATH}/tls.key`,
      "--reset-password",
      ...logins.args,
      "--live-settings=$(SETTINGS)",
      ...(isPair ? ["--member=$(MEMBER)", `--succession-port=${PORTS.succession}`] : []),
      ...chosen.map(literalArgument),
    ],
    env: [
      fromPod("POD_IP", "status.podIP"),
      fromConfigMap("SEGMENTS", topologyName(cluster), "segments"),
      fromConfigMap("RESTORE_FROM", topologyName(cluster), "restoreFrom"),
      fromConfigMap("RESTORE_BACKUP", topologyName(cluster), "restoreBackup"),
      fromConfigMap("SETTINGS", topologyName(cluster), "settings"),
      fromPod("MEMBER", POD_INDEX),
      fromSecret("DAMSON_PASSWORD", names.superuser, "password"),
    ],
    volumeMounts: [{ name: "server-tls", mountPath: SERVER_TLS_PATH, readOnly: true }, ...logins.volumeMounts],
  });
  const template = podTemplate({
    cluster,
    owner: cluster,
    role: "coordinator",
    fields: spec.coordinator,
    restartWith: [secrets.token, secrets.peer, secrets.server, secrets.superuser],
    container: { ...container, ...serving("sql") },
    volumes: [
      { name: "server-tls", secret: { secretName: names.server, defaultMode: 0o440 } },
      ...logins.volumes,
      ...(spec.extraVolumes ?? []),
    ],
  });
  // The pod's pause process then reaps the backends that a crashed PostgreSQL leaves behind.
  template.spec.shareProcessNamespace = true;
  const volumeClaimTemplates = claimTemplates(cluster, "coordinator", current);
  return statefulSet(cluster, "coordinator", { replicas, template, volumeClaimTemplates });
}

export function segmentSet(
  cluster: DamsonCluster,
  replicas: number,
  secrets: Secrets,
  current: k8s.V1StatefulSet | undefined,
): Manifest<k8s.V1StatefulSet> {
  const container = storingContainer(cluster, {
    args: ["segment", `--port=${PORTS.peer}`, "--segment=$(SEGMENT)", "--zone=$(NODE_NAME)"],
    env: [fromPod("SEGMENT", POD_INDEX), fromPod("NODE_NAME", "spec.nodeName")],
  });
  const template = podTemplate({
    cluster,
    owner: cluster,
    role: "segment",
    fields: cluster.spec.segment,
    restartWith: [secrets.token, secrets.peer],
    container: { ...container, ...serving("peer") },
    volumes: cluster.spec.extraVolumes,
  });
  // A segment's watchdog ends its own process with SIGKILL, which process 1 of a container cannot do.
  template.spec.shareProcessNamespace = true;
  const volumeClaimTemplates = claimTemplates(cluster, "segment", current);
  return statefulSet(cluster, "segment", { replicas, template, volumeClaimTemplates });
}

/** Workers keep no state. They are a StatefulSet for the host names, which stay valid while no operator runs. */
export function anserSet(
  pool: AnserPool,
  cluster: DamsonCluster,
  replicas: number,
  secrets: Secrets,
): Manifest<k8s.V1StatefulSet> {
  const template = podTemplate({
    cluster,
    owner: pool,
    role: "anser",
    fields: pool.spec,
    restartWith: [secrets.token, secrets.peer],
    container: { args: ["anser", `--port=${PORTS.peer}`, ...LISTEN], ...serving("peer") },
  });
  return statefulSet(pool, "anser", { replicas, template });
}

/** The job only asks for a backup and waits for it: the database's pods write the files. */
export function backupJob(
  cluster: DamsonCluster,
  { schedule, destination, keep, keepFor }: NonNullable<DamsonCluster["spec"]["backup"]>,
): Manifest<k8s.V1CronJob> {
  const { name } = cluster.metadata;
  const { nodeSelector, tolerations, podAnnotations, podLabels } = cluster.spec.coordinator;
  const resources = { requests: { cpu: "10m", memory: "64Mi" }, limits: { memory: "256Mi" } };
  const members = cluster.spec.coordinator.standby ? MEMBERS : [0];
  const coordinator = members.map((member) => peerAddress(name, "coordinator", member)).join();
  const expiry = [...(keep ? [`--keep=${keep}`] : []), ...(keepFor ? [`--keep-for=${keepFor}`] : [])];
  const template = podTemplate({
    cluster,
    owner: cluster,
    role: "backup",
    fields: { nodeSelector, tolerations, podAnnotations, podLabels, resources },
    restartWith: [],
    container: { args: ["backup", `--coordinator=${coordinator}`, `--to=${literalArgument(destination)}`, ...expiry] },
  });
  template.spec.restartPolicy = "Never";
  return {
    apiVersion: "batch/v1",
    kind: "CronJob",
    metadata: ownedMetadata(cluster, workloadName(name, "backup"), "backup"),
    spec: {
      schedule,
      timeZone: "Etc/UTC",
      concurrencyPolicy: "Forbid",
      jobTemplate: { spec: { backoffLimit: 3, template } },
    },
  };
}

export function serviceAccount(cluster: DamsonCluster): Manifest<k8s.V1ServiceAccount> {
  const annotations = cluster.spec.serviceAccountAnnotations;
  return {
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { ...ownedMetadata(cluster, serviceAccountName(cluster)), annotations },
  };
}

export function disruptionBudget(owner: Owner, role: StatefulRole): Manifest<k8s.V1PodDisruptionBudget> {
  return {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: ownedMetadata(owner, workloadName(owner.metadata.name, role), role),
    spec: { maxUnavailable: 1, selector: { matchLabels: selectorOf(owner, role) } },
  };
}
