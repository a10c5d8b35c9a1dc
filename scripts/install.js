// Lets `npm start` and `npm test` work in a fresh clone, and after a pull that changed the dependencies.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const packagesIn = (lockfile) => (existsSync(lockfile) ? JSON.parse(readFileSync(lockfile, "utf8")).packages : {});
const installed = packagesIn("node_modules/.package-lock.json");
const isMissing = ([path, { version, optional }]) => path !== "" && !optional && installed[path]?.version !== version;

if (Object.entries(packagesIn("package-lock.json")).some(isMissing)) {
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  process.exitCode = spawnSync("npm", ["ci", ...flags], { stdio: "inherit" }).status ?? 1;
}
