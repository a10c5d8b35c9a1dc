import type { DefElem, VacuumStmt } from "libpg-query";
import { quoteIdentifier } from "../../../proto/quote.ts";
import { command } from "../commands.ts";
import type { PreparedStatement, Session } from "../../context/session.ts";
import { requireOwnTransaction } from "./create-index.ts";
import { findDistributed, nameOf, quoteName } from "../../data/catalog/names.ts";
import type { DistributedRelation } from "../../data/manifest/tables.ts";
import { nodesOf } from "../../base/syntax/tree.ts";

/** Leaves to the host a VACUUM that names only the host's own tables, or one that does not exist. */
export async function prepareVacuum(session: Session, vacuum: VacuumStmt): Promise<PreparedStatement | undefined> {
  const named = nodesOf(vacuum.rels, "VacuumRelation");
  const found = await Promise.all(named.map(({ relation }) => findDistributed(session, nameOf(relation!))));
  const tables = found.filter((table) => table !== undefined);
  if (named.length > 0 && tables.length === 0) return undefined;
  return command(async () => {
    requireOwnTransaction(session, "VACUUM");
    const names = named.map(({ relation }) => quoteName(nameOf(relation!)));
    await session.host.query("SELECT $1::pg_catalog.regclass[]", [names]);
    await session.services.storage.vacuum(session, await maintainable(session, named.length > 0 ? tables : undefined));
    if (nodesOf(vacuum.options, "DefElem").some(asksToAnalyze)) {
      const targets = named.map(({ va_cols }, index) => {
        const columns = nodesOf(va_cols, "String").map(({ sval }) => quoteIdentifier(sval!));
        return names[index] + (columns.length > 0 ? ` (${columns.join(", ")})` : "");
      });
      await session.run(`ANALYZE ${targets.join(", ")}`);
    }
    return "VACUUM";
  });
}

function asksToAnalyze({ defname, arg }: DefElem): boolean {
  if (defname !== "analyze") return false;
  if (!arg) return true;
  return "String" in arg ? /^(true|on)$/i.test(arg.String.sval!) : "Integer" in arg && Boolean(arg.Integer.ival);
}

/** Of the tables, or of all in the database, those that the role may vacuum. */
async function maintainable(session: Session, tables?: readonly DistributedRelation[]): Promise<number[]> {
  const { rows } = await session.host.query(
    `SELECT localoid FROM pg_catalog.gp_distribution_policy, pg_catalog.pg_database
     WHERE datname = pg_catalog.current_database() AND ($1::pg_catalog.oid[] IS NULL OR localoid = ANY ($1))
       AND (pg_catalog.has_table_privilege(localoid, 'MAINTAIN') OR pg_catalog.pg_has_role(datdba, 'USAGE'))`,
    [tables?.map(({ oid }) => oid) ?? null],
  );
  const allowed = rows.map(([oid]) => Number(oid));
  for (const { name } of tables?.filter(({ oid }) => !allowed.includes(oid)) ?? []) {
    session.notice({
      severity: "WARNING",
      code: "01000",
      message: `permission denied to vacuum "${name}", skipping it`,
    });
  }
  return allowed;
}
