import { pg, type PgSql } from "../../../proto/sql.ts";
import type { Options } from "../../../engine/foreign/wrapper.ts";
import type { WithHost } from "../../context/host/host.ts";

export type ServerEntry = Readonly<{
  oid: number;
  name: string;
  wrapper: string;
  wrapperOptions: Options;
  options: Options;
  userOptions: Options;
  isOwnedBySuperuser: boolean;
  user: Readonly<{ name: string; isSuperuser: boolean }>;
}>;

export type TableEntry = Readonly<{
  oid: number;
  schema: string;
  name: string;
  owner: number;
  serverOid: number;
  wrapper: string;
  /** What ANALYZE counted, or -1. */
  rows: number;
  options: Options;
  columns: readonly Readonly<{ attnum: number; name: string; oid: number; typmod: number; options: Options }>[];
}>;

const optionsOf = (array: PgSql): PgSql =>
  pg`(SELECT coalesce(json_object_agg(option_name, option_value), '{}') FROM pg_options_to_table(${array}))`;

/** Those of the tables whose wrapper has no handler in the host, and so may be one of Damson's. */
export async function readTables(session: WithHost, oids: readonly number[]): Promise<TableEntry[]> {
  const rows = await session.host.trusted(
    pg`SELECT json_build_object(
       'oid', c.oid::int8, 'schema', n.nspname, 'name', c.relname, 'owner', c.relowner::int8, 'rows', c.reltuples,
       'serverOid', s.oid::int8, 'wrapper', w.fdwname, 'options', ${optionsOf(pg`t.ftoptions`)},
       'columns', ARRAY(
         SELECT json_build_object('attnum', attnum, 'name', attname, 'oid', atttypid::int8, 'typmod', atttypmod,
           'options', ${optionsOf(pg`attfdwoptions`)})
         FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum))
     FROM pg_foreign_table t JOIN pg_class c ON c.oid = t.ftrelid JOIN pg_namespace n ON n.oid = c.relnamespace
       JOIN pg_foreign_server s ON s.oid = t.ftserver JOIN pg_foreign_data_wrapper w ON w.oid = s.srvfdw
     WHERE t.ftrelid = ANY ($1::oid[]) AND w.fdwhandler = 0`,
    [oids],
  );
  return rows.map(([json]) => JSON.parse(json!) as TableEntry);
}

/** A server, by oid or by name, as the current user sees it. Undefined if its wrapper has a handler in the host. */
export async function readServer(session: WithHost, server: number | string): Promise<ServerEntry | undefined> {
  const [[user]] = (await session.host.query(pg`SELECT CURRENT_USER`)).rows;
  const mapping = pg`(SELECT umoptions FROM pg_user_mapping WHERE umserver = s.oid AND umuser IN (u.oid, 0)
    ORDER BY umuser DESC LIMIT 1)`;
  const [found] = await session.host.trusted(
    pg`SELECT json_build_object(
       'oid', s.oid::int8, 'name', s.srvname, 'wrapper', w.fdwname, 'wrapperOptions', ${optionsOf(pg`w.fdwoptions`)},
       'options', ${optionsOf(pg`s.srvoptions`)}, 'userOptions', ${optionsOf(mapping)},
       'isOwnedBySuperuser', (SELECT rolsuper FROM pg_roles WHERE oid = s.srvowner),
       'user', json_build_object('name', u.rolname, 'isSuperuser', u.rolsuper))
     FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = s.srvfdw, pg_roles u
     WHERE ${typeof server === "number" ? "s.oid = $1::oid" : "s.srvname = $1::name"}
       AND w.fdwhandler = 0 AND u.rolname = $2::name`,
    [server, user],
  );
  return found && (JSON.parse(found[0]!) as ServerEntry);
}

/** The oid of the role that the entry was read for, if it may use the server. */
export async function userOfServer({ host }: WithHost, { oid, user }: ServerEntry): Promise<number | undefined> {
  const sql = pg`SELECT oid FROM pg_roles WHERE rolname = $1::name AND has_server_privilege(oid, $2::oid, 'USAGE')`;
  const [row] = await host.trusted(sql, [user.name, oid]);
  return row && Number(row[0]);
}
