// `npm run image [-- --tag NAME] [--no-load]`: builds the image and loads it into the local cluster.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { globSync } from "tinyglobby";
import { builder, run } from "./builders.js";

/** Parts of PostgreSQL's installation that only compilers and readers use. */
const UNUSED = ["include", "man", "share/doc", "share/man", "share/info", "lib/pgxs", "lib/pkgconfig", "conda-meta"];

function stagePostgres(context) {
  builder.installPostgres(context);
  for (const folder of UNUSED) rmSync(join(context, "postgres", folder), { recursive: true, force: true });
}

/** For Linux, whatever this machine runs. */
function stageDependencies(folder) {
  for (const file of ["package.json", "package-lock.json"]) cpSync(file, join(folder, file));
  const platform = ["--os=linux", "--libc=glibc"];
  const quietly = ["--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"];
  run("npm", ["ci", "--omit=dev", "--ignore-scripts", ...platform, ...quietly], { cwd: folder });
  // Most of the files, and only compilers and debuggers read them.
  for (const file of globSync("**/*.{map,ts,mts,cts}", { cwd: folder, absolute: true })) rmSync(file);
}

function stageProgram(folder) {
  cpSync("dist", join(folder, "dist"), { recursive: true, filter: (path) => !path.endsWith(".d.ts") });
  cpSync("LICENSE", join(folder, "LICENSE"));
  mkdirSync(join(folder, "bin"));
  symlinkSync("../dist/cli/damson.cjs", join(folder, "bin/damson"));
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { version } = JSON.parse(readFileSync("package.json", "utf8"));
const context = mkdtempSync(join(tmpdir(), "damson-image-"));
try {
  const { values } = parseArgs({
    options: { tag: { type: "string", default: `damson:${version}` }, "no-load": { type: "boolean" } },
  });
  stagePostgres(context);
  stageDependencies(join(context, "dependencies"));
  stageProgram(join(context, "program"));
  // Whatever the umask, the image's user must be able to read it all.
  run("chmod", ["-R", "a+rX", context]);
  builder.build(["--file", "image/Dockerfile", "--tag", values.tag, context]);
  if (!values["no-load"]) builder.load(values.tag);
  console.log(`Built ${values.tag}${values["no-load"] ? "" : " and loaded it into the cluster"}.`);
} catch (error) {
  console.error(`npm run image: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(context, { recursive: true, force: true });
}
