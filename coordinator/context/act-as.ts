import { unsupported } from "../../proto/errors.ts";
import { pg } from "../../proto/sql.ts";
import type { Host, WithHost } from "./host/host.ts";
import type { WithServices } from "./session.ts";

const MAY_SET_ROLE = pg`SELECT pg_catalog.pg_has_role(session_user, $1, 'SET'),
  pg_catalog.pg_current_setting('transaction_read_only')`;

/** The backend's id stands for the grantor, so that sessions do not wait for each other in the catalog's unique index. */
const LEND_MEMBERSHIP = pg`
  INSERT INTO pg_auth_members (oid, roleid, member, grantor, admin_option, inherit_option, set_option)
  SELECT pg_nextoid('pg_auth_members'::regclass, 'oid', 'pg_auth_members_oid_index'::regclass),
    quote_ident($1)::regrole, quote_ident(session_user)::regrole, 2147483648 + pg_backend_pid(), false, false, true
  RETURNING oid`;

const FIND_GATEWAY = pg`SELECT oid, EXISTS (
    SELECT FROM pg_proc WHERE proname = ('as_' || r.oid)::name AND pronamespace = 'pg_damson'::regnamespace)
  FROM pg_roles r WHERE rolname = $1::name`;

/**
 * Does `work` as another role, which no code that it runs can leave. The role is a local setting, so the rollback that
 * must follow any error takes it back.
 */
export async function actAs<T>(
  { host, services, database }: WithHost & WithServices,
  role: string,
  work: () => Promise<T>,
): Promise<T> {
  const [[oid, hasGateway]] = await host.trusted(FIND_GATEWAY, [role]);
  if (hasGateway !== "t") {
    await services.withSession(database, (system) =>
      system.host.trusted(pg`SELECT pg_damson.create_gateway($1::oid)`, [oid]),
    );
  }
  return host.inGateway(undefined, async () => {
    const [[before]] = (await host.query(pg`SHOW role`)).rows;
    await setRole(host, role);
    const result = await host.inGateway(Number(oid), work);
    await setRole(host, before!);
    return result;
  });
}

/**
 * The host lets a session take only a role that its user is a member of, and checks that only at SET ROLE. So the user
 * is a member for that one statement. No other transaction ever sees the row, and none of the user's code runs meanwhile.
 */
async function setRole(host: Host, role: string): Promise<void> {
  if (role === "none") return void (await host.query(pg`SET LOCAL ROLE NONE`));
  const [[isMember, isReadOnly]] = (await host.query(MAY_SET_ROLE, [role])).rows;
  if (isMember !== "t" && isReadOnly === "on") {
    throw unsupported("a SECURITY DEFINER routine that uses distributed tables, in a read-only transaction,");
  }
  const [lent] = isMember === "t" ? [] : await host.trusted(LEND_MEMBERSHIP, [role]);
  await host.query(pg`SET LOCAL ROLE ${pg.identifier(role)}`);
  if (lent) await host.trusted(pg`DELETE FROM pg_auth_members WHERE oid = $1::oid`, [lent[0]]);
}
