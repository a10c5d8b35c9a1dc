// `npm run test:kube`: makes a Kubernetes cluster, runs the tests of this folder on it, and deletes it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** The nodes see this folder under the same path: see kind.yaml. */
const SHARED_FOLDER = "/tmp/damson-kube";

const script = process.env.LOCAL_CLUSTER && resolve(process.env.LOCAL_CLUSTER);
const platform = script
  ? { up: [script, "up"], within: [script, "run"], down: [script, "down"] }
  : {
      up: ["kind", "create", "cluster", "--config", "e2e/kube/kind.yaml", "--wait", "120s"],
      within: [],
      down: ["kind", "delete", "cluster"],
    };

process.chdir(fileURLToPath(new URL("../..", import.meta.url)));
const scratch = mkdtempSync(join(tmpdir(), "damson-kube-"));
const env = {
  ...process.env,
  LOCAL_CLUSTER: script,
  // A cluster and a kubeconfig of the tests' own, so that they cannot touch the developer's.
  KIND_CLUSTER_NAME: "damson-test",
  KUBECONFIG: join(scratch, "kubeconfig"),
  DAMSON_KUBE_FOLDER: SHARED_FOLDER,
};

let running;
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => running?.kill(signal));

async function run([program, ...args]) {
  running = spawn(program, args, { stdio: "inherit", env });
  const [status] = await once(running, "exit").catch(() => {
    throw new Error(
      `"${program}" is not installed: the tests need Docker, kind, kubectl, Helm 4 and helm3, or LOCAL_CLUSTER`,
    );
  });
  if (status !== 0) throw new Error(`"${[program, ...args].join(" ")}" failed`);
}

try {
  mkdirSync(SHARED_FOLDER, { recursive: true });
  chmodSync(SHARED_FOLDER, 0o1777);
  await run(platform.down);
  try {
    await run(platform.up);
    await run(["npm", "run", "image"]);
    const vitest = [process.execPath, "node_modules/vitest/vitest.mjs", "run", "--config", "e2e/kube/vitest.config.ts"];
    await run([...platform.within, ...vitest, ...process.argv.slice(2)]);
  } finally {
    await run(platform.down);
  }
} catch (error) {
  console.error(`npm run test:kube: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
