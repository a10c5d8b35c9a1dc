import { expect, test } from "vitest";
import { applied, cluster, pod, pool, running, statefulSet } from "../testing/fixtures.ts";
import { poolStatus, reconcilePool } from "./pool.ts";

test("workers run their cluster's image", () => {
  const { spec } = applied(reconcilePool(pool(2), cluster({ image: "damson:2" }), running(3)), "demo-anser");
  expect([spec.replicas, spec.template.spec.containers[0].image]).toEqual([2, "damson:2"]);
});

test("a pool with no count gets one worker", () => {
  expect(reconcilePool(pool(), cluster(), running(3))).toMatchObject([{ object: { spec: { replicas: 1 } } }]);
});

test("a pool without its cluster makes nothing and says why", () => {
  expect(reconcilePool(pool(2), undefined, running(0))).toEqual([]);
  expect(poolStatus(pool(2), undefined, running(0)).conditions[0].reason).toBe("ClusterNotFound");
});

test.each([
  [true, 2, "True"],
  [false, 1, "False"],
])("with its second worker's readiness %s, it counts %i", (isReady, readyReplicas, status) => {
  const observed = running(3, { statefulSets: [statefulSet("anser", 2)] });
  observed.pods.push(pod("anser", 0), pod("anser", 1, isReady));
  expect(poolStatus(pool(2), cluster(), observed)).toMatchObject({
    replicas: 2,
    readyReplicas,
    conditions: [{ status }],
  });
});
