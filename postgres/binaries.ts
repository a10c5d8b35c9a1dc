import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Logger } from "pino";
import { unprivileged } from "./user.ts";

/** The text of a query tree belongs to one major version. */
export const POSTGRES_MAJOR = 18;

const INSTALLERS = ["micromamba", "mamba", "conda"];
const PACKAGED_FOLDERS = [
  `/usr/lib/postgresql/${POSTGRES_MAJOR}/bin`,
  `/usr/pgsql-${POSTGRES_MAJOR}/bin`,
  `/opt/homebrew/opt/postgresql@${POSTGRES_MAJOR}/bin`,
  `/usr/local/opt/postgresql@${POSTGRES_MAJOR}/bin`,
];

const run = promisify(execFile);

/** The folder that holds PostgreSQL's programs. Installs them once if the machine has none. */
export async function findPostgres(log?: Pick<Logger, "info">): Promise<string> {
  const chosen = process.env.DAMSON_PG_BINDIR;
  if (chosen) {
    const problem = await problemWith(resolve(chosen));
    if (problem) throw new Error(`DAMSON_PG_BINDIR is "${chosen}", but ${problem}`);
    return resolve(chosen);
  }
  const installation = join(cacheFolder(), `postgresql-${POSTGRES_MAJOR}`);
  const installed = join(installation, "bin");
  for (const folder of [...searchPath(), ...PACKAGED_FOLDERS, installed]) {
    if (!(await problemWith(folder))) return folder;
  }
  await install(installation, log);
  const problem = await problemWith(installed);
  if (problem) throw new Error(`PostgreSQL was installed in "${installation}", but ${problem}`);
  return installed;
}

function searchPath(): string[] {
  return (process.env.PATH ?? "").split(delimiter).map((folder) => resolve(folder));
}

/** Root's home is closed to the user that PostgreSQL runs as. */
export function cacheFolder(): string {
  if (unprivileged().uid !== undefined) return "/var/cache/damson";
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "damson");
}

async function problemWith(folder: string): Promise<string | undefined> {
  const missing = ["postgres", "initdb"].find((program) => !existsSync(join(folder, program)));
  if (missing) return `it holds no "${missing}" program`;
  try {
    const { stdout } = await run(join(folder, "postgres"), ["--version"], { ...unprivileged(), cwd: "/" });
    const major = Number(/\) (\d+)/.exec(stdout)?.[1]);
    return major === POSTGRES_MAJOR ? undefined : `it holds PostgreSQL ${major}, and Damson needs ${POSTGRES_MAJOR}`;
  } catch (error) {
    const user = unprivileged().uid === undefined ? "" : ` as user ${unprivileged().uid}`;
    return `its "postgres" does not run${user}: ${lastLine(error)}`;
  }
}

/** A conda prefix cannot be moved, so a link made last marks the installation as whole. */
async function install(link: string, log?: Pick<Logger, "info">): Promise<void> {
  const installer = INSTALLERS.find((name) => searchPath().some((folder) => existsSync(join(folder, name))));
  if (!installer) {
    const command =
      process.platform === "darwin"
        ? `brew install postgresql@${POSTGRES_MAJOR}`
        : `sudo apt-get install postgresql-${POSTGRES_MAJOR}`;
    throw new Error(
      `PostgreSQL ${POSTGRES_MAJOR} was not found: run "${command}", or install micromamba, or set DAMSON_PG_BINDIR`,
    );
  }
  log?.info(`installing PostgreSQL ${POSTGRES_MAJOR} from conda-forge into ${link}`);
  await mkdir(dirname(link), { recursive: true });
  const prefix = await mkdtemp(`${link}-`);
  await rm(prefix, { recursive: true });
  const channel = ["--override-channels", "--channel", "conda-forge"];
  try {
    await run(installer, [
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      prefix,
      ...channel,
      `postgresql=${POSTGRES_MAJOR}`,
    ]);
    if (!existsSync(link)) await rm(link, { force: true });
    await symlink(prefix, link);
  } catch (error) {
    await rm(prefix, { recursive: true, force: true });
    const anotherStartInstalledIt = existsSync(link);
    if (anotherStartInstalledIt) return;
    throw new Error(`${installer} could not install PostgreSQL ${POSTGRES_MAJOR}: ${lastLine(error)}`, {
      cause: error,
    });
  }
}

export function lastLine(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).trim().split("\n").at(-1) ?? "";
}
