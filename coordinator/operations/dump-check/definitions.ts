// Puts a dump's settings and its tables' options through the checks that a restore makes.
import type { CreateForeignTableStmt, Node } from "libpg-query";
import { findWrapper } from "../../../engine/foreign/registry.ts";
import type { Options } from "../../../engine/foreign/wrapper.ts";
import { TYPES } from "../../base/plan/type.ts";
import { fileEncoding } from "../../base/syntax/encodings.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { nodesOf } from "../../base/syntax/tree.ts";
import type { ServerEntry, TableEntry } from "../../data/foreign/catalog.ts";
import { defineTable } from "../../data/foreign/open-table.ts";
import { distributionKey } from "../../data/foreign/write.ts";
import { withoutOwnOptions as checkAlteredOptions } from "../../statements/ddl/alter-table.ts";
import { withoutOwnOptions } from "../../statements/ddl/options.ts";
import { requireEffectOf } from "../../statements/settings/statements.ts";

/** Remembers the servers of the statements that it has seen. */
export class DefinitionChecker {
  readonly #servers = new Map([["gp_exttable_server", serverEntry("gp_exttable_server", "gp_exttable_fdw", {})]]);

  /** Throws what the restore would. */
  async check({ ast, hostText }: Statement): Promise<void> {
    requireEffectOf(ast);
    if ("CreateStmt" in ast && ast.CreateStmt.options) withoutOwnOptions(hostText, false);
    if ("CreateTableAsStmt" in ast && ast.CreateTableAsStmt.into?.options) withoutOwnOptions(hostText, false);
    if ("AlterTableStmt" in ast && ast.AlterTableStmt.objtype === "OBJECT_TABLE") checkAlteredOptions(hostText);
    if ("CopyStmt" in ast) fileEncoding(optionsOf(ast.CopyStmt.options?.filter(isEncoding)).encoding ?? "UTF8");
    if ("CreateForeignTableStmt" in ast) await this.#checkForeignTable(ast.CreateForeignTableStmt);
    if ("CreateForeignServerStmt" in ast) {
      const { servername, fdwname, options } = ast.CreateForeignServerStmt;
      this.#servers.set(servername!, serverEntry(servername!, fdwname!, optionsOf(options)));
    }
  }

  async #checkForeignTable({ base, servername, options }: CreateForeignTableStmt): Promise<void> {
    const server = this.#servers.get(servername!);
    const columns = nodesOf(base!.tableElts, "ColumnDef");
    // LIKE and PARTITION OF take their columns from a catalog.
    const namesAllColumns =
      !base!.partbound && columns.length > 0 && nodesOf(base!.tableElts, "TableLikeClause").length === 0;
    if (!server || !namesAllColumns || !(await findWrapper(server.wrapper))) return;
    const entry: TableEntry = {
      ...{ oid: 0, owner: 0, serverOid: 0, rows: -1, wrapper: server.wrapper, options: optionsOf(options) },
      ...{ schema: base!.relation!.schemaname ?? "public", name: base!.relation!.relname! },
      columns: columns.map(({ colname, fdwoptions }, at) => ({
        ...{ attnum: at + 1, name: colname!, oid: TYPES.text.oid, typmod: -1 },
        options: optionsOf(fdwoptions),
      })),
    };
    const open = await defineTable(entry, server, undefined, {
      database: "",
      // Only a database knows the names of types.
      columnTypes: async () => columns.map(() => TYPES.text),
    });
    distributionKey(open);
  }
}

const isEncoding = (option: Node): boolean => "DefElem" in option && option.DefElem.defname === "encoding";

function serverEntry(name: string, wrapper: string, options: Options): ServerEntry {
  const user = { name: "", isSuperuser: true };
  return { oid: 0, name, wrapper, wrapperOptions: {}, options, userOptions: {}, isOwnedBySuperuser: true, user };
}

function optionsOf(nodes: readonly Node[] | undefined): Options {
  return Object.fromEntries(
    nodesOf(nodes, "DefElem").map(({ defname, arg }) => [defname, nodesOf([arg!], "String")[0].sval ?? ""]),
  );
}
