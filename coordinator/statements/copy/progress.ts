import { stat } from "node:fs/promises";
import type { CopyStmt } from "libpg-query";
import type { WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { findRelation, nameOf } from "../../data/catalog/names.ts";

/** Shows the COPY in `pg_stat_progress_copy` while it runs. Those who move its bytes and rows count them. */
export async function withProgress(
  session: WithHost & WithStatement,
  copy: CopyStmt,
  work: () => Promise<string>,
): Promise<string> {
  const { relation, filename, is_from: isFrom, is_program: isProgram } = copy;
  const { current } = session;
  const type = filename === undefined ? "PIPE" : isProgram ? "PROGRAM" : "FILE";
  // Reading the file will report what is wrong with it.
  const file = isFrom && type === "FILE" ? await stat(filename!).catch(() => undefined) : undefined;
  const relid = (relation && (await findRelation(session, nameOf(relation)))) ?? 0;
  current.copying = {
    relid,
    type,
    command: isFrom ? "COPY FROM" : "COPY TO",
    totalBytes: file?.size ?? 0,
    bytes: 0,
    rows: 0,
  };
  return work().finally(() => (current.copying = undefined));
}
