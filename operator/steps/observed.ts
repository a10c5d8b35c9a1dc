import type * as k8s from "@kubernetes/client-node";
import type { ClusterStatus__Output } from "../../proto/generated/damson/v1/ClusterStatus.ts";
import type { MemberReport, Roster } from "../../proto/succession.ts";
import type { Sighting } from "../../runtime/next-roster.ts";
import { LABELS, podName, type Role } from "../api/names.ts";
import type { Secrets } from "../manifests/secrets.ts";

/** The coordinator's own account of the cluster. */
export type CoordinatorState = Readonly<ClusterStatus__Output>;

/** What the authority of a cluster with a standby knows. It has no roster until the pods have answered. */
export type PairState = Readonly<{ roster?: Roster; sightings: readonly Sighting[] }>;

/** The objects that carry one cluster's label, its pools' among them. */
export type Observed = Readonly<{
  now: Date;
  secrets: Secrets;
  statefulSets: readonly k8s.V1StatefulSet[];
  pods: readonly k8s.V1Pod[];
  claims: readonly k8s.V1PersistentVolumeClaim[];
  cronJobs: readonly k8s.V1CronJob[];
  networkPolicies: readonly k8s.V1NetworkPolicy[];
  /** Read during this very pass. Absent if the coordinator did not answer. */
  coordinator?: CoordinatorState;
  pair?: PairState;
}>;

/** The name of the coordinator's pod that leads. */
export function leaderName(cluster: string, { pair }: Pick<Observed, "pair">): string {
  return podName(cluster, "coordinator", pair?.roster?.leader ?? 0);
}

export function leaderReport({ pair }: Pick<Observed, "pair">): MemberReport | undefined {
  return pair?.roster && pair.sightings[pair.roster.leader].report;
}

export function withRole<T extends k8s.KubernetesObject>(objects: readonly T[], role: Role): T[] {
  return objects.filter(({ metadata }) => metadata?.labels?.[LABELS.role] === role);
}

export function named<T extends k8s.KubernetesObject>(objects: readonly T[], name: string): T | undefined {
  return objects.find(({ metadata }) => metadata?.name === name);
}

export function isDeleting({ metadata }: k8s.KubernetesObject): boolean {
  return metadata?.deletionTimestamp !== undefined;
}

export function isReady(pod: k8s.V1Pod | undefined): boolean {
  if (!pod || isDeleting(pod)) return false;
  return pod.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

/** Whether every pod of the set runs its current template. */
export function isRolledOut(set: k8s.V1StatefulSet | undefined): boolean {
  if (!set?.status || set.status.observedGeneration !== set.metadata?.generation) return false;
  return (set.status.updatedReplicas ?? 0) >= (set.spec?.replicas ?? 0);
}

/** Why a pod is not ready, in the words of whoever knows best: its last output, the kubelet or the scheduler. */
export function explainPod(name: string, pod: k8s.V1Pod | undefined): string {
  if (pod && isDeleting(pod)) return `pod ${name} is being deleted`;
  const container = pod?.status?.containerStatuses?.[0];
  const ended = container?.state?.terminated ?? container?.lastState?.terminated;
  const cause =
    ended?.message?.trim().split("\n").at(-1) ??
    ended?.reason ??
    container?.state?.waiting?.message ??
    pod?.status?.conditions?.find(({ type }) => type === "PodScheduled")?.message;
  return cause ? `pod ${name} is not ready: ${cause}` : `pod ${name} is not ready`;
}
