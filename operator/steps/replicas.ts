import { ANNOTATIONS } from "../api/names.ts";
import type { Owner } from "../manifests/metadata.ts";
import type { Action } from "./action.ts";

export type ReplicaField = Readonly<{
  name: "segments" | "replicas";
  current: number | undefined;
  /** What an earlier object of the same name had, if its volumes are still there. */
  retained?: number;
  fallback: number;
}>;

/**
 * Fills in the replica field from the annotation that a chart writes in its place.
 *
 * If Helm owned the field, an upgrade after `kubectl scale` would either conflict or undo the scaling.
 * A request is copied once, so whichever of the two changed last wins.
 */
export function adoptReplicas(owner: Owner, field: ReplicaField): Action[] {
  const { name, resourceVersion, annotations } = owner.metadata;
  const request = annotations?.[ANNOTATIONS.requestedReplicas];
  const isNewRequest = request !== undefined && request !== annotations?.[ANNOTATIONS.adoptedReplicas];
  if (field.current !== undefined && !isNewRequest) return [];

  if (request !== undefined && !/^\d+$/.test(request)) {
    throw new Error(`the annotation ${ANNOTATIONS.requestedReplicas} must be a whole number, not "${request}"`);
  }
  const requested = request === undefined ? field.fallback : Number(request);
  const count = field.current === undefined ? (field.retained ?? requested) : requested;
  const adopted = request === undefined ? undefined : { [ANNOTATIONS.adoptedReplicas]: request };
  const metadata = { name, resourceVersion, annotations: adopted };
  const { apiVersion, kind } = owner;
  return [{ kind: "patch", object: { apiVersion, kind, metadata, spec: { [field.name]: count } } }];
}
