import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findPostgres } from "../postgres/binaries.ts";

/** Runs demo.sql through the psql that comes with the host, so that a newcomer needs no client. */
export async function demo(url: string): Promise<void> {
  const script = fileURLToPath(new URL("demo.sql", import.meta.url));
  const flags = ["--no-psqlrc", "--echo-queries", "--set=ON_ERROR_STOP=1", "--pset=pager=off"];
  const psql = join(await findPostgres(), "psql");
  const { status } = spawnSync(psql, [...flags, `--file=${script}`, `--dbname=${url}`], { stdio: "inherit" });
  if (status === 2) throw new Error(`no cluster answered: run "damson start" first, or give the cluster's URL`);
  process.exitCode = status ?? 1;
}
