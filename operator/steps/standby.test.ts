import type { V1ConfigMap, V1Service } from "@kubernetes/client-node";
import { expect, test } from "vitest";
import { claim } from "../manifests/storage.ts";
import { applied, changes, cluster, coordinator, pair, pod, running } from "../testing/fixtures.ts";
import { clusterStatus } from "./cluster-status.ts";
import { reconcileCluster } from "./cluster.ts";
import type { Observed } from "./observed.ts";

const withStandby = cluster({ coordinator: { standby: true } });
const alone = { standby: "", isStandbyReady: false };

function observe(more: Partial<Observed>, hasSecondPod = true): Observed {
  const observed = running(3, more);
  const pods = hasSecondPod ? [...observed.pods, pod("coordinator", 1)] : observed.pods;
  return { ...observed, pods, claims: [...observed.claims, claim(withStandby, "coordinator", 1)] };
}

test.each([
  [{}, 0],
  [{ handover: "asked" }, 0],
  [{ handover: "diverted" }, 1],
  [{ leader: 1 }, 1],
])("with the roster %j, clients go to pod %i", (roster, member) => {
  const actions = reconcileCluster(withStandby, observe({ pair: pair(roster) }));
  const { selector } = applied<V1Service>(actions, "demo", "Service").spec!;
  expect(selector!["statefulset.kubernetes.io/pod-name"]).toBe(`demo-coordinator-${member}`);
});

test.each([
  [observe({ pair: pair({ leader: 1 }) }), 2, true, ["handOver"]],
  [observe({ pair: pair() }), 1, true, []],
  [observe({ pair: pair() }, false), 1, true, []],
  [observe({ pair: pair(alone) }, false), 1, true, ["dissolve"]],
  [observe({ coordinator: undefined }, false), 1, false, []],
  [observe({}, false), 1, false, ["delete data-demo-coordinator-1"]],
])("a standby is taken away step by step: %#", (observed, replicas, isPair, expected) => {
  const actions = reconcileCluster(cluster(), observed);
  const { spec } = applied(actions, "demo-coordinator");
  expect([spec!.replicas, spec!.template.spec!.containers[0].args!.includes("--member=$(MEMBER)")]).toEqual([
    replicas,
    isPair,
  ]);
  expect(changes(actions).filter((change) => /^(handOver|dissolve|delete data)/.test(change))).toEqual(expected);
});

test("the status says who leads, and is not ready without the standby or with a refused setting", () => {
  const reasons = (more: Partial<Observed>) =>
    clusterStatus(withStandby, observe(more)).conditions!.map(({ reason }) => reason);
  expect(clusterStatus(withStandby, observe({ pair: pair({ leader: 1 }) })).coordinators).toEqual({
    leader: "demo-coordinator-1",
    term: 4,
    standbyReady: true,
    standbyLagBytes: 7,
  });
  expect(reasons({ pair: pair() })).toEqual(["Serving", "Settled"]);
  expect(reasons({ pair: pair(alone) })).toEqual(["Serving", "WaitingForStandby"]);
  expect(reasons({ pair: pair(), coordinator: coordinator(3, { settingsError: "no" }) })).toEqual([
    "Serving",
    "SettingsRefused",
  ]);
});

test("only a setting that needs a restart changes the coordinator's pods", () => {
  const decide = (settings: Record<string, string>) => reconcileCluster(cluster({ settings }), running(3));
  const [none, live, fixed] = [decide({}), decide({ work_mem: "8MB" }), decide({ Shared_Buffers: "1GB" })];
  expect(applied(live, "demo-coordinator")).toEqual(applied(none, "demo-coordinator"));
  expect(applied(fixed, "demo-coordinator")).not.toEqual(applied(none, "demo-coordinator"));
  expect(live.find(({ kind }) => kind === "configure")).toMatchObject({ settings: { values: { work_mem: "8MB" } } });
  expect(applied<V1ConfigMap>(live, "demo-topology", "ConfigMap").data!.settings).toBe('{"work_mem":"8MB"}');
});
