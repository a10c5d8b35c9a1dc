import { expect, test } from "vitest";
import { cluster, coordinator, pod, running, statefulSet } from "../testing/fixtures.ts";
import { clusterStatus } from "./cluster-status.ts";
import { noticeOfChange } from "./events.ts";

const reasons = (status) => status.conditions.map(({ reason }) => reason);
const resizing = { resizing: true, targetSegments: 5, segmentsInUse: 5, tablesDone: 2, tablesTotal: 8 };

test.each([
  ["settled", 3, running(3), ["Serving", "Settled"]],
  [
    "without a coordinator",
    3,
    running(3, { coordinator: undefined }),
    ["WaitingForCoordinator", "WaitingForCoordinator"],
  ],
  ["short of pods", 5, running(3), ["Serving", "WaitingForSegments"]],
  ["not yet told to shrink", 2, running(3), ["Serving", "Resizing"]],
  ["resizing", 5, running(5, { coordinator: coordinator(3, resizing) }), ["Serving", "Resizing"]],
  [
    "turning back",
    3,
    running(5, { coordinator: coordinator(3, { ...resizing, targetSegments: 3 }) }),
    ["Serving", "Resizing"],
  ],
  [
    "short of a segment",
    3,
    running(3, { coordinator: coordinator(3, { downSegments: [1] }) }),
    ["SegmentsDown", "SegmentsDown"],
  ],
  [
    "on a mirror",
    3,
    running(3, { coordinator: coordinator(3, { downSegments: [1], mirrors: true }) }),
    ["Serving", "SegmentsDown"],
  ],
  [
    "refilling",
    3,
    running(3, { coordinator: coordinator(3, { unmirroredFiles: 4, mirrors: true }) }),
    ["Serving", "RefillingMirrors"],
  ],
  [
    "half updated",
    3,
    running(3, { statefulSets: [statefulSet("coordinator", 1), statefulSet("segment", 3, 2)] }),
    ["Serving", "RollingOut"],
  ],
])("a cluster that is %s", (_, segments, observed, expected) => {
  expect(reasons(clusterStatus(cluster({ segments }), observed))).toEqual(expected);
});

test("a resize shows its progress and the transaction that it waits for", () => {
  const state = coordinator(3, { ...resizing, blockedBy: "process 42" });
  const status = clusterStatus(cluster({ segments: 5 }), running(5, { coordinator: state }));
  expect(status).toMatchObject({ segments: 3, rebalance: { progress: "2/8 tables", blockedBy: "process 42" } });
  expect(status.conditions[1]).toMatchObject({ status: "False", reason: "ResizeBlocked", observedGeneration: 7 });
});

test("a coordinator that refuses to start is quoted, and the last settled count stays", () => {
  const failed = pod("coordinator", 0, false);
  failed.status.containerStatuses = [{ lastState: { terminated: { message: "a log line\ndamson: restore it\n" } } }];
  const observed = running(3, { coordinator: undefined });
  observed.pods[0] = failed;
  const status = clusterStatus({ ...cluster(), status: { observedGeneration: 6, segments: 3 } }, observed);
  expect([status.segments, status.conditions[1].message]).toEqual([
    3,
    "pod demo-coordinator-0 is not ready: damson: restore it",
  ]);
});

test("a pod that is being deleted is not said to have failed", () => {
  const observed = running(3);
  observed.pods[1].metadata.deletionTimestamp = new Date();
  observed.pods[1].status.containerStatuses = [{ state: { terminated: { reason: "Completed" } } }];
  expect(clusterStatus(cluster(), observed).conditions[1].message).toBe("pod demo-segment-0 is being deleted");
});

test("a condition's time and the Events change only with the condition", () => {
  const first = clusterStatus(cluster(), running(3));
  const later = running(3, { now: new Date("2031-01-01") });
  expect(clusterStatus({ ...cluster(), status: first }, later)).toEqual(first);
  expect(noticeOfChange(first.conditions, first.conditions)).toBeUndefined();

  const failure = { reason: "ResizeRefused", message: "no room" };
  const refused = clusterStatus({ ...cluster(), status: first }, later, failure);
  expect(refused.conditions.map((each) => each.lastTransitionTime)).toEqual([
    "2030-01-01T00:00:00Z",
    "2031-01-01T00:00:00Z",
  ]);
  expect(noticeOfChange(first.conditions, refused.conditions)).toEqual({ type: "Warning", ...failure });
});
