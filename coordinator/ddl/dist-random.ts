import { unsupported } from "../../proto/errors.ts";
import type { Session } from "../session/session.ts";
import { Tokens } from "./greenplum/tokens.ts";

/**
 * `gp_dist_random('t')` reads a relation on every segment. For a hashed or random table that is the table itself, and
 * for `gp_id` a row for each segment. Undefined if the text has no such call.
 */
export async function withoutDistRandom(session: Session, text: string): Promise<string | undefined> {
  if (!/gp_dist_random/i.test(text)) return undefined;
  const tokens = new Tokens(text);
  while (!tokens.atEnd) {
    const start = tokens.index;
    tokens.accept("pg_catalog", ".");
    if (!tokens.accept("gp_dist_random", "(") || !tokens.atString) {
      tokens.index = start + 1;
      continue;
    }
    const name = tokens.string();
    tokens.expect(")");
    tokens.replace(start, tokens.index, await relationOnSegments(session, name));
  }
  const edited = tokens.edited();
  return edited === text ? undefined : edited;
}

async function relationOnSegments(session: Session, name: string): Promise<string> {
  if (/^(pg_catalog\.)?gp_id$/i.test(name)) return "pg_damson.gp_id";
  const { rows } = await session.host.query(
    `SELECT localoid::pg_catalog.regclass FROM pg_catalog.gp_distribution_policy
     WHERE localoid = $1::pg_catalog.regclass AND policytype = 'p'`,
    [name],
  );
  if (rows.length === 0) throw unsupported(`gp_dist_random on "${name}", which is not a hashed or random table,`);
  return rows[0][0]!;
}
