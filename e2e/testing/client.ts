import { execFile } from "node:child_process";
import { join } from "node:path";
import pg from "pg";
import { findPostgres } from "../../postgres/binaries.ts";

export type TextRow = (string | null)[];

/** A node-postgres client that leaves every value as the server's text. */
export async function connect(url: string): Promise<pg.Client> {
  const types = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig;
  const client = new pg.Client({ connectionString: url, types });
  // A lost connection shows in the next query.
  client.on("error", () => undefined);
  await client.connect();
  return client;
}

/** The rows of the last statement. */
export async function rows(client: pg.Client, sql: string, values?: unknown[]): Promise<TextRow[]> {
  const results = await client.query({ text: sql, values, rowMode: "array" });
  return [results].flat().at(-1)!.rows;
}

export async function value(client: pg.Client, sql: string, values?: unknown[]): Promise<string | null> {
  return (await rows(client, sql, values))[0][0];
}

export async function withClient<T>(url: string, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = await connect(url);
  try {
    return await work(client);
  } finally {
    await client.end();
  }
}

export type Printed = Readonly<{ stdout: string; stderr: string; status: number }>;

/** Runs a program of PostgreSQL 18, such as `pg_dump`. */
export async function postgresTool(name: string, args: readonly string[], input = ""): Promise<Printed> {
  const program = join(await findPostgres(), name);
  return new Promise((resolve) => {
    const child = execFile(program, args, { maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
      resolve({ stdout, stderr, status: error ? Number(error.code ?? 1) : 0 }),
    );
    child.stdin!.on("error", () => undefined).end(input);
  });
}

/** Runs a script through psql and gives what it printed. The first error rejects. */
export async function psql(url: string, script: string, ...flags: string[]): Promise<string> {
  const { stdout, stderr, status } = await postgresTool("psql", ["-X", "-v", "ON_ERROR_STOP=1", ...flags, url], script);
  if (status !== 0) throw new Error(stderr);
  return stdout;
}
