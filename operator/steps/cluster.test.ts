import type { V1CronJob } from "@kubernetes/client-node";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ordinalOf } from "../api/names.ts";
import { applied, changes, cluster, coordinator, pod, running, secrets } from "../testing/fixtures.ts";
import { reconcileCluster } from "./cluster.ts";

const segmentPods = (actions) => applied(actions, "demo-segment").spec.replicas;
const nothing = { statefulSets: [], pods: [], claims: [], coordinator: undefined };

describe("a new cluster", () => {
  test("gets its Secrets before any pod", () => {
    const actions = reconcileCluster(cluster(), running(0, { ...nothing, secrets: {} }));
    expect(actions.map((action) => action.purpose)).toEqual(["superuser", "token", "authority"]);
  });

  test("gets volumes that have no owner, so that they outlive it", () => {
    const claims = reconcileCluster(cluster({ segments: 2 }), running(0, nothing)).filter((a) => a.kind === "create");
    expect(claims.map(({ object }) => [object.metadata.name, object.metadata.ownerReferences])).toEqual([
      ["data-demo-segment-0", undefined],
      ["data-demo-segment-1", undefined],
      ["data-demo-coordinator-0", undefined],
    ]);
  });

  test("may restore a backup only until it has served, and restarts no pod for that", () => {
    const restoring = cluster({ restore: { source: "s3://bucket/a", backup: "b" } });
    const [before, after] = [undefined, { segments: 3 }].map((status) =>
      reconcileCluster({ ...restoring, status }, running(3)),
    );
    const sources = [before, after].map((actions) => applied(actions, "demo-topology", "ConfigMap").data);
    expect(sources).toMatchObject([
      { restoreFrom: "s3://bucket/a", restoreBackup: "b" },
      { restoreFrom: "", restoreBackup: "" },
    ]);
    expect(applied(after, "demo-coordinator")).toEqual(applied(before, "demo-coordinator"));
  });

  test("owns everything else", () => {
    const applies = reconcileCluster(cluster(), running(3)).filter((action) => action.kind === "apply");
    expect(new Set(applies.map(({ object }) => object.metadata.ownerReferences[0].uid))).toEqual(new Set(["1"]));
  });
});

describe("scaling out", () => {
  test("adds pods, and keeps the coordinator waiting until all are ready", () => {
    const observed = running(5, { coordinator: coordinator(3) });
    observed.pods[5] = pod("segment", 4, false);
    const actions = reconcileCluster(cluster({ segments: 5 }), observed);
    expect([segmentPods(actions), changes(actions)]).toEqual([5, ["configure 3"]]);
  });

  test("then starts the resize", () => {
    const actions = reconcileCluster(cluster({ segments: 5 }), running(5, { coordinator: coordinator(3) }));
    expect(changes(actions)).toEqual(["configure 5"]);
  });

  test("restarts no pod", () => {
    const [before, after] = [3, 5].map((segments) => reconcileCluster(cluster({ segments }), running(3)));
    for (const name of ["demo-coordinator", "demo-segment"]) {
      expect(applied(after, name).spec.template).toEqual(applied(before, name).spec.template);
    }
  });
});

describe("scaling in", () => {
  test("keeps the pods while they hold rows or serve a query", () => {
    const actions = reconcileCluster(
      cluster({ segments: 2 }),
      running(5, { coordinator: coordinator(2, { segmentsInUse: 4 }) }),
    );
    expect([segmentPods(actions), changes(actions)]).toEqual([4, ["configure 2"]]);
  });

  test("deletes a volume only after its pod", () => {
    const observed = running(4, { coordinator: coordinator(2) });
    observed.pods.pop();
    expect(changes(reconcileCluster(cluster({ segments: 2 }), observed))).toEqual([
      "configure 2",
      "delete data-demo-segment-3",
    ]);
  });

  test("keeps everything while the coordinator is silent, even if the StatefulSet is gone", () => {
    const actions = reconcileCluster(
      cluster({ segments: 2 }),
      running(5, { coordinator: undefined, statefulSets: [], pods: [] }),
    );
    expect([segmentPods(actions), changes(actions)]).toEqual([5, []]);
  });

  test("never removes a pod or a volume that the spec or the coordinator still needs", () => {
    const count = fc.integer({ min: 1, max: 6 });
    const property = fc.property(
      count,
      count,
      count,
      count,
      fc.boolean(),
      (desired, volumes, target, inUse, answers) => {
        const state = answers ? coordinator(inUse, { targetSegments: target }) : undefined;
        const actions = reconcileCluster(
          cluster({ segments: desired }),
          running(volumes, { coordinator: state, pods: [] }),
        );
        const needed = answers ? Math.max(desired, target, inUse) : Math.max(desired, volumes);
        expect(segmentPods(actions)).toBeGreaterThanOrEqual(needed);
        const deleted = actions.filter(({ kind }) => kind === "delete").map(({ object }) => ordinalOf(object));
        expect(deleted.filter((segment) => segment < needed)).toEqual([]);
      },
    );
    fc.assert(property, { seed: 1 });
  });
});

describe("the requested count", () => {
  const request = (count, adopted) => ({
    "damsondb.io/requested-replicas": count,
    "damsondb.io/adopted-replicas": adopted,
  });
  const patched = (owner, observed) =>
    reconcileCluster(owner, observed).find(({ object }) => object?.kind === "DamsonCluster")?.object.spec;

  test("fills an empty spec", () => {
    expect(patched(cluster({ segments: undefined }, request("4")), running(0, nothing))).toEqual({ segments: 4 });
  });

  test("gives way to the count of the volumes that an earlier cluster left", () => {
    expect(patched(cluster({ segments: undefined }, request("3")), running(5))).toEqual({ segments: 5 });
  });

  test("leaves later scaling alone until it changes", () => {
    expect(patched(cluster({ segments: 5 }, request("3", "3")), running(5))).toBeUndefined();
    expect(patched(cluster({ segments: 5 }, request("6", "3")), running(5))).toEqual({ segments: 6 });
  });

  test("must be a number", () => {
    expect(() => reconcileCluster(cluster({}, request("many")), running(3))).toThrow('whole number, not "many"');
  });
});

describe("changes", () => {
  test("a larger size grows the claims and leaves the StatefulSet's template, which cannot change", () => {
    const current = applied(reconcileCluster(cluster({ segments: 1 }), running(1)), "demo-segment");
    const larger = cluster({ segments: 1, segment: { storage: { size: "1Ti" } } });
    const actions = reconcileCluster(larger, running(1, { statefulSets: [current] }));
    expect(changes(actions)).toEqual(["patch data-demo-segment-0", "configure 1"]);
    expect(applied(actions, "demo-segment").spec.volumeClaimTemplates).toEqual(current.spec.volumeClaimTemplates);
  });

  test.each(["10240Mi", "1Gi"])("a size of %s leaves 10Gi claims alone", (size) => {
    expect(changes(reconcileCluster(cluster({ segment: { storage: { size } } }), running(3)))).toEqual(["configure 3"]);
  });

  test("a new password restarts the coordinator and no segment", () => {
    const uri = "postgresql://damson:new@demo.shop.svc:5432/damson?sslmode=require";
    const changed = { ...secrets, superuser: { username: "damson", password: "new", uri } };
    const [before, after] = [secrets, changed].map((each) =>
      reconcileCluster(cluster(), running(3, { secrets: each })),
    );
    expect(applied(after, "demo-coordinator").spec.template).not.toEqual(
      applied(before, "demo-coordinator").spec.template,
    );
    expect(applied(after, "demo-segment")).toEqual(applied(before, "demo-segment"));
  });

  test("a user's text in an argument is not expanded", () => {
    const spec = {
      settings: { cluster_name: "$(DAMSON_SECRET)" },
      backup: { schedule: "@daily", destination: "/$(A)" },
    };
    const actions = reconcileCluster(cluster(spec), running(3));
    const job = applied<V1CronJob>(actions, "demo-backup", "CronJob").spec.jobTemplate;
    expect(job.spec.template.spec.containers[0].args).toContain("--to=/$$(A)");
    expect(applied(actions, "demo-coordinator").spec.template.spec.containers[0].args).toContain(
      "--set=cluster_name=$$(DAMSON_SECRET)",
    );
  });

  test("what the spec no longer asks for is deleted", () => {
    const leftovers = {
      cronJobs: [{ metadata: { name: "demo-backup" } }],
      networkPolicies: [{ metadata: { name: "demo" } }],
    };
    const actions = reconcileCluster(cluster({ networkPolicy: { enabled: false } }), running(3, leftovers));
    expect(changes(actions)).toEqual(["delete demo", "delete demo-backup", "configure 3"]);
  });

  test("the coordinator hears of ready Anser workers only", () => {
    const observed = running(3);
    observed.pods.push(pod("anser", 1), pod("anser", 0, false));
    const configure = reconcileCluster(cluster(), observed).find(({ kind }) => kind === "configure");
    expect(configure.anserWorkers).toEqual(["demo-anser-1.demo-anser:7100"]);
  });
});
