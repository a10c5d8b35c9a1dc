import { expect, test } from "vitest";
import { reconcileCluster } from "../steps/cluster.ts";
import { applied, cluster, running } from "../testing/fixtures.ts";

const withLogins = (logins) => reconcileCluster(cluster({ logins }), running(3));

test("login rules reach the coordinator as a file, and a change restarts no pod", () => {
  const [before, after] = ["md5", "cert"].map((method) =>
    withLogins({ rules: ["host all bob all reject", `hostssl all all all ${method}`], clientCaSecretName: "people" }),
  );
  expect(applied(after, "demo-topology", "ConfigMap").data["pg_hba.conf"]).toBe(
    "host all bob all reject\nhostssl all all all cert",
  );
  expect(applied(after, "demo-coordinator")).toEqual(applied(before, "demo-coordinator"));
  const { containers, volumes } = applied(after, "demo-coordinator").spec.template.spec;
  const { mountPath } = containers[0].volumeMounts.find(({ name }) => name === "logins");
  expect(containers[0].args).toEqual(
    expect.arrayContaining([`--hba=${mountPath}/pg_hba.conf`, `--tls-client-ca=${mountPath}/ca.crt`]),
  );
  expect(volumes.find(({ name }) => name === "logins").projected.sources).toMatchObject([
    { configMap: { name: "demo-topology", items: [{ path: "pg_hba.conf" }] } },
    { secret: { name: "people", items: [{ path: "ca.crt" }] } },
  ]);
});

test("rules may come from a Secret", () => {
  const { volumes } = applied(withLogins({ secretName: "rules" }), "demo-coordinator").spec.template.spec;
  expect(volumes.find(({ name }) => name === "logins").projected.sources).toMatchObject([
    { secret: { name: "rules" } },
  ]);
});
