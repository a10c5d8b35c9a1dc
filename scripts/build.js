// Compiles the source into dist/ and copies the files that the program reads at run time.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, rmSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });
const compiler = spawnSync(
  process.execPath,
  ["node_modules/@typescript/native/bin/tsc", "--project", "tsconfig.build.json", ...process.argv.slice(2)],
  {
    stdio: "inherit",
  },
);

const isAssetOrFolder = (path) => /\.(sql|proto)$/.test(path) || statSync(path).isDirectory();
for (const folder of ["cli", "coordinator", "proto"]) {
  cpSync(folder, `dist/${folder}`, { recursive: true, filter: isAssetOrFolder });
}
chmodSync("dist/cli/damson.cjs", 0o755);
process.exitCode = compiler.status ?? 1;
