// The statements that give a table, sequence or schema its owner, privileges and policies again.
import { parseSync, type Node } from "libpg-query";
import { quoteIdentifier } from "../../../proto/quote.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { namesOf, nodesOf, partsOf } from "../../base/syntax/tree.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Session } from "../../context/session.ts";
import type { Grant, TableDefinition } from "../../data/manifest/history.ts";

const COMMANDS = { r: "SELECT", a: "INSERT", w: "UPDATE", d: "DELETE", "*": "ALL" } as const;

const heldOn = (catalog: string, prefix: string, kind: string): string =>
  `SELECT ${prefix}owner, pg_catalog.to_json(ARRAY(
     SELECT pg_damson.list_grants(coalesce(${prefix}acl, pg_catalog.acldefault('${kind}', ${prefix}owner)))))
   FROM pg_catalog.pg_${catalog} WHERE oid = $1::pg_catalog.reg${catalog}`;

/** Queries for an object's owner and grants. */
const HELD = {
  TABLE: heldOn("class", "rel", "r"),
  SEQUENCE: heldOn("class", "rel", "s"),
  SCHEMA: heldOn("namespace", "nsp", "n"),
};

/** A new object, with the owner and the grants of the one that it replaces. */
export type Granted = Readonly<{ kind: keyof typeof HELD; name: string; owner: number; grants: readonly Grant[] }>;

/** Leaves out the roles that have since been dropped. */
export class Access {
  readonly #roles: ReadonlyMap<number, string>;

  private constructor(roles: ReadonlyMap<number, string>) {
    this.#roles = roles;
  }

  static async read({ host }: WithHost): Promise<Access> {
    const { rows } = await host.query("SELECT oid, rolname FROM pg_catalog.pg_roles");
    return new Access(
      new Map([[0, "PUBLIC"], ...rows.map(([oid, name]) => [Number(oid), quoteIdentifier(name!)] as const)]),
    );
  }

  /** `object` is its kind and its name. */
  ownership(object: string, owner: number): string[] {
    return this.#roles.has(owner) ? [`ALTER ${object} OWNER TO ${this.#roles.get(owner)}`] : [];
  }

  /** Replaces those that the object has now, such as default privileges gave it. Its owner gets the old owner's. */
  async restorePrivileges(session: Session, { kind, name, ...old }: Granted): Promise<void> {
    const [[ownerOid, listed]] = (await session.host.query(HELD[kind], [name])).rows;
    const [owner, held]: [number, Grant[]] = [Number(ownerOid), JSON.parse(listed!)];
    const statementsFor = (grants: readonly Grant[]): string[] =>
      grants.flatMap(({ role, privilege, column, isGrantable }) => {
        const to = this.#roles.get(role === old.owner ? owner : role);
        const columns = column === null ? "" : ` (${quoteIdentifier(column)})`;
        return to
          ? [`GRANT ${privilege}${columns} ON ${kind} ${name} TO ${to}${isGrantable ? " WITH GRANT OPTION" : ""}`]
          : [];
      });
    const wanted = statementsFor(old.grants);
    if (wanted.join() === statementsFor(held).join()) return;
    const holders = new Set([owner, ...held.map(({ role }) => role)].map((role) => this.#roles.get(role)));
    await session.run(`REVOKE ALL ON ${kind} ${name} FROM ${[...holders].join(", ")} CASCADE`);
    for (const sql of wanted) await session.run(sql);
  }

  rowSecurity(table: string, { name, hasRowSecurity, forcesRowSecurity, policies }: TableDefinition): string[] {
    const clause = (words: string, condition: string | null): string =>
      condition === null ? "" : `${words} (${requalify(condition, name, table)})`;
    return [
      ...(hasRowSecurity ? [`ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY`] : []),
      ...(forcesRowSecurity ? [`ALTER TABLE ${table} FORCE ROW LEVEL SECURITY`] : []),
      ...policies.flatMap((policy) => {
        const roles = policy.roles.flatMap((role) => this.#roles.get(role) ?? []);
        if (roles.length === 0) return [];
        return [
          `CREATE POLICY ${quoteIdentifier(policy.name)} ON ${table} AS ${policy.isPermissive ? "PERMISSIVE" : "RESTRICTIVE"}
           FOR ${COMMANDS[policy.command]} TO ${roles.join(", ")}
           ${clause("USING", policy.using)} ${clause("WITH CHECK", policy.check)}`,
        ];
      }),
    ];
  }
}

/** A policy's subqueries name its table, and the host prints no other table under that name. */
function requalify(condition: string, old: string, table: string): string {
  const tokens = new Tokens(`SELECT ${condition}`);
  for (const { fields, location } of nodesOf([...partsOf(parseSync(tokens.sql))] as Node[], "ColumnRef")) {
    if (fields!.length !== 2 || namesOf(fields)[0] !== old) continue;
    tokens.moveTo(location!);
    tokens.replace(tokens.index, tokens.index + 1, table);
  }
  return tokens.edited().slice("SELECT ".length);
}
