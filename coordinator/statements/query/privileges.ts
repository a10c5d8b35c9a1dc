// Analysis checks no privileges, so each execution asks the host.
import type { WithHost } from "../../context/host/host.ts";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { lookUpRelations } from "../../data/catalog/relations.ts";
import type { StatementCatalog } from "../../planning/translate/catalog.ts";
import { COLUMN_SET_OFFSET, type PermissionInfo, type TreeNode } from "../../planning/translate/tree/nodes.ts";

/** `usually` is a cheaper test that implies `holds`. */
type Requirement = Readonly<{ holds: PgSql; usually?: PgSql; error(): Promise<SqlError> | SqlError }>;

const PRIVILEGES = [
  { bit: 1, name: "INSERT", columns: "insertedCols" },
  { bit: 2, name: "SELECT", columns: "selectedCols" },
  { bit: 4, name: "UPDATE", columns: "updatedCols" },
  { bit: 8, name: "DELETE", columns: undefined },
] as const;
const SELECT = 2;
const KIND_NAMES: Readonly<Record<string, string>> = {
  v: "view",
  m: "materialized view",
  f: "foreign table",
  S: "sequence",
};

const oid = (value: number): PgSql => pg`${value}::pg_catalog.oid`;

/** Returns a function that throws unless the session's current role may run the statement now. */
export function privilegeCheck(
  session: WithHost,
  nodes: readonly TreeNode[],
  catalog: StatementCatalog,
  command: string,
): () => Promise<void> {
  const accesses = nodes.filter((node) => node.tag === "RTEPERMISSIONINFO");
  const all = [
    ...accesses
      .filter(({ requiredPerms }) => requiredPerms & ~SELECT)
      .flatMap(({ relid }) => writable(relid, catalog, command)),
    ...accesses.map((access) => accessible(access, session)),
    ...accesses.flatMap((access) => ownMapping(access, catalog)),
    ...[...catalog.called].map((id) => executable(id, catalog)),
  ];
  const requirements = [...new Map(all.map((requirement) => [requirement.holds, requirement])).values()];
  const firstFailing = async (testOf: (requirement: Requirement) => PgSql): Promise<string | null> => {
    const cases = requirements.map((requirement, at) => pg`WHEN NOT (${testOf(requirement)}) THEN ${at}`);
    return (await session.host.query(pg`SELECT CASE ${pg.join(cases, " ")} END`)).rows[0][0];
  };
  return async () => {
    if (requirements.length === 0 || (await firstFailing(({ holds, usually }) => usually ?? holds)) === null) return;
    const failed = await firstFailing(({ holds }) => holds);
    if (failed !== null) throw await requirements[Number(failed)].error();
  };
}

/** Whatever is not a table of Damson's leads to one, or is checked by the host. */
function writable(relid: number, { tables, foreignTables }: StatementCatalog, command: string): Requirement[] {
  if (!tables.has(relid) && !foreignTables.has(relid)) return [];
  // PostgreSQL allows it, but here it would change the manifest, which is no temporary table.
  const error = (): SqlError =>
    tables.get(relid)?.schema.startsWith("pg_temp_")
      ? unsupported("writing to a temporary table in a read-only transaction")
      : new SqlError(SQLSTATE.readOnlySqlTransaction, `cannot execute ${command} in a read-only transaction`);
  return [{ holds: pg`NOT pg_catalog.current_setting('transaction_read_only')::pg_catalog.bool`, error }];
}

function accessible(access: PermissionInfo, session: WithHost): Requirement {
  const subject = pg`${access.checkAsUser ? pg`${oid(access.checkAsUser)}, ` : ""}${oid(access.relid)}`;
  const needed = PRIVILEGES.filter(({ bit }) => access.requiredPerms & bit);
  const onTables = needed.map(({ name }) => pg`pg_catalog.has_table_privilege(${subject}, '${name}')`);
  const tests = needed.map(({ name, columns }, at) => {
    const onTable = onTables[at];
    if (!columns) return onTable;
    const onColumn = (attnum: number | PgSql): PgSql =>
      pg`pg_catalog.has_column_privilege(${subject}, (${attnum})::pg_catalog.int2, '${name}')`;
    const onAll = pg`(SELECT pg_catalog.bool_and(${onColumn(pg`attnum`)}) FROM pg_catalog.pg_attribute
      WHERE attrelid OPERATOR(pg_catalog.=) ${oid(access.relid)} AND attnum OPERATOR(pg_catalog.>) 0) IS TRUE`;
    const each = access[columns].map((bit) => (bit === COLUMN_SET_OFFSET ? onAll : onColumn(bit - COLUMN_SET_OFFSET)));
    return pg`(${onTable} OR ${pg.join(each, " AND ") || pg`pg_catalog.has_any_column_privilege(${subject}, '${name}')`})`;
  });
  return {
    holds: pg.join(tests, " AND ") || pg`true`,
    usually: pg.join(onTables, " AND ") || pg`true`,
    async error() {
      const { kind = "r", name = "" } = (await lookUpRelations(session, [access.relid])).get(access.relid) ?? {};
      return new SqlError(
        SQLSTATE.insufficientPrivilege,
        `permission denied for ${KIND_NAMES[kind] ?? "table"} ${name}`,
      );
    },
  };
}

/** The host reads a wrapper's table as the current role, whose user mapping may show other rows than a view's owner's. */
function ownMapping({ relid, checkAsUser }: PermissionInfo, catalog: StatementCatalog): Requirement[] {
  const relation = catalog.relations.get(relid);
  if (!checkAsUser || relation?.kind !== "f" || catalog.foreignTables.has(relid)) return [];
  const feature = `joining foreign table "${relation.name}" with distributed tables in another role's view`;
  return [
    {
      holds: pg`pg_catalog.pg_get_userbyid(${oid(checkAsUser)}) OPERATOR(pg_catalog.=) current_user`,
      error: () => unsupported(feature),
    },
  ];
}

function executable(id: number, catalog: StatementCatalog): Requirement {
  return {
    holds: pg`pg_catalog.has_function_privilege(${oid(id)}, 'EXECUTE')`,
    error: () =>
      new SqlError(SQLSTATE.insufficientPrivilege, `permission denied for function ${catalog.function(id).ref.name}`),
  };
}
