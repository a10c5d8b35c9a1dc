// Brings one database's copy of Damson's objects to this release's.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { loadModule, parseSync } from "libpg-query";
import { toSqlError } from "../../../proto/errors.ts";
import { asWritten, pg, type PgSql } from "../../../proto/sql.ts";
import type { Row } from "../../base/wire/rows.ts";
import { SCHEMA_SCRIPTS } from "./schema.ts";

export type Script = Readonly<{
  name: string;
  text: PgSql;
  checksum: string;
  /** The functions, views and grants, in a form that can run again. */
  definitions: PgSql;
  /** The checksum of all other statements, which hold stored data or cannot run twice. */
  structure: string;
}>;

function checksumOf(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

async function parseScript(name: string, text: PgSql): Promise<Script> {
  await loadModule();
  const bytes = Buffer.from(text);
  const definitions: PgSql[] = [];
  const others: string[] = [];
  for (const { stmt, stmt_location: start = 0, stmt_len: length } of parseSync(text).stmts ?? []) {
    const sql = bytes.toString("utf8", start, length ? start + length : undefined);
    if (["CreateFunctionStmt", "ViewStmt", "GrantStmt"].some((kind) => kind in stmt!)) {
      definitions.push(asWritten(sql.replace(/^CREATE (?=FUNCTION|PROCEDURE|VIEW)/m, "CREATE OR REPLACE ")));
    } else others.push(sql.replace(/--.*|\s+/g, ""));
  }
  const structure = checksumOf(others.join(";"));
  return { name, text, checksum: checksumOf(text), definitions: pg.join(definitions, ";\n"), structure };
}

export function readScripts(): Promise<Script[]> {
  return Promise.all(
    SCHEMA_SCRIPTS.map(async (name) =>
      parseScript(name, asWritten(await readFile(new URL(`schema/${name}`, import.meta.url), "utf8"))),
    ),
  );
}

/** One transaction, so a database is upgraded wholly or not at all. */
export async function installScripts(
  run: (sql: PgSql) => Promise<Row[]>,
  database: string,
  scripts: readonly Script[],
): Promise<void> {
  const rows = await run(
    pg`SET allow_system_table_mods = on; SET search_path = pg_catalog; SET event_triggers = off; BEGIN READ WRITE;
     CREATE SCHEMA IF NOT EXISTS pg_damson;
     CREATE TABLE IF NOT EXISTS pg_damson.installed_scripts (
       name text PRIMARY KEY, checksum text NOT NULL, structure text NOT NULL);
     -- Format 1 recorded each script with a folder.
     UPDATE pg_damson.installed_scripts SET name = split_part(name, '/', -1) WHERE name LIKE '%/%';
     SELECT name, checksum, structure FROM pg_damson.installed_scripts`,
  );
  const installed = new Map(rows.map(([name, checksum, structure]) => [name!, { checksum, structure }]));
  for (const [name, { structure }] of installed) {
    const script = scripts.find((each) => each.name === name);
    if (!script) {
      throw new Error(`database "${database}" has the format of a newer release (it has "${name}"): upgrade Damson`);
    }
    if (script.structure !== structure) {
      throw new Error(`database "${database}" was made by a build whose "${name}" has other tables than this one's`);
    }
  }
  for (const { name, text, checksum, definitions, structure } of scripts) {
    if (installed.get(name)?.checksum === checksum) continue;
    await run(installed.has(name) ? definitions : text).catch((error) => {
      throw new Error(`could not install "${name}" in database "${database}": ${toSqlError(error).message}`);
    });
    await run(
      pg`INSERT INTO pg_damson.installed_scripts VALUES (${[name, checksum, structure].map(pg.literal)})
       ON CONFLICT (name) DO UPDATE SET checksum = excluded.checksum`,
    );
  }
  await run(pg`COMMIT`);
  await run(pg`SELECT pg_damson.renumber_indexes()`);
}
