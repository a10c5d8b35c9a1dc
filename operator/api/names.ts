export const GROUP = "damsondb.io";
export const VERSION = "v1";
export const API_VERSION = `${GROUP}/${VERSION}`;
export const OPERATOR = "damson-operator";

export const PORTS = { sql: 5432, peer: 7100, succession: 7101, metrics: 9187 } as const;

export const LABELS = {
  cluster: `${GROUP}/cluster`,
  role: `${GROUP}/role`,
  pool: `${GROUP}/pool`,
  managedBy: "app.kubernetes.io/managed-by",
} as const;

export const ANNOTATIONS = {
  /** Written by Helm or a GitOps tool in place of the replica field, which `kubectl scale` must stay free to change. */
  requestedReplicas: `${GROUP}/requested-replicas`,
  /** The last request that the operator copied into the spec. */
  adoptedReplicas: `${GROUP}/adopted-replicas`,
  /** On the coordinator's volume claim, which outlives its cluster. */
  segments: `${GROUP}/segments`,
  /** On a pod template, so that pods restart when a Secret that they read changes. */
  credentials: `${GROUP}/credentials`,
} as const;

export type StatefulRole = "coordinator" | "segment" | "anser";
export type Role = StatefulRole | "backup";

/** The name of a role's workload, and of the headless Service that gives its pods their host names. */
export function workloadName(owner: string, role: Role): string {
  return `${owner}-${role}`;
}

export function podName(owner: string, role: StatefulRole, ordinal: number): string {
  return `${workloadName(owner, role)}-${ordinal}`;
}

export const DATA_VOLUME = "data";

/** The name that a StatefulSet expects its pod's claim to have. */
export function claimName(cluster: string, role: StatefulRole, ordinal: number): string {
  return `${DATA_VOLUME}-${podName(cluster, role, ordinal)}`;
}

export function ordinalOf(object: Readonly<{ metadata?: { name?: string } }>): number {
  return Number(object.metadata?.name?.split("-").at(-1));
}

/** Resolves for pods of the same namespace, whatever the cluster's DNS domain. */
export function peerAddress(owner: string, role: StatefulRole, ordinal: number): string {
  return `${podName(owner, role, ordinal)}.${workloadName(owner, role)}:${PORTS.peer}`;
}

export function ordinals(count: number): number[] {
  return Array.from({ length: count }, (_, ordinal) => ordinal);
}

export function segmentAddresses(cluster: string, count: number): string[] {
  return ordinals(count).map((segment) => peerAddress(cluster, "segment", segment));
}
