// The operator's decisions, made with no client and no clock.
import { DEFAULT_SEGMENTS, type DamsonCluster } from "../api/damson-cluster.ts";
import { workloadName } from "../api/names.ts";
import { clientService, headlessService, networkPolicy } from "../manifests/network.ts";
import { sortSettings } from "../manifests/settings.ts";
import * as workloads from "../manifests/workloads.ts";
import { apply, type Action } from "./action.ts";
import { ensureCredentials } from "./credentials.ts";
import { named, type Observed } from "./observed.ts";
import { adoptReplicas } from "./replicas.ts";
import { configureCoordinator, segmentPodCount } from "./resize.ts";
import { rollOut } from "./rollout.ts";
import { coordinatorPodCount, removeStandby } from "./standby.ts";
import { ensureClaims, releaseClaims, rememberSegments, retainedSegments } from "./volumes.ts";

function ensureBackups(cluster: DamsonCluster, observed: Observed): Action[] {
  if (cluster.spec.backup) return [apply(workloads.backupJob(cluster, cluster.spec.backup))];
  const name = workloadName(cluster.metadata.name, "backup");
  if (!named(observed.cronJobs, name)) return [];
  return [{ kind: "delete", object: { apiVersion: "batch/v1", kind: "CronJob", metadata: { name } } }];
}

function ensureNetworkPolicy(cluster: DamsonCluster, observed: Observed): Action[] {
  const policy = networkPolicy(cluster);
  if (cluster.spec.networkPolicy.enabled) return [apply(policy)];
  return named(observed.networkPolicies, policy.metadata.name) ? [{ kind: "delete", object: policy }] : [];
}

/** What brings the cluster one step nearer to its spec. Throws if only the user can put something right. */
export function reconcileCluster(cluster: DamsonCluster, observed: Observed): Action[] {
  const { name } = cluster.metadata;
  const { segments } = cluster.spec;
  const retained = retainedSegments(cluster, observed);
  const prerequisites = [
    ...adoptReplicas(cluster, { name: "segments", current: segments, retained, fallback: DEFAULT_SEGMENTS }),
    ...ensureCredentials(cluster, observed),
  ];
  // Pod templates depend on these, and a pod made before them would only be restarted.
  if (prerequisites.length > 0 || segments === undefined) return prerequisites;

  const { secrets, statefulSets } = observed;
  const pods = segmentPodCount(name, segments, observed);
  const roster = observed.pair?.roster;
  const coordinators = {
    replicas: coordinatorPodCount(cluster, observed),
    isPair: cluster.spec.coordinator.standby || !!roster,
  };
  const { actions: rollout, draining } = rollOut(name, pods, observed);
  return [
    apply(workloads.serviceAccount(cluster)),
    apply(workloads.topology(cluster, segments)),
    apply(clientService(cluster, roster)),
    apply(headlessService(cluster, "coordinator")),
    apply(headlessService(cluster, "segment")),
    ...ensureNetworkPolicy(cluster, observed),
    ...ensureClaims(cluster, "segment", pods, observed),
    ...ensureClaims(cluster, "coordinator", coordinators.replicas, observed),
    ...rememberSegments(cluster, observed),
    apply(workloads.segmentSet(cluster, pods, secrets, named(statefulSets, workloadName(name, "segment")))),
    apply(
      workloads.coordinatorSet(cluster, coordinators, secrets, named(statefulSets, workloadName(name, "coordinator"))),
    ),
    apply(workloads.disruptionBudget(cluster, "segment")),
    ...(coordinators.isPair ? [apply(workloads.disruptionBudget(cluster, "coordinator"))] : []),
    ...ensureBackups(cluster, observed),
    ...configureCoordinator(name, segments, { draining, settings: { values: sortSettings(cluster).live } }, observed),
    ...releaseClaims(cluster, pods, observed),
    ...removeStandby(cluster, observed),
    ...rollout,
  ];
}
