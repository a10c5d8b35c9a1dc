// The life of one cluster on real pods, in order.
import { randomUUID } from "node:crypto";
import { afterEach, beforeAll, expect, test } from "vitest";
import { issueAuthority, issueLeaf } from "../../operator/certificates.ts";
import { applyText, deploy, describeEverything, field, helm, kubectl, loseVolume } from "./kubectl.ts";
import { createSecret, namesOf, prepareNamespace, readyMessage, secretData, stateOf } from "./kubectl.ts";
import { Ledger } from "./ledger.ts";
import { connect, greetPeer, query } from "./connections.ts";

const ledger = new Ledger("demo");

const backups = {
  extraVolumes: [{ name: "backups", persistentVolumeClaim: { claimName: "backups" } }],
  extraVolumeMounts: [{ name: "backups", mountPath: "/backups" }],
};
const destination = `/backups/${randomUUID()}`;

const clientAuthority = await issueAuthority("The company's", new Date());
const logins = {
  rules: ["hostssl all loader all cert", "hostssl all all all scram-sha-256"],
  clientCaSecretName: "client-authority",
};

const upgraded = {
  // Another name for the same image, which Kubernetes takes for a new one.
  image: { repository: "docker.io/library/damson" },
  cluster: {
    ...backups,
    mirrors: true,
    logins,
    settings: { statement_timeout: "7min" },
    backup: { schedule: "0 0 29 2 *", destination },
  },
};

const scale = (segments: number) => kubectl("scale", "damsoncluster/demo", `--replicas=${segments}`);
const settledOn = (segments: number, cluster = "demo") =>
  expect.poll(() => stateOf(cluster)).toBe(`${segments} Settled`);
const uidOf = (object: string) => field(object, ".metadata.uid");
const segmentsWithRows = async () =>
  (await query("demo", "SELECT DISTINCT gp_segment_id FROM accounts ORDER BY 1")).flat();

async function expectLoginByCertificate(cluster: string) {
  const { "ca.crt": ca } = await secretData(`${cluster}-server-tls`);
  const { certificate: cert, key } = await issueLeaf(clientAuthority, ["loader"], new Date());
  const client = await connect(cluster, { user: "loader", password: "", ssl: { ca, cert, key } });
  const { rows } = await client.query("SELECT current_user AS name").finally(() => client.end());
  expect(rows).toEqual([{ name: "loader" }]);
  await expect(connect(cluster, { user: "loader" })).rejects.toMatchObject({ code: "28000" });
}

beforeAll(async () => {
  await prepareNamespace();
  await createSecret(logins.clientCaSecretName, { "ca.crt": clientAuthority.certificate });
});

afterEach(async ({ task }) => {
  if (task.result?.state === "fail") console.error(await describeEverything());
});

test("helm install --wait returns when SQL works", async () => {
  const notes = await deploy("install", "demo");
  await ledger.create();
  expect(await segmentsWithRows()).toEqual([0, 1, 2]);
  expect(notes).toMatch(/mirrors are off.*backups are off/s);
});

test("helm test passes, and a database can have the locale that Greenplum's dumps name", async () => {
  expect(await helm("test", "demo")).toMatch(/Phase:\s+Succeeded/);
  await query("demo", "CREATE DATABASE sorted TEMPLATE template0 LC_COLLATE 'en_US.utf8' LC_CTYPE 'en_US.utf8'");
  const client = await connect("demo", { database: "sorted" });
  await client.query("CREATE TABLE words AS SELECT unnest('{B,a,c}'::text[]) AS word");
  const { rows } = await client.query("SELECT word FROM words ORDER BY word").finally(() => client.end());
  expect(rows.map(({ word }) => word)).toEqual(["a", "B", "c"]);
  await query("demo", "DROP DATABASE sorted WITH (FORCE)");
});

test("each segment's pod runs an evaluator", async () => {
  const client = await connect("demo");
  await client.query("SET evaluators = always");
  const { rows } = await client
    .query("EXPLAIN ANALYZE SELECT md5(a::text) FROM accounts a")
    .finally(() => client.end());
  const plan = rows.map((row) => row["QUERY PLAN"]).join("\n");
  expect(plan).toContain("Rows from Evaluators");
  expect(plan).not.toContain("Stood In");
});

test("the Secret's URI works from another namespace, and no other password does", async () => {
  const image = await field("damsoncluster/demo", ".spec.image");
  const { uri } = await secretData("demo-superuser");
  const client = ["--namespace=default", "psql"];
  const sql = ["--no-align", "--tuples-only", "--command=SELECT count(*) FROM accounts"];
  await kubectl("run", ...client, `--image=${image}`, "--restart=Never", "--command", "--", "psql", uri, ...sql);
  await expect.poll(() => kubectl("logs", ...client)).not.toBe("");
  expect(await kubectl("logs", ...client)).toBe("20000");
  await expect(connect("demo", { password: "wrong" })).rejects.toMatchObject({ code: "28P01" });
});

test.each(["demo-segment-0", "demo-anser-0"])("%s demands a peer's certificate", async (pod) => {
  const { "ca.crt": ca, "tls.crt": cert, "tls.key": key } = await secretData("demo-peer-tls");
  await greetPeer(pod, { ca, cert, key });
  await expect(greetPeer(pod, { ca })).rejects.toThrow(/certificate required/);
});

test("the operator repairs drift and grows volumes", async () => {
  await kubectl("delete", "service/demo");
  await kubectl("scale", "statefulset/demo-segment", "--replicas=4");
  await expect.poll(() => field("service/demo", ".spec.ports[0].port")).toBe("5432");
  await expect.poll(() => field("statefulset/demo-segment", ".spec.replicas")).toBe("3");

  await kubectl("patch", "storageclass/standard", '--patch={"allowVolumeExpansion": true}');
  await deploy("upgrade", "demo", { cluster: { segment: { storage: { size: "12Gi" } } } });
  expect(await field("pvc/data-demo-segment-2", ".spec.resources.requests.storage")).toBe("12Gi");
});

test("scaling 3, 5, 2 under reads and writes fails no statement and loses no row", async () => {
  const coordinator = await uidOf("pod/demo-coordinator-0");
  const traffic = await ledger.during(async () => {
    await scale(5);
    await kubectl("scale", "anserpool/demo", "--replicas=2");
    await settledOn(5);
    expect(await segmentsWithRows()).toEqual([0, 1, 2, 3, 4]);
    await expect.poll(() => field("anserpool/demo", ".status.readyReplicas")).toBe("2");
    await scale(2);
    await settledOn(2);
    await expect.poll(() => namesOf("pvc", "demo", "segment")).toEqual(["data-demo-segment-0", "data-demo-segment-1"]);
  });
  expect(traffic.failures).toEqual([]);
  expect(Math.min(traffic.reads, traffic.writes)).toBeGreaterThan(2);
  expect(await namesOf("pods", "demo", "segment")).toEqual(["demo-segment-0", "demo-segment-1"]);
  expect(await uidOf("pod/demo-coordinator-0")).toBe(coordinator);
  await ledger.verify();
});

test("a resize outlives the operator, a segment and the coordinator", async () => {
  // An open write keeps the resize from finishing until the coordinator goes.
  await query("demo", "CREATE TABLE held AS SELECT i FROM generate_series(1, 1000) i DISTRIBUTED BY (i)");
  const holder = await connect("demo");
  const [{ pid }] = (await holder.query("SELECT pg_backend_pid() AS pid")).rows;
  await holder.query("BEGIN; INSERT INTO held VALUES (0)");
  await ledger.during(async () => {
    await scale(4);
    await expect.poll(() => field("damsoncluster/demo", ".status.rebalance.blockedBy")).toContain(String(pid));
    await kubectl("delete", "pod", "--selector=app.kubernetes.io/name=damson-operator", "--grace-period=0", "--force");
    await kubectl("delete", "pod/demo-segment-1", "pod/demo-coordinator-0", "--grace-period=1");
    await settledOn(4);
  });
  await holder.end();
  expect(await query("demo", "SELECT count(*)::int, count(DISTINCT gp_segment_id)::int FROM held")).toEqual([
    [1000, 4],
  ]);
  await ledger.verify();
});

test("helm upgrade rolls out an image and settings, and keeps the scaling", async () => {
  expect(await deploy("upgrade", "demo", upgraded)).not.toContain("WARNING");
  expect(await stateOf("demo")).toBe("4 Settled");
  expect(await field("anserpool/demo", ".status.readyReplicas")).toBe("2");
  for (const pod of ["demo-coordinator-0", "demo-segment-0", "demo-anser-0"]) {
    expect(await field(`pod/${pod}`, ".spec.containers[0].image")).toContain(upgraded.image.repository);
  }
  expect(await query("demo", "SHOW statement_timeout")).toEqual([["7min"]]);
  await ledger.verify();
});

test("the rules that came with it let a role in by its certificate alone", async () => {
  await query("demo", "CREATE ROLE loader LOGIN");
  await expectLoginByCertificate("demo");
});

test("a count that cannot work is refused with the reason", async () => {
  await expect(scale(0)).rejects.toThrow("should be greater than or equal to 1");
  await expect(scale(1)).rejects.toThrow("mirrors need at least 2 segments");
});

test("a mirrored segment that loses its volume is covered for, and refills", async () => {
  // Segment 1's rows have their copies on another segment, which must be whole again before the next loss.
  for (const pod of ["demo-segment-1", "demo-segment-2"]) {
    const volume = await uidOf(`pvc/data-${pod}`);
    await loseVolume(pod);
    await ledger.verify();
    await expect.poll(() => uidOf(`pvc/data-${pod}`)).not.toBe(volume);
    await kubectl("wait", "--for=create", "--for=condition=Ready", `pod/${pod}`, "--timeout=180s");
    await settledOn(4);
  }
  await ledger.verify();
});

test("a backup restores into a second release, under Helm 3, which brings its own password and certificates", async () => {
  const authority = await issueAuthority("The user's", new Date());
  const { certificate, key } = await issueLeaf(authority, ["damson-peer", "localhost", "127.0.0.1"], new Date());
  await createSecret("copy-server-tls", { "ca.crt": authority.certificate, "tls.crt": certificate, "tls.key": key });
  await createSecret("copy-superuser", { password: `p@ss 'w$(ORD)"/é` });
  const tls = { peerSecretName: "copy-server-tls", serverSecretName: "copy-server-tls" };

  await kubectl("create", "job", "now", "--from=cronjob/demo-backup");
  await kubectl("wait", "job/now", "--for=condition=Complete", "--timeout=120s");
  const cluster = { ...backups, tls, logins, segments: 4, restore: { source: destination } };
  await deploy("install", "copy", { cluster, anser: { enabled: false } }, "helm3");
  await ledger.verify("copy");
  await expectLoginByCertificate("copy");
  expect((await secretData("copy-server-tls"))["tls.crt"]).toBe(certificate);
  await helm("uninstall", "copy", "--wait");
});

test("a reinstall finds the data, the segment count and the password", async () => {
  const credentials = await secretData("demo-superuser");
  await helm("uninstall", "demo", "--wait");
  await expect.poll(() => kubectl("get", "pods", "--selector=damsondb.io/role=segment", "--output=name")).toBe("");
  await deploy("install", "demo");
  expect([await stateOf("demo"), await secretData("demo-superuser")]).toEqual(["4 Settled", credentials]);
  await ledger.verify();
});

test("a coordinator that has lost its volume refuses to start, and points to restore", async () => {
  await loseVolume("demo-coordinator-0");
  await expect.poll(() => readyMessage("demo")).toMatch(/restore/);
});

test("the API server accepts the production values and the monitoring stack under the restricted profile", async () => {
  const values = ["--values=charts/damson/values-production.yaml", "--set=monitoring.stack.enabled=true"];
  const manifests = await helm("template", "large", "charts/damson", ...values);
  const accepted = await applyText(manifests, "--dry-run=server", "--warnings-as-errors");
  expect(accepted).toMatch(/large-grafana.*damsoncluster.damsondb.io\/large/s);
});
