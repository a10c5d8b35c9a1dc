import type { RefreshMatViewStmt } from "libpg-query";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { deparsed, pg } from "../../../proto/sql.ts";
import { describeTable } from "../../data/catalog/tables.ts";
import { runRestricted } from "../../context/restricted.ts";
import { bindQuery } from "../query/bind.ts";
import type { Session } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { fillTable } from "./fill.ts";
import { findDistributed, nameOf, ownerOf, quoteName } from "../../data/catalog/names.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { requireTrustedFunctions } from "../../data/catalog/routines.ts";
import { markPopulated } from "../../data/catalog/overrides.ts";

export async function refreshMaterializedView(
  session: Session,
  statement: Statement,
  { relation, concurrent, skipData }: RefreshMatViewStmt,
): Promise<string> {
  const { host } = session;
  const view = await findDistributed(session, nameOf(relation!));
  // The host has the right error for each of these.
  if (view?.kind !== "materialized" || (concurrent && skipData)) return (await host.query(statement.hostText)).tag;
  const { oid } = view;
  if (concurrent) await lockForConcurrentRefresh(session, oid, view.name);
  else await host.query(pg`REFRESH MATERIALIZED VIEW ${quoteName(view)} WITH NO DATA`);
  await manifestOf(session).stripes.forget(oid);
  if (skipData) return "REFRESH MATERIALIZED VIEW";
  if (!concurrent) await markPopulated(session, oid);
  await requireTrustedFunctions(session, oid);
  await runRestricted(session, await ownerOf(session, oid), async () => {
    const { rows } = await host.query(pg`SELECT pg_catalog.pg_get_viewdef($1::pg_catalog.oid)`, [oid]);
    const bound = (await bindQuery(session, deparsed(rows[0][0]!.replace(/;$/, "")), [], { always: true }))!;
    await fillTable(session, await describeTable(session, oid), await bound.instantiate([]));
  });
  return "REFRESH MATERIALIZED VIEW";
}

/** Readers go on with the old stripes, so no unique index is needed. The manifest's lock queues other refreshes. */
async function lockForConcurrentRefresh(session: WithHost, oid: number, name: string): Promise<void> {
  const { rows } = await session.host.query(
    pg`SELECT pg_catalog.has_table_privilege(oid, 'MAINTAIN'), relispopulated FROM pg_catalog.pg_class WHERE oid = $1`,
    [oid],
  );
  const [[isAllowed, isPopulated]] = rows;
  if (isAllowed !== "t") {
    throw new SqlError(SQLSTATE.insufficientPrivilege, `permission denied for materialized view ${name}`);
  }
  if (isPopulated !== "t") {
    const message = `CONCURRENTLY cannot be used when materialized view ${pg.identifier(name)} is not populated`;
    throw new SqlError(SQLSTATE.featureNotSupported, message);
  }
}
