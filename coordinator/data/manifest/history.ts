import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { Host } from "../../context/host/host.ts";
import type { LiveFile } from "../../context/storage.ts";
import type { StoredLeaf } from "./stripes.ts";
import type { StoredPlacement } from "./tables.ts";

/** The moment at which the session's own transaction commits. */
export const NOW = "infinity";

/** Buffered changes stay in the host when they are past, and every evaluator has a copy of that. */
const MOST_BUFFER_BYTES = 2 ** 28;

/** Role 0 is PUBLIC. */
export type Grant = Readonly<{ role: number; privilege: PgSql; column: string | null; isGrantable: boolean }>;

/** `call` is the default that draws from it. One that has given no value since it was set has `next` and no `last`. */
export type SequenceDefinition = Readonly<{
  name: string;
  call: string;
  last: string | null;
  next: string | null;
  type: PgSql;
  options: PgSql;
  grants: readonly Grant[];
}>;

export type ColumnDefinition = Readonly<{
  attnum: number;
  name: string;
  type: PgSql;
  typeOid: number;
  /** The same for two types that hold the same values in the same way. */
  typeShape: string;
  /** The labels and fields inside the type, which its stored values rely on. */
  typeParts: readonly string[] | null;
  isNotNull: boolean;
  /** The default, or how it is generated. */
  expression: PgSql | null;
  generated: "" | "s" | "v";
  identity: "" | "a" | "d";
  missingValue: string | null;
  comment: string | null;
  sequence: SequenceDefinition | null;
}>;

export type PolicyDefinition = Readonly<{
  name: string;
  roles: readonly number[];
  isPermissive: boolean;
  command: "r" | "a" | "w" | "d" | "*";
  using: PgSql | null;
  check: PgSql | null;
}>;

/** Its types, expressions and clauses are SQL as the host prints it. An external partition has no `distribution`. */
export type TableDefinition = Readonly<{
  oid: number;
  schema: string;
  name: string;
  owner: number;
  isUnlogged: boolean;
  parent: number | null;
  bound: PgSql | null;
  partitionKey: PgSql | null;
  comment: string | null;
  distribution: PgSql | null;
  isDeclared: boolean;
  placement: StoredPlacement;
  sortOrder: readonly string[];
  partitionLevels: unknown;
  retention: string | null;
  columns: readonly ColumnDefinition[];
  constraints: readonly Readonly<{
    name: string;
    kind: "c" | "p" | "u" | "f";
    definition: PgSql;
    parent: number;
    parentName: string;
  }>[];
  /** The transaction that dropped it had removed rows, which its constraints may not hold for. */
  wasWritten: boolean;
  indexes: readonly Readonly<{ name: string; isUnique: boolean; definition: PgSql }>[];
  hasRowSecurity: boolean;
  forcesRowSecurity: boolean;
  policies: readonly PolicyDefinition[];
  grants: readonly Grant[];
}>;

/** `moment` is the last at which it was there. */
export type DroppedTable = Readonly<{
  definitions: readonly TableDefinition[];
  moment: string;
  schema: Readonly<{ owner: number; grants: readonly Grant[] }> | null;
}>;

export type Link = Readonly<{ source: TableDefinition; target: number }>;

/** Tables as they were (context/host/schema/history.sql). `caller` is the role whose rights count. */
export class ManifestHistory {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  async read(root: number, leaves: readonly number[], moment: string): Promise<StoredLeaf[]> {
    const sql = pg`SELECT pg_damson.read_past_table($1::oid, $2::oid[], $3::timestamptz, $4::name)`;
    return JSON.parse((await this.#host.trusted(sql, [root, leaves, moment, await this.#caller()]))[0][0]!);
  }

  async requireMoment(root: number, moment: string): Promise<void> {
    const sql = pg`SELECT pg_damson.require_moment($1::oid, $2::timestamptz, $3::name)`;
    await this.#host.trusted(sql, [root, moment, await this.#caller()]);
  }

  async define(root: number): Promise<TableDefinition[]> {
    return JSON.parse((await this.#host.trusted(pg`SELECT pg_damson.define_tables($1::oid)`, [root]))[0][0]!);
  }

  async rememberBeforeDrop(tables: readonly number[], schemas: readonly string[]): Promise<void> {
    const sql = pg`SELECT pg_damson.remember_tables($1::oid[], $2::name[], $3::name)`;
    await this.#host.trusted(sql, [tables, schemas, await this.#caller()]);
  }

  /** Takes the caller's latest dropped table of that name or, with no name, those that last went with a schema. */
  async takeDropped(schemas: readonly string[], name?: string): Promise<DroppedTable[]> {
    const rows = await this.#host.trusted(
      pg`WITH found AS (
         SELECT relation, rank() OVER (ORDER BY array_position($1::name[], schema), pg_damson.committed_at(dropped_by) DESC)
         FROM pg_damson.dropped_tables
         WHERE schema = ANY ($1::name[]) AND pg_damson.acts_for($3::name, owner)
           AND CASE WHEN $2 IS NULL THEN dropped_schema IS NOT NULL ELSE name = $2::name END
       ), held AS (
         SELECT FROM pg_damson.histories WHERE relation IN (
           SELECT unnest(members) FROM found JOIN pg_damson.dropped_tables USING (relation) WHERE rank = 1) FOR UPDATE)
       DELETE FROM pg_damson.dropped_tables d USING found
       WHERE d.relation = found.relation AND rank = 1 AND (SELECT count(*) FROM held) > 0
       RETURNING definitions, least(pg_damson.committed_at(dropped_by), clock_timestamp()) - interval '1 microsecond', dropped_schema`,
      [schemas, name ?? null, await this.#caller()],
    );
    return rows.map(([definitions, moment, schema]) => ({
      definitions: JSON.parse(definitions!),
      moment: moment!,
      schema: JSON.parse(schema ?? "null"),
    }));
  }

  async wereMovedSince(relations: readonly number[], moment: string): Promise<boolean> {
    const sql = pg`SELECT FROM pg_damson.histories
      WHERE relation = ANY ($1::oid[]) AND pg_damson.committed_at(moved_by) > $2::timestamptz LIMIT 1`;
    return (await this.#host.trusted(sql, [relations, moment])).length > 0;
  }

  /** Gives new tables their sources' rows and options. Scattered rows are each on one segment, whatever the placement. */
  async link(links: readonly Link[], moment: string, areScattered: boolean): Promise<void> {
    const described = links.map(({ source, target }) => ({ ...source, source: source.oid, target }));
    await this.#host.trusted(
      pg`WITH link AS (
         SELECT l.*, ARRAY(
           SELECT (SELECT attnum FROM json_to_recordset(columns) AS c (attnum int2, name name) WHERE name = attname)
           FROM pg_attribute a WHERE attrelid = target AND a.attnum > 0 ORDER BY a.attnum) AS numbers
         FROM json_to_recordset($1::json) AS l (source oid, target oid, columns json, "sortOrder" name[],
           "partitionLevels" jsonb, retention interval, "isDeclared" boolean)
       ), options AS (
         UPDATE pg_damson.tables SET sort_order = pg_damson.column_numbers(target, "sortOrder"), declared = "isDeclared",
           partition_levels = "partitionLevels", history_retention = retention, missing_values = (
             SELECT coalesce(jsonb_object_agg(array_position(numbers, attnum), "missingValue"), '{}')
             FROM json_to_recordset(columns) AS c (attnum int2, "missingValue" text) WHERE "missingValue" IS NOT NULL)
         FROM link WHERE relation = target)
       SELECT pg_damson.link_rows(json_agg(json_build_object('source', source, 'target', target, 'numbers', numbers)),
         $2::timestamptz, $3::boolean) FROM link`,
      [JSON.stringify(described), moment, areScattered],
    );
    await this.#host.trusted(pg`SELECT pg_damson.publish_distribution($1::oid[])`, [links.map(({ target }) => target)]);
  }

  /** Null goes back to the database's. */
  async setRetention(root: number, retention: string | null): Promise<void> {
    // A bare number would be seconds, where days are more likely meant.
    const check = pg`SELECT WHERE $1::interval < '0' OR $1::interval <> '0' AND $1 !~* '[a-z:]'`;
    if ((await this.#host.trusted(check, [retention])).length > 0) {
      throw new SqlError(
        SQLSTATE.invalidParameterValue,
        `invalid value for option "history_retention": "${retention}"`,
        {
          hint: "Give a time such as '36 hours' or '7 days'.",
        },
      );
    }
    await this.#host.trusted(
      pg`UPDATE pg_damson.tables SET history_retention = $2::interval WHERE relation = $1::oid`,
      [root, retention],
    );
    await this.#host.trusted(pg`SELECT pg_damson.publish_distribution(ARRAY[$1::oid])`, [root]);
  }

  /** `shortage`, from 0 to 1, is the part of the kept time that goes early. Needs a session that has set nothing. */
  async expire(shortage: number): Promise<void> {
    await this.#host.trusted(
      pg`SELECT pg_damson.expire_history(CASE WHEN pg_input_is_valid(usual, 'interval') THEN usual ELSE '24 hours' END::interval,
         $1::float8, $2::bigint) FROM current_setting('damson.history_retention') usual`,
      [shortage, MOST_BUFFER_BYTES],
    );
  }

  /** Of the tables and, for a role, of those that it could bring back. */
  async erase(roots: readonly number[], droppedBy?: string): Promise<void> {
    await this.#host.trusted(
      pg`SELECT pg_damson.forget_history(array_agg(leaf), array_agg(clock_timestamp())) FROM (
         SELECT unnest(pg_damson.family(root)) FROM unnest($1::oid[]) root
         UNION SELECT unnest(members) FROM pg_damson.dropped_tables WHERE pg_damson.acts_for($2::name, owner)) leaves (leaf)`,
      [roots, droppedBy ?? null],
    );
  }

  /** On the segments from `first` on, if that is given. */
  async files(first = 0): Promise<Required<LiveFile>[]> {
    const sql = pg`SELECT file, bytes, checksum, segment FROM pg_damson.past_files WHERE segment >= $1::int`;
    return (await this.#host.trusted(sql, [first])).map(([file, bytes, checksum, segment]) => ({
      file: file!,
      bytes: Number(bytes),
      checksum: checksum!,
      segment: Number(segment),
    }));
  }

  /** Says that what was on segment N is now on N modulo `segments`. */
  async foldInto(segments: number): Promise<void> {
    await this.#host.trusted(
      pg`WITH stripes AS (UPDATE pg_damson.past_stripes SET segment = segment % $1::int WHERE segment >= $1::int RETURNING relation),
         entries AS (UPDATE pg_damson.past_buffer SET segment = segment % $1::int WHERE segment >= $1::int RETURNING relation)
       UPDATE pg_damson.histories SET moved_by = pg_current_xact_id() WHERE relation IN (TABLE stripes UNION TABLE entries)`,
      [segments],
    );
  }

  async #caller(): Promise<string> {
    return (await this.#host.query(pg`SELECT current_user`)).rows[0][0]!;
  }
}
