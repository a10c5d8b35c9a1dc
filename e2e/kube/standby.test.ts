// A cluster with mirrors and a standby, on real pods, in order.
import { spawn } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { CREDENTIALS, hasS3, S3_IDENTITIES, WEED, weedFlags } from "../testing/s3.ts";
import { connect, forward, query } from "./connections.ts";
import { deploy, describeEverything, field, helm, kubectl, loseVolume, NAMESPACE } from "./kubectl.ts";
import { prepareNamespace, stateOf } from "./kubectl.ts";
import { Ledger } from "./ledger.ts";

const S3_PORT = 8333;
const ledger = new Ledger("pair");
const weed = join(process.env.DAMSON_KUBE_FOLDER!, "weed");
const aws = {
  AWS_ENDPOINT_URL: `http://127.0.0.1:${S3_PORT}`,
  AWS_REGION: "us-east-1",
  AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
  AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
  AWS_EC2_METADATA_DISABLED: "true",
};
const cluster = {
  segments: 2,
  mirrors: true,
  coordinator: { standby: true },
  env: Object.entries(aws).map(([name, value]) => ({ name, value })),
  extraVolumes: [{ name: "shared", persistentVolumeClaim: { claimName: "backups" } }],
  extraVolumeMounts: [{ name: "shared", mountPath: "/shared" }],
};
const installed = { cluster, anser: { enabled: false } };
// Another name for the same image, which Kubernetes takes for a new one.
const upgraded = { ...installed, image: { repository: "docker.io/library/damson" } };

const leader = () => field("damsoncluster/pair", ".status.coordinators.leader");
const settled = () => expect.poll(() => stateOf("pair")).toBe("2 Settled");
const events = () =>
  kubectl("get", "events", "--field-selector=involvedObject.name=pair", "--output=jsonpath={.items[*].reason}");

beforeAll(prepareNamespace);

afterEach(async ({ task }) => {
  if (task.result?.state === "fail") console.error(await describeEverything());
});

afterAll(async () => {
  rmSync(weed, { force: true });
  await helm("uninstall", "pair", "--wait");
  await kubectl("delete", "pods", "--selector=damsondb.io/cluster=pair", "--grace-period=1");
});

test("the standby takes over when the leader's pod and volume are deleted under writes", async () => {
  await deploy("install", "pair", installed);
  await ledger.create();
  const first = await leader();
  await ledger.during(async () => {
    await loseVolume(first);
    await expect.poll(leader).not.toBe(first);
    await settled();
  });
  await ledger.verify();
  expect(await events()).toContain("FailedOver");
});

test("a new image is rolled out under load, and each client reconnects once", async () => {
  const traffic = await ledger.during(async () => {
    await deploy("upgrade", "pair", upgraded);
    await settled();
  });
  const images = await kubectl(
    "get",
    "pods",
    "--selector=damsondb.io/cluster=pair",
    "--output=jsonpath={..spec.containers[0].image}",
  );
  expect(images.split(" ")).toEqual(Array(4).fill(expect.stringContaining(upgraded.image.repository)));
  expect(traffic.failures).toEqual(
    Array(2).fill(expect.stringMatching(/terminating connection|Connection terminated|not queryable/)),
  );
  expect(await events()).toContain("SwitchedOver");
  await ledger.verify();
});

test.skipIf(!hasS3)(
  "a new setting needs no restart, and backups go to S3 on schedule (needs .ci/install-s3)",
  async () => {
    const pod = await leader();
    // The store runs in the leader's pod, on its loopback address.
    copyFileSync(WEED, weed);
    const script =
      'mkdir /tmp/s3 && cd /tmp/s3 && echo "$0" > s3.json && WEED_MASTER_VOLUME_GROWTH_COPY_1=1 exec /shared/weed "$@"';
    const flags = weedFlags(
      "/tmp/s3",
      Array.from({ length: 8 }, (_, at) => S3_PORT + at),
    );
    const store = spawn(
      "kubectl",
      ["--namespace", NAMESPACE, "exec", pod, "--", "sh", "-c", script, S3_IDENTITIES, ...flags],
      { stdio: "ignore" },
    );
    onTestFinished(() => void store.kill());
    const createBucket = async () => {
      const { port, close } = await forward(`pod/${pod}`, S3_PORT);
      const settings = {
        endpoint: `http://127.0.0.1:${port}`,
        region: aws.AWS_REGION,
        forcePathStyle: true,
        maxAttempts: 1,
      };
      await new S3Client({ ...settings, credentials: { ...CREDENTIALS } })
        .send(new CreateBucketCommand({ Bucket: "shop" }))
        // An earlier try may have made it, and lost its answer.
        .catch((error) => error.name.startsWith("BucketAlready") || Promise.reject(error))
        .finally(close);
      return true;
    };
    await expect.poll(createBucket).toBe(true);

    const client = await connect("pair");
    onTestFinished(() => client.end());
    const backup = { schedule: "* * * * *", destination: "s3://shop/nightly", keep: 1 };
    await deploy("upgrade", "pair", { ...upgraded, cluster: { ...cluster, backup, settings: { work_mem: "9MB" } } });
    await expect.poll(async () => (await client.query("SHOW work_mem")).rows).toEqual([{ work_mem: "9MB" }]);
    await expect.poll(() => field("cronjob/pair-backup", ".status.lastSuccessfulTime")).not.toBe("");
    const verified = await kubectl("exec", pod, "--", "damson", "backup", "verify", `--from=${backup.destination}`);
    expect(verified).toMatch(/^Backup \S+ is whole\.$/);
    expect(
      await query("pair", "SELECT count(*)::int FROM gp_segment_configuration WHERE content = -1 AND mode = 's'"),
    ).toEqual([[2]]);
  },
);
