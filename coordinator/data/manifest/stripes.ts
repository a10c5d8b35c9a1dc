import { pg } from "../../../proto/sql.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { Host } from "../../context/host/host.ts";
import type { LiveFile, Stripe, WrittenFiles } from "../../context/storage.ts";
import type { Table } from "../../base/plan/table.ts";
import type { StoredPlacement } from "./tables.ts";

export type ColumnNumbers = readonly (number | null)[];

type StoredStripe = Omit<Stripe, "relation" | "segment" | "columns" | "hidden"> &
  Readonly<{ segment: number | null; columns: ColumnNumbers; isRetired: boolean }>;

/** A buffered row's last entry. It `hides` the row of that id in a stripe, and has no `cells` if it is deleted. */
type StoredEntry = readonly [
  id: string,
  serial: number,
  segment: number | null,
  hides: boolean,
  places: string | null,
  cells: Row | null,
];

/** `attnums` leads from the scanned table's attnums to the leaf's, unless the two are one relation. */
export type StoredLeaf = Readonly<{
  relation: number;
  attnums: ColumnNumbers | null;
  stripes: readonly StoredStripe[];
  buffered: readonly StoredEntry[];
}>;

/** If `version` is the one that was asked with, `leaves` has only buffered rows. `length` is that of the text. */
export type StoredManifest = Readonly<{
  version: string | null;
  length: number;
  root: number;
  taken: string;
  placement: StoredPlacement | null;
  leaves: readonly StoredLeaf[];
}>;

export type NewStripe = Readonly<{
  id: number;
  file: string;
  leaf: number;
  ranges: Stripe["ranges"];
}>;

export type Files = readonly Omit<WrittenFiles["files"][number], "leaf">[];

export function manifestEntry({ file, bytes, checksum, rows, segment, copies }: Files[number]): object {
  return { file, bytes, checksum, rows, copies: [...new Set([segment, ...copies])] };
}

export type Candidate = Readonly<{ id: number; rows: number; deleted: number; deleteSets: number }>;

export type Merge = Readonly<{ relation: number; layout: string; sources: readonly Candidate[] }>;

/** The manifest's stripes and delete sets. */
export class ManifestStripes {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  /** Reads all the tables under one host snapshot. */
  async read(
    wanted: readonly Readonly<{
      root: number;
      leaves: readonly number[];
      keys?: readonly string[];
      version?: string;
    }>[],
  ): Promise<StoredManifest[]> {
    const found = await this.#host.trusted(
      pg`SELECT root, pg_current_snapshot(), pg_damson.read_table(root, leaves, keys, version)
       FROM json_to_recordset($1::json) AS r (root oid, leaves oid[], keys bigint[], version text)`,
      [JSON.stringify(wanted)],
    );
    return found.map(([root, taken, json]) => ({
      ...(JSON.parse(json!) as StoredManifest),
      root: Number(root),
      taken: taken!,
      length: json!.length,
    }));
  }

  async allExist(ids: readonly number[]): Promise<boolean> {
    const sql = pg`SELECT pg_damson.keeps_snapshot() OR (SELECT count(*) FROM pg_damson.stripes WHERE id = ANY ($1::bigint[])) = $2::int`;
    return (await this.#host.trusted(sql, [ids, new Set(ids).size]))[0][0] === "t";
  }

  async idsOf(leaves: readonly number[], files: readonly string[]): Promise<number[]> {
    const sql = pg`SELECT id FROM pg_damson.stripes WHERE relation = ANY ($1::oid[]) AND file = ANY ($2::text[])`;
    return (await this.#host.trusted(sql, [leaves, files])).map(([id]) => Number(id));
  }

  /** Whether the leaves have stripes or buffered rows that `seen` does not show. */
  async haveGrown(leaves: readonly number[], seen: string): Promise<boolean> {
    const sql = pg`SELECT FROM (SELECT relation, added_by FROM pg_damson.stripes UNION ALL SELECT relation, added_by FROM pg_damson.buffer) parts
      WHERE relation = ANY ($1::oid[]) AND pg_damson.is_unseen(added_by, $2::pg_snapshot) LIMIT 1`;
    return (await this.#host.trusted(sql, [leaves, seen])).length > 0;
  }

  /** Checks no keys. */
  async add(table: Table, files: Files, isMerge = false): Promise<NewStripe[]> {
    if (files.length === 0) return [];
    const entries = files.map((file) => ({
      ...manifestEntry(file),
      relation: file.group ?? table.oid,
      segment: table.placement.kind === "replicated" ? null : file.segment,
      ranges: file.ranges ?? {},
    }));
    const added = await this.#host.trusted(
      pg`SELECT * FROM pg_damson.add_stripes($1::oid, $2::int2[], $3::json, $4::boolean)`,
      [table.oid, table.columns.map(({ attnum }) => attnum), JSON.stringify(entries), isMerge],
    );
    const byName = new Map(files.map((file) => [file.file, file]));
    return added.map(([id, leaf, file]) => ({
      id: Number(id),
      file: file!,
      leaf: Number(leaf),
      ranges: byName.get(file!)!.ranges ?? {},
    }));
  }

  async addDeleteSets(files: Files): Promise<void> {
    const entries = files.map((file) => ({ ...manifestEntry(file), stripe: file.group }));
    await this.#host.trusted(pg`SELECT pg_damson.add_delete_sets($1::json)`, [JSON.stringify(entries)]);
  }

  /** Of a sealed table and its partitions. */
  async removeAll(root: number): Promise<void> {
    await this.#host.trusted(pg`DELETE FROM pg_damson.stripes WHERE relation = ANY (pg_damson.family($1::oid))`, [
      root,
    ]);
  }

  async exist(root: number): Promise<boolean> {
    return (
      (
        await this.#host.trusted(
          pg`SELECT FROM pg_damson.stripes WHERE relation = ANY (pg_damson.family($1::oid)) LIMIT 1`,
          [root],
        )
      ).length > 0
    );
  }

  /** Seals a table and its partitions, and empties them. */
  async forget(root: number): Promise<void> {
    await this.#host.trusted(pg`SELECT pg_damson.forget_rows(pg_damson.family($1::oid))`, [root]);
  }

  /** Stripes that are added from now on have greater ids. */
  async nextId(): Promise<number> {
    return Number((await this.#host.trusted(pg`SELECT pg_damson.next_manifest_id()`))[0][0]);
  }

  async removeBefore(leaves: readonly number[], id: number): Promise<void> {
    await this.#host.trusted(pg`DELETE FROM pg_damson.stripes WHERE relation = ANY ($1::oid[]) AND id < $2::bigint`, [
      leaves,
      id,
    ]);
  }

  /** The stripes of each leaf on each segment. */
  async mergeCandidates(relations?: readonly number[]): Promise<Merge[]> {
    return (await this.#host.trusted(pg`SELECT * FROM pg_damson.merge_candidates($1::oid[])`, [relations ?? null])).map(
      ([relation, layout, stripes]) => ({
        relation: Number(relation),
        layout: layout!,
        sources: JSON.parse(stripes!) as Candidate[],
      }),
    );
  }

  /** Marks a merge's sources, unless a user has changed them. */
  async retire(relation: number, layout: string, ids: readonly number[], deleteSets: number): Promise<boolean> {
    return (
      (
        await this.#host.trusted(pg`SELECT pg_damson.retire_stripes($1::oid, $2::bigint, $3::bigint[], $4::int)`, [
          relation,
          layout,
          ids,
          deleteSets,
        ])
      )[0][0] === "t"
    );
  }

  /** Says whether any merge is still unsettled. */
  async settleMerges(): Promise<boolean> {
    return (await this.#host.trusted(pg`SELECT pg_damson.settle_merges()`))[0][0] === "t";
  }

  async files(): Promise<LiveFile[]> {
    return (await this.#host.trusted(pg`SELECT * FROM pg_damson.named_files()`)).map(
      ([file, bytes, checksum, segment]) => ({
        file: file!,
        bytes: Number(bytes),
        checksum: checksum!,
        segment: segment === null ? undefined : Number(segment),
      }),
    );
  }

  /** The files that have left the manifest or its history since the last call. */
  async takeReleased(): Promise<string[]> {
    return (await this.#host.trusted(pg`SELECT pg_damson.take_released_files()`)).map(([file]) => file!);
  }

  /** Those of the files that the manifest or its history names. */
  async namedAmong(files: readonly string[]): Promise<string[]> {
    return (await this.#host.trusted(pg`SELECT pg_damson.named_among($1::text[])`, [files])).map(([file]) => file!);
  }

  /** Of the whole database. */
  async bytes(): Promise<number> {
    return Number((await this.#host.trusted(pg`SELECT pg_damson.database_stripe_bytes()`))[0][0]);
  }
}
