import type { Condition } from "../api/fields.ts";
import type { Owner } from "../manifests/metadata.ts";

/** Why a condition does not hold. */
export type Obstacle = Readonly<{ reason: string; message: string }>;

/** An action that failed, or a step that threw. */
export type Failure = Obstacle & Readonly<{ reason: "ResizeRefused" | "ReconcileFailed" }>;

export function condition(
  owner: Owner,
  type: string,
  now: Date,
  obstacle: Obstacle | undefined,
  whenTrue: Obstacle,
): Condition {
  const status = obstacle ? "False" : "True";
  const previous = owner.status?.conditions?.find((each) => each.type === type && each.status === status);
  const { reason, message } = obstacle ?? whenTrue;
  const lastTransitionTime = previous?.lastTransitionTime ?? now.toISOString().replace(/\.\d+/, "");
  return { type, status, reason, message, observedGeneration: owner.metadata.generation, lastTransitionTime };
}
