import type { CopyStmt } from "libpg-query";
import type { WithHost } from "../../context/host/host.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { namesIn } from "./options.ts";
import { listColumns } from "../../data/catalog/columns.ts";

export type CopiedColumn = Readonly<{ attnum: number; name: string }>;

/** The columns that the statement lists, or else all but the generated ones. */
export async function copiedColumns(session: WithHost, oid: number, copy: CopyStmt): Promise<CopiedColumn[]> {
  const columns = await listColumns(session, oid);
  if (!copy.attlist) return columns.filter(({ isGenerated }) => !isGenerated);
  return namesIn(copy.attlist).map((name, index, names) => {
    const column = columns.find((candidate) => candidate.name === name);
    if (!column) {
      const message = `column "${name}" of relation "${copy.relation!.relname}" does not exist`;
      throw new SqlError(SQLSTATE.undefinedColumn, message);
    }
    if (column.isGenerated) {
      const detail = "Generated columns cannot be used in COPY.";
      throw new SqlError(SQLSTATE.invalidColumnReference, `column "${name}" is a generated column`, { detail });
    }
    if (names.indexOf(name) < index) {
      throw new SqlError(SQLSTATE.duplicateColumn, `column "${name}" specified more than once`);
    }
    return column;
  });
}
