// Greenplum 6 dumps a classic table's key as ALTER TABLE ONLY on its root, and means all partitions. Later versions say
// the same, and go on to add the key to each partition.
import type { AlterTableStmt, Constraint } from "libpg-query";
import type { WithHost } from "../../../context/host/host.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { Tokens } from "../../../base/syntax/greenplum/tokens.ts";
import { namesOf, nodesOf } from "../../../base/syntax/tree.ts";
import { inheritedKeyIndex } from "../../../data/catalog/constraints.ts";
import { quoteName } from "../../../data/catalog/names.ts";
import type { DistributedRelation } from "../../../data/manifest/tables.ts";
import { readLevels } from "./levels.ts";

const KEYS = ["CONSTR_PRIMARY", "CONSTR_UNIQUE", "CONSTR_FOREIGN"];

/** The statement to run in place of `text`. */
export async function withKeysOnAllPartitions(
  session: WithHost,
  table: DistributedRelation,
  alter: AlterTableStmt,
  text: PgSql,
): Promise<PgSql> {
  const key = keyAddedToOneTable(alter);
  if (!key) return text;
  const { oid } = table;
  const { rows } = await session.host.query(
    pg`SELECT pg_catalog.pg_partition_root($1::pg_catalog.oid)::pg_catalog.oid`,
    [oid],
  );
  const root = Number(rows[0][0] ?? oid);
  if ((await readLevels(session, root)).length === 0) return text;
  if (root === oid) {
    const tokens = new Tokens(text);
    tokens.seek("only");
    tokens.blank(tokens.index, tokens.index + 1);
    return tokens.edited();
  }
  const inherited = await inheritedKeyIndex(session, oid, {
    isPrimary: key.contype === "CONSTR_PRIMARY",
    columns: namesOf(key.keys),
    nullsMatch: key.nulls_not_distinct ?? false,
    isDeferrable: key.deferrable ?? false,
    isDeferred: key.initdeferred ?? false,
  });
  if (!inherited || key.conname === undefined) return text;
  // The partition has the key already, so the most that is left to do is to name it.
  if (inherited.name === key.conname) return pg`ALTER TABLE ONLY ${quoteName(table)} SET WITHOUT OIDS`;
  return pg`ALTER TABLE ${quoteName(inherited)} RENAME TO ${pg.identifier(key.conname)}`;
}

function keyAddedToOneTable({ relation, cmds }: AlterTableStmt): Constraint | undefined {
  const [command, other] = nodesOf(cmds, "AlterTableCmd");
  if (relation!.inh || other || command.subtype !== "AT_AddConstraint") return undefined;
  return nodesOf([command.def!], "Constraint").find(({ contype }) => KEYS.includes(contype!));
}
