import type { CommentStmt } from "libpg-query";
import type { WithHost } from "../../context/host/host.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { findRelation, isForeignTable } from "../../data/catalog/names.ts";
import { namesOf } from "../../base/syntax/tree.ts";

/** To Greenplum 6 and its dumps an external table is a TABLE. */
export async function commentOnTable(session: WithHost, text: PgSql, { object }: CommentStmt): Promise<string> {
  const [name, schema] = namesOf(object && "List" in object ? object.List.items : []).reverse();
  const oid = await findRelation(session, { schema, name });
  const isForeign = await isForeignTable(session, oid);
  if (!isForeign) return (await session.host.query(text)).tag;
  const tokens = new Tokens(text);
  tokens.replace(2, 3, pg`FOREIGN TABLE`);
  return (await session.host.query(tokens.edited())).tag;
}
