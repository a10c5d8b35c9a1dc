// Loads what writing to a table needs: defaults, constraints, domains and partition keys.
import type { PgSql } from "../../../../proto/sql.ts";
import type { RelationEntry } from "../../../data/catalog/relations.ts";
import type { Partitioning } from "../../../base/plan/table.ts";
import type { StatementCatalog } from "../catalog.ts";
import { loadKeys } from "./keys.ts";

export async function loadTarget(oid: number, catalog: StatementCatalog, withDefaults: boolean): Promise<void> {
  await catalog.loadRelations([oid]);
  const relation = catalog.relation(oid);
  for (const { oid: type, expression, generated } of relation.columns) {
    const stored = generated ? expression : withDefaults && (expression ?? catalog.types.entry(type).domain?.default);
    if (stored) await catalog.loadStored(stored);
    await catalog.loadDomain(type);
  }
  const table = catalog.tables.get(oid);
  if (!table) return;
  await loadKeys(relation.uniqueKeys, catalog);
  for (const { checks } of await loadGeneration(oid, catalog))
    for (const { tree } of checks) await catalog.loadStored(tree);
  for (const sql of new Set([...conditionOf(relation), ...keyExpressions(table.partitioning)]))
    await catalog.loadSql(sql, relation);
}

/** Gives the table, and its partitions that have rules of their own. */
export async function loadGeneration(oid: number, catalog: StatementCatalog): Promise<RelationEntry[]> {
  await catalog.loadRelations([oid]);
  const own = catalog.relation(oid).partitions.filter(({ hasOwnRules }) => hasOwnRules);
  const oids = [oid, ...own.map((partition) => partition.oid)];
  await catalog.loadRelations(oids);
  const relations = oids.map((each) => catalog.relation(each));
  for (const { generated, expression } of relations.flatMap(({ columns }) => columns))
    if (generated) await catalog.loadStored(expression as string);
  return relations;
}

function conditionOf({ partitionCondition }: RelationEntry): PgSql[] {
  return partitionCondition ? [partitionCondition] : [];
}

function keyExpressions(partitioning: Partitioning | undefined): PgSql[] {
  if (!partitioning) return [];
  const own = partitioning.key.filter((part) => typeof part === "string");
  return [...own, ...partitioning.children.flatMap((child) => keyExpressions(child.partitioning))];
}
