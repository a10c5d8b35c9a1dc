// What the catalog says of users' functions and procedures.
import { unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { Routine } from "../../base/plan/routine.ts";
import { TokenCursor } from "../../base/syntax/token-cursor.ts";
import type { WithHost } from "../../context/host/host.ts";
import { FIRST_USER_OID } from "./lookup.ts";

/** The functions that a view's query can reach, which a role wrote that must not act as the session's user. */
const UNTRUSTED_FUNCTIONS = pg`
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

/** A function cannot leave the owner's role, but could leave prepared statements or cursors in the refreshing session. */
export async function requireTrustedFunctions(session: WithHost, oid: number): Promise<void> {
  const [row] = await session.host.trusted(UNTRUSTED_FUNCTIONS, [oid]);
  if (!row) return;
  throw unsupported(`refreshing another role's materialized view that calls ${row[0]}`, {
    hint: "Log in as the view's owner, or make the function SECURITY DEFINER.",
  });
}

export async function isAnyVolatile(
  { host }: WithHost,
  oids: readonly number[],
  names: readonly string[],
): Promise<boolean> {
  return (
    oids.length + names.length > 0 &&
    (
      await host.trusted(
        pg`SELECT FROM pg_proc WHERE provolatile = 'v' AND (oid = ANY ($1::oid[]) OR proname = ANY ($2::name[]))`,
        [oids, names],
      )
    ).length > 0
  );
}

export async function userFunctionsAmong({ host }: WithHost, names: readonly string[]): Promise<string[]> {
  return (
    await host.trusted(
      pg`SELECT proname FROM pg_proc WHERE proname = ANY ($1::name[]) AND pronamespace <> 'pg_catalog'::regnamespace`,
      [names],
    )
  ).map(([name]) => name!);
}

const IS_POLYMORPHIC = (type: PgSql): PgSql =>
  pg`(SELECT typtype = 'p' AND typname LIKE 'any%' FROM pg_type WHERE oid = ${type})`;

const NAMED = pg`
  SELECT json_build_object('oid', p.oid::bigint, 'name', proname, 'language', lanname,
    'body', coalesce(pg_get_function_sqlbody(p.oid), prosrc), 'isStandardBody', prosqlbody IS NOT NULL,
    'isProcedure', prokind = 'p', 'isVolatile', provolatile = 'v', 'isStrict', proisstrict, 'returnsSet', proretset,
    'returnTypeOid', prorettype::bigint, 'isReturnPolymorphic', ${IS_POLYMORPHIC(pg`prorettype`)},
    'definer', CASE WHEN prosecdef THEN pg_get_userbyid(proowner) END, 'settings', coalesce(proconfig, '{}'),
    'parameters', ARRAY(
      SELECT json_build_object('name', coalesce(proargnames[at], ''), 'mode', coalesce(proargmodes[at], 'i'),
        'typeOid', type::bigint, 'isPolymorphic', ${IS_POLYMORPHIC(pg`type`)},
        'default', pg_get_function_arg_default(p.oid, at::int))
      FROM unnest(coalesce(proallargtypes, proargtypes::oid[])) WITH ORDINALITY AS each (type, at)))
  FROM pg_proc p JOIN pg_language l ON l.oid = prolang
  WHERE proname = ANY ($1::name[]) AND p.oid >= ${FIRST_USER_OID} AND prokind IN ('f', 'p')
    AND (lanname IN ('plpgsql', 'sql') OR probin IN ('$libdir/tablefunc', 'tablefunc') AND prosrc IN ('crosstab', 'crosstab_hash'))
    AND prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
    AND pronamespace::regnamespace::text NOT IN ('pg_catalog', 'pg_damson', 'gp_toolkit')`;

/** Most statements call only built-in functions, and this is the cheapest way to learn so. */
const ANY_NAMED = pg`SELECT FROM pg_catalog.pg_proc
  WHERE proname OPERATOR(pg_catalog.=) ANY ($1::pg_catalog.name[]) AND oid OPERATOR(pg_catalog.>=) '${FIRST_USER_OID}'`;

export async function routinesNamed({ host }: WithHost, names: readonly string[]): Promise<Routine[]> {
  if ((await host.query(ANY_NAMED, [names])).rows.length === 0) return [];
  return (await host.trusted(NAMED, [names])).map(([json]) => JSON.parse(json!) as Routine);
}

/** The statements of a routine in the language SQL. */
export function sqlOf({ body, isStandardBody }: Routine): PgSql {
  if (!isStandardBody) return body;
  const source = new TokenCursor(pg`${body};`);
  const statements: PgSql[] = [];
  source.accept("begin", "atomic");
  while (source.peek() !== "" && source.peek() !== "end") {
    statements.push(pg`${source.accept("return") ? "SELECT " : ""}${source.slice(source.until(";"))}`);
    source.skip();
  }
  return pg.join(statements, ";");
}
