// `npm run image [-- --tag NAME] [--platform PLATFORM] [--no-load]`: builds the image and loads it into the local cluster.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const STAGES = ["postgres", "locales", "dependencies", "program"];

function run(program, args, output = "inherit") {
  const { error, status, stdout } = spawnSync(program, args, {
    stdio: ["ignore", output, "inherit"],
    encoding: "utf8",
  });
  if (error?.code === "ENOENT") throw new Error(`"${program}" is not installed`);
  if (status !== 0) throw new Error(`"${program} ${args.join(" ")}" failed`);
  return stdout?.trim();
}

const dockerAndKind = {
  build: (tag, platform) => run("docker", ["build", ...(platform ? ["--platform", platform] : []), "--tag", tag, "."]),
  load: (tag) => run("kind", ["load", "docker-image", tag]),
};

/** Its builder has no network, so the stages run here. */
const localCluster = (script) => ({
  build(tag, platform) {
    if (platform) throw new Error("LOCAL_CLUSTER builds only for this machine's platform");
    const staged = mkdtempSync(join(tmpdir(), "damson-image-"));
    try {
      run(process.execPath, ["scripts/install.js"]);
      run(process.execPath, ["scripts/build.js", "--noCheck"]);
      for (const stage of STAGES) run("image/stage", [stage, join(staged, stage, "out")]);
      const contexts = STAGES.map((stage) => `--build-context=${stage}=${join(staged, stage)}`);
      const base = `--build-arg=BASE=${run(script, ["base-image"], "pipe")}`;
      run(script, ["build", "--layers=false", base, ...contexts, "--tag", tag, "."]);
    } finally {
      rmSync(staged, { recursive: true, force: true });
    }
  },
  load: (tag) => run(script, ["load-image", tag]),
});

const builder = process.env.LOCAL_CLUSTER ? localCluster(resolve(process.env.LOCAL_CLUSTER)) : dockerAndKind;
process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { version } = JSON.parse(readFileSync("package.json", "utf8"));
try {
  const { values } = parseArgs({
    options: {
      tag: { type: "string", default: `damson:${version}` },
      platform: { type: "string" },
      "no-load": { type: "boolean" },
    },
  });
  builder.build(values.tag, values.platform);
  if (!values["no-load"]) builder.load(values.tag);
  console.log(`Built ${values.tag}${values["no-load"] ? "" : " and loaded it into the cluster"}.`);
} catch (error) {
  console.error(`npm run image: ${error.message}`);
  process.exitCode = 1;
}
