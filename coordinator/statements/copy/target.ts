import type { CopyStmt, RangeVar } from "libpg-query";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { quoteIdentifier } from "../../../proto/quote.ts";
import type { Session } from "../../context/session.ts";
import { namesIn } from "./options.ts";

export type CopiedColumn = Readonly<{ attnum: number; name: string }>;

export function spellRelation({ catalogname, schemaname, relname }: RangeVar): string {
  return [catalogname, schemaname, relname]
    .flatMap((part) => (part === undefined ? [] : quoteIdentifier(part)))
    .join(".");
}

/** The columns that the statement lists, or else all but the generated ones. */
export async function copiedColumns(session: Session, oid: number, copy: CopyStmt): Promise<CopiedColumn[]> {
  const rows = await session.host.trusted(
    `SELECT attnum, attname, attgenerated <> '' FROM pg_attribute
     WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
    [oid],
  );
  const columns = rows.map(([attnum, name, generated]) => ({ attnum: Number(attnum), name: name!, generated }));
  if (!copy.attlist) return columns.filter(({ generated }) => generated === "f");
  return namesIn(copy.attlist).map((name, index, names) => {
    const column = columns.find((candidate) => candidate.name === name);
    if (!column) {
      const message = `column "${name}" of relation "${copy.relation!.relname}" does not exist`;
      throw new SqlError(SQLSTATE.undefinedColumn, message);
    }
    if (column.generated === "t") {
      const detail = "Generated columns cannot be used in COPY.";
      throw new SqlError(SQLSTATE.invalidColumnReference, `column "${name}" is a generated column`, { detail });
    }
    if (names.indexOf(name) < index) {
      throw new SqlError(SQLSTATE.duplicateColumn, `column "${name}" specified more than once`);
    }
    return column;
  });
}

/** What PostgreSQL checks before it loads a table. */
export async function checkMayLoad(
  session: Session,
  table: Readonly<{ oid: number; name: string }>,
  columns: readonly CopiedColumn[],
): Promise<void> {
  const [[role]] = (await session.host.query("SELECT CURRENT_USER")).rows;
  const [[hasRowSecurity]] = (
    await session.host.query("SELECT pg_catalog.row_security_active($1::pg_catalog.oid)", [table.oid])
  ).rows;
  const [[mayInsert, isReadOnly]] = await session.host.trusted(
    `SELECT has_any_column_privilege($1::name, oid, 'INSERT')
              AND true = ALL (SELECT has_column_privilege($1::name, oid, attnum, 'INSERT') FROM unnest($3::int2[]) AS attnum),
            current_setting('transaction_read_only')::boolean AND relpersistence <> 't'
     FROM pg_class WHERE oid = $2::oid`,
    [role, table.oid, columns.map(({ attnum }) => attnum)],
  );
  if (mayInsert !== "t")
    throw new SqlError(SQLSTATE.insufficientPrivilege, `permission denied for table ${table.name}`);
  if (hasRowSecurity === "t") {
    const hint = "Use INSERT statements instead.";
    throw new SqlError(SQLSTATE.featureNotSupported, "COPY FROM not supported with row-level security", { hint });
  }
  if (isReadOnly === "t") {
    throw new SqlError(SQLSTATE.readOnlySqlTransaction, "cannot execute COPY FROM in a read-only transaction");
  }
}
