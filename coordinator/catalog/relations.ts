import { quoteIdentifier } from "../../proto/quote.ts";
import { catalogLookup } from "./lookup.ts";
import type { RowField } from "./types.ts";

export type RelationColumn = RowField &
  Readonly<{
    notNull: boolean;
    generated: boolean;
    /** The node tree of its default or generation expression. */
    expression?: string;
    identitySequence?: number;
  }>;

/** A table, view or foreign table as the host knows it. */
export type RelationEntry = Readonly<{
  schema: string;
  name: string;
  kind: string;
  temporary: boolean;
  rows: number;
  rowType: number;
  columns: readonly RelationColumn[];
  /** Enforced CHECK constraints, as node trees. */
  checks: readonly Readonly<{ name: string; tree: string }>[];
  uniqueKeys: readonly Readonly<{ constraint?: number; attnums: readonly number[]; nullsMatch: boolean }>[];
  /** For a partition, the SQL condition that its rows meet. */
  partitionCondition?: string;
  /** Whether a partition below it has a CHECK or NOT NULL constraint of its own. */
  partitions: readonly Readonly<{ oid: number; hasOwnRules: boolean }>[];
}>;

export function qualifiedName({ schema, name }: Readonly<{ schema: string; name: string }>): string {
  return `${quoteIdentifier(schema)}.${quoteIdentifier(name)}`;
}

export const lookUpRelations = catalogLookup<RelationEntry>(`
  SELECT c.oid, json_strip_nulls(json_build_object(
    'schema', n.nspname, 'name', c.relname, 'kind', c.relkind, 'temporary', c.relpersistence = 't',
    'rows', c.reltuples, 'rowType', c.reltype::int8,
    'columns', ARRAY(
      SELECT json_build_object('attnum', attnum, 'name', attname, 'oid', atttypid::int8, 'typmod', atttypmod,
        'collation', attcollation::int8, 'notNull', attnotnull, 'generated', attgenerated <> '',
        'expression', (SELECT adbin::text FROM pg_attrdef WHERE adrelid = c.oid AND adnum = attnum),
        'identitySequence', CASE WHEN attidentity <> '' THEN
          pg_get_serial_sequence(coalesce(pg_partition_root(c.oid), c.oid)::regclass::text, attname)::regclass::int8 END)
      FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
    'checks', ARRAY(
      SELECT json_build_object('name', conname, 'tree', conbin::text)
      FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c' AND conenforced ORDER BY conname),
    'uniqueKeys', ARRAY(
      SELECT json_build_object('attnums', (indkey::int2[])[0:indnkeyatts - 1], 'nullsMatch', indnullsnotdistinct,
        'constraint', (SELECT oid::int8 FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u')))
      FROM pg_index WHERE indrelid = c.oid AND indisunique ORDER BY indexrelid),
    'partitionCondition', CASE WHEN c.relispartition THEN pg_get_partition_constraintdef(c.oid) END,
    'partitions', CASE WHEN c.relkind = 'p' THEN ARRAY(
      SELECT json_build_object('oid', relid::int8, 'hasOwnRules',
        (SELECT count(*) FROM pg_constraint WHERE conrelid = relid AND contype IN ('c', 'n')) >
        (SELECT count(*) FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('c', 'n')))
      FROM pg_partition_tree(c.oid) WHERE isleaf) ELSE '{}' END))
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = ANY ($1::oid[])`);
