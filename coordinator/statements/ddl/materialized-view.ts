import type { RefreshMatViewStmt } from "libpg-query";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { quoteIdentifier } from "../../../proto/quote.ts";
import { describeTable } from "../../data/catalog/tables.ts";
import { setRole } from "../../context/host/set-role.ts";
import { bindQuery } from "../query/bind.ts";
import type { Session } from "../../context/session.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { fillTable } from "./fill.ts";
import { findDistributed, nameOf, ownerOf, quoteName } from "../../data/catalog/names.ts";

export async function markPopulated(session: Session, oid: number): Promise<void> {
  await session.host.trusted("UPDATE pg_class SET relispopulated = true WHERE oid = $1::oid", [oid]);
}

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
  else await host.query(`REFRESH MATERIALIZED VIEW ${quoteName(view)} WITH NO DATA`);
  await host.trusted("SELECT pg_damson.forget_rows(ARRAY[$1::oid])", [oid]);
  if (skipData) return "REFRESH MATERIALIZED VIEW";
  if (!concurrent) await markPopulated(session, oid);
  await requireNoWayBack(session, oid);
  const [[role]] = (await host.query("SHOW role")).rows;
  await setRole(session, await ownerOf(session, oid));
  const { rows } = await host.query("SELECT pg_catalog.pg_get_viewdef($1::pg_catalog.oid)", [oid]);
  const bound = (await bindQuery(session, rows[0][0]!.replace(/;$/, ""), [], { always: true }))!;
  await fillTable(session, await describeTable(session, oid), await bound.instantiate([]));
  await setRole(session, role!);
  return "REFRESH MATERIALIZED VIEW";
}

/** The functions that a view's query can reach, which a role wrote that must not act as the session's user. */
const UNTRUSTED_FUNCTIONS = `
  WITH RECURSIVE used (class, id) AS (
    SELECT 'pg_class'::regclass::oid, $1::oid
    UNION SELECT found.* FROM used, LATERAL (
      SELECT refclassid, refobjid FROM pg_depend WHERE classid = class AND objid = id
      UNION ALL
      SELECT classid, objid FROM pg_depend WHERE refclassid = class AND refobjid = id AND deptype <> 'n'
        AND classid = ANY ('{pg_rewrite,pg_policy,pg_constraint,pg_attrdef}'::regclass[])) found)
  SELECT p.oid::regprocedure FROM used JOIN pg_proc p ON class = p.tableoid AND id = p.oid, pg_class c
  WHERE c.oid = $1::oid AND NOT prosecdef AND NOT pg_has_role(relowner, session_user, 'SET')
    AND NOT pg_has_role(proowner, session_user, 'SET') LIMIT 1`;

/** The query runs under SET ROLE, which a function could undo, and so gain the rights of whoever refreshes the view. */
async function requireNoWayBack(session: Session, oid: number): Promise<void> {
  const [row] = await session.host.trusted(UNTRUSTED_FUNCTIONS, [oid]);
  if (!row) return;
  throw unsupported(`refreshing another role's materialized view that calls ${row[0]}`, {
    hint: "Log in as the view's owner, or make the function SECURITY DEFINER.",
  });
}

/** Readers go on with the old stripes, so no unique index is needed. The manifest's lock queues other refreshes. */
async function lockForConcurrentRefresh(session: Session, oid: number, name: string): Promise<void> {
  const { rows } = await session.host.query(
    `SELECT pg_catalog.has_table_privilege(oid, 'MAINTAIN'), relispopulated FROM pg_catalog.pg_class WHERE oid = $1`,
    [oid],
  );
  const [[isAllowed, isPopulated]] = rows;
  if (isAllowed !== "t") {
    throw new SqlError(SQLSTATE.insufficientPrivilege, `permission denied for materialized view ${name}`);
  }
  if (isPopulated !== "t") {
    const message = `CONCURRENTLY cannot be used when materialized view ${quoteIdentifier(name)} is not populated`;
    throw new SqlError(SQLSTATE.featureNotSupported, message);
  }
}
