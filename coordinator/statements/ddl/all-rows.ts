import type { PgSql } from "../../../proto/sql.ts";
import type { Session, WithSql } from "../../context/session.ts";
import { reachingAllRows } from "../../data/catalog/overrides.ts";

/** Runs a step of an ALTER, which no policy may keep from any row of the table. */
export function runOnAllRows(session: WithSql, oid: number, sql: PgSql): ReturnType<Session["run"]> {
  return reachingAllRows(session, oid, () => session.run(sql));
}
