import type { DefElem, ImportForeignSchemaStmt, RangeVar } from "libpg-query";
import type { ForeignDataWrapper, ImportedTable, Options } from "../../../engine/foreign/wrapper.ts";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import { namesIn } from "../copy/options.ts";
import type { Session } from "../../context/session.ts";
import { userOfServer, type ServerEntry } from "../../data/foreign/catalog.ts";
import { deriveTable } from "./derive-table.ts";
import { optionsClause } from "../../base/syntax/greenplum/external-table.ts";
import { openTable, type OpenTable } from "../../data/foreign/open-table.ts";
import { call, statementLifetime } from "../../data/foreign/calls.ts";

/** What `format_type` prints. A wrapper's answer comes from another system, and goes into SQL. */
const TYPE_NAME = /^("char"|[a-z_][a-z\d_ ]*)(\(\d+(, ?-?\d+)?\))?( with(out)? time zone)?(\[\])*$/i;

export async function importSchema(
  session: Session,
  statement: ImportForeignSchemaStmt,
  server: ServerEntry,
  wrapper: ForeignDataWrapper,
): Promise<string> {
  const { remote_schema: remote = "", local_schema: local = "", list_type: listType } = statement;
  if (!wrapper.importSchema) throw unsupported(`IMPORT FOREIGN SCHEMA with the wrapper "${wrapper.name}"`);
  const owner = await userOfServer(session, server);
  if (owner === undefined)
    throw new SqlError(SQLSTATE.insufficientPrivilege, `permission denied for foreign server ${server.name}`);
  const elements = (statement.options ?? []).map((node) => (node as { DefElem: DefElem }).DefElem);
  const given = Object.fromEntries(elements.map(({ defname, arg }) => [defname!, namesIn([arg!])[0]]));
  const open = (name: string, options: Options): Promise<OpenTable> => {
    const template = { oid: 0, schema: local, name, owner, rows: -1, columns: [] };
    return openTable(session, { ...template, serverOid: server.oid, wrapper: wrapper.name, options }, "read");
  };

  const template = await open(remote, given);
  const { signal, end } = statementLifetime(session);
  const listed = (statement.table_list ?? []).map((node) => (node as { RangeVar: RangeVar }).RangeVar.relname);
  const isWanted = (name: string): boolean =>
    listType === "FDW_IMPORT_SCHEMA_ALL" || listed.includes(name) === (listType === "FDW_IMPORT_SCHEMA_LIMIT_TO");
  const listing = (): Promise<readonly ImportedTable[]> =>
    template.wrapper.importSchema!(remote, template.table, signal, isWanted);
  const tables = await call(template, signal, listing).finally(end);
  for (const table of tables.filter(({ name }) => isWanted(name))) {
    const own = { ...given, ...table.options };
    const { columns, options: derived } = table.columns
      ? { columns: table.columns, options: {} }
      : await deriveTable(session, await open(table.name, own));
    const options = { ...own, ...derived };
    await session.run(
      pg`CREATE FOREIGN TABLE ${pg.identifier(local)}.${pg.identifier(table.name)} (${columns.map(spellColumn)})
       SERVER ${pg.identifier(server.name)} ${optionsClause(Object.entries(options) as [string, string][])}`,
    );
  }
  return "IMPORT FOREIGN SCHEMA";
}

function spellColumn({ name, type, sourceName }: NonNullable<ImportedTable["columns"]>[number]): PgSql {
  if (!TYPE_NAME.test(type)) throw new SqlError(SQLSTATE.fdwError, `"${type}" is not a type for column "${name}"`);
  return pg`${pg.identifier(name)} ${deparsed(type)} ${optionsClause(sourceName && sourceName !== name ? [["column_name", sourceName]] : [])}`;
}
