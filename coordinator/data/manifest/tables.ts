import { pg } from "../../../proto/sql.ts";
import type { Host } from "../../context/host/host.ts";
import type { Distribution } from "../../base/syntax/greenplum/clauses.ts";
import type { Placement, RelationName } from "../../base/plan/table.ts";

/** A placement as the manifest has it. */
export type StoredPlacement = Readonly<{
  policy: Placement["kind"];
  key: readonly number[];
  segments: number;
  fingerprint: string;
}>;

export type DistributedRelation = Required<RelationName> &
  Readonly<{ oid: number; kind: "table" | "partitioned" | "materialized"; parent?: number }>;

const KINDS = { r: "table", p: "partitioned", m: "materialized" } as const;

export type Policy = Readonly<{ distribution: Distribution; isDeclared: boolean }>;

/** Each distributed table's row in the manifest: its placement, its options and its locks. */
export class ManifestTables {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  /** The definitions, as JSON, of those of the relations that are distributed. */
  async describe(oids: readonly number[]): Promise<Readonly<{ oid: number; text: string }>[]> {
    return (
      await this.#host.trusted(
        pg`SELECT relation, pg_damson.describe_table(relation) FROM unnest($1::oid[]) relation`,
        [oids],
      )
    ).flatMap(([oid, text]) => (text === null ? [] : [{ oid: Number(oid), text }]));
  }

  async find(oid?: number): Promise<DistributedRelation | undefined> {
    const [row] = await this.#host.trusted(
      pg`SELECT nspname, relname, relkind, (SELECT inhparent FROM pg_inherits WHERE inhrelid = relation)
     FROM pg_damson.tables JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = relnamespace
     WHERE relation = $1::oid`,
      [oid ?? null],
    );
    if (!row) return undefined;
    const [schema, name, kind, parent] = row;
    const parentOid = parent === null ? undefined : Number(parent);
    return { oid: oid!, schema: schema!, name: name!, kind: KINDS[kind as keyof typeof KINDS], parent: parentOid };
  }

  async keepPlacements(oids: readonly number[]): Promise<Record<number, StoredPlacement>> {
    const [[json]] = await this.#host.trusted(pg`SELECT pg_damson.keep_placements($1::oid[])`, [oids]);
    return JSON.parse(json!) as Record<number, StoredPlacement>;
  }

  /** Keeps a leaf from being sealed, unless it is sealed or gone. */
  async tryToKeep(leaf: number): Promise<boolean> {
    const sql = pg`SELECT FROM pg_damson.tables WHERE relation = $1::oid FOR KEY SHARE SKIP LOCKED`;
    return (await this.#host.trusted(sql, [leaf])).length > 0;
  }

  /** Keeps merges of the leaf from being settled. */
  async lockStripes(leaf: number): Promise<void> {
    await this.#host.trusted(pg`SELECT FROM pg_damson.tables WHERE relation = $1::oid FOR NO KEY UPDATE`, [leaf]);
  }

  /** Waits for the table's writers, also those that write through a parent. Afterwards the session sees all its rows. */
  async seal(oid: number): Promise<void> {
    await this.#host.trusted(pg`SELECT pg_damson.seal_table($1::oid)`, [oid]);
  }

  /** The same for a table that has no parent, or whose parents are locked. */
  async sealFamily(root: number): Promise<void> {
    await this.#host.trusted(pg`SELECT pg_damson.seal(pg_damson.family($1::oid))`, [root]);
  }

  async policy(oid: number): Promise<Policy | undefined> {
    const [row] = await this.#host.trusted(
      pg`SELECT policy, to_json(pg_damson.column_names(relation, key)), declared FROM pg_damson.tables WHERE relation = $1::oid`,
      [oid],
    );
    if (!row) return undefined;
    const kind = row[0] as Distribution["kind"];
    const distribution = kind === "hashed" ? { kind, columns: JSON.parse(row[1]!) as string[] } : { kind };
    return { distribution, isDeclared: row[2] === "t" };
  }

  async setPolicy(oid: number, { distribution, isDeclared }: Policy): Promise<void> {
    await this.#host.trusted(pg`SELECT pg_damson.distribute($1::oid, $2, $3::name[], $4::boolean)`, [
      oid,
      distribution.kind,
      distribution.kind === "hashed" ? distribution.columns : [],
      isDeclared,
    ]);
  }

  /** A unique key that lacks a column of the declared distribution. */
  async misfitKey(oid: number): Promise<Readonly<{ index: string; clause: string }> | undefined> {
    const [row] = await this.#host.trusted(
      pg`SELECT relname, pg_get_table_distributedby(relation)
     FROM pg_damson.tables JOIN pg_index i ON indrelid = relation JOIN pg_class ON oid = indexrelid
     WHERE relation = $1::oid AND declared AND indisunique AND NOT pg_damson.is_computed(i) AND policy <> 'replicated'
       AND (policy = 'random' OR NOT key <@ (indkey::int2[])[0:indnkeyatts - 1])`,
      [oid],
    );
    return row && { index: row[0]!, clause: row[1]! };
  }

  async followUniqueKeys(oid: number): Promise<void> {
    await this.#host.trusted(pg`SELECT pg_damson.follow_unique_keys($1::oid)`, [oid]);
  }

  async place(oid: number, segments: number, fingerprint: string): Promise<void> {
    await this.#host.trusted(
      pg`UPDATE pg_damson.tables SET segments = $2::int, fingerprint = $3 WHERE relation = $1::oid`,
      [oid, segments, fingerprint],
    );
  }

  async setSegments(root: number, segments: number): Promise<void> {
    await this.#host.trusted(
      pg`UPDATE pg_damson.tables SET segments = $2::int WHERE relation = ANY (pg_damson.family($1::oid))`,
      [root, segments],
    );
  }

  /** The roots of the tables that are on another number of segments. */
  async misplaced(segments: number): Promise<number[]> {
    return (
      await this.#host.trusted(
        pg`SELECT DISTINCT coalesce(pg_partition_root(relation)::oid, relation)
      FROM pg_damson.tables JOIN pg_class ON oid = relation WHERE segments <> $1::int ORDER BY 1`,
        [segments],
      )
    ).map(([oid]) => Number(oid));
  }

  /** Without unpopulated views, and other sessions' temporary tables. */
  async roots(): Promise<number[]> {
    return (
      await this.#host.trusted(pg`SELECT c.oid FROM pg_damson.tables t JOIN pg_class c ON c.oid = t.relation
     WHERE NOT c.relispartition AND c.relispopulated AND NOT pg_is_other_temp_schema(c.relnamespace) ORDER BY c.oid`)
    ).map(([oid]) => Number(oid));
  }

  async setSortOrder(root: number, columns: readonly string[]): Promise<void> {
    await this.#host.trusted(
      pg`UPDATE pg_damson.tables SET sort_order = pg_damson.column_numbers(relation, $2::name[])
     WHERE relation = ANY (pg_damson.family($1::oid))`,
      [root, columns],
    );
  }

  async emptyOnCommit(oid: number): Promise<void> {
    await this.#host.trusted(pg`UPDATE pg_damson.tables SET empties_on_commit = true WHERE relation = $1::oid`, [oid]);
  }

  /** Gives the columns for which no one value will do. */
  async recordMissingValues(oid: number, columns: readonly string[]): Promise<string[]> {
    return (
      await this.#host.trusted(pg`SELECT pg_damson.record_missing_values($1::oid, $2::name[])`, [oid, columns])
    ).map(([name]) => name!);
  }

  async partitionLevels(root: number): Promise<string | null> {
    return (
      await this.#host.trusted(pg`SELECT partition_levels FROM pg_damson.tables WHERE relation = $1::oid`, [root])
    )[0][0];
  }

  async setPartitionLevels(root: number, json: string): Promise<void> {
    await this.#host.trusted(pg`UPDATE pg_damson.tables SET partition_levels = $2::jsonb WHERE relation = $1::oid`, [
      root,
      json,
    ]);
    await this.#host.trusted(pg`SELECT pg_damson.publish_distribution(ARRAY[$1::oid])`, [root]);
  }

  /** None unless `root` was made in the classic syntax. */
  async classicPartitions(root?: number): Promise<RelationName[]> {
    return (
      await this.#host.trusted(
        pg`SELECT nspname, relname FROM pg_damson.tables, pg_class c JOIN pg_namespace n ON n.oid = relnamespace
     WHERE relation = $1::oid AND partition_levels IS NOT NULL AND c.oid = ANY ((pg_damson.family(relation))[2:])`,
        [root ?? null],
      )
    ).map(([schema, name]) => ({ schema: schema!, name: name! }));
  }

  /** Gives a partition its parent's placement, and says whether its rows must move. */
  async adoptPartition(child: number, parent: number): Promise<boolean> {
    return (
      (await this.#host.trusted(pg`SELECT pg_damson.adopt_partition($1::oid, $2::oid)`, [child, parent]))[0][0] === "t"
    );
  }

  async defaultPartition(parent: number, except: number): Promise<number | undefined> {
    const [row] = await this.#host.trusted(
      pg`SELECT partdefid FROM pg_partitioned_table JOIN pg_damson.tables ON relation = partdefid
     WHERE partrelid = $1::oid AND partdefid <> $2::oid`,
      [parent, except],
    );
    return row && Number(row[0]);
  }

  /** The name of a table that holds values of the type. */
  async firstStoring(type: string | null): Promise<string | undefined> {
    return (
      (await this.#host.trusted(pg`SELECT pg_damson.tables_storing($1::oid)::regclass LIMIT 1`, [type]))[0]?.[0] ??
      undefined
    );
  }

  async columnsStoring(type: string): Promise<[oid: string, schema: string, table: string, column: string][]> {
    return (await this.#host.trusted(
      pg`SELECT c.oid, nspname, relname, attname FROM pg_damson.columns_using($1::oid) u
     JOIN pg_attribute a ON attrelid = relation AND a.attnum = u.attnum
     JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = relnamespace
     WHERE pg_damson.holds_values(ARRAY[c.oid])`,
      [type],
    )) as [string, string, string, string][];
  }

  /** Fails if the relation has gained columns while its rows are values in other tables. */
  async requireUnstoredRows(oid: number, columnsBefore: string | null): Promise<void> {
    await this.#host.trusted(
      pg`SELECT pg_damson.require_unstored_rows(unnest(pg_damson.family(oid)))
     FROM pg_class WHERE oid = $1::oid AND relnatts > $2::int`,
      [oid, columnsBefore],
    );
  }

  /** The live rows of each of the leaves. */
  async countRows(leaves: readonly number[]): Promise<Map<number, number>> {
    const found = await this.#host.trusted(pg`SELECT relation, sum(rows) FROM pg_damson.sizes($1::oid[]) GROUP BY 1`, [
      leaves,
    ]);
    const counted = found.map(([leaf, rows]) => [Number(leaf), Number(rows)] as const);
    return new Map([...leaves.map((leaf) => [leaf, 0] as const), ...counted]);
  }
}
