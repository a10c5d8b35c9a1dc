import type { DefElem, VacuumStmt } from "libpg-query";
import { pg } from "../../../proto/sql.ts";
import { command } from "../commands.ts";
import type { PreparedStatement, Session, WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { requireOwnTransaction } from "../commands.ts";
import { findDistributed, nameOf, quoteName } from "../../data/catalog/names.ts";
import type { DistributedRelation } from "../../data/manifest/tables.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { noteOperation } from "../../data/catalog/operations.ts";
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
    await session.host.query(pg`SELECT $1::pg_catalog.regclass[]`, [names]);
    const { storage } = session.services;
    const asksFor = (name: string): boolean =>
      nodesOf(vacuum.options, "DefElem").some((one) => one.defname === name && isOn(one));
    const relations = await maintainable(session, named.length > 0 ? tables : undefined);
    if (named.length === 0) storage.suspectAllFiles();
    await storage.vacuum(session, relations);
    if (asksFor("full")) {
      const role = named.length > 0 ? undefined : (await session.host.query(pg`SELECT current_user`)).rows[0][0]!;
      // By itself, since the sweep must see it committed.
      await session.services.withSession(session.database, (other) => manifestOf(other).history.erase(relations, role));
      await storage.vacuum(session, []);
    }
    await noteOperation(session, relations, "VACUUM");
    if (asksFor("analyze")) {
      const targets = named.map(({ va_cols }, index) => {
        const columns = nodesOf(va_cols, "String").map(({ sval }) => pg.identifier(sval!));
        return pg`${names[index]}${columns.length > 0 ? pg` (${columns})` : ""}`;
      });
      await session.run(pg`ANALYZE ${targets}`);
    }
    return "VACUUM";
  });
}

function isOn({ arg }: DefElem): boolean {
  if (!arg) return true;
  return "String" in arg ? /^(true|on)$/i.test(arg.String.sval!) : "Integer" in arg && Boolean(arg.Integer.ival);
}

/** Of the tables, or of all in the database, those that the role may vacuum. */
async function maintainable(
  session: WithHost & WithStatement,
  tables?: readonly DistributedRelation[],
): Promise<number[]> {
  const { rows } = await session.host.query(
    pg`SELECT localoid FROM pg_catalog.gp_distribution_policy, pg_catalog.pg_database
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
