// The statements that give a table, sequence or schema its owner, privileges and policies again.
import { parseSync, type Node } from "libpg-query";
import { quoteIdentifier } from "../../../proto/quote.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { namesOf, nodesOf, partsOf } from "../../base/syntax/tree.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Grant, TableDefinition } from "../../data/manifest/history.ts";

const COMMANDS = { r: "SELECT", a: "INSERT", w: "UPDATE", d: "DELETE", "*": "ALL" } as const;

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

  /** `object` is its kind and its name. What default privileges gave the new object is taken back. */
  restore(
    object: string,
    { owner, grants }: Readonly<{ owner?: number; grants: readonly Grant[] }>,
    given: readonly string[] = [],
  ): string[] {
    const name = owner && this.#roles.get(owner);
    return [
      ...(given.length > 0 ? [`REVOKE ALL ON ${object} FROM ${given.join(", ")}`] : []),
      ...(name ? [`ALTER ${object} OWNER TO ${name}`] : []),
      ...grants.flatMap(({ role, privilege, column, isGrantable }) => {
        const [to, columns] = [this.#roles.get(role), column === null ? "" : ` (${quoteIdentifier(column)})`];
        return to && role !== owner
          ? [`GRANT ${privilege}${columns} ON ${object} TO ${to}${isGrantable ? " WITH GRANT OPTION" : ""}`]
          : [];
      }),
    ];
  }

  /** Those but the owner who have privileges on a relation. */
  async granteesOf({ host }: WithHost, oid: number): Promise<string[]> {
    const { rows } = await host.query(
      "SELECT DISTINCT grantee FROM pg_catalog.pg_class, pg_catalog.aclexplode(relacl) WHERE oid = $1 AND grantee <> relowner",
      [oid],
    );
    return rows.map(([role]) => this.#roles.get(Number(role))!);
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
