import type { V1PersistentVolumeClaim } from "@kubernetes/client-node";
import { quantityToScalar } from "@kubernetes/client-node/dist/util.js";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import { ANNOTATIONS, claimName, ordinalOf, ordinals, podName } from "../api/names.ts";
import { claim, type StoringRole } from "../manifests/storage.ts";
import type { Action } from "./action.ts";
import { isDeleting, named, withRole, type Observed } from "./observed.ts";

const CLAIM = { apiVersion: "v1", kind: "PersistentVolumeClaim" };

function coordinatorClaim(cluster: DamsonCluster, observed: Observed): V1PersistentVolumeClaim | undefined {
  return named(observed.claims, claimName(cluster.metadata.name, "coordinator", 0));
}

/** Makes missing claims and grows small ones. A StatefulSet's own template can never change. */
export function ensureClaims(cluster: DamsonCluster, role: StoringRole, pods: number, observed: Observed): Action[] {
  const { size } = cluster.spec[role].storage;
  return ordinals(pods).flatMap((ordinal): Action[] => {
    const desired = claim(cluster, role, ordinal);
    const { name } = desired.metadata;
    const current = named(observed.claims, name);
    if (!current) return [{ kind: "create", object: desired }];
    // Kubernetes lets only a bound claim grow.
    if (isDeleting(current) || current.status?.phase !== "Bound") return [];
    if (quantityToScalar(current.spec?.resources?.requests?.storage ?? "0") >= quantityToScalar(size)) return [];
    const spec = { resources: { requests: { storage: size } } };
    return [{ kind: "patch", object: { ...CLAIM, metadata: { name }, spec } }];
  });
}

/** Deletes the volumes of segments that the coordinator has let go of, once their pods have ended. */
export function releaseClaims(cluster: DamsonCluster, pods: number, observed: Observed): Action[] {
  if (!observed.coordinator) return [];
  return withRole(observed.claims, "segment")
    .filter((each) => ordinalOf(each) >= pods && !isDeleting(each))
    .filter((each) => !named(observed.pods, podName(cluster.metadata.name, "segment", ordinalOf(each))))
    .map((each) => ({
      kind: "delete",
      object: { ...CLAIM, metadata: { name: each.metadata!.name!, uid: each.metadata!.uid } },
      event: `Deleted the volume of segment ${ordinalOf(each)}, whose rows have moved`,
    }));
}

/** The segment count of the cluster that last used these volumes. */
export function retainedSegments(cluster: DamsonCluster, observed: Observed): number | undefined {
  const text = coordinatorClaim(cluster, observed)?.metadata?.annotations?.[ANNOTATIONS.segments];
  return text === undefined ? undefined : Number(text);
}

/** Notes the count that the coordinator has accepted where a reinstall will find it. */
export function rememberSegments(cluster: DamsonCluster, observed: Observed): Action[] {
  const segments = observed.coordinator?.targetSegments;
  const name = coordinatorClaim(cluster, observed)?.metadata?.name;
  if (!name || segments === undefined || segments === retainedSegments(cluster, observed)) return [];
  const metadata = { name, annotations: { [ANNOTATIONS.segments]: String(segments) } };
  return [{ kind: "patch", object: { ...CLAIM, metadata } }];
}
