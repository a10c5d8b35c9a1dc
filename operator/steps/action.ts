import type { KubernetesObject } from "@kubernetes/client-node";
import type { Manifest } from "../manifests/metadata.ts";
import type { SecretPurpose } from "../manifests/secrets.ts";

export type Reference = Readonly<{ apiVersion: string; kind: string; metadata: { name: string; uid?: string } }>;

export type Configuration = Readonly<{
  segments: string[];
  anserWorkers: string[];
  draining: number[];
  settings: Readonly<{ values: Record<string, string> }>;
}>;

/** What a step decides. Every action is safe to repeat, so the operator may die between any two. */
export type Action = Readonly<
  /** Server-side apply: takes back any field that somebody else has changed. */
  | { kind: "apply"; object: Manifest }
  /** Leaves the spec of an object that already exists as it is. */
  | { kind: "create"; object: Manifest }
  | { kind: "patch"; object: Manifest<KubernetesObject & { spec?: object }> }
  | { kind: "delete"; object: Reference; event?: string }
  | { kind: "issue"; purpose: SecretPurpose }
  | ({ kind: "configure" } & Configuration)
  /** Has the standby take over from the leader of this term. */
  | { kind: "handOver"; term: number }
  /** Forgets the roster. */
  | { kind: "dissolve" }
>;

export function apply(object: Manifest): Action {
  return { kind: "apply", object };
}
