// One table from a backup into a running cluster. A scratch cluster opens the backup, and pg_dump carries the table over.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import { findBackup } from "../coordinator/operations/backup/backup-list.ts";
import { openRepository } from "../coordinator/operations/backup/repository.ts";
import { findPostgres } from "../postgres/binaries.ts";
import { quoteIdentifier } from "../proto/quote.ts";
import { abortable } from "../runtime/abort.ts";
import { locate } from "./flags.ts";
import { LocalCluster } from "./local-cluster.ts";

export type TableFlags = Readonly<{
  from: string;
  backup?: string;
  table: string;
  database: string;
  schema?: string;
  into: string;
}>;

type Login = Readonly<{ host: string; port: number; user: string; password: string; database: string }>;
type Found = Readonly<{ schema: string; name: string }>;

export async function restoreTable(flags: TableFlags): Promise<void> {
  const from = locate(flags.from);
  const { name: backup, segments } = await findBackup(await openRepository(from), flags.backup);
  // Says at once if the target is out of reach.
  await withClient({ connectionString: flags.into }, async () => undefined);
  const dataDirectory = await mkdtemp(join(tmpdir(), "damson-restore-"));
  await chmod(dataDirectory, 0o711);
  const password = randomBytes(18).toString("base64url");
  const restoring = { from, backup, isPeek: true };
  const options = { dataDirectory, cwd: process.cwd(), segments, anserWorkers: 0, listen: "127.0.0.1", port: 0 };
  const scratch = new LocalCluster({ ...options, password, restoring });
  const interrupted = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => interrupted.abort(new Error("interrupted")));
  try {
    await abortable(scratch.start(), interrupted.signal);
    const login = { host: options.listen, port: scratch.port, user: "damson", password, database: flags.database };
    const table = await withClient(login, (client) => prepareTable(client, flags));
    await runScript(flags.into, scriptOf(login, table, flags, interrupted.signal), interrupted.signal);
    console.log(`Restored ${table.schema}.${table.name} from backup ${backup}.`);
  } finally {
    await scratch.stop();
    await rm(dataDirectory, { recursive: true, force: true });
  }
}

/** Moving it in the scratch cluster renames its partitions, indexes and sequences too, so none meets the original's. */
async function prepareTable(client: pg.Client, { table, schema, database }: TableFlags): Promise<Found> {
  const { rows } = await client.query<Found & { oid: number }>(
    `SELECT c.oid, nspname AS schema, relname AS name
     FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
     WHERE c.oid = to_regclass($1) AND relkind IN ('r', 'p') AND NOT relispartition`,
    [table],
  );
  const [found] = rows;
  if (!found) throw new Error(`the backup's database "${database}" has no table ${table}, other than a partition`);
  if (!schema || schema === found.schema) return found;
  await client.query(`CREATE SCHEMA IF NOT EXISTS ${quoteIdentifier(schema)}`);
  const family = await client.query<{ name: string }>(
    "SELECT $1::oid::regclass::text AS name UNION SELECT relid::text FROM pg_partition_tree($1::oid)",
    [found.oid],
  );
  for (const { name } of family.rows) await client.query(`ALTER TABLE ${name} SET SCHEMA ${quoteIdentifier(schema)}`);
  return { ...found, schema };
}

/** One transaction, which a script that breaks off never commits. */
async function* scriptOf(
  login: Login,
  table: Found,
  flags: TableFlags,
  signal: AbortSignal,
): AsyncIterable<Buffer | string> {
  const name = `${quoteIdentifier(table.schema)}.${quoteIdentifier(table.name)}`;
  yield "SET client_encoding = UTF8; SET client_min_messages = warning; BEGIN;\n";
  if (flags.schema) yield `CREATE SCHEMA IF NOT EXISTS ${quoteIdentifier(flags.schema)};\n`;
  yield* runDump(login, ["--encoding=UTF8", `--table-and-children=${name}`], signal);
  yield "COMMIT;\n";
}

async function* runDump(login: Login, flags: readonly string[], signal: AbortSignal): AsyncIterable<Buffer> {
  const { host: PGHOST, port, user: PGUSER, password: PGPASSWORD, database: PGDATABASE } = login;
  const env = {
    LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH,
    PGHOST,
    PGPORT: String(port),
    PGUSER,
    PGPASSWORD,
    PGDATABASE,
  };
  const child = spawn(join(await findPostgres(), "pg_dump"), flags, { env, signal, stdio: ["ignore", "pipe", "pipe"] });
  const ending = Promise.all([once(child, "close"), text(child.stderr)]);
  // A reader that stops early does not wait for the end.
  ending.catch(() => undefined);
  try {
    yield* child.stdout;
    const [[status], messages] = await ending;
    if (status !== 0) throw new Error(`could not read the table from the backup: ${messages.trim()}`);
  } finally {
    child.kill();
  }
}

async function runScript(url: string, script: AsyncIterable<Buffer | string>, signal: AbortSignal): Promise<void> {
  const flags = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--dbname", url];
  const child = spawn(join(await findPostgres(), "psql"), flags, { signal, stdio: ["pipe", "ignore", "pipe"] });
  const [writing, [status], messages] = await Promise.all([
    pipeline(script, child.stdin).catch((error: NodeJS.ErrnoException) => error),
    once(child, "close"),
    text(child.stderr),
  ]);
  // When psql stops first, its input only says that it was closed.
  if (writing && !writing.code) throw writing;
  if (status === 0 && !writing) return;
  const hint = messages.includes("already exists") ? ": drop it, or give --schema" : "";
  throw new Error(`nothing was restored: ${/(?:ERROR|FATAL): +(.*)/.exec(messages)?.[1] ?? messages.trim()}${hint}`);
}

async function withClient<T>(config: pg.ClientConfig, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = new pg.Client(config);
  await client.connect();
  return work(client).finally(() => client.end());
}
