// A PostgreSQL's data directory, and running its programs there.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, readdir, readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { syncPath } from "../runtime/durable.ts";
import { lastLine, POSTGRES_MAJOR } from "./binaries.ts";
import { handOver, initdbUser, unprivileged } from "./user.ts";

const run = promisify(execFile);

/** How to run one of PostgreSQL's programs on a data directory. */
export function launchOptions(directory: string): { cwd: string; env: NodeJS.ProcessEnv; uid?: number; gid?: number } {
  const user = unprivileged();
  // The child enters the folder while it is still root. This name then reaches it without passing its parents.
  const PGDATA = user.uid !== undefined && process.platform === "linux" ? "/proc/self/cwd" : directory;
  const { PATH, LD_LIBRARY_PATH } = process.env;
  return { ...user, cwd: directory, env: { PATH, LD_LIBRARY_PATH, PGDATA, TZ: "UTC" } };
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
  await takeOver(directory);
  await chmod(directory, 0o700);
}

/** The directory itself changes hands last, so the next start finishes what an interrupted one left. */
async function takeOver(directory: string): Promise<void> {
  const { uid, gid } = unprivileged();
  const { uid: former } = await stat(directory);
  if (uid === undefined || former === uid) return;
  const folders = (await readdir(directory)).map((name) => join(directory, name));
  for (const name of await readdir(join(directory, "pg_tblspc"))) {
    const link = join(directory, "pg_tblspc", name);
    // The former owner could have pointed the link anywhere.
    if (existsSync(link) && [former, uid].includes((await stat(link)).uid)) folders.push(await realpath(link));
  }
  await run("chown", ["-RP", `${uid}:${gid}`, ...folders]);
  await handOver(directory);
}

/** The directory appears only when it is whole, so an interrupted first start leaves nothing in the way. */
async function initialize(binaries: string, directory: string, superuser: string): Promise<void> {
  const parent = dirname(directory);
  const draftPrefix = `${basename(directory)}.new-`;
  await mkdir(parent, { recursive: true });
  for (const name of await readdir(parent)) {
    if (name.startsWith(draftPrefix)) await rm(join(parent, name), { recursive: true, force: true, maxRetries: 5 });
  }
  // The outer folder stays closed to the user that initdb runs as.
  const outer = await mkdtemp(join(parent, draftPrefix));
  const draft = join(outer, "data");
  await mkdir(draft, { mode: 0o700 });
  await handOver(draft, initdbUser());
  if (process.platform !== "linux") await chmod(outer, 0o711);
  const flags = ["--username", superuser, "--encoding=UTF8", "--locale=C", "--lc-ctype=C.UTF-8", "--auth=trust"];
  // Every copy of the host ends two WAL files early, and all other copies receive their padding.
  flags.push("--wal-segsize=1");
  await run(join(binaries, "initdb"), flags, { ...launchOptions(draft), ...initdbUser() }).catch((error) => {
    const cause = /(?:FATAL|error): .*/.exec(error.stderr)?.[0] ?? lastLine(error);
    throw new Error(`could not create "${directory}": ${cause}`);
  });
  await takeOver(draft);
  await rename(draft, directory);
  await rm(outer, { recursive: true });
  await syncPath(parent);
}

/** Throws PostgreSQL's own objection to a name or a value. It starts no server, and reads no data directory. */
export async function checkSettings(binaries: string, settings: Readonly<Record<string, string>>): Promise<void> {
  const values = Object.entries({ ...settings, config_file: "/dev/null" }).flatMap(([name, value]) => [
    "-c",
    `${name}=${value}`,
  ]);
  await run(join(binaries, "postgres"), ["-C", "port", "-D", "/", ...values]).catch((error) => {
    throw new Error(/FATAL: +(.*)/.exec(error.stderr)?.[1] ?? lastLine(error));
  });
}

export async function writeConfiguration(
  directory: string,
  values: Readonly<Record<string, string | number>>,
): Promise<void> {
  const lines = Object.entries(values).map(([name, value]) => `${name} = ${quoteConfiguration(String(value))}\n`);
  const heading = "# Written at every start. Change settings with ALTER SYSTEM.\n";
  await writeFile(join(directory, "postgresql.conf"), heading + lines.join(""));
}

export function quoteConfiguration(value: string): string {
  return `'${value.replace(/['\\]/g, "\\$&").replaceAll("\n", "\\n")}'`;
}
