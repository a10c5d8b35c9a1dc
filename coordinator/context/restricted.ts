// What PostgreSQL calls a security-restricted operation: an object's owner's code runs for whoever maintains the object.
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import { pg } from "../../proto/sql.ts";
import { actAs } from "./act-as.ts";
import type { HostResult } from "./host/host.ts";
import type { Session } from "./session.ts";

/** No name is looked up, since the owner's code may have changed `search_path`. */
const SETTINGS = pg`SELECT name, setting, source, context FROM pg_catalog.pg_show_all_settings()`;
const SET_ALL = pg`SELECT pg_catalog.pg_set_config(pg_catalog.unnest($1::pg_catalog.text[]),
  pg_catalog.unnest($2::pg_catalog.text[]), false)`;

const TEMPORARY_OBJECTS = pg`SELECT array_agg(objid ORDER BY objid) FROM pg_depend
  WHERE refclassid = 'pg_namespace'::regclass AND refobjid = pg_my_temp_schema()`;

const OF_TRANSACTION = ["transaction_isolation", "transaction_read_only", "transaction_deferrable"];

/** Does `work` as the owner, and leaves neither settings nor temporary objects of the owner's making in the session. */
export async function runRestricted(session: Session, owner: string, work: () => Promise<void>): Promise<void> {
  const { host } = session;
  const observe = (): Promise<[HostResult, HostResult["rows"]]> =>
    Promise.all([host.query(SETTINGS), host.trusted(TEMPORARY_OBJECTS)]);
  const [{ rows: before }, [[objectsBefore]]] = await observe();
  await actAs(session, owner, work);
  const [{ rows: after }, [[objectsAfter]]] = await observe();
  if (objectsAfter !== objectsBefore) {
    const message = "cannot create temporary objects within security-restricted operation";
    throw new SqlError(SQLSTATE.insufficientPrivilege, message);
  }
  const values = new Map(after.map(([name, setting]) => [name, setting]));
  // SET LOCAL can hide a change until the commit. In a block, setting all again would make the caller's own last too.
  const restored = before.filter(
    ([name, setting, source, context]) =>
      context === "user" &&
      !OF_TRANSACTION.includes(name!) &&
      (values.get(name) !== setting || source !== "session" || !session.inTransactionBlock),
  );
  const earlier = restored.map(([, setting, source]) => (source === "session" ? setting : null));
  await host.query(SET_ALL, [restored.map(([name]) => name), earlier]);
}
