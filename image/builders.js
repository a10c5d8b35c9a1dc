// The two ways to build an image and to get it into a local Kubernetes.
import { execFileSync, spawnSync } from "node:child_process";
import { resolve } from "node:path";

export function run(program, args, options = {}) {
  const { error, status } = spawnSync(program, args, { stdio: "inherit", ...options });
  if (error?.code === "ENOENT") throw new Error(`"${program}" is not installed`);
  if (status !== 0) throw new Error(`"${program} ${args.join(" ")}" failed`);
}

function output(program, args) {
  return execFileSync(program, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();
}

/** Arguments of micromamba. A conda package has its prefix written into it, so name the one it has in the image. */
function postgresInstallation(prefix) {
  const channel = ["--override-channels", "--channel", "conda-forge"];
  const target = ["--prefix", prefix, "--relocate-prefix", "/opt/postgres"];
  return ["create", "--yes", "--quiet", "--always-copy", ...target, ...channel, "postgresql=18"];
}

const dockerAndKind = {
  installPostgres(context) {
    const container = ["--rm", "--user", `${process.getuid()}:${process.getgid()}`, "--volume", `${context}:/context`];
    const writable = ["--env", "HOME=/tmp", "--env", "MAMBA_ROOT_PREFIX=/tmp/mamba"];
    const image = ["--entrypoint", "micromamba", "mambaorg/micromamba:2"];
    run("docker", ["run", ...container, ...writable, ...image, ...postgresInstallation("/context/postgres")]);
  },
  build: (args) => run("docker", ["build", ...args]),
  load: (image) => run("kind", ["load", "docker-image", image]),
};

function localCluster(script) {
  return {
    installPostgres: (context) => run("micromamba", postgresInstallation(`${context}/postgres`)),
    build: (args) =>
      run(script, ["build", "--layers=false", "--build-arg", `BASE=${output(script, ["base-image"])}`, ...args]),
    load: (image) => run(script, ["load-image", image]),
  };
}

export const builder = process.env.LOCAL_CLUSTER ? localCluster(resolve(process.env.LOCAL_CLUSTER)) : dockerAndKind;
