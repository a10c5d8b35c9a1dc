// The package as users install it, outside the checkout.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { removeFolder, startCluster, temporaryFolder } from "../testing/cluster.ts";

const checkout = fileURLToPath(new URL("../..", import.meta.url));
const run = async (cwd: string, program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd })).stdout;

/** The files of the checkout, committed to a repository of their own, so that building there disturbs no other test. */
async function repository(folder: string): Promise<string> {
  const source = join(folder, "source");
  const files = (await run(checkout, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")).split(
    "\0",
  );
  for (const file of files.filter(Boolean)) cpSync(join(checkout, file), join(source, file));
  await run(source, "git", "init");
  await run(source, "git", "add", ".");
  await run(source, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Copy");
  return pathToFileURL(source).href;
}

async function tarball(folder: string): Promise<string> {
  const source = join(folder, "source");
  for (const file of ["package.json", "dist"]) cpSync(join(checkout, file), join(source, file), { recursive: true });
  await run(source, "npm", "pkg", "delete", "scripts.prepare");
  return join(source, (await run(source, "npm", "pack", "--silent")).trim());
}

it.each([
  ["npm pack", tarball],
  ["a git URL", async (folder: string) => `git+${await repository(folder)}`],
])(
  "installs from %s, starts, and runs the demo",
  async (_, locate) => {
    const folder = temporaryFolder();
    onTestFinished(() => removeFolder(folder));
    const application = join(folder, "application");
    mkdirSync(application);
    writeFileSync(join(application, "package.json"), "{}");
    await run(application, "npm", "install", "--no-audit", "--no-fund", await locate(folder));

    writeFileSync(
      join(application, "wrapper.mts"),
      'import type { ForeignDataWrapper } from "damsondb/wrapper"; export const name: ForeignDataWrapper["name"] = "mine";',
    );
    const compiler = join(checkout, "node_modules/@typescript/native/bin/tsc");
    const options = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
    await run(application, process.execPath, compiler, ...options, "wrapper.mts");

    const program = realpathSync(join(application, "node_modules", ".bin", "damson"));
    const cluster = await startCluster({ program });
    onTestFinished(cluster.stop);
    const printed = await run(application, program, "demo", cluster.url());
    expect(printed).toContain("Gather Motion 3:1");
    expect(printed).toMatch(/south +\| medlar/);
  },
  400_000,
);
