import { expect, test } from "vitest";
import { changes, coordinator, pair, pod as podOf, running } from "../testing/fixtures.ts";
import type { PairState } from "./observed.ts";
import { rollOut } from "./rollout.ts";

/** A word for the coordinator, each segment and any standby: "old" or "new", with "!" if the pod is not ready, or "-" for none. */
function rolledOut(pods: string, state = {}, pairState?: PairState) {
  const observed = running(3, { coordinator: coordinator(3, state), pair: pairState });
  observed.pods.push(podOf("coordinator", 1));
  for (const set of observed.statefulSets) set.status.updateRevision = "new";
  observed.pods = pods.split(" ").flatMap((word, index) => {
    const pod = observed.pods[index];
    pod.metadata.labels["controller-revision-hash"] = word.slice(0, 3);
    pod.spec = { containers: [{ image: word.slice(0, 3) }] };
    pod.status.conditions[0].status = word.endsWith("!") ? "False" : "True";
    return word === "-" ? [] : [pod];
  });
  return rollOut("demo", 3, observed);
}

function replaced(...given: Parameters<typeof rolledOut>) {
  return changes(rolledOut(...given).actions).map((change) => change.replace("delete demo-", ""));
}

test.each([
  ["new new new new", {}, []],
  ["old old old old", {}, ["segment-2"]],
  ["old old old -", {}, []],
  ["old old old new!", {}, []],
  ["old old old new", { downSegments: [2] }, []],
  ["old old old new", { unmirroredFiles: 1 }, []],
  ["old old old new", {}, ["segment-1"]],
  ["old new new new", {}, ["coordinator-0"]],
  ["new new new old!", {}, ["segment-2"]],
  ["old! old! old old", {}, ["segment-0", "coordinator-0"]],
])("%s with %j replaces %j", (pods, state, expected) => {
  expect(replaced(pods, state)).toEqual(expected);
});

test("once a segment runs an image of another protocol, the rest follow together", () => {
  const old = { protocol: "", downSegments: [2] };
  expect(replaced("old old old new", old)).toEqual(["segment-1", "segment-0", "coordinator-0"]);
  expect(replaced("old old old new!", old)).toEqual([]);
  expect(replaced("old old old old", { protocol: "" })).toEqual(["segment-2"]);
});

test("a mirrored segment is drained before it is replaced", () => {
  expect(rolledOut("old old old old", { mirrors: true })).toEqual({ actions: [], draining: [2] });
  expect(replaced("old old old old", { mirrors: true, drainedSegments: [2] })).toEqual(["segment-2"]);
  expect(rolledOut("old old old new", { mirrors: true, unmirroredFiles: 1 })).toEqual({ actions: [], draining: [] });
});

test.each([
  ["old old new new old", {}, "leading", ["segment-0"]],
  ["old new new new old", {}, "leading", ["coordinator-1"]],
  ["old new new new new", { isStandbyReady: false }, "leading", []],
  ["old new new new new", {}, "leading", ["handOver"]],
  ["old new new new new", { leader: 1 }, "starting", []],
  ["old new new new new", { leader: 1 }, "leading", ["coordinator-0"]],
  ["new new new new old", { leader: 1, isStandbyReady: false }, "failed", ["coordinator-1"]],
  ["new new new new new", {}, "leading", []],
])("with a standby, %s with %j and a leader that is %s leads to %j", (pods, roster, role, expected) => {
  expect(replaced(pods, {}, pair(roster, role))).toEqual(expected);
});
