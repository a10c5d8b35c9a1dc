import { pg } from "../../../proto/sql.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { Table } from "../../base/plan/table.ts";
import type { Host } from "../../context/host/host.ts";
import type { Changes, Claim } from "./locks.ts";
import { manifestEntry, type Files, type StoredLeaf } from "./stripes.ts";

/** One change to a row. `cells` follows the table's columns, and is absent when the row goes. */
export type Entry = Readonly<{
  leaf: number;
  id: string;
  isNew: boolean;
  segment: number | null;
  key: string;
  delta: 1 | 0 | -1;
  cells?: Row;
}>;

export type TableEntries = Readonly<{ table: Table; entries: readonly Entry[] }>;

export type IdRange = readonly [low: bigint, high: bigint];

export type Backlog = Readonly<{ leaf: number; entries: number; isPartition: boolean }>;

export const BUFFER_TABLES = [pg`pg_damson.buffer`, pg`pg_damson.row_locks`, pg`pg_damson.row_marks`];

type Batch = StoredLeaf & Readonly<{ hasMore: boolean }>;

function asciiJson(value: unknown): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[^\0-~]/g, escaped);
}

/** The write buffer (context/host/schema/buffer.sql). */
export class ManifestBuffer {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  async nextIdBlock(): Promise<bigint> {
    return BigInt((await this.#host.trusted(pg`SELECT pg_damson.next_number('pg_damson.row_id_blocks')`))[0][0]!);
  }

  /** Takes the locks, and adds the entries unless what is claimed has changed since the snapshot `seen`. */
  async write(
    tables: readonly TableEntries[],
    claims: readonly Claim[],
    seen: string | undefined,
    isPlainInsert: boolean,
  ): Promise<Changes | "keys"> {
    const described = tables.map(({ table, entries }) => ({
      root: table.oid,
      written: table.columns.map(({ attnum }) => attnum),
      entries: entries.map((entry) => ({ ...entry, cells: entry.cells && asciiJson(entry.cells) })),
    }));
    const [[changes]] = await this.#host.trusted(
      pg`SELECT pg_damson.write_rows($1::json, $2::pg_snapshot, $3::boolean, $4::json)`,
      [JSON.stringify(claims), seen ?? null, isPlainInsert, JSON.stringify(described)],
    );
    return (changes ?? undefined) as Changes | "keys";
  }

  /** Of sealed leaves. */
  async clear(leaves: readonly number[]): Promise<void> {
    await this.#host.trusted(pg`DELETE FROM pg_damson.buffer WHERE relation = ANY ($1::oid[])`, [leaves]);
  }

  /** The fullest leaves first. */
  async backlog(roots?: readonly number[]): Promise<Backlog[]> {
    const rows = await this.#host.trusted(
      pg`SELECT relation, count(*), relispartition FROM pg_damson.buffer JOIN pg_class ON oid = relation
       WHERE $1 IS NULL OR relation IN (SELECT unnest(pg_damson.family(root)) FROM unnest($1::oid[]) root)
       GROUP BY 1, 3 ORDER BY 2 DESC`,
      [roots ?? null],
    );
    return rows.map(([leaf, entries, flag]) => ({
      leaf: Number(leaf),
      entries: Number(entries),
      isPartition: flag === "t",
    }));
  }

  async readForFlush(leaf: number, [low, high]: IdRange, most: number): Promise<Batch> {
    const sql = pg`SELECT pg_damson.read_for_flush($1::oid, $2::bigint, $3::bigint, $4::int)`;
    return JSON.parse((await this.#host.trusted(sql, [leaf, String(low), String(high), most]))[0][0]!) as Batch;
  }

  /** Removes the entries that `read` gave. The new delete sets take the place of the files in `replaced`. */
  async finishFlush({ relation, buffered }: StoredLeaf, deleteSets: Files, replaced: readonly string[]): Promise<void> {
    await this.#host.trusted(
      pg`SELECT pg_damson.finish_flush($1::oid, $2::json, $3::text[], $4::bigint[], $5::int[])`,
      [
        relation,
        JSON.stringify(deleteSets.map((file) => ({ ...manifestEntry(file), stripe: file.group }))),
        replaced,
        buffered.map(([id]) => id),
        buffered.map(([, serial]) => serial),
      ],
    );
  }
}
