import type { IndexStmt } from "libpg-query";
import type { Session } from "../../context/session.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { requireOwnTransaction } from "../commands.ts";
import { runAndValidate } from "./alter-table.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { findDistributed, nameOf } from "../../data/catalog/names.ts";

/** An index exists only in the catalog. A unique one is a key that writes enforce. */
export async function createIndex(session: Session, statement: Statement, index: IndexStmt): Promise<string> {
  const tokens = new Tokens(statement.hostText);
  if (index.concurrent) {
    requireOwnTransaction(session, "CREATE INDEX CONCURRENTLY");
    tokens.seek("concurrently");
    tokens.blank(tokens.index, tokens.index + 1);
  }
  if (index.accessMethod === "bitmap" && tokens.seek("using")) tokens.blank(tokens.index, tokens.index + 2);
  const table = index.unique ? await findDistributed(session, nameOf(index.relation!)) : undefined;
  return table ? runAndValidate(session, table.oid, tokens.edited()) : (await session.host.query(tokens.edited())).tag;
}
