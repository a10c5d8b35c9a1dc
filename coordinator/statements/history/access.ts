// The statements that give a table, sequence or schema its owner, privileges and policies again.
import { parseSync, type Node } from "libpg-query";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { namesOf, nodesOf, partsOf } from "../../base/syntax/tree.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { WithSql } from "../../context/session.ts";
import type { Grant, TableDefinition } from "../../data/manifest/history.ts";

const COMMANDS = { r: "SELECT", a: "INSERT", w: "UPDATE", d: "DELETE", "*": "ALL" } as const;

const heldOn = (catalog: "class" | "namespace", prefix: "rel" | "nsp", kind: "r" | "s" | "n"): PgSql =>
  pg`SELECT ${prefix}owner, pg_catalog.to_json(ARRAY(
     SELECT pg_damson.list_grants(coalesce(${prefix}acl, pg_catalog.acldefault('${kind}', ${prefix}owner)))))
   FROM pg_catalog.pg_${catalog} WHERE oid = $1::pg_catalog.reg${catalog}`;

/** Queries for an object's owner and grants. */
const HELD = {
  TABLE: heldOn("class", "rel", "r"),
  SEQUENCE: heldOn("class", "rel", "s"),
  SCHEMA: heldOn("namespace", "nsp", "n"),
};

/** A new object, with the owner and the grants of the one that it replaces. */
export type Granted = Readonly<{ kind: keyof typeof HELD; name: PgSql; owner: number; grants: readonly Grant[] }>;

/** Leaves out the roles that have since been dropped. */
export class Access {
  readonly #roles: ReadonlyMap<number, PgSql>;

  private constructor(roles: ReadonlyMap<number, PgSql>) {
    this.#roles = roles;
  }

  static async read({ host }: WithHost): Promise<Access> {
    const { rows } = await host.query(pg`SELECT oid, rolname FROM pg_catalog.pg_roles`);
    return new Access(
      new Map([[0, pg`PUBLIC`], ...rows.map(([oid, name]) => [Number(oid), pg.identifier(name!)] as const)]),
    );
  }

  /** `object` is its kind and its name. */
  ownership(object: PgSql, owner: number): PgSql[] {
    return this.#roles.has(owner) ? [pg`ALTER ${object} OWNER TO ${this.#roles.get(owner)!}`] : [];
  }

  /** Replaces those that the object has now, such as default privileges gave it. Its owner gets the old owner's. */
  async restorePrivileges(session: WithSql, { kind, name, ...old }: Granted): Promise<void> {
    const [[ownerOid, listed]] = (await session.host.query(HELD[kind], [name])).rows;
    const [owner, held]: [number, Grant[]] = [Number(ownerOid), JSON.parse(listed!)];
    const statementsFor = (grants: readonly Grant[]): PgSql[] =>
      grants.flatMap(({ role, privilege, column, isGrantable }) => {
        const to = this.#roles.get(role === old.owner ? owner : role);
        const columns = column === null ? "" : pg` (${pg.identifier(column)})`;
        return to
          ? [pg`GRANT ${privilege}${columns} ON ${kind} ${name} TO ${to}${isGrantable ? " WITH GRANT OPTION" : ""}`]
          : [];
      });
    const wanted = statementsFor(old.grants);
    if (wanted.join() === statementsFor(held).join()) return;
    const holders = new Set([owner, ...held.map(({ role }) => role)].map((role) => this.#roles.get(role)!));
    await session.run(pg`REVOKE ALL ON ${kind} ${name} FROM ${[...holders]} CASCADE`);
    for (const sql of wanted) await session.run(sql);
  }

  rowSecurity(table: PgSql, { name, hasRowSecurity, forcesRowSecurity, policies }: TableDefinition): PgSql[] {
    const clause = (words: PgSql, condition: PgSql | null): PgSql =>
      condition === null ? pg`` : pg`${words} (${requalify(condition, name, table)})`;
    return [
      ...(hasRowSecurity ? [pg`ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY`] : []),
      ...(forcesRowSecurity ? [pg`ALTER TABLE ${table} FORCE ROW LEVEL SECURITY`] : []),
      ...policies.flatMap((policy) => {
        const roles = policy.roles.flatMap((role) => this.#roles.get(role) ?? []);
        if (roles.length === 0) return [];
        return [
          pg`CREATE POLICY ${pg.identifier(policy.name)} ON ${table} AS ${policy.isPermissive ? "PERMISSIVE" : "RESTRICTIVE"}
           FOR ${COMMANDS[policy.command]} TO ${roles}
           ${clause(pg`USING`, policy.using)} ${clause(pg`WITH CHECK`, policy.check)}`,
        ];
      }),
    ];
  }
}

/** A policy's subqueries name its table, and the host prints no other table under that name. */
function requalify(condition: PgSql, old: string, table: PgSql): PgSql {
  const tokens = new Tokens(pg`SELECT ${condition}`);
  for (const { fields, location } of nodesOf([...partsOf(parseSync(tokens.sql))] as Node[], "ColumnRef")) {
    if (fields!.length !== 2 || namesOf(fields)[0] !== old) continue;
    tokens.moveTo(location!);
    tokens.replace(tokens.index, tokens.index + 1, table);
  }
  return deparsed(tokens.edited().slice("SELECT ".length));
}
