// Compiles the source into dist/ and copies the files that the program reads at run time.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, rmSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });
const compiler = spawnSync(process.execPath, ["node_modules/@typescript/native/bin/tsc"], { stdio: "inherit" });

const isAssetOrFolder = (path) => /\.(sql|proto)$/.test(path) || statSync(path).isDirectory();
for (const folder of ["cli", "coordinator", "proto"]) {
  cpSync(folder, `dist/${folder}`, { recursive: true, filter: isAssetOrFolder });
}
if (existsSync("dist/cli/main.js")) chmodSync("dist/cli/main.js", 0o755);
process.exitCode = compiler.status ?? 1;
