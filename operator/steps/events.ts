import type { Condition } from "../api/fields.ts";

export type Notice = Readonly<{ type: "Normal" | "Warning"; reason: string; message: string }>;

const WARNINGS = new Set([
  "ReconcileFailed",
  "ResizeRefused",
  "ResizeBlocked",
  "ResizeRetrying",
  "SegmentsDown",
  "SettingsRefused",
]);

/** An Event for each new reason of the `Ready` condition, so that `kubectl describe` tells the story. */
export function noticeOfChange(
  before: readonly Condition[] = [],
  after: readonly Condition[] = [],
): Notice | undefined {
  const [previous, current] = [before, after].map((conditions) => conditions.find(({ type }) => type === "Ready"));
  if (!current || current.reason === previous?.reason) return undefined;
  return {
    type: WARNINGS.has(current.reason) ? "Warning" : "Normal",
    reason: current.reason,
    message: current.message,
  };
}
