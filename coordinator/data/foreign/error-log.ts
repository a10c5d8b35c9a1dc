import { createReadStream } from "node:fs";
import { appendFile, mkdir, readdir, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { BadRow } from "../../../proto/questions.ts";
import { pg } from "../../../proto/sql.ts";
import type { Services, WithServices } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";

const PAGE_BYTES = 4 * 2 ** 20;
const MAX_TEXT_LENGTH = 65_536;
/** A table that no session can see yet may still be committed, so its log is left for a while. */
const ORPHAN_AGE_MS = 60 * 60 * 1000;

export type LoggedTable = Readonly<{ oid: number; schema: string; name: string }>;

/** A table's log of rejected rows: a file of JSON lines, which no rollback undoes. */
export class ErrorLog {
  readonly #path: string;
  readonly #shared: Readonly<{ cmdtime: string; relname: string }>;
  #lastWrite: Promise<void> = Promise.resolve();

  private constructor(path: string, cmdtime: string, relname: string) {
    this.#path = path;
    this.#shared = { cmdtime, relname };
  }

  static async open(session: WithHost & WithServices, table: LoggedTable, persistent: boolean): Promise<ErrorLog> {
    const [[name, started]] = await session.host.trusted(
      pg`SELECT pg_damson.error_log_name($1::oid, $2::name, $3::name, $4::boolean), statement_timestamp()`,
      [table.oid, table.schema, table.name, persistent],
    );
    const path = join(logFolder(session.services), name!);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await removeOrphans(session, dirname(path));
    return new ErrorLog(path, started!, table.name);
  }

  append(rows: readonly BadRow[]): Promise<void> {
    const lines = rows.map(({ file, line, error, column, raw }) => {
      const errmsg = cut(column === undefined ? error.message : `${error.message}, column ${column}`);
      const linenum = line < 2 ** 31 ? line : null;
      const rawdata = raw === undefined ? null : cut(raw);
      return `${JSON.stringify({ ...this.#shared, filename: file ?? "<stdin>", linenum, errmsg, rawdata })}\n`;
    });
    // The first newline ends whatever a crash left half written.
    return (this.#lastWrite = this.#lastWrite.then(() => appendFile(this.#path, `\n${lines.join("")}`)));
  }
}

/** Serves `gp_read_error_log` and `gp_truncate_error_log`, which have checked the caller's rights. */
export function serveErrorLogs(services: Services): void {
  const folder = logFolder(services);
  services.answer("list error logs", async (stem) =>
    (await readdir(join(folder, dirname(stem))).catch(orNone))
      .map((name) => `${dirname(stem)}/${name}`)
      .filter((name) => name.split(".")[0] === stem),
  );
  services.answer("read error log", (argument) => {
    const [name, start] = JSON.parse(argument) as [string, number];
    return readPage(join(folder, name), start);
  });
  services.answer("clear error log", async (argument) => {
    const [pattern, persistent] = JSON.parse(argument) as [string, boolean];
    const matching = async (parent: string, part: string): Promise<string[]> =>
      (part === "*" ? await readdir(parent).catch(orNone) : [part]).map((name) => join(parent, name));
    const [database, table] = pattern.split("/");
    for (const parent of await matching(folder, database)) {
      for (const path of await matching(parent, table)) {
        if (basename(path).startsWith("persistent-") === persistent) await rm(path, { force: true });
      }
    }
    return true;
  });
}

async function readPage(path: string, start: number): Promise<Readonly<{ entries: unknown[]; next: number | null }>> {
  const pieces = createReadStream(path, { start, end: start + PAGE_BYTES - 1 });
  const bytes = Buffer.concat(await pieces.toArray().catch(orNone));
  const end = bytes.lastIndexOf("\n") + 1;
  const entries = bytes.toString("utf8", 0, end).split("\n").flatMap(parseEntry);
  return { entries, next: bytes.length === PAGE_BYTES ? start + end : null };
}

function parseEntry(line: string): unknown[] {
  try {
    return line === "" ? [] : [JSON.parse(line)];
  } catch {
    return [];
  }
}

async function removeOrphans(session: WithHost, folder: string): Promise<void> {
  const oids = (await readdir(folder)).filter((name) => /^\d+$/.test(name));
  const gone = await session.host.trusted(pg`SELECT unnest($1::oid[]) EXCEPT SELECT oid FROM pg_class`, [oids]);
  for (const [oid] of gone) {
    const path = join(folder, oid!);
    const changed = await stat(path).then(({ mtimeMs }) => mtimeMs, Date.now);
    if (Date.now() - changed > ORPHAN_AGE_MS) await rm(path, { force: true });
  }
}

function logFolder({ dataDirectory }: Services): string {
  return join(dataDirectory, "error-logs");
}

/** Never in the middle of a surrogate pair, which PostgreSQL's JSON refuses. */
function cut(text: string): string {
  return text.slice(0, MAX_TEXT_LENGTH).replace(/[\ud800-\udbff]$/, "");
}

function orNone(error: NodeJS.ErrnoException): never[] {
  if (error.code === "ENOENT") return [];
  throw error;
}
