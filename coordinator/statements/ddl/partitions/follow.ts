// A dump of Greenplum 6 never names classic partitions: they take their owner and their names from the root.
import type { RenameStmt } from "libpg-query";
import type { WithHost } from "../../../context/host/host.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { findDistributed, nameOf, ownerOf, quoteName } from "../../../data/catalog/names.ts";
import type { DistributedRelation } from "../../../data/manifest/tables.ts";
import { partitionTableName } from "./create.ts";
import { readLevels, storeLevels } from "./levels.ts";
import { manifestOf } from "../../../data/manifest/manifest.ts";
import { childTables } from "../../../data/catalog/partitions.ts";

export async function followOwner(session: WithHost, root: number): Promise<void> {
  const owner = pg.identifier(await ownerOf(session, root));
  for (const partition of await manifestOf(session).tables.classicPartitions(root)) {
    await session.host.query(pg`ALTER TABLE ${quoteName(partition)} OWNER TO ${owner}`);
  }
}

/** Renames a table or one of its columns. */
export async function renameInTable(session: WithHost, text: PgSql, rename: RenameStmt): Promise<string> {
  const table = await findDistributed(session, nameOf(rename.relation!));
  const { tag } = await session.host.query(text);
  if (table?.kind !== "partitioned") return tag;
  if (rename.subname !== undefined) await followColumnName(session, table.oid, rename.subname, rename.newname!);
  else if ((await readLevels(session, table.oid)).length > 0) await followName(session, table, rename.newname!);
  return tag;
}

/** Renames the partitions that are named after a table, which frees their names for the one that a job swaps in next. */
export async function followName(
  session: WithHost,
  parent: Pick<DistributedRelation, "oid" | "name">,
  newName: string,
): Promise<void> {
  for (const child of await childTables(session, parent.oid)) {
    const [, depth = "", label = ""] = /.*_(\d+)_prt_(.*)$/s.exec(child.name) ?? [];
    const [before, after] = [parent.name, newName].map((each) => partitionTableName(each, Number(depth), label));
    if (child.name !== before || before === after) continue;
    await session.host.query(pg`ALTER TABLE ${quoteName(child)} RENAME TO ${pg.identifier(after)}`);
    if (child.isPartitioned) await followName(session, child, after);
  }
}

async function followColumnName(session: WithHost, root: number, old: string, newName: string): Promise<void> {
  const levels = await readLevels(session, root);
  const renamed = levels.map((level) => ({
    ...level,
    columns: level.columns.map((name) => (name === old ? newName : name)),
  }));
  if (levels.length > 0) await storeLevels(session, root, renamed);
}
