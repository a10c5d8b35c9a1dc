import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Session } from "../../context/session.ts";
import type { Distribution } from "../../base/syntax/greenplum/clauses.ts";

export type Policy = Readonly<{ distribution: Distribution; isDeclared: boolean }>;

export async function readPolicy(session: Session, oid: number): Promise<Policy | undefined> {
  const [row] = await session.host.trusted(
    "SELECT policy, to_json(pg_damson.column_names(relation, key)), declared FROM pg_damson.tables WHERE relation = $1::oid",
    [oid],
  );
  if (!row) return undefined;
  const kind = row[0] as Distribution["kind"];
  const distribution = kind === "hashed" ? { kind, columns: JSON.parse(row[1]!) as string[] } : { kind };
  return { distribution, isDeclared: row[2] === "t" };
}

/** Changes the manifest of a table and its partitions, and moves no rows. */
export async function setPolicy(session: Session, oid: number, { distribution, isDeclared }: Policy): Promise<void> {
  await session.host.trusted("SELECT pg_damson.distribute($1::oid, $2, $3::name[], $4::boolean)", [
    oid,
    distribution.kind,
    distribution.kind === "hashed" ? distribution.columns : [],
    isDeclared,
  ]);
  await requireKeysFitPolicy(session, oid);
}

/** Greenplum's rule. A table whose distribution nobody chose may have any unique key, so PostgreSQL's schemas load. */
export async function requireKeysFitPolicy(session: Session, oid: number): Promise<void> {
  const [misfit] = await session.host.trusted(
    `SELECT relname, pg_get_table_distributedby(relation)
     FROM pg_damson.tables JOIN pg_index ON indrelid = relation JOIN pg_class ON oid = indexrelid
     WHERE relation = $1::oid AND declared AND indisunique AND policy <> 'replicated'
       AND (policy = 'random' OR NOT key <@ (indkey::int2[])[0:indnkeyatts - 1])`,
    [oid],
  );
  if (!misfit) return;
  const [index, clause] = misfit;
  throw new SqlError(SQLSTATE.invalidTableDefinition, `unique key "${index}" and ${clause} are incompatible`, {
    hint: "A primary or unique key must include every column of the distribution key.",
  });
}

export async function wantsRandomDefault(session: Session): Promise<boolean> {
  return (await session.settings()).gp_create_table_random_default_distribution === "on";
}

export function announceDefault(session: Session, table: string, distribution: Distribution): void {
  const how = distribution.kind === "hashed" ? `by (${distribution.columns.join(", ")})` : "randomly";
  session.notice({
    severity: "NOTICE",
    code: "00000",
    message: `table "${table}" has no DISTRIBUTED clause, so it is distributed ${how}`,
  });
}
