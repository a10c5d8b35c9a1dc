// A PostgreSQL's data directory, and running its programs there.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { chmod, chown, mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { syncPath } from "../runtime/durable.ts";
import { lastLine, POSTGRES_MAJOR, unprivileged } from "./binaries.ts";

const run = promisify(execFile);

/** How to run one of PostgreSQL's programs on a data directory. */
export function launchOptions(directory: string): { cwd: string; env: NodeJS.ProcessEnv; uid?: number; gid?: number } {
  const user = unprivileged();
  // The child enters the folder while it is still root. This name then reaches it without passing its parents.
  const PGDATA = user.uid !== undefined && process.platform === "linux" ? "/proc/self/cwd" : directory;
  const { PATH, LD_LIBRARY_PATH } = process.env;
  return { ...user, cwd: directory, env: { PATH, LD_LIBRARY_PATH, PGDATA, TZ: "UTC" } };
}

export async function handOver(path: string): Promise<void> {
  const { uid, gid } = unprivileged();
  if (uid !== undefined && gid !== undefined) await chown(path, uid, gid);
}

/** Makes the directory if there is none, checks its version, and hands it to the user that PostgreSQL runs as. */
export async function openDirectory(binaries: string, directory: string, superuser: string): Promise<void> {
  if (!existsSync(directory)) await initialize(binaries, directory, superuser);
  const version = await readFile(join(directory, "PG_VERSION"), "utf8").catch(() => {
    throw new Error(`"${directory}" is not a PostgreSQL data directory that this user can read`);
  });
  if (parseInt(version) !== POSTGRES_MAJOR) {
    throw new Error(`"${directory}" was made by PostgreSQL ${version.trim()}, and this release runs ${POSTGRES_MAJOR}`);
  }
  const { uid, gid } = unprivileged();
  if (uid !== undefined && (await stat(directory)).uid !== uid) await run("chown", ["-R", `${uid}:${gid}`, directory]);
  await chmod(directory, 0o700);
}

/** The directory appears only when it is whole, so an interrupted first start leaves nothing in the way. */
async function initialize(binaries: string, directory: string, superuser: string): Promise<void> {
  const parent = dirname(directory);
  const draftPrefix = `${basename(directory)}.new-`;
  await mkdir(parent, { recursive: true });
  for (const name of await readdir(parent)) {
    if (name.startsWith(draftPrefix)) await rm(join(parent, name), { recursive: true, force: true, maxRetries: 5 });
  }
  const draft = await mkdtemp(join(parent, draftPrefix));
  await handOver(draft);
  const flags = ["--username", superuser, "--encoding=UTF8", "--locale=C", "--lc-ctype=C.UTF-8", "--auth=trust"];
  // Every copy of the host ends two WAL files early, and all other copies receive their padding.
  flags.push("--wal-segsize=1");
  await run(join(binaries, "initdb"), flags, launchOptions(draft)).catch((error) => {
    const cause = /(?:FATAL|error): .*/.exec(error.stderr)?.[0] ?? lastLine(error);
    throw new Error(`could not create "${directory}": ${cause}`);
  });
  await rename(draft, directory);
  await syncPath(parent);
}

export async function writeConfiguration(
  directory: string,
  values: Readonly<Record<string, string | number>>,
): Promise<void> {
  const lines = Object.entries(values).map(([name, value]) => `${name} = ${quoteConfiguration(String(value))}\n`);
  const heading = "# Written at every start. Change settings with ALTER SYSTEM.\n";
  await writeFile(join(directory, "postgresql.conf"), heading + lines.join(""));
}

function quoteConfiguration(value: string): string {
  return `'${value.replace(/['\\]/g, "\\$&").replaceAll("\n", "\\n")}'`;
}
