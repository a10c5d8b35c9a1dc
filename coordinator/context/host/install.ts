// What a host must hold before clients come. Each step can be interrupted and repeated.
import { randomBytes, scryptSync } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { writeDurably } from "../../../runtime/durable.ts";
import { hostName, SETTINGS } from "../settings/definitions.ts";
import type { Backend } from "../../../postgres/backend.ts";
import { privatePath } from "./directory.ts";
import { handOver } from "../../../postgres/user.ts";
import { installScripts, readScripts } from "./scripts.ts";
import { runScript as run } from "./system-session.ts";

type Connect = (database: string) => Promise<Backend>;

export type Passwords = Readonly<{
  /** The first superuser's. */
  password?: string;
  /** Sets it at every start, even if ALTER ROLE has chosen another since. */
  resetPassword?: boolean;
}>;

/** The name of the first superuser, and of its database. */
const OWNER = "damson";

export async function install(
  connect: Connect,
  directory: string,
  { password, resetPassword }: Passwords,
): Promise<void> {
  const template = await connect("template1");
  try {
    await installEverywhere(connect, template);
    await run(template, clusterWideStatements());
    if (!existsSync(privatePath(directory, "initialized"))) {
      await createOwner(template);
      await writeInHost(privatePath(directory, "initialized"), "");
    }
    const hashFile = privatePath(directory, "password-hash");
    if (resetPassword) await rm(hashFile, { force: true });
    if (password) await applyPassword(template, hashFile, password);
  } finally {
    template.close();
  }
}

/** template0 gets the schema too, since pg_dump's scripts create databases from it. */
async function installEverywhere(connect: Connect, template: Backend): Promise<void> {
  const scripts = await readScripts();
  const halfDropped = "datconnlimit = -2";
  const databases = await run(template, pg`SELECT datname FROM pg_database WHERE NOT ${halfDropped}`);
  for (const [name] of databases as [string][]) {
    const backend = await connect(name);
    await installScripts((sql) => run(backend, sql), name, scripts).finally(() => backend.close());
  }
}

function clusterWideStatements(): PgSql {
  const settings = Object.keys(SETTINGS).map(hostName).map(pg.identifier);
  // Query trees are sent at level LOG, and users' errors are theirs to see. The grant lets a role keep its own defaults.
  return pg`ALTER ROLE ALL SET log_min_messages = fatal; GRANT SET ON PARAMETER ${settings} TO PUBLIC`;
}

async function createOwner(template: Backend): Promise<void> {
  const [[hasRole, hasDatabase]] = await run(
    template,
    pg`SELECT to_regrole('${OWNER}'), (SELECT oid FROM pg_database WHERE datname = '${OWNER}')`,
  );
  if (!hasRole) await run(template, pg`CREATE ROLE ${OWNER} LOGIN SUPERUSER CREATEDB CREATEROLE BYPASSRLS`);
  if (!hasDatabase) await run(template, pg`CREATE DATABASE ${OWNER} OWNER ${OWNER}`);
}

/** The given password is set when it is new, so one chosen with ALTER ROLE outlasts a restart. */
async function applyPassword(template: Backend, hashFile: string, password: string): Promise<void> {
  const stored = existsSync(hashFile) ? await readFile(hashFile, "utf8") : undefined;
  const salt = stored?.split(":")[0] ?? randomBytes(16).toString("hex");
  const hash = `${salt}:${scryptSync(password, salt, 32).toString("hex")}`;
  if (hash === stored) return;
  await run(template, pg`ALTER ROLE ${OWNER} PASSWORD ${pg.literal(password)}`);
  await writeInHost(hashFile, hash);
}

/** A backup of the host fails on a file that the host cannot read. */
async function writeInHost(path: string, content: string): Promise<void> {
  await writeDurably(path, content);
  await handOver(path);
}
