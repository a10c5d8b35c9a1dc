import { expect, test } from "vitest";
import { changes, coordinator, running } from "../testing/fixtures.ts";
import { rollOut } from "./rollout.ts";

/** A word for the coordinator and each segment: "old" or "new", with "!" if the pod is not ready, or "-" for none. */
function replaced(pods: string, state = {}) {
  const observed = running(3, { coordinator: coordinator(3, state) });
  for (const set of observed.statefulSets) set.status.updateRevision = "new";
  observed.pods = pods.split(" ").flatMap((word, index) => {
    const pod = observed.pods[index];
    pod.metadata.labels["controller-revision-hash"] = word.slice(0, 3);
    pod.spec = { containers: [{ image: word.slice(0, 3) }] };
    pod.status.conditions[0].status = word.endsWith("!") ? "False" : "True";
    return word === "-" ? [] : [pod];
  });
  return changes(rollOut("demo", 3, observed)).map((change) => change.replace("delete demo-", ""));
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
