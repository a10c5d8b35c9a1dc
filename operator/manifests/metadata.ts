import type { KubernetesObject, V1ObjectMeta } from "@kubernetes/client-node";
import type { AnserPool } from "../api/anser-pool.ts";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import { LABELS, OPERATOR, type Role } from "../api/names.ts";

export type Owner = DamsonCluster | AnserPool;
export type Labels = Record<string, string>;
export type Manifest<T = KubernetesObject> = T & { apiVersion: string; kind: string; metadata: { name: string } };

function clusterNameOf(owner: Owner): string {
  return owner.kind === "AnserPool" ? owner.spec.cluster : owner.metadata.name;
}

/** Selects the owner's pods of one role, or of all roles. */
export function selectorOf(owner: Owner, role?: Role): Labels {
  return {
    [LABELS.cluster]: clusterNameOf(owner),
    ...(owner.kind === "AnserPool" && { [LABELS.pool]: owner.metadata.name }),
    ...(role && { [LABELS.role]: role }),
  };
}

export function formatSelector(labels: Labels): string {
  return Object.entries(labels)
    .map(([name, value]) => `${name}=${value}`)
    .join(",");
}

export function labelsOf(owner: Owner, role?: Role): Labels {
  return {
    "app.kubernetes.io/name": "damson",
    "app.kubernetes.io/instance": clusterNameOf(owner),
    ...(role && { "app.kubernetes.io/component": role }),
    [LABELS.managedBy]: OPERATOR,
    ...selectorOf(owner, role),
  };
}

/** For an object that outlives its owner: the data, and what is needed to reach it. */
export function keptMetadata(owner: Owner, name: string, role?: Role): V1ObjectMeta & { name: string } {
  return { name, namespace: owner.metadata.namespace, labels: labelsOf(owner, role) };
}

/** For an object that Kubernetes deletes with its owner. */
export function ownedMetadata(owner: Owner, name: string, role?: Role): V1ObjectMeta & { name: string } {
  const { apiVersion, kind, metadata } = owner;
  return {
    ...keptMetadata(owner, name, role),
    ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }],
  };
}
