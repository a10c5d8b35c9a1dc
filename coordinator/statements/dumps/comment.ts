import type { CommentStmt } from "libpg-query";
import type { Session } from "../../context/session.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { findRelation } from "../../data/catalog/names.ts";
import { namesOf } from "../../base/syntax/tree.ts";

/** To Greenplum 6 and its dumps an external table is a TABLE. */
export async function commentOnTable(session: Session, text: string, { object }: CommentStmt): Promise<string> {
  const [name, schema] = namesOf(object && "List" in object ? object.List.items : []).reverse();
  const oid = await findRelation(session, { schema, name });
  const foreign = await session.host.trusted("SELECT FROM pg_foreign_table WHERE ftrelid = $1::oid", [oid ?? null]);
  if (foreign.length === 0) return (await session.host.query(text)).tag;
  const tokens = new Tokens(text);
  tokens.replace(2, 3, "FOREIGN TABLE");
  return (await session.host.query(tokens.edited())).tag;
}
