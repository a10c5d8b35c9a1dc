// A dump of Greenplum 6 never names classic partitions: they take their owner and their names from the root.
import type { RenameStmt } from "libpg-query";
import { quoteIdentifier } from "../../../proto/quote.ts";
import type { Session } from "../../session/session.ts";
import { findDistributed, nameOf, ownerOf, quoteName, type RelationName } from "../names.ts";

/** None unless `root` was made in the classic syntax. */
async function classicPartitions(session: Session, root: number): Promise<RelationName[]> {
  const found = await session.host.trusted(
    `SELECT nspname, relname FROM pg_damson.tables, pg_class c JOIN pg_namespace n ON n.oid = relnamespace
     WHERE relation = $1::oid AND partition_levels IS NOT NULL AND c.oid = ANY ((pg_damson.family(relation))[2:])`,
    [root],
  );
  return found.map(([schema, name]) => ({ schema: schema!, name: name! }));
}

export async function followOwner(session: Session, root: number): Promise<void> {
  const owner = quoteIdentifier(await ownerOf(session, root));
  for (const partition of await classicPartitions(session, root)) {
    await session.host.query(`ALTER TABLE ${quoteName(partition)} OWNER TO ${owner}`);
  }
}

/** Frees the partitions' names for the table that a job swaps in next. */
export async function renameTable(session: Session, text: string, { relation, newname }: RenameStmt): Promise<string> {
  const table = await findDistributed(session, nameOf(relation!));
  const { tag } = await session.host.query(text);
  if (table?.kind !== "partitioned") return tag;
  for (const partition of await classicPartitions(session, table.oid)) {
    if (!partition.name.startsWith(`${table.name}_1_prt_`)) continue;
    const name = newname! + partition.name.slice(table.name.length);
    await session.host.query(`ALTER TABLE ${quoteName(partition)} RENAME TO ${quoteIdentifier(name)}`);
  }
  return tag;
}
