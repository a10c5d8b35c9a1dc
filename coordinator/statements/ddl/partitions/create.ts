import type { WithHost } from "../../../context/host/host.ts";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import type { ClassicPartitions, PartitionItem, PartitionLevel } from "../../../base/syntax/greenplum/clauses.ts";
import { MOST_NAME_BYTES, truncateName } from "../../../base/syntax/token-cursor.ts";
import { quoteName } from "../../../data/catalog/names.ts";
import type { DistributedRelation } from "../../../data/manifest/tables.ts";
import type { RelationName } from "../../../base/plan/table.ts";
import { MOST_PARTITIONS, resolveBounds, type Bound } from "./bounds.ts";
import { storeLevels } from "./levels.ts";
import { keyTypes } from "../../../data/catalog/columns.ts";

export type PlannedPartition = Readonly<{ name: RelationName; statement: PgSql }>;

/** Greenplum's name for a child. `depth` is 1 below the root. */
export function partitionTableName(parent: string, depth: number, name: string): string {
  const suffix = `_${depth}_prt_${name}`;
  return truncateName(truncateName(parent, Math.max(1, MOST_NAME_BYTES - Buffer.byteLength(suffix))) + suffix);
}

export async function createClassicPartitions(
  session: WithHost,
  table: DistributedRelation,
  { levels, items }: ClassicPartitions,
): Promise<void> {
  await storeLevels(session, table.oid, levels);
  for (const { statement } of await planPartitions(session, table, levels, 1, items))
    await session.host.query(statement);
}

/**
 * The statements that make the items below `table`, and all below them. `levels` starts with the table's own, which is
 * at `depth`. Unnamed partitions are numbered from `firstNumber`.
 */
export async function planPartitions(
  session: WithHost,
  table: DistributedRelation,
  levels: readonly PartitionLevel[],
  depth: number,
  items: readonly PartitionItem[],
  firstNumber = 1,
): Promise<PlannedPartition[]> {
  const types = await Promise.all(levels.map(({ columns }) => keyTypes(session, table.oid, columns)));
  const resolved = new Map<readonly PartitionItem[], Bound[]>();
  const statements: PlannedPartition[] = [];

  const plan = async (parent: RelationName, index: number, own: readonly PartitionItem[]): Promise<void> => {
    if (!resolved.has(own)) resolved.set(own, await resolveBounds(session, levels[index], types[index], own));
    // As in Greenplum, the default partition takes the first number.
    const bounds = resolved
      .get(own)!
      .toSorted((a, b) => Number(b.clause === "DEFAULT") - Number(a.clause === "DEFAULT"));
    const below: PartitionLevel | undefined = levels[index + 1];
    for (const [place, { item, clause, ordinal }] of bounds.entries()) {
      const number = place + (index === 0 ? firstNumber : 1);
      const label = item.name === undefined ? String(number) : item.name + (ordinal ? `_${ordinal}` : "");
      const name = item.tableName ?? partitionTableName(parent.name, depth + index, label);
      const child = { schema: table.schema, name };
      const key = below ? pg` PARTITION BY ${below.strategy} (${below.columns.map(pg.identifier)})` : "";
      const count = statements.push({
        name: child,
        statement: pg`CREATE TABLE ${quoteName(child)} PARTITION OF ${quoteName(parent)} ${clause}${key}`,
      });
      if (count > MOST_PARTITIONS) {
        throw new SqlError(SQLSTATE.programLimitExceeded, `a statement may make at most ${MOST_PARTITIONS} partitions`);
      }
      const children = item.children ?? below?.template;
      if (below && children) await plan(child, index + 1, children);
      else if (below || children) {
        const fault = below
          ? "no subpartitions, and its level has no template"
          : "subpartitions, but no SUBPARTITION BY";
        throw new SqlError(SQLSTATE.invalidTableDefinition, `partition "${label}" has ${fault}`);
      }
    }
  };
  await plan(table, 0, items);
  return statements;
}
