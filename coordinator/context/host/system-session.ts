// The coordinator's own sessions on the host. Nothing that a database's owner can set may keep them out or bend them.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { readRows, type Row } from "../../base/wire/rows.ts";
import { hostName } from "../settings/definitions.ts";
import { isDuration } from "../settings/values.ts";
import { Backend } from "../../../postgres/backend.ts";
import { SYSTEM_ROLE, SYSTEM_SESSION } from "../../../postgres/system-session.ts";
import { simpleQuery } from "../../../postgres/wire/requests.ts";

/** No user may close, rename or drop it. */
const ANCHOR_DATABASE = "postgres";

const RETENTION = pg.identifier(hostName("history_retention"));

const HAS_DATABASE_SETTINGS = pg`SELECT FROM pg_db_role_setting WHERE setdatabase <> 0 AND setrole = 0 LIMIT 1`;

/** The others go back to the server's values, except for the one that automatic statistics should follow. */
const UNDO_DATABASE_SETTINGS = `
  WITH files AS (SELECT DISTINCT ON (1) lower(name) AS name, setting FROM pg_file_settings ORDER BY 1, seqno DESC)
  SELECT pg_set_config(s.name, coalesce(files.setting, boot_val), false)
  FROM pg_show_all_settings() s LEFT JOIN files ON files.name = lower(s.name)
  WHERE source = 'database' AND context = 'user' AND s.name <> 'default_statistics_target'
  UNION ALL
  SELECT pg_set_config(name, setting, false) FROM files WHERE starts_with(name, 'damson.')`;

/** Is set for a database while it is open only for the coordinator's sake, so that a crash does not leave it so. */
const REOPENED = "damson_system.reopened";

/** The longest that a reopening and an owner's ALTER DATABASE wait for each other. */
const TURN_MS = 5_000;

const briefly = (work?: Promise<unknown>): Promise<unknown> =>
  Promise.race([Promise.allSettled([work]), sleep(TURN_MS, undefined, { ref: false })]);

export async function runScript(backend: Backend, sql: PgSql): Promise<Row[]> {
  const rows: Row[] = [];
  await backend.request([simpleQuery(Buffer.from(sql))], (type, message) => {
    if (type === "D") rows.push(...readRows(message));
  });
  return rows;
}

export class SystemSessions {
  readonly #socketPath: () => string;
  readonly #oneReopening = pLimit(1);
  /** Until when each database was last open only for the coordinator's sake. */
  readonly #reopenedUntil = new Map<string, number>();
  readonly #alterations = new Set<Promise<unknown>>();
  #reopening?: Promise<Backend>;

  constructor(socketPath: () => string) {
    this.#socketPath = socketPath;
  }

  /** PostgreSQL lets not even a superuser into a database that refuses connections, so that is opened for a moment. */
  async connect(database: string): Promise<Backend> {
    const backend = await this.#logIn(database).catch((error) => {
      if (!(error instanceof SqlError) || error.code !== SQLSTATE.objectNotInPrerequisiteState) throw error;
      return this.#oneReopening(async () => {
        await Promise.all(this.#alterations);
        return (this.#reopening = this.#enterClosed(database));
      });
    });
    try {
      if ((await runScript(backend, HAS_DATABASE_SETTINGS)).length > 0) await undoDatabaseSettings(backend);
      return backend;
    } catch (error) {
      backend.close();
      throw error;
    }
  }

  /** Keeps such moments away until a user's change of a database has `ended`, since two changes of one row fail the later. */
  async pauseReopening(ended: Promise<void>): Promise<void> {
    const closed = briefly(this.#reopening);
    const alteration: Promise<unknown> = closed
      .then(() => briefly(ended))
      .then(() => this.#alterations.delete(alteration));
    this.#alterations.add(alteration);
    await closed;
  }

  /** Refuses a client that slipped in during such a moment. `since` is `performance.now()` before its login. */
  async requireOpen(database: string, since: number): Promise<void> {
    if ((this.#reopenedUntil.get(database) ?? -Infinity) < since) return;
    // Its owner may have opened it for good just then.
    if (await this.#oneReopening(() => this.#holds(database, pg`datallowconn`))) return;
    const message = `database "${database}" is not currently accepting connections`;
    throw new SqlError(SQLSTATE.objectNotInPrerequisiteState, message);
  }

  /** Closes the databases that a crash, or a backup, caught in such a moment. */
  async closeReopened(): Promise<void> {
    await this.#withAnchor(async (anchor) => {
      const sql = pg`SELECT datname FROM pg_database d JOIN pg_db_role_setting ON setdatabase = d.oid
        WHERE setrole = '${SYSTEM_ROLE}'::regrole AND '${REOPENED}=on' = ANY (setconfig)`;
      for (const [database] of await runScript(anchor, sql))
        await runScript(anchor, pg`${close(database!)}${unmark(database!)}`);
    });
  }

  #enterClosed(database: string): Promise<Backend> {
    const name = pg.identifier(database);
    const open = pg`ALTER DATABASE ${name} ALLOW_CONNECTIONS true;
      ALTER ROLE ${SYSTEM_ROLE} IN DATABASE ${name} SET ${REOPENED} = on; SELECT pg_current_xact_id()::xid`;
    return this.#withAnchor(async (anchor) => {
      // Its owner may have left a transaction open that has altered it.
      await runScript(anchor, pg`SET lock_timeout = '1s'`);
      this.#reopenedUntil.set(database, Infinity);
      try {
        const opened = await this.#alterIf(anchor, database, pg`NOT datallowconn`, open);
        if (!opened) return await this.#logIn(database);
        const [entered] = await Promise.allSettled([this.#logIn(database)]);
        await runScript(anchor, pg`SET lock_timeout = 0`);
        // What its owner has said meanwhile stands.
        const isClosed = await this.#alterIf(
          anchor,
          database,
          pg`xmin = ${pg.literal(opened[0][0]!)}`,
          pg`${close(database)}${unmark(database)}`,
        );
        if (!isClosed && (await this.#holds(database, pg`true`))) await runScript(anchor, unmark(database));
        if (entered.status === "rejected") throw entered.reason;
        return entered.value;
      } finally {
        this.#reopenedUntil.set(database, performance.now());
      }
    });
  }

  /** Commits the change only if the row that it replaces meets the condition. Another session still sees that row. */
  async #alterIf(anchor: Backend, database: string, condition: PgSql, change: PgSql): Promise<Row[] | undefined> {
    const rows = await runScript(anchor, pg`BEGIN; ${change}`).catch((error: SqlError) => {
      // Somebody else has just altered, renamed or dropped it.
      if (error.code !== SQLSTATE.internalError && error.code !== SQLSTATE.invalidCatalogName) throw error;
      return undefined;
    });
    const isWanted = rows !== undefined && (await this.#holds(database, condition));
    await runScript(anchor, isWanted ? pg`COMMIT` : pg`ROLLBACK`);
    return isWanted ? rows : undefined;
  }

  async #holds(database: string, condition: PgSql): Promise<boolean> {
    const sql = pg`SELECT FROM pg_database WHERE datname = ${pg.literal(database)} AND ${condition}`;
    return (await this.#withAnchor((anchor) => runScript(anchor, sql))).length > 0;
  }

  async #withAnchor<T>(work: (anchor: Backend) => Promise<T>): Promise<T> {
    const anchor = await this.#logIn(ANCHOR_DATABASE);
    return work(anchor).finally(() => anchor.close());
  }

  async #logIn(database: string): Promise<Backend> {
    const backend = new Backend(this.#socketPath());
    await backend.logIn(new Map(Object.entries({ ...SYSTEM_SESSION, database })));
    return backend;
  }
}

/** How long its history is kept is a database's own business, unless the value is nonsense. */
async function undoDatabaseSettings(backend: Backend): Promise<void> {
  const [[retention]] = await runScript(backend, pg`SHOW ${RETENTION}; ${UNDO_DATABASE_SETTINGS}`);
  if (isDuration(retention!)) await runScript(backend, pg`SET ${RETENTION} = ${pg.literal(retention!)}`);
}

function close(database: string): PgSql {
  return pg`ALTER DATABASE ${pg.identifier(database)} ALLOW_CONNECTIONS false;`;
}

function unmark(database: string): PgSql {
  return pg`ALTER ROLE ${SYSTEM_ROLE} IN DATABASE ${pg.identifier(database)} RESET ${REOPENED};`;
}
